#include "reference/depthwise.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "harness/testing/any.hpp"
#include "reference/activation.hpp"
#include "reference/columns.hpp"
#include "reference/testing/any.hpp"

namespace clvet::reference {
namespace {

using testing::draw_integer;
using testing::draw_tensor;
using ::testing::ElementsAre;

TEST(Depthwise, MatchesAWorkedExampleWithPadding) {
    const Reals x({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
    const Reals filter({1, 2, 2}, {1, 10, 100, 1000});
    const Reals y = convolve_depthwise(x, filter, Reals({1}, 0.5), {.pad_before = 1}, {.pad_after = 1});
    EXPECT_EQ(y.shape, (Shape{1, 1, 2, 3}));
    EXPECT_THAT(y.values, ElementsAre(2100.5, 3200.5, 300.5, 5421.5, 6532.5, 603.5));
}

TEST(Depthwise, MatchesAWorkedExampleWithStrideDilationAndCropping) {
    const Reals x({1, 2, 1, 6}, {1, 2, 3, 4, 5, 6, 6, 5, 4, 3, 2, 1});
    const Reals filter({2, 1, 2}, {1, 10, -1, 1});
    const Reals y =
        convolve_depthwise(x, filter, Reals({2}, {0, 7}), {}, {.stride = 2, .dilation = 2, .pad_before = -1});
    EXPECT_THAT(y.values, ElementsAre(42, 64, 5, 5));
}

RC_GTEST_PROP(Depthwise, IsLinearInItsInput, ()) {
    const Shape shape{draw_integer(1, 2), draw_integer(1, 3), draw_integer(5, 8), draw_integer(5, 8)};
    const Window down{draw_integer(1, 3), draw_integer(1, 2), draw_integer(0, 4), draw_integer(0, 4)};
    const Window across{draw_integer(1, 3), draw_integer(1, 2), draw_integer(0, 4), draw_integer(0, 4)};
    const Reals filter = draw_tensor({shape[1], draw_integer(1, 3), draw_integer(1, 3)});
    const auto layer = [&](const Reals& x) { return convolve_depthwise(x, filter, Reals({shape[1]}), down, across); };
    const auto combine = [](Reals a, const Reals& b) {
        std::ranges::transform(a.values, b.values, a.values.begin(), [](double p, double q) { return 3 * p - q; });
        return a;
    };
    const Reals a = draw_tensor(shape);
    const Reals b = draw_tensor(shape);
    RC_ASSERT(layer(combine(a, b)).values == combine(layer(a), layer(b)).values);
}

RC_GTEST_PROP(Depthwise, ADeltaFilterReturnsItsInput, ()) {
    const Reals x = draw_tensor({draw_integer(1, 2), 1, draw_integer(1, 6), draw_integer(1, 6)});
    Reals delta({1, draw_integer(1, 4), draw_integer(1, 4)});
    const Index tap = draw_integer(0, delta.size() - 1);
    delta[tap] = 1;
    const auto centred = [&](int axis) {
        const Index at = get_coordinates(delta.shape, tap)[axis];
        const Index dilation = draw_integer(1, 3);
        return Window{1, dilation, at * dilation, (delta.shape[axis] - 1 - at) * dilation};
    };
    const Window down = centred(1);
    RC_ASSERT(convolve_depthwise(x, delta, Reals({1}), down, centred(2)).values == x.values);
}

TEST(Activation, ClampsAfterTheSum) {
    const Reals sums({3}, {-1, 2, 7});
    EXPECT_THAT(apply_activation(sums, Activation::none, Type::f32, {}).values, ElementsAre(-1, 2, 7));
    EXPECT_THAT(apply_activation(sums, Activation::relu, Type::f32, {}).values, ElementsAre(0, 2, 7));
    EXPECT_THAT(apply_activation(sums, Activation::relu6, Type::f32, {}).values, ElementsAre(0, 2, 6));
}

TEST(Activation, MayKeepANegativeSubnormalOnlyIfTheDeviceFlushesIt) {
    const auto get_error = [](bool keeps_subnormals) {
        Arithmetic arithmetic;
        arithmetic.get_rounding(Type::f16).subnormals = keeps_subnormals;
        const Tensor<Tracked<double>> sums({1}, arithmetic.load_value<double>(-0x1p-20, Type::f16));
        return apply_activation(sums, Activation::relu, Type::f16, arithmetic)[0].error;
    };
    EXPECT_EQ(get_error(true), 0);
    EXPECT_EQ(get_error(false), 0x1p-20);
}

TEST(PadColumns, PutsZerosOnBothSidesOfEachRow) {
    EXPECT_THAT(pad_columns(Reals({2, 2}, {1, 2, 3, 4}), 1, 2).values, ElementsAre(0, 1, 2, 0, 0, 0, 3, 4, 0, 0));
}

}  // namespace
}  // namespace clvet::reference
