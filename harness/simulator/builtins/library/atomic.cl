// The atomic functions of OpenCL C 1.x, those of OpenCL C 2.0, and cl_ext_float_atomics.
// The engine takes the memory order from the instruction, and does not distinguish scopes.
#if WIDTH == 1 && (BITS >= 32 || IS(half))

#define FOR_EACH_ATOMIC_SPACE(X, ...) X(global, __VA_ARGS__) X(local, __VA_ARGS__) X(generic, __VA_ARGS__)
#define atomic_type JOIN(atomic_, SCALAR)
#define AS_BITS_POINTER(space, p) ((space ugentype*)(p))
#define FETCH(operation, space, p, operand, order) __atomic_fetch_##operation((space gentype*)(p), operand, order)
#define EXCHANGE(space, p, value, order) \
    AS(gentype, __atomic_exchange_n(AS_BITS_POINTER(space, p), AS(ugentype, value), order))

// ---- OpenCL C 1.x

#define DEFINE_LEGACY_FETCH(space, prefix, operation)                                \
    BUILTIN gentype prefix##_##operation(volatile space gentype* p, gentype operand) { \
        return FETCH(operation, space, p, operand, __ATOMIC_RELAXED);                \
    }
#define DEFINE_LEGACY_EXCHANGE(space, prefix)                                 \
    BUILTIN gentype prefix##_xchg(volatile space gentype* p, gentype value) { \
        return EXCHANGE(space, p, value, __ATOMIC_RELAXED);                   \
    }
#define DEFINE_LEGACY(space, prefix)                                                                          \
    DEFINE_LEGACY_FETCH(space, prefix, add)                                                                   \
    DEFINE_LEGACY_FETCH(space, prefix, sub)                                                                   \
    DEFINE_LEGACY_FETCH(space, prefix, min)                                                                   \
    DEFINE_LEGACY_FETCH(space, prefix, max)                                                                   \
    DEFINE_LEGACY_FETCH(space, prefix, and)                                                                   \
    DEFINE_LEGACY_FETCH(space, prefix, or)                                                                    \
    DEFINE_LEGACY_FETCH(space, prefix, xor)                                                                   \
    DEFINE_LEGACY_EXCHANGE(space, prefix)                                                                     \
    BUILTIN gentype prefix##_inc(volatile space gentype* p) { return FETCH(add, space, p, 1, __ATOMIC_RELAXED); } \
    BUILTIN gentype prefix##_dec(volatile space gentype* p) { return FETCH(sub, space, p, 1, __ATOMIC_RELAXED); } \
    BUILTIN gentype prefix##_cmpxchg(volatile space gentype* p, gentype expected, gentype value) {            \
        __atomic_compare_exchange_n((space gentype*)p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                                      \
    }

#if IS_INTEGER
FOR_EACH_ATOMIC_SPACE(DEFINE_LEGACY, atom)
#endif
#if IS_INTEGER && BITS == 32
FOR_EACH_ATOMIC_SPACE(DEFINE_LEGACY, atomic)
#elif IS(float)
FOR_EACH_ATOMIC_SPACE(DEFINE_LEGACY_EXCHANGE, atomic)
FOR_EACH_ATOMIC_SPACE(DEFINE_LEGACY_EXCHANGE, atom)
#endif

// ---- OpenCL C 2.0

// Defines the three forms of a function whose body uses `order`.
#define DEFINE_FORMS(result, name, body, ...)                                                     \
    BUILTIN result name##_explicit(__VA_ARGS__, memory_order order, memory_scope scope) { body; } \
    BUILTIN result name##_explicit(__VA_ARGS__, memory_order order) { body; }                     \
    BUILTIN result name(__VA_ARGS__) {                                                            \
        const memory_order order = memory_order_seq_cst;                                          \
        body;                                                                                     \
    }

#define DEFINE_ACCESS(space, ...)                                                                                   \
    BUILTIN void atomic_init(volatile space atomic_type* p, gentype value) { *(space gentype*)p = value; }          \
    DEFINE_FORMS(gentype, atomic_load, return AS(gentype, __atomic_load_n(AS_BITS_POINTER(space, p), order)),       \
                 volatile space atomic_type* p)                                                                     \
    DEFINE_FORMS(void, atomic_store, __atomic_store_n(AS_BITS_POINTER(space, p), AS(ugentype, value), order),       \
                 volatile space atomic_type* p, gentype value)                                                      \
    DEFINE_FORMS(gentype, atomic_exchange, return EXCHANGE(space, p, value, order), volatile space atomic_type* p,  \
                 gentype value)
