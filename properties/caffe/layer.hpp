#pragma once

// The convolution layers that Caffe's host accepts, and the sizes that it derives from them.

#include "harness/contract/draw.hpp"
#include "reference/depthwise.hpp"

namespace clvet::caffe {

/// The host's transform size for this many rows or columns: a power of two, from 16.
Index round_up_to_fft_size(Index extent);
/// Whether the host can transform this many rows or columns.
inline bool is_fft_size(Index extent) { return extent == round_up_to_fft_size(extent); }

/// The host copies a plane in quads of this many elements, unless the plane is narrower.
constexpr Index quad = 4;

/// A row of filter taps is transformed in place, and its spectrum is this many elements longer.
constexpr Index in_place_gap = 2;

/// A layer along its rows or its columns.
struct LayerAxis {
    Index extent = 1;
    Index taps = 1;
    Index pad = 0;
    Index stride = 1;

    [[nodiscard]] reference::Window get_window() const { return {stride, 1, pad, pad}; }
    /// 0 where the filter does not fit.
    [[nodiscard]] Index count_outputs() const { return get_window().count_outputs(extent, taps); }
    [[nodiscard]] Index get_centre() const { return (taps - 1) / 2; }
    [[nodiscard]] Index get_fft_size() const { return round_up_to_fft_size(extent + std::max(2 * pad, taps - 1)); }
};

struct Layer {
    Index groups = 1;
    Index channels = 1;  ///< Of one group.
    Index outputs = 1;   ///< Of one group.
    LayerAxis vertical{};
    LayerAxis horizontal{};

    /// The complex numbers in one spectrum. Always even.
    [[nodiscard]] Index count_bins() const;
};

/// Whether some layer's spectra have this many bins.
bool is_host_spectrum(Index bins);

/// A valid layer, from a real model where the draw asks for one.
Layer draw_layer(Draw& draw);

}  // namespace clvet::caffe
