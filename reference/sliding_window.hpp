#pragma once

#include "reference/bounded_math.hpp"
#include "reference/depthwise.hpp"

namespace clvet::reference {

/// Cross-correlates x[n,c,h,w] with filter[o,c of the group,i,j], and adds bias[o]. The shapes give the groups.
template <class S>
Tensor<S> convolve(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                   const Window& across);

/// The extent of a transposed convolution's output. Its pads crop, and negative ones extend.
inline Index count_transposed_outputs(const Window& window, Index extent, Index taps) {
    return std::max<Index>((extent - 1) * window.stride + window.get_span(taps) - window.pad_before - window.pad_after,
                           0);
}

/// The adjoint of `convolve`, with filter[c,o of the group,i,j], plus bias[o]. The shapes give the groups.
template <class S>
Tensor<S> convolve_transposed(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                              const Window& across);

/// The windows of a pooling layer along one axis.
struct PoolAxis {
    Index size = 1;
    Window window{};
    bool rounds_up = false;  ///< There is a last window that ends beyond the padding, if it starts before it.

    [[nodiscard]] Index count_outputs(Index extent) const;
};

/// The largest element of each window of x[n,c,h,w]. Undefined for a window with a NaN, or with padding only.
template <class S>
Tensor<S> pool_max(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across);

/// The row-major index in `x` of each window's largest element. Undefined also where there are several.
template <class S>
Tensor<S> pool_argmax(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across);

/// The mean of each window. With `counts_padding` the pads are zeros, and otherwise they are no part of a window.
template <class S>
Tensor<S> pool_average(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across, bool counts_padding,
                       const BoundedMath<S>& math);

}  // namespace clvet::reference
