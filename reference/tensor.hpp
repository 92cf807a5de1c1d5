#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <vector>

namespace clvet {

using Index = std::int64_t;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

constexpr int max_rank = 6;

/// One value for each axis of a tensor, held without allocation.
template <class T>
class PerAxis {
public:
    PerAxis() = default;
    PerAxis(std::initializer_list<T> items) {
        for (const T& item : items) {
            push_back(item);
        }
    }

    void push_back(const T& item) { items_.at(rank_++) = item; }
    [[nodiscard]] int rank() const { return rank_; }
    T& operator[](int axis) { return items_[axis]; }
    const T& operator[](int axis) const { return items_[axis]; }
    [[nodiscard]] auto begin() const { return items_.begin(); }
    [[nodiscard]] auto end() const { return items_.begin() + rank_; }
    bool operator==(const PerAxis&) const = default;

private:
    std::array<T, max_rank> items_{};
    int rank_ = 0;
};

using Shape = PerAxis<Index>;

/// Saturates, so that a size limit also rejects a shape whose element count overflows.
inline Index count_elements(const Shape& shape) {
    Index count = 1;
    for (const Index extent : shape) {
        if (__builtin_mul_overflow(count, extent, &count)) {
            return std::numeric_limits<Index>::max();
        }
    }
    return count;
}

/// A dense row-major array in the layer's own coordinates, with no padding or blocking.
template <class T>
struct Tensor {
    Shape shape;
    std::vector<T> values;

    Tensor() = default;
    explicit Tensor(const Shape& extents, const T& fill = T{})
        : shape(extents), values(count_elements(extents), fill) {}
    Tensor(const Shape& extents, std::vector<T> elements) : shape(extents), values(std::move(elements)) {
        if (size() != count_elements(shape)) {
            throw std::invalid_argument("a tensor's values do not match its shape");
        }
    }

    [[nodiscard]] Index size() const { return std::ssize(values); }
    T& operator[](Index flat) { return values[flat]; }
    const T& operator[](Index flat) const { return values[flat]; }
    bool operator==(const Tensor&) const = default;
};

/// The 2-norm of the difference between two tensors of one size.
inline double compute_distance(const Tensor<double>& a, const Tensor<double>& b) {
    long double squares = 0;
    for (Index i = 0; i < a.size(); ++i) {
        const long double difference = static_cast<long double>(a[i]) - b.values.at(i);
        squares += difference * difference;
    }
    return static_cast<double>(std::sqrt(squares));
}

/// The coordinates of an element, from its row-major index.
inline Shape get_coordinates(const Shape& shape, Index flat) {
    Shape coordinates = shape;
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
        coordinates[axis] = flat % shape[axis];
        flat /= shape[axis];
    }
    return coordinates;
}

}  // namespace clvet
