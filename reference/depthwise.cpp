#include "reference/depthwise.hpp"

#include "reference/eigen.hpp"

namespace clvet::reference {
namespace {

/// The outputs along one axis for which a tap falls inside the input, and the input that the first of them reads.
struct TapOverlap {
    Index first_output;
    Index first_input;
    Index count;
};

std::vector<TapOverlap> compute_overlaps(const Window& window, Index extent, Index taps) {
    std::vector<TapOverlap> overlaps;
    overlaps.reserve(taps);
    for (Index tap = 0; tap < taps; ++tap) {
        const Index shift = tap * window.dilation - window.pad_before;
        const Index first = shift < 0 ? ceil_div(-shift, window.stride) : 0;
        const Index end =
            std::min(window.count_outputs(extent, taps), ceil_div(std::max<Index>(extent - shift, 0), window.stride));
        overlaps.push_back({first, first * window.stride + shift, end - first});
    }
    return overlaps;
}

}  // namespace

template <class S>
Tensor<S> convolve_depthwise(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                             const Window& across) {
    using Samples = Eigen::Map<const Plane<S>, Eigen::Unaligned, Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;
    const Index channels = x.shape[1];
    const auto rows = compute_overlaps(down, x.shape[2], filter.shape[1]);
    const auto columns = compute_overlaps(across, x.shape[3], filter.shape[2]);
    Tensor<S> y({x.shape[0], channels, down.count_outputs(x.shape[2], filter.shape[1]),
                 across.count_outputs(x.shape[3], filter.shape[2])});
    for (Index image = 0; image < x.shape[0] * channels; ++image) {
        auto out = map_plane(y, image);
        const auto in = map_plane(x, image);
        const auto taps = map_plane(filter, image % channels);
        out.setConstant(bias[image % channels]);
        for (Index i = 0; i < taps.rows(); ++i) {
            for (Index j = 0; j < taps.cols(); ++j) {
                const TapOverlap& row = rows[i];
                const TapOverlap& column = columns[j];
                if (row.count > 0 && column.count > 0) {
                    const Samples samples(in.data() + row.first_input * in.cols() + column.first_input, row.count,
                                          column.count, {down.stride * in.cols(), across.stride});
                    out.block(row.first_output, column.first_output, row.count, column.count) += samples * taps(i, j);
                }
            }
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                                                                   \
    template Tensor<S> convolve_depthwise(const Tensor<S>&, const Tensor<S>&, const Tensor<S>&, const Window&, \
                                          const Window&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
