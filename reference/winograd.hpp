#pragma once

#include "reference/bounded_math.hpp"
#include "reference/depthwise.hpp"

namespace clvet::reference {

/// `convolve` by Winograd's algorithm on tiles of 2×2 outputs, with each transform rounded. The filter is 3×3 or 5×5,
/// and strides and dilations are 1. The interpolation points are 0, ±1, for 5×5 also ±2, and infinity.
template <class S>
Tensor<S> convolve_winograd(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                            const Window& across, const BoundedMath<S>& math);

}  // namespace clvet::reference
