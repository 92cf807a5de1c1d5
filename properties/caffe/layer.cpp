#include "properties/caffe/layer.hpp"

#include <bit>

#include "reference/fft.hpp"

namespace clvet::caffe {
namespace {

constexpr Index min_fft_size = 16;

constexpr Layer make_square_layer(Index channels, Index outputs, LayerAxis axis) {
    return {1, channels, outputs, axis, axis};
}

/// Layers of LeNet, Caffe's CIFAR-10 example and GoogLeNet whose filters' spectra stay under a million elements.
constexpr std::array model_layers{make_square_layer(1, 20, {28, 5}),     make_square_layer(20, 50, {12, 5}),
                                  make_square_layer(3, 32, {32, 5, 2}),  make_square_layer(32, 64, {8, 5, 2}),
                                  make_square_layer(16, 32, {28, 5, 2}), make_square_layer(16, 48, {14, 5, 2})};

LayerAxis draw_axis(Draw& draw) {
    LayerAxis axis{.extent = draw.around(quad, draw.tiny() ? 12 : 24),
                   .taps = draw.between(1, !draw.tiny() && draw.one_in(8) ? 11 : 5),
                   .pad = draw.one_in(2) ? 0 : draw.sized(1, 5),
                   .stride = draw.one_in(2) ? 1 : draw.between(2, 4)};
    if (axis.count_outputs() < 1) {
        axis.extent += axis.taps - 2 * axis.pad - 1;
    }
    return axis;
}

}  // namespace

Index round_up_to_fft_size(Index extent) {
    return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(std::max(extent, min_fft_size))));
}

Index Layer::count_bins() const {
    return reference::count_kept_bins(vertical.get_fft_size(), horizontal.get_fft_size());
}

bool is_host_spectrum(Index bins) {
    for (Index columns = min_fft_size; columns < bins; columns *= 2) {
        if (reference::count_kept_bins(round_up_to_fft_size(bins / (columns / 2 + 1)), columns) == bins) {
            return true;
        }
    }
    return false;
}

Layer draw_layer(Draw& draw) {
    if (draw.model()) {
        return draw.one_of(model_layers);
    }
    return {.groups = draw.one_in(2) ? 1 : draw.between(2, draw.tiny() ? 2 : 3),
            .channels = draw.sized(1, 5),
            .outputs = draw.sized(1, 5),
            .vertical = draw_axis(draw),
            .horizontal = draw_axis(draw)};
}

}  // namespace clvet::caffe
