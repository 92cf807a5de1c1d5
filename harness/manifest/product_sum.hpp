#pragma once

#include "reference/bounded_math.hpp"

namespace clvet::manifest {

/// A sequence whose element i is `base[offsets[i]]`.
template <class S>
struct IndexedValues {
    const S* base = nullptr;
    const Index* offsets = nullptr;

    const S& operator[](Index index) const { return base[offsets[index]]; }
    [[nodiscard]] IndexedValues drop_front(Index count) const { return {base, offsets + count}; }
};

/// Adds `math.multiply_values(a[i], b[i])` to `total`, for each i below `count` in turn.
template <class S>
S add_products(S total, IndexedValues<S> a, IndexedValues<S> b, Index count, const BoundedMath<S>& math) {
    [[maybe_unused]] const double limit = math.get_overflow_limit();
    for (Index index = 0; index < count; ++index) {
        const S& x = a[index];
        const S& y = b[index];
        if constexpr (!std::is_same_v<S, double>) {
            // Without cancellation or overflow the product is the plain one, which is several times as fast.
            if (!(x.magnitude == std::abs(x.value) && x.magnitude + x.error <= limit &&
                  y.magnitude + y.error <= limit && std::abs(y.value) <= limit && x.magnitude * y.magnitude <= limit)) {
                total += math.multiply_values(x, y);
                continue;
            }
        }
        total += x * y;
    }
    return total;
}

}  // namespace clvet::manifest
