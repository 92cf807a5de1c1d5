#pragma once

#include "reference/axes.hpp"

namespace clvet::reference {

/// The shape of `gather`'s result.
inline Shape get_gathered_shape(const Shape& x, const Shape& indices, int axis, int batch_axis_count) {
    return join_shapes(join_shapes(slice_shape(x, 0, axis), slice_shape(indices, batch_axis_count, indices.rank())),
                       slice_shape(x, axis + 1, x.rank()));
}

/// The slices of `x` along `axis` that `indices` names. The first `batch_axis_count` axes are common to both. A
/// negative index counts from the end, and one beyond the axis gives undefined elements.
template <class S>
Tensor<S> gather(const Tensor<S>& x, const Tensor<S>& indices, int axis, int batch_axis_count);

template <class S>
struct Ranked {
    Tensor<S> indices;
    Tensor<S> values;
};

/// The `count` largest or smallest elements along `axis`, the extreme one first, and equal ones in their order. A line
/// with a NaN is undefined, as is an index that rounding may exchange with another.
template <class S>
Ranked<S> rank_elements(const Tensor<S>& x, int axis, Index count, bool smallest_first);

}  // namespace clvet::reference
