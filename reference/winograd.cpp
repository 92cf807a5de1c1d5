#include "reference/winograd.hpp"

#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

/// The transforms of the Cook-Toom algorithm for two outputs. The last point is infinity.
struct WinogradMatrices {
    Plane<double> input;
    Plane<double> filter;
    Plane<double> output;

    explicit WinogradMatrices(Index taps)
        : input(Plane<double>::Zero(taps + 1, taps + 1)),
          filter(Plane<double>::Zero(taps + 1, taps)),
          output(Plane<double>::Zero(2, taps + 1)) {
        constexpr std::array<double, 5> points{0, 1, -1, 2, -2};
        for (Index row = 0; row <= taps; ++row) {
            // The coefficients of the product of (t - point) over the other finite points, and its value at this one.
            input(row, 0) = 1;
            double divisor = 1;
            for (Index other = 0; other < taps; ++other) {
                for (Index power = taps; power >= 0 && other != row; --power) {
                    input(row, power) = (power > 0 ? input(row, power - 1) : 0) - points.at(other) * input(row, power);
                }
                divisor *= other != row && row < taps ? points.at(row) - points.at(other) : 1;
            }
            for (Index power = 0; power < taps && row < taps; ++power) {
                filter(row, power) = std::pow(points.at(row), power) / divisor;
            }
            output(0, row) = row < taps;
            output(1, row) = row < taps ? points.at(row) : 1;
        }
        filter(taps, taps - 1) = 1;
    }
};

/// matrix * tile * transpose(matrix), in one pass or two, not yet rounded.
template <class S>
Plane<S> transform_tile(const Plane<double>& matrix, Plane<S> tile, const BoundedMath<S>& math) {
    for (int pass = 0; pass < 2; ++pass) {
        Plane<S> transposed = Plane<S>::Constant(tile.cols(), matrix.rows(), S{});
        for (Index i = 0; i < matrix.rows(); ++i) {
            for (Index k = 0; k < matrix.cols(); ++k) {
                // A host may move a row's factor from one transform to another, so with inexact ones all are inexact.
                const S factor =
                    add_roundings(S(matrix(i, k)), std::max(matrix.rows(), matrix.cols()) > 4 ? 2 : 0, math);
                transposed.col(i) += tile.row(k).transpose() * factor;
            }
        }
        tile = std::move(transposed);
    }
    return tile;
}

template <class S>
Plane<S> store_tile(const Plane<S>& tile, const BoundedMath<S>& math) {
    return tile.unaryExpr([&](const S& element) { return store_rounded(element, math); });
}

template <class S>
Plane<S> load_tile(const Tensor<S>& x, Index plane, Index first_row, Index first_column, Index size) {
    const auto in = map_plane(x, plane);
    return Plane<S>::NullaryExpr(size, size, [&](Index i, Index j) {
        const Index row = first_row + i;
        const Index column = first_column + j;
        return row >= 0 && row < in.rows() && column >= 0 && column < in.cols() ? in(row, column) : S{};
    });
}

}  // namespace

template <class S>
Tensor<S> convolve_winograd(const Tensor<S>& x, const Tensor<S>& filter, const Tensor<S>& bias, const Window& down,
                            const Window& across, const BoundedMath<S>& math) {
    const Index taps = filter.shape[2];
    const Index group_inputs = filter.shape[1];
    const Index group_outputs = filter.shape[0] / (x.shape[1] / group_inputs);
    const WinogradMatrices matrices(taps);
    std::vector<Plane<S>> filters(filter.shape[0] * group_inputs);
    for (Index plane = 0; plane < std::ssize(filters); ++plane) {
        filters[plane] = store_tile(transform_tile<S>(matrices.filter, map_plane(filter, plane), math), math);
    }
    Tensor<S> y(
        {x.shape[0], filter.shape[0], down.count_outputs(x.shape[2], taps), across.count_outputs(x.shape[3], taps)});
    // A kernel makes NaN of an overflowed pixel transform times a weight of zero, a term that Tracked omits. However a
    // host scales the rows of its transforms, they multiply a pixel by at most this gain.
    const double max_gain = taps == 3 ? 4 : 100;
    if (std::ranges::any_of(x.values, [&](const S& pixel) {
            return std::abs(get_real(pixel)) * max_gain > get_traits(math.type).largest;
        })) {
        return Tensor<S>(y.shape, make_undefined<S>());
    }
    const Shape tiles{ceil_div(y.shape[2], 2), ceil_div(y.shape[3], 2)};
    std::vector<Plane<S>> inputs(x.shape[0] * x.shape[1]);
    for (Index tile = 0; tile < count_elements(tiles); ++tile) {
        const Index row = tile / tiles[1] * 2;
        const Index column = tile % tiles[1] * 2;
        for (Index plane = 0; plane < std::ssize(inputs); ++plane) {
            const Plane<S> pixels = load_tile(x, plane, row - down.pad_before, column - across.pad_before, taps + 1);
            inputs[plane] = store_tile(transform_tile(matrices.input, pixels, math), math);
        }
        for (Index plane = 0; plane < y.shape[0] * y.shape[1]; ++plane) {
            const Index output = plane % y.shape[1];
            Plane<S> sums = Plane<S>::Constant(taps + 1, taps + 1, S{});
            for (Index channel = 0; channel < group_inputs; ++channel) {
                sums +=
                    inputs[plane / group_outputs * group_inputs + channel] * filters[output * group_inputs + channel];
            }
            const Plane<S> results = transform_tile(matrices.output, store_tile(sums, math), math);
            const Index height = std::min<Index>(y.shape[2] - row, 2);
            const Index width = std::min<Index>(y.shape[3] - column, 2);
            map_plane(y, plane).block(row, column, height, width) = results.topLeftCorner(height, width) + bias[output];
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                                                                  \
    template Tensor<S> convolve_winograd(const Tensor<S>&, const Tensor<S>&, const Tensor<S>&, const Window&, \
                                         const Window&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
