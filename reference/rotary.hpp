#pragma once

#include "reference/bounded_math.hpp"

namespace clvet::reference {

/// The operands of a rotary position embedding.
template <class S>
struct Rotary {
    const Tensor<S>& input;
    const Tensor<S>& positions;  ///< Broadcasts to the input without its last axis.
    const Tensor<S>& factors;    ///< One for each pair.
    S base;
    S scale;
    bool is_half_split = false;  ///< Pair i is elements i and i + pairs. Otherwise it is 2i and 2i + 1.
};

/// Rotates pair i of the last axis by `position * scale * base^(-i / pairs) / factors[i]`, and copies the elements
/// after the pairs. The bound covers `pow`, `exp` of a logarithm, and repeated multiplication by a rounded ratio.
template <class S>
Tensor<S> rotate_pairs(const Rotary<S>& operands, const BoundedMath<S>& math);

}  // namespace clvet::reference
