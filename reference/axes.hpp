#pragma once

#include <optional>

#include "reference/tensor.hpp"

namespace clvet::reference {

/// The extents from axis `first` up to, and not including, axis `last`.
inline Shape slice_shape(const Shape& shape, int first, int last) {
    Shape extents;
    for (int axis = first; axis < last; ++axis) {
        extents.push_back(shape[axis]);
    }
    return extents;
}

inline Shape join_shapes(Shape outer, const Shape& inner) {
    for (const Index extent : inner) {
        outer.push_back(extent);
    }
    return outer;
}

/// The extent of the axis `distance` from the end, where 1 is the last. It is 1 if the rank is lower.
inline Index get_trailing_extent(const Shape& shape, int distance) {
    return distance <= shape.rank() ? shape[shape.rank() - distance] : 1;
}

/// The shape to which both broadcast by NumPy's rule, if there is one.
inline std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
    Shape result;
    for (int distance = std::max(a.rank(), b.rank()); distance > 0; --distance) {
        const Index first = get_trailing_extent(a, distance);
        const Index second = get_trailing_extent(b, distance);
        if (first != second && first != 1 && second != 1) {
            return std::nullopt;
        }
        result.push_back(std::max(first, second));
    }
    return result;
}

/// The row-major index in `source` of element `index` of `target`. Along each axis, counted from the last, the
/// source's extent divides the target's and each element is repeated, of which NumPy's broadcasting is a special case.
inline Index get_broadcast_index(const Shape& source, const Shape& target, Index index) {
    Index source_index = 0;
    Index stride = 1;
    for (int distance = 1; distance <= source.rank(); ++distance) {
        const Index source_extent = get_trailing_extent(source, distance);
        const Index target_extent = get_trailing_extent(target, distance);
        if (source_extent > 1) {
            source_index += index % target_extent / (target_extent / source_extent) * stride;
        }
        stride *= source_extent;
        index /= target_extent;
    }
    return source_index;
}

/// Element `index` of `tensor` broadcast to `target`.
template <class S>
const S& get_broadcast(const Tensor<S>& tensor, const Shape& target, Index index) {
    return tensor[get_broadcast_index(tensor.shape, target, index)];
}

/// A tensor seen as lines along one axis.
struct AxisLines {
    Index length;
    Index stride;
    Index count;

    AxisLines(const Shape& shape, int axis)
        : length(shape[axis]),
          stride(count_elements(slice_shape(shape, axis + 1, shape.rank()))),
          count(count_elements(slice_shape(shape, 0, axis)) * stride) {}

    /// The row-major index of element `position` of line `line`.
    [[nodiscard]] Index get_index(Index line, Index position) const {
        return (line / stride * length + position) * stride + line % stride;
    }
};

}  // namespace clvet::reference
