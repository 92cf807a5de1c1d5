// Work-group functions, and the sub-group functions of the Khronos extensions.
#include "collective.h"

#define LANE get_sub_group_local_id()

BUILTIN gentype sub_group_broadcast(gentype x, uint source) { return TRANSFER(SUB_GROUP, BROADCAST, x, source); }
BUILTIN gentype sub_group_non_uniform_broadcast(gentype x, uint source) {
    return TRANSFER(ACTIVE_LANES, BROADCAST, x, source);
}

#if WIDTH == 1
BUILTIN gentype sub_group_broadcast_first(gentype x) { return TRANSFER(ACTIVE_LANES, BROADCAST_FIRST, x, 0); }
BUILTIN gentype sub_group_shuffle(gentype x, uint source) { return TRANSFER(ACTIVE_LANES, SHUFFLE, x, source); }
BUILTIN gentype sub_group_shuffle_xor(gentype x, uint mask) { return TRANSFER(ACTIVE_LANES, SHUFFLE, x, LANE ^ mask); }
BUILTIN gentype sub_group_shuffle_up(gentype x, uint delta) {
    return TRANSFER(ACTIVE_LANES, SHUFFLE_RELATIVE, x, (ulong)LANE - delta);
}
BUILTIN gentype sub_group_shuffle_down(gentype x, uint delta) {
    return TRANSFER(ACTIVE_LANES, SHUFFLE_RELATIVE, x, (ulong)LANE + delta);
}

BUILTIN gentype sub_group_clustered_rotate(gentype x, int delta, uint cluster_size) {
    return TRANSFER(ACTIVE_LANES, SHUFFLE, x, (LANE & -cluster_size) | ((LANE + delta) & (cluster_size - 1)));
}
BUILTIN gentype sub_group_rotate(gentype x, int delta) {
    const int size = get_max_sub_group_size();
    return TRANSFER(ACTIVE_LANES, SHUFFLE, x, (LANE + size + delta % size) % size);
}

BUILTIN int sub_group_non_uniform_all_equal(gentype x) {
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));
}

DEFINE_CORE_REDUCTIONS(sub_group, SUB_GROUP)

#define DEFINE_NON_UNIFORM_OF(suffix, operator, value, identity)                                \
    DEFINE_REDUCTION_OF(sub_group_non_uniform, ACTIVE_LANES, suffix, operator, value, identity) \
    BUILTIN gentype sub_group_clustered_reduce_##suffix(gentype x, uint cluster_size) {         \
        return COMBINE(ACTIVE_LANES, REDUCE, operator, value, cluster_size);                    \
    }
#define DEFINE_NON_UNIFORM(operator) DEFINE_NON_UNIFORM_OF(operator, operator, x, IDENTITY_##operator)
DEFINE_NON_UNIFORM(add)
DEFINE_NON_UNIFORM(mul)
DEFINE_NON_UNIFORM(min)
DEFINE_NON_UNIFORM(max)
#if IS_INTEGER
DEFINE_NON_UNIFORM(and)
DEFINE_NON_UNIFORM(or)
DEFINE_NON_UNIFORM(xor)
#endif

#if BITS >= 32 || IS(half)
DEFINE_CORE_REDUCTIONS(work_group, WORK_GROUP)

BUILTIN gentype work_group_broadcast(gentype value, size_t x, size_t y, size_t z) {
    const bool exists = (x < get_local_size(0)) & (y < get_local_size(1)) & (z < get_local_size(2));
    const size_t source = x + get_local_size(0) * (y + get_local_size(1) * z);
    return TRANSFER(WORK_GROUP, BROADCAST, value, exists ? source : ULONG_MAX);
}
BUILTIN gentype work_group_broadcast(gentype value, size_t x, size_t y) { return work_group_broadcast(value, x, y, 0); }
BUILTIN gentype work_group_broadcast(gentype value, size_t x) { return TRANSFER(WORK_GROUP, BROADCAST, value, x); }
#endif

#if IS(int)
DEFINE_NON_UNIFORM_OF(logical_and, and, x != 0, 1)
DEFINE_NON_UNIFORM_OF(logical_or, or, x != 0, 0)
DEFINE_NON_UNIFORM_OF(logical_xor, xor, x != 0, 0)

#define DEFINE_VOTES(prefix, scope)                                                                    \
    BUILTIN int prefix##_all(int predicate) { return COMBINE(scope, REDUCE, and, predicate != 0, 0); } \
    BUILTIN int prefix##_any(int predicate) { return COMBINE(scope, REDUCE, or, predicate != 0, 0); }
DEFINE_VOTES(work_group, WORK_GROUP)
DEFINE_VOTES(sub_group, SUB_GROUP)
DEFINE_VOTES(sub_group_non_uniform, ACTIVE_LANES)

BUILTIN int sub_group_elect(void) { return sub_group_broadcast_first(LANE) == LANE; }
#endif

#if IS(ulong)
// A ballot has one bit for each lane. These functions compute with it as one integer.
typedef __uint128_t ballot;

INTERNAL ballot join_ballot(uint4 mask) { return (ballot)AS(ulong, mask.hi) << 64 | AS(ulong, mask.lo); }
INTERNAL uint4 split_ballot(ballot mask) { return AS(uint4, ((ulong2)((ulong)mask, (ulong)(mask >> 64)))); }
INTERNAL ballot get_lanes_below(uint lane) { return lane >= 128 ? ~(ballot)0 : ((ballot)1 << lane) - 1; }
INTERNAL ballot get_all_lanes(void) { return get_lanes_below(get_max_sub_group_size()); }

BUILTIN uint4 sub_group_ballot(int predicate) {
    const ballot bit = (ballot)(predicate != 0) << LANE;
    const ulong low = sub_group_non_uniform_reduce_or((ulong)bit);
    const ulong high = get_max_sub_group_size() > 64 ? sub_group_non_uniform_reduce_or((ulong)(bit >> 64)) : 0;
    return AS(uint4, ((ulong2)(low, high)));
}

BUILTIN int sub_group_ballot_bit_extract(uint4 mask, uint lane) { return join_ballot(mask) >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 mask) { return sub_group_ballot_bit_extract(mask, LANE); }
BUILTIN uint sub_group_ballot_bit_count(uint4 mask) { return __builtin_popcountg(join_ballot(mask) & get_all_lanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 mask) {
    return __builtin_popcountg(join_ballot(mask) & get_lanes_below(LANE + 1));
}
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 mask) {
    return __builtin_popcountg(join_ballot(mask) & get_lanes_below(LANE));
}
BUILTIN uint sub_group_ballot_find_lsb(uint4 mask) { return __builtin_ctzg(join_ballot(mask) & get_all_lanes(), -1); }
BUILTIN uint sub_group_ballot_find_msb(uint4 mask) {
    return 127 - __builtin_clzg(join_ballot(mask) & get_all_lanes(), 128);
}

BUILTIN uint4 get_sub_group_eq_mask(void) { return split_ballot((ballot)1 << LANE); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return split_ballot(get_lanes_below(LANE)); }
BUILTIN uint4 get_sub_group_le_mask(void) { return split_ballot(get_lanes_below(LANE + 1)); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return split_ballot(get_all_lanes() & ~get_lanes_below(LANE)); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return split_ballot(get_all_lanes() & ~get_lanes_below(LANE + 1)); }
#endif

#endif
