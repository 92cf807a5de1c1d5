// Conversions from gentype to floating-point types under each rounding mode. Included once for each gentype.

// The first row is the default mode: to nearest even for a floating-point result, toward zero for an integer.
#define FOR_EACH_ROUNDING(X, ...) \
    X(, __VA_ARGS__) X(_rte, __VA_ARGS__) X(_rtz, __VA_ARGS__) X(_rtp, __VA_ARGS__) X(_rtn, __VA_ARGS__)

INTERNAL VECTOR(double) round_to_double(gentype x) { return CONVERT(VECTOR(double), x); }
INTERNAL VECTOR(float) round_to_float(gentype x) { return CONVERT(VECTOR(float), x); }

#if IS(double)
// The host has no instruction for this. Rounding to odd in the precision of float keeps the second rounding correct.
INTERNAL VECTOR(half) round_to_half(gentype x) {
    const ulong excess_bits = (1UL << (DBL_MANT_DIG - FLT_MANT_DIG)) - 1;
    const ugentype bits = AS(ugentype, x);
    const gentype odd = AS(gentype, (bits | ((bits & excess_bits) + excess_bits)) & ~excess_bits);
    return CONVERT(VECTOR(half), CONVERT(VECTOR(float), odd));
}
#else
INTERNAL VECTOR(half) round_to_half(gentype x) { return CONVERT(VECTOR(half), x); }
#endif

// Sets `is_larger` and `is_smaller`, which compare the magnitudes of `nearest` and `x` exactly.
#undef COMPARE_MAGNITUDES
#if IS_FLOATING
#define COMPARE_MAGNITUDES(type)                                          \
    const igentype is_larger = FABS(CONVERT(gentype, nearest)) > FABS(x); \
    const igentype is_smaller = FABS(CONVERT(gentype, nearest)) < FABS(x);
#else
#define COMPARE_MAGNITUDES(type)                                                                              \
    const ugentype magnitude = x < (gentype)0 ? (ugentype)(-AS(ugentype, x)) : AS(ugentype, x);               \
    const VECTOR(REAL_##type) rounded = FABS(CONVERT(VECTOR(REAL_##type), nearest));                          \
    const REAL_##type limit = 2 * (REAL_##type)(1UL << (BITS - 1));                                           \
    const igentype overflows = CONVERT(igentype, rounded >= limit);                                           \
    const ugentype rounded_magnitude = CONVERT(ugentype, rounded < limit ? rounded : (VECTOR(REAL_##type))0); \
    const igentype is_larger = overflows || rounded_magnitude > magnitude;                                    \
    const igentype is_smaller = !overflows && rounded_magnitude < magnitude;
#endif

// Rounds to nearest, then steps to the neighbouring value if that went in the wrong direction.
#define DEFINE_DIRECTED_ROUNDING(type, mode, rounds_away_from_zero)                                                    \
    INTERNAL VECTOR(type) round_to_##type##mode(gentype x) {                                                           \
        typedef VECTOR(TRAIT(SIGNED, type)) bits_type;                                                                 \
        const VECTOR(type) nearest = round_to_##type(x);                                                               \
        COMPARE_MAGNITUDES(type)                                                                                       \
        const igentype is_away = rounds_away_from_zero;                                                                \
        const igentype step = is_away ? (igentype)(is_smaller & (igentype)1) : (igentype)(-(is_larger & (igentype)1)); \
        return AS(VECTOR(type), (bits_type)(AS(bits_type, nearest) + CONVERT(bits_type, step)));                       \
    }

#define DEFINE_ROUNDING(type)                                                             \
    INTERNAL VECTOR(type) round_to_##type##_rte(gentype x) { return round_to_##type(x); } \
    DEFINE_DIRECTED_ROUNDING(type, _rtz, 0)                                               \
    DEFINE_DIRECTED_ROUNDING(type, _rtp, x > (gentype)0)                                  \
    DEFINE_DIRECTED_ROUNDING(type, _rtn, x < (gentype)0)

DEFINE_ROUNDING(half)
DEFINE_ROUNDING(float)
DEFINE_ROUNDING(double)
