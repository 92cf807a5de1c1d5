#pragma once

#include <string_view>

#include "reference/bounded_math.hpp"

namespace clvet::reference {

/// Applies a function of `list_math_functions`, or one of these, to each element: neg, round, square, rsqrt,
/// reciprocal, native_log, log1p, expm1, erfc, relu, leaky_relu (with the slope 1/8), relu6, sigmoid, silu, softplus,
/// hardswish, gelu and gelu_tanh.
///
/// Engines compute activations with native functions or approximations, for which OpenCL sets no limit. Their bounds
/// use the limits of -cl-unsafe-math-optimizations.
template <class S>
Tensor<S> apply_unary(std::string_view name, const Tensor<S>& x, const BoundedMath<S>& math);

/// The same for operands that broadcast, with +, -, *, /, squared_difference and gated_silu, which is a * silu(b).
template <class S>
Tensor<S> apply_binary(std::string_view name, const Tensor<S>& a, const Tensor<S>& b, const BoundedMath<S>& math);

}  // namespace clvet::reference
