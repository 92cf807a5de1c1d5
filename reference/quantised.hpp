#pragma once

#include "reference/arithmetic.hpp"

namespace clvet::reference {

/// A weight matrix w[o,k] = codes[o,k] * scale[o,b] + offset[o,b], where b is the block that holds input k.
template <class S>
struct Quantised {
    const Tensor<std::int8_t>& codes;
    int bits = 8;
    Tensor<S> scale{};
    Tensor<S> offset{};  ///< Empty for a symmetric layer.
    /// The offset has the stored codes' origin folded in, so the kernel scales them as they are stored.
    bool folded = false;
    Type computed_in = Type::f32;  ///< The type in which the kernel dequantises.
    Type used_in = Type::f32;      ///< The type in which it multiplies by the weights.
};

/// The matrix w.
template <class S>
Tensor<S> dequantise(const Quantised<S>& weights, const Arithmetic& arithmetic);

/// y[m,o] = bias[o] + sum over k of x[m,k] * w[o,k], without ever holding more than a row of w.
template <class S>
Tensor<S> multiply_quantised(const Tensor<S>& x, const Quantised<S>& weights, const Tensor<S>& bias,
                             const Arithmetic& arithmetic);

}  // namespace clvet::reference
