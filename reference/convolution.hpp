#pragma once

#include "reference/depthwise.hpp"

namespace clvet::reference {

/// A grouped convolution layer, on one image. Its filters are [output, channel of the group, row, column].
/// Pads are not negative.
struct Convolution {
    Index groups = 1;
    Window down{};
    Window across{};
    bool sums_in_long_double = true;  ///< Double is several times as fast, and enough to check a narrower type.

    /// Cross-correlates x[channel,h,w] with the filters.
    [[nodiscard]] Tensor<double> forward(const Tensor<double>& x, const Tensor<double>& filters) const;

    /// The gradient of an image of `rows` by `columns`, from the gradient dy[output,h,w] of its result.
    [[nodiscard]] Tensor<double> backward_data(const Tensor<double>& dy, const Tensor<double>& filters, Index rows,
                                               Index columns) const;

    /// The input channel that filter plane number `index` reads.
    [[nodiscard]] Index get_input_channel(const Shape& filters, Index index) const {
        return index / (filters[0] / groups * filters[1]) * filters[1] + index % filters[1];
    }
};

}  // namespace clvet::reference
