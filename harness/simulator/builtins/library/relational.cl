// Relational functions, and shuffles of vector components.
#define truth_type IF_SCALAR(int, igentype)

#if IS_FLOATING
BUILTIN truth_type isequal(gentype x, gentype y) { return x == y; }
BUILTIN truth_type isnotequal(gentype x, gentype y) { return x != y; }
BUILTIN truth_type isgreater(gentype x, gentype y) { return x > y; }
BUILTIN truth_type isgreaterequal(gentype x, gentype y) { return x >= y; }
BUILTIN truth_type isless(gentype x, gentype y) { return x < y; }
BUILTIN truth_type islessequal(gentype x, gentype y) { return x <= y; }
BUILTIN truth_type islessgreater(gentype x, gentype y) { return x < y || x > y; }
BUILTIN truth_type isordered(gentype x, gentype y) { return x == x && y == y; }
BUILTIN truth_type isunordered(gentype x, gentype y) { return x != x || y != y; }
BUILTIN truth_type isfinite(gentype x) { return FABS(x) < (gentype)INFINITY; }
BUILTIN truth_type isinf(gentype x) { return FABS(x) == (gentype)INFINITY; }
BUILTIN truth_type isnan(gentype x) { return x != x; }
BUILTIN truth_type signbit(gentype x) { return AS(igentype, x) < (igentype)0; }

BUILTIN truth_type isnormal(gentype x) {
    const igentype exponent_mask = AS(igentype, (gentype)INFINITY);
    const igentype exponent = AS(igentype, x) & exponent_mask;
    return exponent != (igentype)0 && exponent != exponent_mask;
}
#endif

#if IS_SIGNED_INTEGER
BUILTIN int any(gentype x) { return IF_SCALAR(x, __builtin_reduce_or(x)) < 0; }
BUILTIN int all(gentype x) { return IF_SCALAR(x, __builtin_reduce_and(x)) < 0; }
#endif

BUILTIN gentype bitselect(gentype a, gentype b, gentype c) {
    return AS(gentype, (ugentype)((AS(ugentype, a) & ~AS(ugentype, c)) | (AS(ugentype, b) & AS(ugentype, c))));
}

// As select does, the conditional operator tests a scalar for zero and a vector by its most significant bits.
BUILTIN gentype select(gentype a, gentype b, igentype c) { return c ? b : a; }
BUILTIN gentype select(gentype a, gentype b, ugentype c) { return AS(igentype, c) ? b : a; }

#if WIDTH != 1 && WIDTH != 3
#define DEFINE_SHUFFLE(source_width)                                                                        \
    BUILTIN gentype shuffle(JOIN(SCALAR, source_width) x, ugentype mask) {                                  \
        return MAP(gentype, x[COMPONENT(mask) % source_width]);                                             \
    }                                                                                                       \
    BUILTIN gentype shuffle2(JOIN(SCALAR, source_width) x, JOIN(SCALAR, source_width) y, ugentype mask) {   \
        return (mask & (ugentype)source_width) == (ugentype)0 ? shuffle(x, mask) : shuffle(y, mask);        \
    }
DEFINE_SHUFFLE(2)
DEFINE_SHUFFLE(4)
DEFINE_SHUFFLE(8)
DEFINE_SHUFFLE(16)
#endif
