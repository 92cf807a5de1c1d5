// convert_<type>[_sat][_<mode>], with gentype as the source.
#include "rounding.h"

#define DEFINE_TO_FLOATING(mode, type) \
    BUILTIN VECTOR(type) JOIN(VECTOR(convert_##type), mode)(gentype x) { return round_to_##type##mode(x); }

FOR_EACH_ROUNDING(DEFINE_TO_FLOATING, half)
FOR_EACH_ROUNDING(DEFINE_TO_FLOATING, float)
FOR_EACH_ROUNDING(DEFINE_TO_FLOATING, double)

#define FOR_EACH_INTEGER(X) X(char) X(uchar) X(short) X(ushort) X(int) X(uint) X(long) X(ulong)

#undef DEFINE_SATURATE
#undef DEFINE_MODE
#if IS_INTEGER

#define DEFINE_SATURATE(type)                                                                      \
    INTERNAL VECTOR(type) saturate_to_##type(gentype x) {                                          \
        if ((long)TRAIT(MIN, type) > (long)TRAIT(MIN, SCALAR)) {                                   \
            x = __builtin_elementwise_max(x, (gentype)(SCALAR)TRAIT(MIN, type));                   \
        }                                                                                          \
        if ((ulong)TRAIT(MAX, type) < (ulong)TRAIT(MAX, SCALAR)) {                                 \
            x = __builtin_elementwise_min(x, (gentype)(SCALAR)TRAIT(MAX, type));                   \
        }                                                                                          \
        return CONVERT(VECTOR(type), x);                                                           \
    }

#define DEFINE_MODE(mode, type)                                                                            \
    BUILTIN VECTOR(type) JOIN(VECTOR(convert_##type), mode)(gentype x) { return CONVERT(VECTOR(type), x); } \
    BUILTIN VECTOR(type) JOIN(VECTOR(convert_##type), _sat##mode)(gentype x) { return saturate_to_##type(x); }

#else

// A half is converted as a float. NaN gives 0.
#if IS(half)
#define DEFINE_SATURATE(type)
#else
#define DEFINE_SATURATE(type)                                                                     \
    INTERNAL VECTOR(type) saturate_to_##type(realn x) {                                           \
        const realn min = (REAL)TRAIT(MIN, type);                                                 \
        const realn limit = 2 * (REAL)(TRAIT(MAX, type) / 2 + 1);                                 \
        const realn in_range = x < limit ? (x > min ? x : min) : (realn)0;                        \
        return SELECT(type, x >= limit, TRAIT(MAX, type), CONVERT(VECTOR(type), in_range));       \
    }
#endif

#define ROUND(x) (x)
#define ROUND_rtz(x) (x)
#define ROUND_rte __builtin_elementwise_roundeven
#define ROUND_rtp __builtin_elementwise_ceil
#define ROUND_rtn __builtin_elementwise_floor

// Without _sat, a value out of range has an implementation-defined result. GPUs saturate it too.
#define DEFINE_FROM_FLOATING(type, suffix, round)                         \
    BUILTIN VECTOR(type) JOIN(VECTOR(convert_##type), suffix)(gentype x) { \
        return saturate_to_##type(round(CONVERT(realn, x)));              \
    }
#define DEFINE_MODE(mode, type) \
    DEFINE_FROM_FLOATING(type, mode, ROUND##mode) DEFINE_FROM_FLOATING(type, _sat##mode, ROUND##mode)

#endif

#define DEFINE_TO_INTEGER(type) DEFINE_SATURATE(type) FOR_EACH_ROUNDING(DEFINE_MODE, type)
FOR_EACH_INTEGER(DEFINE_TO_INTEGER)
