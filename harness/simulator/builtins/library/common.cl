// Common functions, and min, max and clamp of integers.
#if IS_INTEGER
BUILTIN gentype max(gentype x, gentype y) { return __builtin_elementwise_max(x, y); }
BUILTIN gentype min(gentype x, gentype y) { return __builtin_elementwise_min(x, y); }
BUILTIN gentype clamp(gentype x, gentype low, gentype high) { return min(max(x, low), high); }
#else
BUILTIN gentype max(gentype x, gentype y) { return x < y ? y : x; }
BUILTIN gentype min(gentype x, gentype y) { return y < x ? y : x; }
BUILTIN gentype clamp(gentype x, gentype low, gentype high) {
    const gentype raised = FMAX(x, low);
    return FMIN(raised, high);
}

BUILTIN gentype degrees(gentype x) { return CONVERT(gentype, CONVERT(realn, x) * (REAL)(180 / M_PI)); }
BUILTIN gentype radians(gentype x) { return CONVERT(gentype, CONVERT(realn, x) * (REAL)(M_PI / 180)); }
BUILTIN gentype step(gentype edge, gentype x) { return x < edge ? (gentype)0 : (gentype)1; }

BUILTIN gentype sign(gentype x) {
    return x != x ? (gentype)0 : x == (gentype)0 ? x : COPYSIGN((gentype)1, x);
}

BUILTIN gentype mix(gentype x, gentype y, gentype a) {
    return IS(half) ? (y - x) * a + x : __builtin_elementwise_fma(y - x, a, x);
}

BUILTIN gentype smoothstep(gentype edge0, gentype edge1, gentype x) {
    const gentype t = clamp((x - edge0) / (edge1 - edge0), (gentype)0, (gentype)1);
    return t * t * (3 - 2 * t);
}
#endif

#if WIDTH > 1
BUILTIN gentype max(gentype x, SCALAR y) { return max(x, (gentype)y); }
BUILTIN gentype min(gentype x, SCALAR y) { return min(x, (gentype)y); }
BUILTIN gentype clamp(gentype x, SCALAR low, SCALAR high) { return clamp(x, (gentype)low, (gentype)high); }
#if IS_FLOATING
BUILTIN gentype mix(gentype x, gentype y, SCALAR a) { return mix(x, y, (gentype)a); }
BUILTIN gentype step(SCALAR edge, gentype x) { return step((gentype)edge, x); }
BUILTIN gentype smoothstep(SCALAR edge0, SCALAR edge1, gentype x) {
    return smoothstep((gentype)edge0, (gentype)edge1, x);
}
#endif
#endif
