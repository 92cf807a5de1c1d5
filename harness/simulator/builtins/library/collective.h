// Passes gentype through __clvet_collective. Included once for each gentype.

#if WIDTH == 1
#undef COLLECTIVE_TYPE
#if IS_INTEGER
#define COLLECTIVE_TYPE (IS_SIGNED_INTEGER ? CLVET_TYPE_SIGNED : CLVET_TYPE_UNSIGNED)
INTERNAL ulong encode(SCALAR x) { return x; }
#else
#define COLLECTIVE_TYPE JOIN(CLVET_TYPE_, SCALAR)
INTERNAL ulong encode(SCALAR x) { return AS(ugentype, x); }
#endif
#endif

#define DECODE(bits) AS(SCALAR, (TRAIT(UNSIGNED, SCALAR))(bits))

#define IDENTITY_add 0
#define IDENTITY_mul 1
#define IDENTITY_min TRAIT(MAX, SCALAR)
#define IDENTITY_max TRAIT(MIN, SCALAR)
#define IDENTITY_and (-1)
#define IDENTITY_or 0
#define IDENTITY_xor 0

#define COMBINE(scope, kind, operator, x, operand)                                                  \
    DECODE(__clvet_collective(CLVET_SCOPE_##scope,                                                  \
                              CLVET_COLLECTIVE_##kind | CLVET_OPERATOR_##operator| COLLECTIVE_TYPE, \
                              encode((SCALAR)(x)), operand))

// Gives each lane the `x` of lane `source`.
#define TRANSFER(scope, kind, x, source) \
    MAP(gentype, DECODE(__clvet_collective(CLVET_SCOPE_##scope, CLVET_COLLECTIVE_##kind, encode(COMPONENT(x)), source)))

// Defines <prefix>_reduce_<suffix> and the two scans, which apply `operator` to `value`, an expression of `x`.
#define DEFINE_REDUCTION_OF(prefix, scope, suffix, operator, value, identity)                                  \
    BUILTIN gentype prefix##_reduce_##suffix(gentype x) { return COMBINE(scope, REDUCE, operator, value, 0); } \
    BUILTIN gentype prefix##_scan_inclusive_##suffix(gentype x) {                                              \
        return COMBINE(scope, SCAN_INCLUSIVE, operator, value, 0);                                             \
    }                                                                                                          \
    BUILTIN gentype prefix##_scan_exclusive_##suffix(gentype x) {                                              \
        return COMBINE(scope, SCAN_EXCLUSIVE, operator, value, encode((SCALAR)(identity)));                    \
    }
#define DEFINE_REDUCTION(prefix, scope, operator) \
    DEFINE_REDUCTION_OF(prefix, scope, operator, operator, x, IDENTITY_##operator)
#define DEFINE_CORE_REDUCTIONS(prefix, scope) \
    DEFINE_REDUCTION(prefix, scope, add) DEFINE_REDUCTION(prefix, scope, min) DEFINE_REDUCTION(prefix, scope, max)
