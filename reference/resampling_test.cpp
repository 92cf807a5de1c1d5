#include "reference/resampling.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

TEST(Resampling, ResizeMatchesWorkedExamples) {
    using enum Interpolation;
    const auto resize_row = [](Index extent, Interpolation method, Coordinates coordinates) {
        return resize(Reals({1, 1, 2}, {4, 8}), {1, 1, extent}, method, coordinates, plain_math).values;
    };
    EXPECT_EQ(resize_row(4, nearest_below, Coordinates::asymmetric), (std::vector<double>{4, 4, 8, 8}));
    EXPECT_EQ(resize_row(3, nearest, Coordinates::align_corners), (std::vector<double>{4, 4, 8}));
    EXPECT_EQ(resize_row(4, linear, Coordinates::asymmetric), (std::vector<double>{4, 6, 8, 8}));
    EXPECT_EQ(resize_row(4, linear, Coordinates::half_pixel), (std::vector<double>{4, 5, 7, 8}));
    EXPECT_EQ(resize_row(5, linear, Coordinates::align_corners), (std::vector<double>{4, 5, 6, 7, 8}));
}

TEST(Resampling, GridSamplesFollowTheBorderRule) {
    const auto sample_row = [](Border border) {
        return sample_grid(Reals({1, 1, 2}, {4, 8}), Reals({1, 3, 1}, {-1, 0, 2}), {.border = border}, plain_math)
            .values;
    };
    EXPECT_EQ(sample_row(Border::zeros), (std::vector<double>{2, 6, 0}));
    EXPECT_EQ(sample_row(Border::clamp), (std::vector<double>{4, 6, 8}));
    EXPECT_EQ(sample_row(Border::reflection), (std::vector<double>{4, 6, 6}));
}

RC_GTEST_PROP(Resampling, BilinearGridSamplesMatchANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 2, 3, 4});
    const Reals grid = make_uniform({2, 1, 5, 2}, -1, 1, Type::f32, draw_integer(0, 1000));
    const Reals y = sample_grid(x, grid, {.aligns_corners = true}, plain_math);
    for_each_coordinate(y.shape, [&](const Shape& i) {
        const double column = (get_element(grid, {i[0], 0, i[3], 0}) + 1) * 1.5;
        const double row = get_element(grid, {i[0], 0, i[3], 1}) + 1;
        double sum = 0;
        for_each_coordinate({3, 4}, [&](const Shape& k) {
            sum += get_element(x, {i[0], i[1], k[0], k[1]}) * std::fdim(1, std::abs(row - static_cast<double>(k[0]))) *
                   std::fdim(1, std::abs(column - static_cast<double>(k[1])));
        });
        RC_ASSERT(std::abs(get_element(y, i) - sum) < 1e-12);
    });
}

}  // namespace
}  // namespace clvet::reference
