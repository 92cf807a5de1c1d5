#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// Where the rows, or the columns, of a dense plane lie in a larger periodic one. Padding and cropping start at
/// a positive position, and a circular shift at a negative one.
struct Placement {
    Index count = 1;
    Index period = 1;
    Index first = 0;
    Index stride = 1;

    /// The position of index `i`, before it wraps.
    [[nodiscard]] Index at(Index i) const { return first + i * stride; }
};

/// Puts each plane of dense[n,h,w] into a periodic plane that otherwise holds `background`.
template <class S>
Tensor<S> scatter(const Tensor<S>& dense, const Placement& rows, const Placement& columns, const S& background);

/// Takes a dense plane out of each plane of periodic[n,h,w].
template <class S>
Tensor<S> gather(const Tensor<S>& periodic, const Placement& rows, const Placement& columns);

}  // namespace clvet::reference
