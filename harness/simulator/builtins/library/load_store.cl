// Vector loads and stores. The engine checks the alignment that each access states, so each states the required one.

// gentype with the alignment of its components.
#define packed_type JOIN(packed_, gentype)
typedef gentype packed_type __attribute__((aligned(sizeof(SCALAR))));

// A vector of 3 has the size of a vector of 4, whose last component must not be accessed.
#undef LOAD
#undef STORE
#if WIDTH == 3
#define LOAD(space, type, p) ((gentype)(*(const space JOIN(type, _pair)*)(p), (p)[2]))
#define STORE(space, type, p, value) (*(space JOIN(type, _pair)*)(p) = (value).xy, (p)[2] = (value).z)
typedef JOIN(SCALAR, 2) JOIN(packed_type, _pair) __attribute__((aligned(sizeof(SCALAR))));
// The engine checks an alignment that exceeds the size of an access only if that is volatile.
typedef volatile JOIN(SCALAR, 2) JOIN(gentype, _pair) __attribute__((aligned(sizeof(gentype))));
#else
#define LOAD(space, type, p) (*(const space type*)(p))
#define STORE(space, type, p, value) (*(space type*)(p) = (value))
#endif

#if WIDTH > 1
#define DEFINE_LOAD(space)                                               \
    BUILTIN gentype VECTOR(vload)(size_t offset, const space SCALAR* p) { \
        return LOAD(space, packed_type, p + offset * WIDTH);             \
    }
FOR_EACH_READABLE_SPACE(DEFINE_LOAD)

#define DEFINE_STORE(space)                                                      \
    BUILTIN void VECTOR(vstore)(gentype value, size_t offset, space SCALAR* p) { \
        STORE(space, packed_type, p + offset * WIDTH, value);                    \
    }
FOR_EACH_WRITABLE_SPACE(DEFINE_STORE)
#endif

#if IS_FLOATING
#include "rounding.h"
#endif

#if IS(half)
#define ALIGNED_STRIDE (sizeof(gentype) / sizeof(half))

#define DEFINE_LOAD_HALF(space)                                                       \
    BUILTIN VECTOR(float) VECTOR(vload_half)(size_t offset, const space half* p) {    \
        return CONVERT(VECTOR(float), LOAD(space, packed_type, p + offset * WIDTH));  \
    }                                                                                 \
    BUILTIN VECTOR(float) VECTOR(vloada_half)(size_t offset, const space half* p) {   \
        return CONVERT(VECTOR(float), LOAD(space, gentype, p + offset * ALIGNED_STRIDE)); \
    }
FOR_EACH_READABLE_SPACE(DEFINE_LOAD_HALF)

#define DEFINE_STORE_HALF(mode, space, source)                                                         \
    BUILTIN void JOIN(VECTOR(vstore_half), mode)(VECTOR(source) value, size_t offset, space half* p) { \
        const gentype rounded = round_to_half##mode(value);                                            \
        STORE(space, packed_type, p + offset * WIDTH, rounded);                                        \
    }                                                                                                  \
    BUILTIN void JOIN(VECTOR(vstorea_half), mode)(VECTOR(source) value, size_t offset, space half* p) { \
        const gentype rounded = round_to_half##mode(value);                                            \
        STORE(space, gentype, p + offset * ALIGNED_STRIDE, rounded);                                   \
    }
#define DEFINE_STORES_HALF(space) \
    FOR_EACH_ROUNDING(DEFINE_STORE_HALF, space, float) FOR_EACH_ROUNDING(DEFINE_STORE_HALF, space, double)
FOR_EACH_WRITABLE_SPACE(DEFINE_STORES_HALF)
#endif
