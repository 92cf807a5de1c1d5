// Integer functions, with cl_khr_extended_bit_ops and the integer dot products.
#if IS_INTEGER

BUILTIN ugentype abs_diff(gentype x, gentype y) {
    return AS(ugentype, __builtin_elementwise_max(x, y)) - AS(ugentype, __builtin_elementwise_min(x, y));
}
BUILTIN ugentype abs(gentype x) { return abs_diff(x, (gentype)0); }
BUILTIN gentype add_sat(gentype x, gentype y) { return __builtin_elementwise_add_sat(x, y); }
BUILTIN gentype sub_sat(gentype x, gentype y) { return __builtin_elementwise_sub_sat(x, y); }
BUILTIN gentype hadd(gentype x, gentype y) { return (x & y) + ((x ^ y) >> 1); }
BUILTIN gentype rhadd(gentype x, gentype y) { return (x | y) - ((x ^ y) >> 1); }
BUILTIN gentype clz(gentype x) { return __builtin_elementwise_clzg(x, (gentype)BITS); }
BUILTIN gentype ctz(gentype x) { return __builtin_elementwise_ctzg(x, (gentype)BITS); }
BUILTIN gentype popcount(gentype x) { return __builtin_elementwise_popcount(x); }
BUILTIN gentype rotate(gentype x, gentype count) { return __builtin_elementwise_fshl(x, x, count); }
BUILTIN gentype bit_reverse(gentype x) { return __builtin_elementwise_bitreverse(x); }

BUILTIN gentype mul_hi(gentype x, gentype y) { return MAP(gentype, (WIDER)COMPONENT(x) * COMPONENT(y) >> BITS); }
BUILTIN gentype mad_hi(gentype x, gentype y, gentype z) { return mul_hi(x, y) + z; }

BUILTIN gentype mad_sat(gentype x, gentype y, gentype z) {
    return MAP(gentype, ({
        const WIDER exact = (WIDER)COMPONENT(x) * COMPONENT(y) + COMPONENT(z);
        exact < TRAIT(MIN, SCALAR) ? TRAIT(MIN, SCALAR) : exact > TRAIT(MAX, SCALAR) ? TRAIT(MAX, SCALAR) : exact;
    }));
}

#if BITS < 64
BUILTIN VECTOR(WIDER) upsample(gentype high, ugentype low) {
    return CONVERT(VECTOR(WIDER), high) << BITS | CONVERT(VECTOR(WIDER), low);
}
#endif

// A shift by the size of the type is a shift by 0, so a field of no bits is a case of its own.
#define EXTRACT_FIELD(type) \
    (count == 0 ? (type)0 : (type)((type)(AS(type, base) << (BITS - offset - count)) >> (BITS - count)))
BUILTIN igentype bitfield_extract_signed(gentype base, uint offset, uint count) { return EXTRACT_FIELD(igentype); }
BUILTIN ugentype bitfield_extract_unsigned(gentype base, uint offset, uint count) { return EXTRACT_FIELD(ugentype); }

BUILTIN gentype bitfield_insert(gentype base, gentype insert, uint offset, uint count) {
    const gentype mask = (SCALAR)(count == 0 ? 0 : ULONG_MAX >> (64 - count) << offset);
    return (base & ~mask) | (insert << offset & mask);
}

#if BITS == 32
void __clvet_native_report_24_bit_overflow(uint has_addend, long operand);

INTERNAL gentype multiply_24_bits(gentype x, gentype y, uint has_addend) {
    const gentype low_x = x << 8 >> 8;
    const gentype low_y = y << 8 >> 8;
    FOR_EACH_COMPONENT {
        const bool is_x_valid = COMPONENT(x) == COMPONENT(low_x);
        if (__builtin_expect(!is_x_valid | (COMPONENT(y) != COMPONENT(low_y)), 0)) {
            __clvet_native_report_24_bit_overflow(has_addend, is_x_valid ? COMPONENT(y) : COMPONENT(x));
        }
    }
    return low_x * low_y;
}
BUILTIN gentype mul24(gentype x, gentype y) { return multiply_24_bits(x, y, false); }
BUILTIN gentype mad24(gentype x, gentype y, gentype z) { return multiply_24_bits(x, y, true) + z; }
#endif

#endif

#if IS(int) && WIDTH == 4
#define DEFINE_DOT_PRODUCT(signs, result, left, right)                                               \
    BUILTIN result dot(left x, right y) { return __builtin_reduce_add(CONVERT(int4, x) * CONVERT(int4, y)); } \
    BUILTIN result dot_acc_sat(left x, right y, result sum) { return add_sat(dot(x, y), sum); }      \
    BUILTIN result dot_4x8packed_##signs##_##result(uint x, uint y) { return dot(AS(left, x), AS(right, y)); } \
    BUILTIN result dot_acc_sat_4x8packed_##signs##_##result(uint x, uint y, result sum) {            \
        return dot_acc_sat(AS(left, x), AS(right, y), sum);                                          \
    }
DEFINE_DOT_PRODUCT(uu, uint, uchar4, uchar4)
DEFINE_DOT_PRODUCT(ss, int, char4, char4)
DEFINE_DOT_PRODUCT(us, int, uchar4, char4)
DEFINE_DOT_PRODUCT(su, int, char4, uchar4)

#define DEFINE_ARM_DOT_PRODUCT(result, bytes, pair)                                                     \
    BUILTIN result arm_dot(bytes x, bytes y) { return dot(x, y); }                                      \
    BUILTIN result arm_dot_acc(bytes x, bytes y, result sum) { return dot(x, y) + sum; }                \
    BUILTIN result arm_dot_acc_sat(bytes x, bytes y, result sum) { return dot_acc_sat(x, y, sum); }     \
    BUILTIN result arm_dot_acc(pair x, pair y, result sum) { return (result)x.x * y.x + (result)x.y * y.y + sum; }
DEFINE_ARM_DOT_PRODUCT(uint, uchar4, ushort2)
DEFINE_ARM_DOT_PRODUCT(int, char4, short2)

BUILTIN uint qcom_udot8_acc(uint x, uint y, uint sum) { return dot_acc_sat_4x8packed_uu_uint(x, y, sum); }
BUILTIN int qcom_dot8_acc(uint x, uint y, int sum) { return dot_acc_sat_4x8packed_su_int(x, y, sum); }
#endif
