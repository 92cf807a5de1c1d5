#include "reference/rotary.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <complex>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Rotary, MatchesANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 3, 7});
    const Reals positions = draw_tensor(draw_broadcast_shape({2, 3}));
    const Reals factors = make_uniform({draw_integer(1, 3)}, 1, 4, Type::f32, 4);
    const bool is_half_split = draw_integer(0, 1) == 1;
    const Reals y = rotate_pairs<double>({x, positions, factors, 100, 0.5, is_half_split}, plain_math);
    Reals expected = x;
    for_each_coordinate({2, 3, factors.size()}, [&](const Shape& i) {
        double& first = get_element(expected, {i[0], i[1], is_half_split ? i[2] : 2 * i[2]});
        double& second = get_element(expected, {i[0], i[1], is_half_split ? i[2] + factors.size() : 2 * i[2] + 1});
        const double period = std::pow(100, static_cast<double>(i[2]) / static_cast<double>(factors.size()));
        const auto rotated = std::complex(first, second) *
                             std::polar(1.0, get_element(positions, {i[0], i[1]}) * 0.5 / period / factors[i[2]]);
        first = rotated.real();
        second = rotated.imag();
    });
    RC_ASSERT(compute_distance(y, expected) < 1e-10);
}

TEST(Rotary, BoundAcceptsRepeatedMultiplicationAndRejectsTheNextPosition) {
    const Reals x = make_uniform({128}, 1, 2, Type::f32, 5);
    const Tensor<Bounded> expected =
        rotate_pairs<Bounded>({track_errors(x), Tensor<Bounded>({1}, Bounded(1000)), Tensor<Bounded>({64}, Bounded(1)),
                               Bounded(10000), Bounded(1)},
                              {ieee_arithmetic, Type::f32});
    const auto count_wrong = [&](float angle) {
        Reals y(x.shape);
        for (Index i = 0; i < 128; i += 2) {
            const auto rotated =
                std::complex(static_cast<float>(x[i]), static_cast<float>(x[i + 1])) * std::polar(1.0F, angle);
            y[i] = rotated.real();
            y[i + 1] = rotated.imag();
            angle *= std::pow(10000.0F, -1.0F / 64);
        }
        return count_violations(expected, y, Type::f32);
    };
    EXPECT_EQ(count_wrong(1000), 0);
    EXPECT_GT(count_wrong(1001), 120);
}

}  // namespace
}  // namespace clvet::reference
