#pragma once

#include "reference/bounded_math.hpp"

namespace clvet::reference {

/// The operands of a normalisation over the axes from `first_axis` to the last.
template <class S>
struct Normalisation {
    const Tensor<S>& input;
    const Tensor<S>& weight;  ///< Broadcasts to the input, as does `bias`.
    const Tensor<S>& bias;
    S epsilon;
    int first_axis = 0;
    bool subtracts_mean = true;  ///< Layer norm does, and RMS norm does not.
};

/// With d = input - mean: d / sqrt(mean(d * d) + epsilon) * weight + bias. The bound is that of these steps, so it does
/// not cover the cancellation in mean(input * input) - mean * mean.
template <class S>
Tensor<S> normalise(const Normalisation<S>& operands, const BoundedMath<S>& math);

}  // namespace clvet::reference
