#include "reference/convolution.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "reference/testing/any.hpp"

namespace clvet::reference {
namespace {

using ::testing::ElementsAre;

Window draw_window() { return {draw_integer(1, 3), draw_integer(1, 2), draw_integer(0, 3), draw_integer(0, 3)}; }

double compute_dot(const Reals& a, const Reals& b) {
    return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

TEST(Convolution, ForwardSumsOverChannels) {
    const Convolution layer{.across = {.stride = 2, .pad_before = 1}};
    const Reals y = layer.forward(Reals({2, 1, 3}, {1, 2, 3, 4, 5, 6}), Reals({1, 2, 1, 2}, {1, 10, 100, 1000}));
    EXPECT_THAT(y.values, ElementsAre(4010, 6532));
}

TEST(Convolution, BackwardSpreadsEachGradientOverItsWindow) {
    const Convolution layer{.across = {.stride = 2, .pad_before = 1}};
    const Reals dx = layer.backward_data(Reals({1, 1, 2}, {2, 3}), Reals({1, 2, 1, 2}, {1, 10, 100, 1000}), 1, 3);
    EXPECT_THAT(dx.values, ElementsAre(20, 3, 30, 2000, 300, 3000));
}

TEST(Convolution, SumsInLongDoubleUnlessDoubleIsSelected) {
    const Reals x({1, 1, 3}, {1, 0x1p-60, -1});
    const Reals filters({1, 1, 1, 3}, {1, 1, 1});
    EXPECT_THAT(Convolution{}.forward(x, filters).values, ElementsAre(0x1p-60));
    EXPECT_THAT(Convolution{.sums_in_long_double = false}.forward(x, filters).values, ElementsAre(0));
}

RC_GTEST_PROP(Convolution, OneGroupForEachChannelIsDepthwise, ()) {
    const Convolution layer{draw_integer(1, 3), draw_window(), draw_window()};
    const Reals x = draw_tensor({layer.groups, draw_integer(5, 8), draw_integer(5, 8)});
    const Reals filters = draw_tensor({layer.groups, 1, draw_integer(1, 3), draw_integer(1, 3)});
    const Reals image({1, layer.groups, x.shape[1], x.shape[2]}, x.values);
    const Reals taps({layer.groups, filters.shape[2], filters.shape[3]}, filters.values);
    RC_ASSERT(layer.forward(x, filters).values ==
              convolve_depthwise(image, taps, Reals({layer.groups}), layer.down, layer.across).values);
}

RC_GTEST_PROP(Convolution, BackwardIsTheAdjointOfForward, ()) {
    const Convolution layer{draw_integer(1, 3), draw_window(), draw_window()};
    const Reals filters =
        draw_tensor({layer.groups * draw_integer(1, 3), draw_integer(1, 3), draw_integer(1, 3), draw_integer(1, 3)});
    const Reals x = draw_tensor({layer.groups * filters.shape[1], draw_integer(5, 7), draw_integer(5, 7)});
    const Reals y = layer.forward(x, filters);
    const Reals dy = draw_tensor(y.shape);
    RC_ASSERT(compute_dot(y, dy) == compute_dot(x, layer.backward_data(dy, filters, x.shape[1], x.shape[2])));
}

}  // namespace
}  // namespace clvet::reference
