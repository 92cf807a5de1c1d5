// Precedes each program, and declares what Clang does not. The program's own macros are already defined, so parameters
// have no names, and every other name is reserved.
#define vloada_half vload_half
#define vstorea_half vstore_half
#define vstorea_half_rte vstore_half_rte
#define vstorea_half_rtz vstore_half_rtz
#define vstorea_half_rtp vstore_half_rtp
#define vstorea_half_rtn vstore_half_rtn

#define __CLVET_BUILTIN __attribute__((overloadable, convergent))
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#ifdef cl_intel_subgroups
#define __CLVET_SHUFFLES(T)                                     \
    T __CLVET_BUILTIN intel_sub_group_shuffle(T, uint);         \
    T __CLVET_BUILTIN intel_sub_group_shuffle_xor(T, uint);     \
    T __CLVET_BUILTIN intel_sub_group_shuffle_down(T, T, uint); \
    T __CLVET_BUILTIN intel_sub_group_shuffle_up(T, T, uint);
#define __CLVET_WIDTHS(X, T) X(T) X(T##2) X(T##3) X(T##4) X(T##8) X(T##16)

#define __CLVET_BLOCK_IN(space, S, T, suffix)                              \
    T __CLVET_BUILTIN intel_sub_group_block_read##suffix(const space S*); \
    void __CLVET_BUILTIN intel_sub_group_block_write##suffix(space S*, T);
#define __CLVET_IMAGE_BLOCK(read_access, write_access, T, suffix)                       \
    T __CLVET_BUILTIN intel_sub_group_block_read##suffix(read_access image2d_t, int2); \
    void __CLVET_BUILTIN intel_sub_group_block_write##suffix(write_access image2d_t, int2, T);
#ifdef cl_intel_subgroup_local_block_io
#define __CLVET_LOCAL_BLOCK(S, T, suffix) __CLVET_BLOCK_IN(__local, S, T, suffix)
#else
#define __CLVET_LOCAL_BLOCK(S, T, suffix)
#endif
#if __OPENCL_C_VERSION__ >= 200 && defined(__opencl_c_read_write_images)
#define __CLVET_READ_WRITE_BLOCK(T, suffix) __CLVET_IMAGE_BLOCK(__read_write, __read_write, T, suffix)
#else
#define __CLVET_READ_WRITE_BLOCK(T, suffix)
#endif
#define __CLVET_BLOCK(S, T, suffix)                                            \
    __CLVET_BLOCK_IN(__global, S, T, suffix) __CLVET_LOCAL_BLOCK(S, T, suffix) \
    __CLVET_IMAGE_BLOCK(__read_only, __write_only, T, suffix) __CLVET_READ_WRITE_BLOCK(T, suffix)
#define __CLVET_BLOCKS(S, suffix)                                  \
    __CLVET_BLOCK(S, S, suffix) __CLVET_BLOCK(S, S##2, suffix##2) \
    __CLVET_BLOCK(S, S##4, suffix##4) __CLVET_BLOCK(S, S##8, suffix##8)

#define __CLVET_BROADCAST(T) T __CLVET_BUILTIN intel_sub_group_broadcast(T, uint);
#define __CLVET_REDUCTIONS(T, suffix)                              \
    T __CLVET_BUILTIN intel_sub_group_reduce##suffix(T);         \
    T __CLVET_BUILTIN intel_sub_group_scan_inclusive##suffix(T); \
    T __CLVET_BUILTIN intel_sub_group_scan_exclusive##suffix(T);
#define __CLVET_NARROW_TYPE(T)                                                 \
    __CLVET_WIDTHS(__CLVET_SHUFFLES, T) __CLVET_WIDTHS(__CLVET_BROADCAST, T)   \
    __CLVET_REDUCTIONS(T, _add) __CLVET_REDUCTIONS(T, _min) __CLVET_REDUCTIONS(T, _max)

__CLVET_WIDTHS(__CLVET_SHUFFLES, float)
__CLVET_WIDTHS(__CLVET_SHUFFLES, int)
__CLVET_WIDTHS(__CLVET_SHUFFLES, uint)
__CLVET_SHUFFLES(long)
__CLVET_SHUFFLES(ulong)
#ifdef cl_khr_fp16
__CLVET_SHUFFLES(half)
#endif
#ifdef cl_khr_fp64
__CLVET_SHUFFLES(double)
#endif
__CLVET_BLOCKS(uint, )
__CLVET_BLOCKS(uint, _ui)

#ifdef cl_intel_subgroups_char
__CLVET_NARROW_TYPE(char)
__CLVET_NARROW_TYPE(uchar)
__CLVET_BLOCKS(uchar, _uc)
__CLVET_BLOCK(uchar, uchar16, _uc16)
#endif
#ifdef cl_intel_subgroups_short
__CLVET_NARROW_TYPE(short)
__CLVET_NARROW_TYPE(ushort)
__CLVET_BLOCKS(ushort, _us)
__CLVET_BLOCK(ushort, ushort16, _us16)
#endif
#ifdef cl_intel_subgroups_long
__CLVET_BLOCKS(ulong, _ul)
#endif
#endif

#ifdef cl_qcom_subgroup_shuffle
typedef uint qcom_sub_group_shuffle_width_modes_t;
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_WAVE_SIZE_QCOM 0u
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_W4_QCOM 4u
#define CLK_SUB_GROUP_SHUFFLE_WIDTH_W8_QCOM 8u
#define __CLVET_QCOM_SHUFFLES(T)                                          \
    T __CLVET_BUILTIN qcom_sub_group_shuffle_xor(T, uint, uint, T);       \
    T __CLVET_BUILTIN qcom_sub_group_shuffle_up(T, uint, uint, T);        \
    T __CLVET_BUILTIN qcom_sub_group_shuffle_down(T, uint, uint, T);      \
    T __CLVET_BUILTIN qcom_sub_group_shuffle_rotate_up(T, uint, uint, T); \
    T __CLVET_BUILTIN qcom_sub_group_shuffle_rotate_down(T, uint, uint, T);
__CLVET_QCOM_SHUFFLES(char)
__CLVET_QCOM_SHUFFLES(uchar)
__CLVET_QCOM_SHUFFLES(short)
__CLVET_QCOM_SHUFFLES(ushort)
__CLVET_QCOM_SHUFFLES(int)
__CLVET_QCOM_SHUFFLES(uint)
__CLVET_QCOM_SHUFFLES(long)
__CLVET_QCOM_SHUFFLES(ulong)
__CLVET_QCOM_SHUFFLES(float)
#ifdef cl_khr_fp16
__CLVET_QCOM_SHUFFLES(half)
#endif
#endif

#ifdef cl_qcom_subgroup_constant_load
void __clvet_copy_constant(__constant void*, __constant void*, ulong);
#define QCOM_CLK_CONST_LOAD_SYNC 1
#define qcom_get_physical_sub_group_id() get_sub_group_id()
#define qcom_sub_group_sync(flags) ((void)(flags))
#define qcom_sub_group_constant_load8(to, from, to_index, from_index, count) \
    for (int __index = 0; __index < (count); ++__index)                      \
    __clvet_copy_constant((to) + (to_index) + __index, (from) + (from_index) + __index, sizeof *(to))
#endif

#ifdef cl_qcom_dot_product8
uint __CLVET_BUILTIN qcom_udot8_acc(uint, uint, uint);
int __CLVET_BUILTIN qcom_dot8_acc(uint, uint, int);
#endif

#ifdef cl_qcom_extra_vector_types
typedef float float32 __attribute__((ext_vector_type(32)));
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#endif
