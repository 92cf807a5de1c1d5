#include "reference/sliding_window.hpp"

#include <span>

#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

/// The coordinate that tap `tap` of window `position` meets.
Index locate_tap(const Window& window, Index position, Index tap) {
    return position * window.stride + tap * window.dilation - window.pad_before;
}

/// The windows of a filter on an image, both of which are the last two axes of a tensor.
struct TapGrid {
    const Window& down;
    const Window& across;
    const Shape& image;
    const Shape& windows;
    Index filter_width;

    /// Calls `visit(window index, pixel index)` for each window in which tap `tap` lies within the image.
    template <class Visit>
    void for_each_sample(Index tap, const Visit& visit) const {
        for (Index i = 0; i < windows[2]; ++i) {
            const Index row = locate_tap(down, i, tap / filter_width);
            for (Index j = 0; j < windows[3] && row >= 0 && row < image[2]; ++j) {
                const Index column = locate_tap(across, j, tap % filter_width);
                if (column >= 0 && column < image[3]) {
                    visit(i * windows[3] + j, row * image[3] + column);
                }
            }
        }
    }
};

/// A tensor [n,c,h,w] as a matrix with a row for each channel of each image.
template <class S>
Eigen::Map<Plane<S>> map_channels(Tensor<S>& tensor) {
    return {tensor.values.data(), tensor.shape[0] * tensor.shape[1], tensor.shape[2] * tensor.shape[3]};
}

template <class S>
Tensor<S> repeat_bias(const Shape& shape, const Tensor<S>& bias) {
    Tensor<S> y(shape);
    for (Index row = 0; row < shape[0] * shape[1]; ++row) {
        map_channels(y).row(row).setConstant(bias[row % shape[1]]);
    }
    return y;
}

Index count_padded_taps(const PoolAxis& axis, Index extent, Index position) {
    const Index remaining = extent + axis.window.pad_after - locate_tap(axis.window, position, 0);
    return std::min(axis.size, ceil_div(remaining, axis.window.dilation));
}

/// Each result is `reduce(plane, indices in it of the window's elements, window's size with padding)`.
template <class S, class Reduce>
Tensor<S> reduce_windows(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across, const Reduce& reduce) {
    const Index height = x.shape[2];
    const Index width = x.shape[3];
    Tensor<S> y({x.shape[0], x.shape[1], down.count_outputs(height), across.count_outputs(width)});
    const Index window_count = y.shape[2] * y.shape[3];
    std::vector<Index> indices;
    for (Index position = 0; position < window_count; ++position) {
        const Index i = position / y.shape[3];
        const Index j = position % y.shape[3];
        indices.clear();
        for (Index tap = 0; tap < down.size * across.size; ++tap) {
            const Index row = locate_tap(down.window, i, tap / across.size);
            const Index column = locate_tap(across.window, j, tap % across.size);
            if (row >= 0 && row < height && column >= 0 && column < width) {
                indices.push_back(row * width + column);
            }
        }
        const Index padded_size = count_padded_taps(down, height, i) * count_padded_taps(across, width, j);
        for (Index plane = 0; plane < x.shape[0] * x.shape[1]; ++plane) {
            y[plane * window_count + position] = reduce(map_plane(x, plane).data(), indices, padded_size);
        }
    }
    return y;
}

/// -1 if there are no elements, or one is NaN.
template <class S>
Index find_window_max(const S* plane, std::span<const Index> indices) {
    const auto get_element = [plane](Index index) { return get_real(plane[index]); };
    const bool has_nan = std::ranges::any_of(indices, [](auto value) { return std::isnan(value); }, get_element);
    return indices.empty() || has_nan ? -1 : *std::ranges::max_element(indices, {}, get_element);
}

}  // namespace

template <class S>
Tensor<S> convolve(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                   const Window& across) {
    const Index output_count = filter.shape[0];
    const Index group_inputs = filter.shape[1];
    const Index group_outputs = output_count / (x.shape[1] / group_inputs);
    const Index tap_count = filter.shape[2] * filter.shape[3];
    Tensor<S> y = repeat_bias({x.shape[0], output_count, down.count_outputs(x.shape[2], filter.shape[2]),
                               across.count_outputs(x.shape[3], filter.shape[3])},
                              bias);
    const TapGrid grid{down, across, x.shape, y.shape, filter.shape[3]};
    auto out = map_channels(y);
    RowArray<S> samples(out.cols());
    for (Index plane = 0; plane < x.shape[0] * x.shape[1]; ++plane) {
        const S* const in = map_plane(x, plane).data();
        const Index first_row = plane / group_inputs * group_outputs;
        for (Index tap = 0; tap < tap_count; ++tap) {
            samples.setConstant(S{});
            grid.for_each_sample(tap, [&](Index window, Index pixel) { samples[window] = in[pixel]; });
            for (Index row = first_row; row < first_row + group_outputs; ++row) {
                const Index filter_plane = row % output_count * group_inputs + plane % group_inputs;
                out.row(row) += samples * filter[filter_plane * tap_count + tap];
            }
        }
    }
    return y;
}

