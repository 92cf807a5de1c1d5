// cl_qcom_subgroup_shuffle. It divides a sub-group into clusters of `width` lanes; a width of 0 is the whole sub-group.
#if WIDTH == 1
#include "collective.h"

// A source outside the cluster, or an inactive one, gives `fallback`.
INTERNAL gentype shuffle_in_cluster(gentype x, uint index, uint size, gentype fallback) {
    const ulong source = index < size ? (get_sub_group_local_id() & -size) + index : UINT_MAX;
    ulong bits = 0;
    _Pragma("unroll") for (int shift = 0; shift < BITS; shift += 32) {
        bits |= __clvet_collective(CLVET_SCOPE_ACTIVE_LANES, CLVET_COLLECTIVE_SHUFFLE_DEFAULT,
                                   (uint)(encode(x) >> shift), source | encode(fallback) >> shift << 32)
                << shift;
    }
    return DECODE(bits);
}

#define DEFINE_SHUFFLE(name, index)                                                             \
    BUILTIN gentype qcom_sub_group_##name(gentype x, uint offset, uint width, gentype fallback) { \
        const uint size = width == 0 ? get_max_sub_group_size() : width;                        \
        const uint lane = get_sub_group_local_id() & (size - 1);                                \
        return shuffle_in_cluster(x, index, size, fallback);                                    \
    }
DEFINE_SHUFFLE(shuffle_xor, lane ^ offset)
DEFINE_SHUFFLE(shuffle_up, lane - offset)
DEFINE_SHUFFLE(shuffle_down, lane + offset)
DEFINE_SHUFFLE(shuffle_rotate_up, (lane - offset) & (size - 1))
DEFINE_SHUFFLE(shuffle_rotate_down, (lane + offset) & (size - 1))
#endif
