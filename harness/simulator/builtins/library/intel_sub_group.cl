// cl_intel_subgroups with its char, short and long forms, and cl_intel_subgroup_local_block_io.
#include "collective.h"

#define LANE get_sub_group_local_id()

BUILTIN gentype intel_sub_group_shuffle(gentype x, uint source) { return TRANSFER(ACTIVE_LANES, SHUFFLE, x, source); }
BUILTIN gentype intel_sub_group_shuffle_xor(gentype x, uint mask) { return intel_sub_group_shuffle(x, LANE ^ mask); }

// Selects from the concatenation of all lanes' `first` and all lanes' `second`.
INTERNAL gentype shuffle_concatenation(gentype first, gentype second, ulong index) {
    const ulong size = get_max_sub_group_size();
    const ulong source = index < size ? index : index - size;
    const gentype from_first = TRANSFER(ACTIVE_LANES, SHUFFLE_RELATIVE, first, source);
    const gentype from_second = TRANSFER(ACTIVE_LANES, SHUFFLE_RELATIVE, second, source);
    return index < size ? from_first : from_second;
}
BUILTIN gentype intel_sub_group_shuffle_down(gentype current, gentype next, uint delta) {
    return shuffle_concatenation(current, next, (ulong)LANE + delta);
}
BUILTIN gentype intel_sub_group_shuffle_up(gentype previous, gentype current, uint delta) {
    return shuffle_concatenation(previous, current, (ulong)LANE + get_max_sub_group_size() - delta);
}

#if IS_INTEGER && BITS <= 16
BUILTIN gentype intel_sub_group_broadcast(gentype x, uint source) { return TRANSFER(SUB_GROUP, BROADCAST, x, source); }
#if WIDTH == 1
DEFINE_CORE_REDUCTIONS(intel_sub_group, SUB_GROUP)
#endif
#endif

#if IS_INTEGER && !IS_SIGNED_INTEGER && WIDTH != 3

ulong __clvet_native_read_image_block(ulong image, int x, int y, uint size);
void __clvet_native_write_image_block(ulong image, int x, int y, uint size, ulong value);

// All lanes must make the call, with the same block.
#define CHECK_BLOCK(first, second) \
    __clvet_collective(CLVET_SCOPE_SUB_GROUP, CLVET_COLLECTIVE_CHECK_UNIFORM, first, second)
#define BLOCK_INDEX (LANE + component * get_max_sub_group_size())

// Lane 0 states the alignment that the block requires, 4 bytes for a read and 16 for a write, for the engine to check.
// Its access is volatile so that neither the optimiser nor the engine lowers that alignment.
#define readable_block JOIN(readable_block_, SCALAR)
#define writable_block JOIN(writable_block_, SCALAR)
#if WIDTH == 1
typedef SCALAR readable_block __attribute__((aligned(4)));
typedef SCALAR writable_block __attribute__((aligned(16)));
#endif

#define DEFINE_BLOCK_BUFFER(suffix, space)                                                                     \
    BUILTIN gentype VECTOR(intel_sub_group_block_read##suffix)(const space SCALAR* p) {                        \
        CHECK_BLOCK((ulong)p, 0);                                                                              \
        return MAP(gentype, component == 0 && LANE == 0 ? *(const volatile space readable_block*)p : p[BLOCK_INDEX]); \
    }                                                                                                          \
    BUILTIN void VECTOR(intel_sub_group_block_write##suffix)(space SCALAR* p, gentype value) {                 \
        CHECK_BLOCK((ulong)p, 0);                                                                              \
        FOR_EACH_COMPONENT {                                                                                   \
            if (component == 0 && LANE == 0) {                                                                 \
                *(volatile space writable_block*)p = COMPONENT(value);                                         \
            } else {                                                                                           \
                p[BLOCK_INDEX] = COMPONENT(value);                                                             \
            }                                                                                                  \
        }                                                                                                      \
    }

#define DEFINE_BLOCK_IMAGE(suffix, access)                                                                          \
    BUILTIN gentype VECTOR(intel_sub_group_block_read##suffix)(access image2d_t image, int2 origin) {               \
        CHECK_BLOCK(AS_HANDLE(image), AS(ulong, origin));                                                           \
        return MAP(gentype, __clvet_native_read_image_block(AS_HANDLE(image), origin.x + LANE * sizeof(SCALAR),     \
                                                            origin.y + component, sizeof(SCALAR)));                 \
    }                                                                                                               \
    BUILTIN void VECTOR(intel_sub_group_block_write##suffix)(access image2d_t image, int2 origin, gentype value) {  \
        CHECK_BLOCK(AS_HANDLE(image), AS(ulong, origin));                                                           \
        FOR_EACH_COMPONENT {                                                                                        \
            __clvet_native_write_image_block(AS_HANDLE(image), origin.x + LANE * sizeof(SCALAR), origin.y + component, \
                                             sizeof(SCALAR), COMPONENT(value));                                     \
        }                                                                                                           \
    }

#define DEFINE_BLOCKS(suffix)              \
    DEFINE_BLOCK_BUFFER(suffix, global)    \
    DEFINE_BLOCK_BUFFER(suffix, local)     \
    DEFINE_BLOCK_IMAGE(suffix, read_only)  \
    DEFINE_BLOCK_IMAGE(suffix, write_only) \
    DEFINE_BLOCK_IMAGE(suffix, read_write)

#if IS(uchar)
DEFINE_BLOCKS(_uc)
#elif IS(ushort)
DEFINE_BLOCKS(_us)
#elif IS(uint)
DEFINE_BLOCKS()
DEFINE_BLOCKS(_ui)
#else
DEFINE_BLOCKS(_ul)
#endif

#endif
