// Math functions. Those that take more than a few instructions call a native helper for each component.
#if IS_FLOATING

#define HELPER(name) JOIN(__clvet_pure_##name##_, REAL)
#define WIDEN(x) CONVERT(realn, x)
#define NARROW(x) CONVERT(gentype, x)

#define DEFINE_UNARY(name)                                            \
    PURE REAL HELPER(name)(REAL);                                     \
    BUILTIN gentype name(gentype x) {                                 \
        return NARROW(MAP(realn, HELPER(name)(COMPONENT(WIDEN(x))))); \
    }
CLVET_FOR_EACH_UNARY_FUNCTION(DEFINE_UNARY)

#define DEFINE_BINARY(name)                                                                \
    PURE REAL HELPER(name)(REAL, REAL);                                                    \
    BUILTIN gentype name(gentype x, gentype y) {                                           \
        return NARROW(MAP(realn, HELPER(name)(COMPONENT(WIDEN(x)), COMPONENT(WIDEN(y))))); \
    }
CLVET_FOR_EACH_BINARY_FUNCTION(DEFINE_BINARY)

#define DEFINE_WITH_INTEGER(name)                                                   \
    PURE REAL HELPER(name)(REAL, int);                                              \
    BUILTIN gentype name(gentype x, intn n) {                                       \
        return NARROW(MAP(realn, HELPER(name)(COMPONENT(WIDEN(x)), COMPONENT(n)))); \
    }
CLVET_FOR_EACH_INTEGER_OPERAND_FUNCTION(DEFINE_WITH_INTEGER)

