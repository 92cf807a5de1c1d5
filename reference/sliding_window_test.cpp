#include "reference/sliding_window.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

Window draw_cropping_window() {
    return {draw_integer(1, 3), draw_integer(1, 2), draw_integer(0, 2), draw_integer(-1, 2)};
}

struct RandomLayer {
    Window down = draw_cropping_window();
    Window across = draw_cropping_window();
    Index group_count = draw_integer(1, 2);
    Reals filter =
        draw_tensor({group_count * draw_integer(1, 2), draw_integer(1, 2), draw_integer(1, 2), draw_integer(1, 3)});

    /// Calls `visit(element of the image, element of the window grid, weight)` for each product of a convolution.
    template <class Visit>
    void for_each_product(const Shape& image, const Shape& grid, const Visit& visit) const {
        for_each_coordinate(grid, [&](const Shape& y) {
            for_each_coordinate({filter.shape[1], filter.shape[2], filter.shape[3]}, [&](const Shape& k) {
                const Index row = y[2] * down.stride + k[1] * down.dilation - down.pad_before;
                const Index column = y[3] * across.stride + k[2] * across.dilation - across.pad_before;
                const Index channel = y[1] / (grid[1] / group_count) * filter.shape[1] + k[0];
                if (row >= 0 && row < image[2] && column >= 0 && column < image[3]) {
                    visit(Shape{y[0], channel, row, column}, y, get_element(filter, {y[1], k[0], k[1], k[2]}));
                }
            });
        });
    }
};

Reals broadcast_bias(const Shape& shape, const Reals& bias) {
    Reals y(shape);
    for_each_coordinate(shape, [&](const Shape& i) { get_element(y, i) = bias[i[1]]; });
    return y;
}

RC_GTEST_PROP(SlidingWindow, ConvolutionMatchesANaiveLoop, ()) {
    const RandomLayer layer;
    const Shape& w = layer.filter.shape;
    const Reals x = draw_tensor({draw_integer(1, 2), layer.group_count * w[1], draw_integer(4, 5), 6});
    const Reals bias = draw_tensor({w[0]});
    Reals expected = broadcast_bias(
        {x.shape[0], w[0], layer.down.count_outputs(x.shape[2], w[2]), layer.across.count_outputs(6, w[3])}, bias);
    layer.for_each_product(x.shape, expected.shape, [&](const Shape& pixel, const Shape& window, double weight) {
        get_element(expected, window) += get_element(x, pixel) * weight;
    });
    RC_ASSERT(convolve(x, layer.filter, bias, layer.down, layer.across) == expected);
}

RC_GTEST_PROP(SlidingWindow, TransposedConvolutionMatchesANaiveLoop, ()) {
    const RandomLayer layer;
    const Shape& w = layer.filter.shape;
    const Reals x = draw_tensor({draw_integer(1, 2), w[0], 5, 6});
    const Reals bias = draw_tensor({layer.group_count * w[1]});
    Reals expected = broadcast_bias({x.shape[0], bias.size(), count_transposed_outputs(layer.down, 5, w[2]),
                                     count_transposed_outputs(layer.across, 6, w[3])},
                                    bias);
    RC_ASSERT(layer.down.count_outputs(expected.shape[2], w[2]) == 5);
    layer.for_each_product(expected.shape, x.shape, [&](const Shape& pixel, const Shape& window, double weight) {
        get_element(expected, pixel) += get_element(x, window) * weight;
    });
    RC_ASSERT(convolve_transposed(x, layer.filter, bias, layer.down, layer.across) == expected);
}

RC_GTEST_PROP(SlidingWindow, PoolingMatchesANaiveLoop, ()) {
    const auto draw_axis = [] {
        return PoolAxis{3, {draw_integer(1, 3), 1, draw_integer(0, 2), draw_integer(0, 2)}, draw_integer(0, 1) == 1};
    };
    const PoolAxis down = draw_axis();
    const PoolAxis across = draw_axis();
    const Reals x = draw_tensor({2, 2, draw_integer(3, 5), 4});
    const Reals largest = pool_max(x, down, across);
    const Reals indices = pool_argmax(x, down, across);
    const Reals mean = pool_average(x, down, across, false, plain_math);
    const Reals padded_mean = pool_average(x, down, across, true, plain_math);
    for_each_coordinate(largest.shape, [&](const Shape& y) {
        std::pair<double, Index> best{-HUGE_VAL, 0};
        std::vector<double> window;
        double sum = 0;
        int count = 0;
        int padded_count = 0;
        for_each_coordinate({3, 3}, [&](const Shape& k) {
            const Index row = y[2] * down.window.stride + k[0] - down.window.pad_before;
            const Index column = y[3] * across.window.stride + k[1] - across.window.pad_before;
            padded_count += row < x.shape[2] + down.window.pad_after && column < 4 + across.window.pad_after;
            if (row >= 0 && row < x.shape[2] && column >= 0 && column < 4) {
                const double value = get_element(x, {y[0], y[1], row, column});
                best = std::max(best, {value, -(((y[0] * 2 + y[1]) * x.shape[2] + row) * 4 + column)});
                window.push_back(value);
                sum += value;
                ++count;
            }
        });
        RC_ASSERT(get_element(largest, y) == best.first);
        RC_ASSERT(std::ranges::count(window, best.first) > 1 || get_element(indices, y) == -best.second);
        RC_ASSERT(std::abs(get_element(mean, y) - sum / count) < 1e-12);
        RC_ASSERT(std::abs(get_element(padded_mean, y) - sum / padded_count) < 1e-12);
    });
}

TEST(SlidingWindow, RoundingUpAddsOnlyAWindowThatStartsInTheInput) {
    EXPECT_EQ((PoolAxis{2, {.stride = 2}, false}.count_outputs(5)), 2);
    EXPECT_EQ((PoolAxis{2, {.stride = 2}, true}.count_outputs(5)), 3);
    EXPECT_EQ((PoolAxis{2, {2, 1, 1, 1}, true}.count_outputs(5)), 3);
}

}  // namespace
}  // namespace clvet::reference
