#pragma once

#include <bitset>

#include "reference/bounded_math.hpp"

namespace clvet::reference {

enum class Reduction : std::uint8_t { sum, mean, max, min, product };

using AxisSet = std::bitset<max_rank>;

inline Shape get_reduced_shape(Shape shape, AxisSet axes) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
        shape[axis] = axes[axis] ? 1 : shape[axis];
    }
    return shape;
}

/// Reduces each of `axes` to the extent 1, at once or one after another. An extreme of a NaN is undefined.
template <class S>
Tensor<S> reduce_axes(const Tensor<S>& x, AxisSet axes, Reduction kind, const BoundedMath<S>& math);

/// The sums of the elements up to each one along `axis`, or from each one on if `is_reversed`.
template <class S>
Tensor<S> accumulate_axis(const Tensor<S>& x, int axis, bool is_exclusive, bool is_reversed);

}  // namespace clvet::reference
