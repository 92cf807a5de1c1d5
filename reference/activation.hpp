#pragma once

#include "reference/arithmetic.hpp"

namespace clvet::reference {

enum class Activation : std::uint8_t { none, relu, relu6 };

/// The range to which an activation clamps.
struct Clamp {
    double low = -std::numeric_limits<double>::infinity();
    double high = std::numeric_limits<double>::infinity();
};

constexpr Clamp get_clamp_range(Activation activation) {
    if (activation == Activation::none) {
        return {};
    }
    return activation == Activation::relu ? Clamp{.low = 0} : Clamp{.low = 0, .high = 6};
}

/// Ends a layer: its sums were done in `accumulator`, and the activation follows.
template <class S>
Tensor<S> apply_activation(Tensor<S> sums, Activation activation, Type accumulator, const Arithmetic& arithmetic) {
    const Clamp range = get_clamp_range(activation);
    for (S& sum : sums.values) {
        sum = clamp_value(arithmetic.apply_rounding(sum, accumulator), range.low, range.high);
    }
    return sums;
}

}  // namespace clvet::reference
