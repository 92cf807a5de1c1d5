#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// How a filter slides along one axis. A negative pad crops.
struct Window {
    Index stride = 1;
    Index dilation = 1;
    Index pad_before = 0;
    Index pad_after = 0;

    [[nodiscard]] Index get_span(Index taps) const { return (taps - 1) * dilation + 1; }

    /// The output's extent; 0 where the filter does not fit.
    [[nodiscard]] Index count_outputs(Index extent, Index taps) const {
        const Index excess = extent + pad_before + pad_after - get_span(taps);
        return excess < 0 ? 0 : excess / stride + 1;
    }
};

/// Cross-correlates each channel of x[n,c,h,w] with its own filter[c,i,j], and adds bias[c].
template <class S>
Tensor<S> convolve_depthwise(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                             const Window& across);

}  // namespace clvet::reference
