// Geometric functions.
#if IS_FLOATING && WIDTH <= 4

#define doublen VECTOR(double)

// The order of the additions is that of Intel's CPU runtime.
BUILTIN SCALAR dot(gentype x, gentype y) {
    const gentype product = x * y;
#if WIDTH == 1
    return product;
#elif WIDTH == 2
    return product.x + product.y;
#elif WIDTH == 3
    return product.x + product.y + product.z;
#else
    const JOIN(SCALAR, 2) sums = IS(float) ? product.even + product.odd : product.lo + product.hi;
    return sums.x + sums.y;
#endif
}

#if WIDTH >= 3
BUILTIN gentype cross(gentype x, gentype y) {
    gentype product = 0;
    product.xyz = x.yzx * y.zxy - x.zxy * y.yzx;
    return product;
}
#endif

#if IS(double)
// A power of two that keeps the squares of the largest components finite and normal.
INTERNAL double get_scale(doublen x) {
    double largest = 0;
    FOR_EACH_COMPONENT { largest = FMAX(largest, FABS(COMPONENT(x))); }
    return largest > 0x1p500 ? 0x1p-600 : largest < 0x1p-450 ? 0x1p600 : 1;
}

INTERNAL double compute_length(doublen x) {
    const double scale = get_scale(x);
    return __builtin_elementwise_sqrt(dot(x * scale, x * scale)) / scale;
}

INTERNAL doublen compute_direction(doublen x) {
    int has_infinity = 0;
    FOR_EACH_COMPONENT { has_infinity |= FABS(COMPONENT(x)) == INFINITY; }
    if (has_infinity) {
        x = FABS(x) == (doublen)INFINITY ? COPYSIGN((doublen)1, x) : 0 * x;
    }
    const doublen scaled = x * get_scale(x);
    const double square = dot(scaled, scaled);
    return square == 0 ? x : scaled / __builtin_elementwise_sqrt(square);
}
#endif

BUILTIN SCALAR length(gentype x) { return compute_length(CONVERT(doublen, x)); }
BUILTIN SCALAR distance(gentype x, gentype y) { return compute_length(CONVERT(doublen, x) - CONVERT(doublen, y)); }
BUILTIN gentype normalize(gentype x) { return CONVERT(gentype, compute_direction(CONVERT(doublen, x))); }

#if IS(float)
BUILTIN SCALAR fast_length(gentype x) { return __builtin_elementwise_sqrt(dot(x, x)); }
BUILTIN SCALAR fast_distance(gentype x, gentype y) { return fast_length(x - y); }
BUILTIN gentype fast_normalize(gentype x) { return normalize(x); }
#endif

#endif
