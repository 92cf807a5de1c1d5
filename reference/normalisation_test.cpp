#include "reference/normalisation.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Normalisation, MatchesANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 3, 4});
    const Reals weight = draw_tensor(draw_broadcast_shape({3, 4}));
    const Reals bias = draw_tensor(draw_broadcast_shape({4}));
    const auto first_axis = static_cast<int>(draw_integer(1, 2));
    const bool subtracts_mean = draw_integer(0, 1) == 1;
    const Reals y = normalise<double>({x, weight, bias, 0.25, first_axis, subtracts_mean}, plain_math);
    const Index length = first_axis == 1 ? 12 : 4;
    for (Index index = 0; index < x.size(); ++index) {
        double mean = 0;
        double squares = 0;
        for (Index j = 0; j < length; ++j) {
            mean += subtracts_mean ? x[index - index % length + j] / static_cast<double>(length) : 0;
            squares += std::pow(x[index - index % length + j], 2) / static_cast<double>(length);
        }
        const Shape i = get_coordinates(x.shape, index);
        const double normalised = (x[index] - mean) / std::sqrt(squares - mean * mean + 0.25);
        RC_ASSERT(std::abs(y[index] - normalised * get_element(weight, i) - get_element(bias, i)) < 1e-10);
    }
}

TEST(Normalisation, BoundAcceptsTwoPassesAndRejectsADifferenceOfSquares) {
    const Reals x = make_uniform({64}, 1000, 1001, Type::f32, 3);
    const Tensor<Bounded> expected =
        normalise<Bounded>({track_errors(x), Tensor<Bounded>({1}, Bounded(1)), Tensor<Bounded>({1}), Bounded(0x1p-17)},
                           {ieee_arithmetic, Type::f32});
    const std::vector<float> floats(x.values.begin(), x.values.end());
    float mean = 0;
    for (const float value : floats) {
        mean += value / 64;
    }
    float variance = 0;
    float mean_square = 0;
    for (const float value : floats) {
        variance += (value - mean) * (value - mean) / 64;
        mean_square += value * value / 64;
    }
    const auto count_wrong = [&](float estimate) {
        Reals y(x.shape);
        std::ranges::transform(floats, y.values.begin(),
                               [&](float value) { return (value - mean) / std::sqrt(estimate + 0x1p-17F); });
        return count_violations(expected, y, Type::f32);
    };
    EXPECT_EQ(count_wrong(variance), 0);
    EXPECT_GT(count_wrong(mean_square - mean * mean), 32);
}

}  // namespace
}  // namespace clvet::reference