template <class S>
Tensor<S> convolve_transposed(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                              const Window& across) {
    const Index group_outputs = filter.shape[1];
    const Index group_inputs = x.shape[1] / (bias.size() / group_outputs);
    const Index tap_count = filter.shape[2] * filter.shape[3];
    Tensor<S> y = repeat_bias({x.shape[0], bias.size(), count_transposed_outputs(down, x.shape[2], filter.shape[2]),
                               count_transposed_outputs(across, x.shape[3], filter.shape[3])},
                              bias);
    const TapGrid grid{down, across, y.shape, x.shape, filter.shape[3]};
    const Eigen::Map<const Plane<S>> in(x.values.data(), x.shape[0] * x.shape[1], x.shape[2] * x.shape[3]);
    auto out = map_channels(y);
    RowArray<S> sums(in.cols());
    for (Index plane = 0; plane < out.rows(); ++plane) {
        const Index first_row = plane / group_outputs * group_inputs;
        for (Index tap = 0; tap < tap_count; ++tap) {
            sums.setConstant(S{});
            for (Index row = first_row; row < first_row + group_inputs; ++row) {
                const Index filter_plane = row % x.shape[1] * group_outputs + plane % group_outputs;
                sums += in.row(row) * filter[filter_plane * tap_count + tap];
            }
            grid.for_each_sample(tap, [&](Index window, Index pixel) { out(plane, pixel) += sums[window]; });
        }
    }
    return y;
}

Index PoolAxis::count_outputs(Index extent) const {
    Window extended = window;
    extended.pad_after += rounds_up ? window.stride - 1 : 0;
    const Index count = extended.count_outputs(extent, size);
    return rounds_up && count > 0 && locate_tap(window, count - 1, 0) >= extent ? count - 1 : count;
}

template <class S>
Tensor<S> pool_max(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across) {
    return reduce_windows(x, down, across, [](const S* plane, std::span<const Index> indices, Index /*size*/) {
        const Index index = find_window_max(plane, indices);
        if (index < 0) {
            return make_undefined<S>();
        }
        S largest = plane[index];
        for (const Index other : indices) {
            cover_rival(largest, plane[other]);
        }
        return largest;
    });
}

template <class S>
Tensor<S> pool_argmax(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across) {
    return reduce_windows(x, down, across, [&](const S* plane, std::span<const Index> indices, Index /*size*/) {
        const Index index = find_window_max(plane, indices);
        const auto is_tied = [&](Index other) {
            const S difference = plane[index] - plane[other];
            return other != index && !(get_real(difference) > get_rounding_error(difference));
        };
        return index < 0 || std::ranges::any_of(indices, is_tied)
                   ? make_undefined<S>()
                   : S(static_cast<double>(plane - x.values.data() + index));
    });
}

template <class S>
Tensor<S> pool_average(const Tensor<S>& x, const PoolAxis& down, const PoolAxis& across, bool counts_padding,
                       const BoundedMath<S>& math) {
    return reduce_windows(x, down, across, [&](const S* plane, std::span<const Index> indices, Index padded_size) {
        S sum{};
        for (const Index index : indices) {
            sum += plane[index];
        }
        const Index count = counts_padding ? padded_size : std::ssize(indices);
        return count < 1 ? make_undefined<S>() : divide_by_count(sum, count, math);
    });
}

#define CLVET_INSTANTIATE(S)                                                                                         \
    template Tensor<S> convolve(const Tensor<S>&, const Tensor<S>&, const Tensor<S>&, const Window&, const Window&); \
    template Tensor<S> convolve_transposed(const Tensor<S>&, const Tensor<S>&, const Tensor<S>&, const Window&,      \
                                           const Window&);                                                           \
    template Tensor<S> pool_max(const Tensor<S>&, const PoolAxis&, const PoolAxis&);                                 \
    template Tensor<S> pool_argmax(const Tensor<S>&, const PoolAxis&, const PoolAxis&);                              \
    template Tensor<S> pool_average(const Tensor<S>&, const PoolAxis&, const PoolAxis&, bool, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
