#include "reference/placement.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/any.hpp"

namespace clvet::reference {
namespace {

using ::testing::ElementsAre;

TEST(Scatter, PadsAndSpreadsEachPlane) {
    const Reals planes = scatter(Reals({2, 1, 2}, {1, 2, 3, 4}), {1, 2, 1}, {2, 4, 1, 2}, 9.0);
    EXPECT_EQ(planes.shape, (Shape{2, 2, 4}));
    EXPECT_THAT(planes.values, ElementsAre(9, 9, 9, 9, 9, 1, 9, 2, 9, 9, 9, 9, 9, 3, 9, 4));
}

TEST(Scatter, MovesAFiltersCentreToTheOrigin) {
    const Reals shifted = scatter(Reals({1, 2, 3}, {1, 2, 3, 4, 5, 6}), {2, 3, -1}, {3, 4, -1}, 0.0);
    EXPECT_THAT(shifted.values, ElementsAre(5, 6, 0, 4, 0, 0, 0, 0, 2, 3, 0, 1));
}

TEST(Gather, CropsWithAStrideAndWrapsNegativePositions) {
    const Reals planes({1, 3, 4}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    EXPECT_THAT(gather(planes, {2, 3, 0, 2}, {2, 4, 1, 2}).values, ElementsAre(2, 4, 10, 12));
    EXPECT_THAT(gather(planes, {2, 3, -1}, {2, 4, -1}).values, ElementsAre(12, 9, 4, 1));
}

RC_GTEST_PROP(Gather, UndoesScatter, ()) {
    const auto any_placement = [] {
        Placement along{.count = draw_integer(1, 5), .stride = draw_integer(1, 3)};
        along.period = along.at(along.count - 1) + draw_integer(1, 4);
        along.first = draw_integer(-along.period, along.period);
        return along;
    };
    const Placement rows = any_placement();
    const Placement columns = any_placement();
    const Reals dense = draw_tensor({draw_integer(1, 3), rows.count, columns.count});
    RC_ASSERT(gather(scatter(dense, rows, columns, 0.5), rows, columns).values == dense.values);
}

RC_GTEST_PROP(Scatter, AShiftAndItsInverseCancel, ()) {
    const Index h = draw_integer(1, 6);
    const Index w = draw_integer(1, 6);
    const Index down = draw_integer(0, h);
    const Index across = draw_integer(0, w);
    const Reals x = draw_tensor({2, h, w});
    const Reals shifted = scatter(x, {h, h, -down}, {w, w, -across}, 0.5);
    RC_ASSERT(scatter(shifted, {h, h, down}, {w, w, across}, 0.5).values == x.values);
}

}  // namespace
}  // namespace clvet::reference
