// The tables and constants that the OpenCL C library shares with its native helpers.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): the values are pasted and tested by the preprocessor.

// clang-format off
// The math functions that have a helper __clvet_pure_<name>_float and a helper __clvet_pure_<name>_double.
#define CLVET_FOR_EACH_UNARY_FUNCTION(X) \
    X(acos) X(acosh) X(acospi) X(asin) X(asinh) X(asinpi) X(atan) X(atanh) X(atanpi) X(cbrt) X(cos) X(cosh) X(cospi) \
    X(erf) X(erfc) X(exp) X(exp10) X(exp2) X(expm1) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(sin) X(sinh) \
    X(sinpi) X(tan) X(tanh) X(tanpi) X(tgamma)
#define CLVET_FOR_EACH_BINARY_FUNCTION(X) X(atan2) X(atan2pi) X(fmod) X(hypot) X(pow) X(powr) X(remainder)
#define CLVET_FOR_EACH_INTEGER_OPERAND_FUNCTION(X) X(ldexp) X(pown) X(rootn)
// clang-format on

// The `operation` of __clvet_collective is a kind. Reductions and scans add an operator and a type.
#define CLVET_COLLECTIVE_KIND_MASK 0xFF
#define CLVET_COLLECTIVE_REDUCE 0  // `operand` is the cluster size, or 0 for all lanes.
#define CLVET_COLLECTIVE_SCAN_INCLUSIVE 1
#define CLVET_COLLECTIVE_SCAN_EXCLUSIVE 2  // `operand` is the identity of the operator.
#define CLVET_COLLECTIVE_BROADCAST 3       // `operand` is the source lane, the same for all lanes.
#define CLVET_COLLECTIVE_BROADCAST_FIRST 4
#define CLVET_COLLECTIVE_SHUFFLE 5           // `operand` is the source lane.
#define CLVET_COLLECTIVE_SHUFFLE_RELATIVE 6  // As above, but lanes at the ends may name a source that does not exist.
#define CLVET_COLLECTIVE_SHUFFLE_DEFAULT 7   // The upper half of `operand` is the result if the source is inactive.
#define CLVET_COLLECTIVE_CHECK_UNIFORM 8     // `value` and `operand` must be the same for all lanes.

#define CLVET_OPERATOR_MASK 0xFF00
#define CLVET_OPERATOR_add 0x000
#define CLVET_OPERATOR_mul 0x100
#define CLVET_OPERATOR_min 0x200
#define CLVET_OPERATOR_max 0x300
#define CLVET_OPERATOR_and 0x400
#define CLVET_OPERATOR_or 0x500
#define CLVET_OPERATOR_xor 0x600

// How a value is held in a ulong: an integer is extended, and a floating-point value is its bits.
#define CLVET_TYPE_MASK 0xFF0000
#define CLVET_TYPE_SIGNED 0x00000
#define CLVET_TYPE_UNSIGNED 0x10000
#define CLVET_TYPE_half 0x20000
#define CLVET_TYPE_float 0x30000
#define CLVET_TYPE_double 0x40000

// The color type of an image function. Helpers pass a color as a uint4, of which a half4 takes the first 8 bytes.
#define CLVET_COLOR_float 0
#define CLVET_COLOR_half 1
#define CLVET_COLOR_int 2
#define CLVET_COLOR_uint 3

// The `property` of __clvet_native_query_image.
#define CLVET_IMAGE_width 0
#define CLVET_IMAGE_height 1
#define CLVET_IMAGE_depth 2
#define CLVET_IMAGE_array_size 3
#define CLVET_IMAGE_channel_data_type 4
#define CLVET_IMAGE_channel_order 5

// NOLINTEND(modernize-macro-to-enum)
