#include "reference/selection.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Selection, GatherMatchesANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 2, 10, 3});
    const Reals indices = draw_tensor({2, 4});
    const Reals batched = gather(x, indices, 2, 1);
    const Reals shared = gather(x, indices, 2, 0);
    RC_ASSERT(batched.shape == (Shape{2, 2, 4, 3}));
    for_each_coordinate({2, 2, 2, 4, 3}, [&](const Shape& i) {
        const auto index = static_cast<Index>(get_element(indices, {i[2], i[3]}));
        const double expected = get_element(x, {i[0], i[1], index + 10, i[4]});
        RC_ASSERT(get_element(shared, i) == expected);
        RC_ASSERT(i[0] != i[2] || get_element(batched, {i[0], i[1], i[3], i[4]}) == expected);
    });
}

RC_GTEST_PROP(Selection, RankingMatchesRepeatedSearch, ()) {
    Reals x = draw_tensor({2, 8, 3});
    const Index count = draw_integer(1, 8);
    const double sign = draw_integer(0, 1) == 1 ? 1 : -1;
    const auto [indices, values] = rank_elements(x, 1, count, sign < 0);
    for_each_coordinate({2, count, 3}, [&](const Shape& i) {
        Index best = 0;
        for (Index j = 1; j < 8; ++j) {
            best = sign * get_element(x, {i[0], j, i[2]}) > sign * get_element(x, {i[0], best, i[2]}) ? j : best;
        }
        RC_ASSERT(get_element(indices, i) == best);
        RC_ASSERT(get_element(values, i) == std::exchange(get_element(x, {i[0], best, i[2]}), -sign * HUGE_VAL));
    });
}

TEST(Selection, LeavesANaNLineAndAnIndexBeyondTheAxisUndefined) {
    const Tensor<Bounded> x = track_errors(Reals({2, 2}, {1, NAN, 3, 4}));
    const Tensor<Bounded> indices = rank_elements(x, 1, 1, false).indices;
    EXPECT_EQ(indices[0].error, HUGE_VAL);
    EXPECT_EQ(indices[1].value, 1);
    Tensor<Bounded> flushed = track_errors(Reals({2}, {0x1p-130, 0x1p-129}));
    flushed[0].error = flushed[0].value;
    flushed[1].error = flushed[1].value;
    EXPECT_EQ(rank_elements(flushed, 0, 1, false).indices[0].error, HUGE_VAL);
    EXPECT_EQ(gather(x, track_errors(Reals({1}, 2)), 0, 0)[0].error, HUGE_VAL);
}

}  // namespace
}  // namespace clvet::reference