FOR_EACH_ATOMIC_SPACE(DEFINE_ACCESS)

#define DEFINE_FETCH(space, operation, operand_type)                                                      \
    DEFINE_FORMS(gentype, atomic_fetch_##operation, return FETCH(operation, space, p, operand, order),    \
                 volatile space atomic_type* p, operand_type operand)
#define DEFINE_ARITHMETIC(space, operand_type)                                   \
    DEFINE_FETCH(space, add, operand_type) DEFINE_FETCH(space, sub, operand_type) \
    DEFINE_FETCH(space, min, operand_type) DEFINE_FETCH(space, max, operand_type)
#define DEFINE_INTEGER(space, operand_type)                                     \
    DEFINE_ARITHMETIC(space, operand_type) DEFINE_FETCH(space, and, operand_type) \
    DEFINE_FETCH(space, or, operand_type) DEFINE_FETCH(space, xor, operand_type)

#if IS_FLOATING
FOR_EACH_ATOMIC_SPACE(DEFINE_ARITHMETIC, gentype)
#elif BITS == 32
FOR_EACH_ATOMIC_SPACE(DEFINE_INTEGER, gentype)
#else
// atomic_intptr_t and atomic_uintptr_t take operands of either signedness.
FOR_EACH_ATOMIC_SPACE(DEFINE_INTEGER, long)
FOR_EACH_ATOMIC_SPACE(DEFINE_INTEGER, ulong)
#endif

#define COMPARE_EXCHANGE_PARAMETERS(space, expected_space) \
    volatile space atomic_type *p, expected_space gentype *expected, gentype value
#define DEFINE_COMPARE_EXCHANGE(name, space, expected_space)                                                          \
    BUILTIN bool name##_explicit(COMPARE_EXCHANGE_PARAMETERS(space, expected_space), memory_order success,            \
                                 memory_order failure) {                                                              \
        ugentype bits = AS(ugentype, *expected);                                                                      \
        if (__atomic_compare_exchange_n(AS_BITS_POINTER(space, p), &bits, AS(ugentype, value), false, success,        \
                                        failure)) {                                                                   \
            return true;                                                                                              \
        }                                                                                                             \
        *expected = AS(gentype, bits);                                                                                \
        return false;                                                                                                 \
    }                                                                                                                 \
    BUILTIN bool name##_explicit(COMPARE_EXCHANGE_PARAMETERS(space, expected_space), memory_order success,            \
                                 memory_order failure, memory_scope scope) {                                          \
        return name##_explicit(p, expected, value, success, failure);                                                 \
    }                                                                                                                 \
    BUILTIN bool name(COMPARE_EXCHANGE_PARAMETERS(space, expected_space)) {                                           \
        return name##_explicit(p, expected, value, memory_order_seq_cst, memory_order_seq_cst);                       \
    }
#define DEFINE_FOR_EXPECTED_SPACES(name, space)    \
    DEFINE_COMPARE_EXCHANGE(name, space, global)   \
    DEFINE_COMPARE_EXCHANGE(name, space, local)    \
    DEFINE_COMPARE_EXCHANGE(name, space, private)
#define DEFINE_FOR_SPACES(name)                     \
    DEFINE_COMPARE_EXCHANGE(name, generic, generic) \
    DEFINE_FOR_EXPECTED_SPACES(name, global)        \
    DEFINE_FOR_EXPECTED_SPACES(name, local)

#if !IS(half)
DEFINE_FOR_SPACES(atomic_compare_exchange_strong)
DEFINE_FOR_SPACES(atomic_compare_exchange_weak)
#endif

#if IS(int)
#define DEFINE_FLAG(space, ...)                                                                                  \
    DEFINE_FORMS(bool, atomic_flag_test_and_set, return EXCHANGE(space, p, 1, order), volatile space atomic_flag* p) \
    DEFINE_FORMS(void, atomic_flag_clear, __atomic_store_n(AS_BITS_POINTER(space, p), 0, order),                 \
                 volatile space atomic_flag* p)
FOR_EACH_ATOMIC_SPACE(DEFINE_FLAG)
#endif

#endif