#define DEFINE_INSTRUCTION(name, instruction) \
    BUILTIN gentype name(gentype x) { return __builtin_elementwise_##instruction(x); }
DEFINE_INSTRUCTION(ceil, ceil)
DEFINE_INSTRUCTION(fabs, abs)
DEFINE_INSTRUCTION(floor, floor)
DEFINE_INSTRUCTION(rint, roundeven)
DEFINE_INSTRUCTION(round, round)
DEFINE_INSTRUCTION(sqrt, sqrt)
DEFINE_INSTRUCTION(trunc, trunc)

BUILTIN gentype copysign(gentype x, gentype y) { return COPYSIGN(x, y); }
BUILTIN gentype fdim(gentype x, gentype y) { return x <= y ? (gentype)0 : x - y; }
BUILTIN gentype fmax(gentype x, gentype y) { return FMAX(x, y); }
BUILTIN gentype fmin(gentype x, gentype y) { return FMIN(x, y); }
BUILTIN gentype maxmag(gentype x, gentype y) { return FABS(x) > FABS(y) ? x : FABS(y) > FABS(x) ? y : FMAX(x, y); }
BUILTIN gentype minmag(gentype x, gentype y) { return FABS(x) < FABS(y) ? x : FABS(y) < FABS(x) ? y : FMIN(x, y); }
BUILTIN gentype nan(ugentype code) { return AS(gentype, (ugentype)(code | AS(ugentype, (gentype)__builtin_nanf("")))); }
BUILTIN gentype rsqrt(gentype x) { return NARROW(1 / __builtin_elementwise_sqrt(WIDEN(x))); }

#if WIDTH > 1
BUILTIN gentype fmax(gentype x, SCALAR y) { return fmax(x, (gentype)y); }
BUILTIN gentype fmin(gentype x, SCALAR y) { return fmin(x, (gentype)y); }
BUILTIN gentype ldexp(gentype x, int n) { return ldexp(x, (intn)n); }
#endif

#if IS(half)
BUILTIN gentype fma(gentype a, gentype b, gentype c) {
    typedef VECTOR(double) doublen;
    return VECTOR(convert_half)(CONVERT(doublen, a) * CONVERT(doublen, b) + CONVERT(doublen, c));
}
#else
BUILTIN gentype fma(gentype a, gentype b, gentype c) { return __builtin_elementwise_fma(a, b, c); }
#endif

// As in Intel's CPU runtime, mad is fused in float only.
BUILTIN gentype mad(gentype a, gentype b, gentype c) { return IS(float) ? fma(a, b, c) : a * b + c; }

BUILTIN gentype nextafter(gentype x, gentype y) {
    const igentype step = (x < y) == (x > (gentype)0) ? (igentype)1 : (igentype)-1;
    const gentype next = x == (gentype)0 ? COPYSIGN(AS(gentype, (igentype)1), y)
                                         : AS(gentype, (igentype)(AS(igentype, x) + step));
    return x != x || y != y ? x + y : x == y ? y : next;
}

PURE int __clvet_pure_ilogb(double x);
PURE int __clvet_pure_frexp_exponent(double x);
PURE int __clvet_pure_lgamma_sign(double x);
PURE int __clvet_pure_remquo_quotient(double x, double y);

BUILTIN intn ilogb(gentype x) { return MAP(intn, __clvet_pure_ilogb(COMPONENT(x))); }

INTERNAL gentype get_fraction(gentype x) {
    const gentype below_one = AS(gentype, (igentype)(AS(igentype, (gentype)1) - (igentype)1));
    const gentype fraction = x - floor(x);
    return x == (gentype)0 || FABS(x) == (gentype)INFINITY ? COPYSIGN((gentype)0, x)
           : fraction > below_one                          ? below_one
                                                           : fraction;
}

#define DEFINE_WITH_SECOND_RESULT(space)                                                        \
    BUILTIN gentype fract(gentype x, space gentype* integral) {                                 \
        *integral = floor(x);                                                                   \
        return get_fraction(x);                                                                 \
    }                                                                                           \
    BUILTIN gentype frexp(gentype x, space intn* exponent) {                                    \
        const intn result = MAP(intn, __clvet_pure_frexp_exponent(COMPONENT(x)));               \
        *exponent = result;                                                                     \
        return ldexp(x, -result);                                                               \
    }                                                                                           \
    BUILTIN gentype lgamma_r(gentype x, space intn* sign) {                                     \
        *sign = MAP(intn, __clvet_pure_lgamma_sign(COMPONENT(x)));                              \
        return lgamma(x);                                                                       \
    }                                                                                           \
    BUILTIN gentype modf(gentype x, space gentype* integral) {                                  \
        *integral = trunc(x);                                                                   \
        return COPYSIGN((gentype)(FABS(x) == (gentype)INFINITY ? (gentype)0 : x - trunc(x)), x); \
    }                                                                                           \
    BUILTIN gentype remquo(gentype x, gentype y, space intn* quotient) {                        \
        *quotient = MAP(intn, __clvet_pure_remquo_quotient(COMPONENT(x), COMPONENT(y)));        \
        return remainder(x, y);                                                                 \
    }                                                                                           \
    BUILTIN gentype sincos(gentype x, space gentype* cosine) {                                  \
        *cosine = cos(x);                                                                       \
        return sin(x);                                                                          \
    }
FOR_EACH_WRITABLE_SPACE(DEFINE_WITH_SECOND_RESULT)

#if IS(float)
// The functions of reduced accuracy have the full accuracy.
#define DEFINE_REDUCED(name, parameters, expression)               \
    BUILTIN gentype half_##name parameters { return expression; } \
    BUILTIN gentype native_##name parameters { return expression; }
#define DEFINE_REDUCED_UNARY(name) DEFINE_REDUCED(name, (gentype x), name(x))
DEFINE_REDUCED(divide, (gentype x, gentype y), x / y)
DEFINE_REDUCED(powr, (gentype x, gentype y), powr(x, y))
DEFINE_REDUCED(recip, (gentype x), 1 / x)
DEFINE_REDUCED_UNARY(cos)
DEFINE_REDUCED_UNARY(exp)
DEFINE_REDUCED_UNARY(exp10)
DEFINE_REDUCED_UNARY(exp2)
DEFINE_REDUCED_UNARY(log)
DEFINE_REDUCED_UNARY(log10)
DEFINE_REDUCED_UNARY(log2)
DEFINE_REDUCED_UNARY(rsqrt)
DEFINE_REDUCED_UNARY(sin)
DEFINE_REDUCED_UNARY(sqrt)
DEFINE_REDUCED_UNARY(tan)
#endif

#endif
