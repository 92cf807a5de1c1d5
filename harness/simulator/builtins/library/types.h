// The macros in which a family of built-in functions is written. They refer to SCALAR and WIDTH, which
// instantiate.cl sets. Their names for types are those of the OpenCL C specification.
#pragma once

#include "../../builtin_abi.h"
#include "../helper_abi.h"

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define INTERNAL static __attribute__((overloadable, always_inline, unused))
#define PURE __attribute__((const))

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b
#define JOIN3(a, b, c) JOIN(JOIN(a, b), c)
#define APPLY(macro, ...) macro(__VA_ARGS__)

// An id, the signed and unsigned types of the same size, the next wider type, the size in bits, and the range.
#define TRAITS_char 0, char, uchar, short, 8, CHAR_MIN, CHAR_MAX
#define TRAITS_short 1, short, ushort, int, 16, SHRT_MIN, SHRT_MAX
#define TRAITS_int 2, int, uint, long, 32, INT_MIN, INT_MAX
#define TRAITS_long 3, long, ulong, __int128_t, 64, LONG_MIN, LONG_MAX
#define TRAITS_uchar 4, char, uchar, ushort, 8, 0, UCHAR_MAX
#define TRAITS_ushort 5, short, ushort, uint, 16, 0, USHRT_MAX
#define TRAITS_uint 6, int, uint, ulong, 32, 0, UINT_MAX
#define TRAITS_ulong 7, long, ulong, __uint128_t, 64, 0, ULONG_MAX
#define TRAITS_half 8, short, ushort, float, 16, -INFINITY, INFINITY
#define TRAITS_float 9, int, uint, double, 32, -INFINITY, INFINITY
#define TRAITS_double 10, long, ulong, double, 64, -INFINITY, INFINITY

#define TRAIT(column, type) APPLY(COLUMN_##column, JOIN(TRAITS_, type))
#define COLUMN_ID(id, ...) id
#define COLUMN_SIGNED(id, signed_type, ...) signed_type
#define COLUMN_UNSIGNED(id, signed_type, unsigned_type, ...) unsigned_type
#define COLUMN_WIDER(id, signed_type, unsigned_type, wider_type, ...) wider_type
#define COLUMN_BITS(id, signed_type, unsigned_type, wider_type, bits, ...) bits
#define COLUMN_MIN(id, signed_type, unsigned_type, wider_type, bits, min, max) (min)
#define COLUMN_MAX(id, signed_type, unsigned_type, wider_type, bits, min, max) (max)

#define IS(type) (TRAIT(ID, SCALAR) == TRAIT(ID, type))
#define IS_SIGNED_INTEGER (TRAIT(ID, SCALAR) <= TRAIT(ID, long))
#define IS_INTEGER (TRAIT(ID, SCALAR) <= TRAIT(ID, ulong))
#define IS_FLOATING (!IS_INTEGER)
#define BITS TRAIT(BITS, SCALAR)
#define WIDER TRAIT(WIDER, SCALAR)

// The type in which a floating-point type is evaluated: half has no arithmetic on the host.
#define REAL JOIN(REAL_, SCALAR)
#define REAL_half float
#define REAL_float float
#define REAL_double double

// Chooses by WIDTH, inside a macro or an expression.
#define IF_SCALAR(scalar_form, vector_form) JOIN(CHOOSE_, WIDTH)(scalar_form, vector_form)
#define CHOOSE_1(scalar_form, vector_form) scalar_form
#define CHOOSE_2(scalar_form, vector_form) vector_form
#define CHOOSE_3 CHOOSE_2
#define CHOOSE_4 CHOOSE_2
#define CHOOSE_8 CHOOSE_2
#define CHOOSE_16 CHOOSE_2

// Appends the width to the name of a type or function.
#define VECTOR(name) JOIN(name, IF_SCALAR(, WIDTH))
#define gentype VECTOR(SCALAR)
#define igentype VECTOR(TRAIT(SIGNED, SCALAR))
#define ugentype VECTOR(TRAIT(UNSIGNED, SCALAR))
#define realn VECTOR(REAL)
#define intn VECTOR(int)

#define AS(type, x) __builtin_astype(x, type)
// An image or sampler as the integer that native helpers take.
#define AS_HANDLE(x) __builtin_astype(x, ulong)
#define CONVERT(type, x) IF_SCALAR(((type)(x)), __builtin_convertvector(x, type))
// The conditional operator, for a condition whose components differ in size from those of `scalar`.
#define SELECT(scalar, condition, if_true, if_false) \
    (CONVERT(VECTOR(TRAIT(SIGNED, scalar)), condition) ? (VECTOR(scalar))(if_true) : (VECTOR(scalar))(if_false))

#define FOR_EACH_COMPONENT _Pragma("unroll") for (int component = 0; component < WIDTH; ++component)
#define COMPONENT(x) IF_SCALAR((x), (x)[component])
// The value of `type` whose components are `expression`, which selects those of its operands with COMPONENT.
#define MAP(type, expression)                                  \
    ({                                                         \
        type mapped;                                           \
        FOR_EACH_COMPONENT { COMPONENT(mapped) = expression; } \
        mapped;                                                \
    })

#define FOR_EACH_WRITABLE_SPACE(X) X(global) X(local) X(private) X(generic)
#define FOR_EACH_READABLE_SPACE(X) FOR_EACH_WRITABLE_SPACE(X) X(constant)

#define FABS __builtin_elementwise_abs
#define COPYSIGN __builtin_elementwise_copysign
// A NaN operand, also a signalling one, gives the other operand.
#define FMIN(x, y) ((((y) < (x)) | ((x) != (x))) ? (y) : (x))
#define FMAX(x, y) ((((x) < (y)) | ((x) != (x))) ? (y) : (x))
