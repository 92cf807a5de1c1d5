#include "reference/reduction.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Reduction, MatchesANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 3, 2});
    const AxisSet axes(draw_integer(1, 7));
    Tensor<std::vector<double>> groups(get_reduced_shape(x.shape, axes));
    for_each_coordinate(x.shape, [&](const Shape& i) { get_element(groups, i).push_back(get_element(x, i)); });
    for (Index index = 0; const std::vector<double>& terms : groups.values) {
        const auto reduce = [&](Reduction kind) { return reduce_axes(x, axes, kind, plain_math)[index]; };
        const double sum = std::reduce(terms.begin(), terms.end());
        RC_ASSERT(reduce(Reduction::sum) == sum);
        RC_ASSERT(std::abs(reduce(Reduction::mean) - sum / static_cast<double>(terms.size())) < 1e-12);
        RC_ASSERT(reduce(Reduction::max) == std::ranges::max(terms));
        RC_ASSERT(reduce(Reduction::min) == std::ranges::min(terms));
        RC_ASSERT(reduce(Reduction::product) == std::reduce(terms.begin(), terms.end(), 1.0, std::multiplies()));
        ++index;
    }
}

TEST(Reduction, AccumulatesInEitherDirection) {
    const Reals x({3, 2}, {1, 10, 2, 20, 4, 40});
    EXPECT_EQ(accumulate_axis(x, 0, false, false).values, (std::vector<double>{1, 10, 3, 30, 7, 70}));
    EXPECT_EQ(accumulate_axis(x, 0, true, true).values, (std::vector<double>{6, 60, 4, 40, 0, 0}));
}

}  // namespace
}  // namespace clvet::reference
