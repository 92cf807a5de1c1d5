#pragma once

// Tools for comparing a reference with a naive loop.

#include <algorithm>
#include <functional>

#include "harness/support/split_mix.hpp"
#include "reference/bounded_math.hpp"
#include "reference/testing/any.hpp"

namespace clvet::reference {

using Bounded = Tracked<double>;

inline constexpr Arithmetic ieee_arithmetic{};
inline constexpr BoundedMath<double> plain_math{ieee_arithmetic, Type::f32};

/// The element at `coordinates`, of which the last ones count, and each wraps around as in broadcasting.
template <class AnyTensor>
auto& get_element(AnyTensor& tensor, const Shape& coordinates) {
    Index index = 0;
    for (int axis = 0; axis < tensor.shape.rank(); ++axis) {
        index = index * tensor.shape[axis] +
                coordinates[coordinates.rank() - tensor.shape.rank() + axis] % tensor.shape[axis];
    }
    return tensor[index];
}

inline void for_each_coordinate(const Shape& shape, const std::function<void(const Shape&)>& visit) {
    for (Index index = 0; index < count_elements(shape); ++index) {
        visit(get_coordinates(shape, index));
    }
}

/// Within a RapidCheck property: `shape` with some extents replaced by 1.
inline Shape draw_broadcast_shape(Shape shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
        shape[axis] = draw_integer(0, 1) == 0 ? 1 : shape[axis];
    }
    return shape;
}

inline Reals make_uniform(const Shape& shape, double low, double high, Type type, std::uint64_t seed) {
    SplitMix64 random{seed};
    Reals x(shape);
    for (double& value : x.values) {
        value = round_to(type, std::lerp(low, high, static_cast<double>(random.next() >> 11U) * 0x1p-53));
    }
    return x;
}

inline Tensor<Bounded> track_errors(const Reals& x) { return {x.shape, {x.values.begin(), x.values.end()}}; }

/// The number of elements of `actual` beyond the bounds of `expected`, all of which must be finite.
inline Index count_violations(const Tensor<Bounded>& expected, const Reals& actual, Type type) {
    Index count = 0;
    for (Index index = 0; index < expected.size(); ++index) {
        const Bounded rounded = ieee_arithmetic.apply_rounding(expected[index], type);
        count += !std::isfinite(rounded.error) || !(std::abs(actual[index] - rounded.value) <= rounded.error);
    }
    return count;
}

}  // namespace clvet::reference
