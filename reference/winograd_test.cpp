#include "reference/winograd.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "reference/sliding_window.hpp"
#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Winograd, MatchesTheDirectConvolution, ()) {
    const Index taps = 2 * draw_integer(1, 2) + 1;
    const Reals x = draw_tensor({2, 2 * draw_integer(1, 2), 5, 6});
    const Reals filter = draw_tensor({2, 2, taps, taps});
    const Reals bias = draw_tensor({2});
    const Window down{1, 1, draw_integer(0, 2), draw_integer(0, 2)};
    const Window across{1, 1, draw_integer(0, 2), draw_integer(0, 2)};
    RC_ASSERT(compute_distance(convolve_winograd(x, filter, bias, down, across, plain_math),
                               convolve(x, filter, bias, down, across)) < 1e-9);
}

TEST(Winograd, IsExactOnSmallIntegersOnlyFor3By3) {
    const auto get_error = [](Index taps) {
        return convolve_winograd(track_errors(Reals({1, 1, taps, taps}, 2)), track_errors(Reals({1, 1, taps, taps}, 1)),
                                 Tensor<Bounded>({1}), {}, {}, {ieee_arithmetic, Type::f16})[0]
            .error;
    };
    EXPECT_EQ(get_error(3), 0);
    EXPECT_GT(get_error(5), 0);
}

}  // namespace
}  // namespace clvet::reference
