#include "reference/spectra.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "reference/testing/any.hpp"
#include "reference/tracked.hpp"

namespace clvet::reference {
namespace {

using ::testing::ElementsAre;

Reals conjugate_spectrum(Reals z) {
    for (Index i = 1; i < z.size(); i += 2) {
        z[i] = -z[i];
    }
    return z;
}

TEST(Spectra, ConjugateProductsSumOverChannels) {
    // (1+2i)(5-6i) + (3+4i)(7-8i) = 70+8i, and (1+2i)(1) + (3+4i)(-i) = 5-i.
    const Reals filters({2, 2, 1, 2}, {5, 6, 7, 8, 1, 0, 0, 1});
    const Reals old({2, 1, 2}, {100, 200, 300, 400});
    EXPECT_THAT(add_conjugate_products(old, Reals({2, 1, 2}, {1, 2, 3, 4}), filters).values,
                ElementsAre(170, 208, 305, 399));
}

TEST(Spectra, ProductsSumOverTheOutputsOfEachGroup) {
    // (1+2i)(5+6i) = -7+16i, and (3+4i)(7+8i) = -11+52i.
    const Reals y({2, 1, 2}, {1, 2, 3, 4});
    const Reals filters({2, 1, 1, 2}, {5, 6, 7, 8});
    EXPECT_THAT(add_products(Reals({1, 1, 2}, 100.0), y, filters).values, ElementsAre(82, 168));
    EXPECT_THAT(add_products(Reals({2, 1, 2}), y, filters).values, ElementsAre(-7, 16, -11, 52));
}

TEST(Spectra, ChannelMajorKeepsThePartsOfABinTogether) {
    const Reals transposed = to_channel_major(Reals({1, 2, 3, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
    EXPECT_EQ(transposed.shape, (Shape{1, 3, 2, 2}));
    EXPECT_THAT(transposed.values, ElementsAre(1, 2, 7, 8, 3, 4, 9, 10, 5, 6, 11, 12));
}

TEST(Spectra, CancellationDoesNotShrinkTheTrackedMagnitude) {
    using S = Tracked<double>;
    const S imaginary = compute_batched_dot(Tensor<S>({1, 2, 2}, S(3)), Tensor<S>({1, 1, 2, 2}, S(5)))[1];
    EXPECT_EQ(imaginary.value, 0);
    EXPECT_EQ(imaginary.magnitude, 60);
    EXPECT_EQ(imaginary.count_roundings(), 4);
}

RC_GTEST_PROP(Spectra, AConjugateProductIsAProductWithTheConjugate, ()) {
    const Index terms = draw_integer(1, 4);
    const Index bins = draw_integer(1, 5);
    const Reals x = draw_tensor({terms, bins, 2});
    const Reals filters = draw_tensor({1, terms, bins, 2});
    const Reals old = draw_tensor({1, bins, 2});
    RC_ASSERT(add_conjugate_products(old, x, filters).values ==
              add_products(old, x, conjugate_spectrum({{terms, 1, bins, 2}, filters.values})).values);
}

RC_GTEST_PROP(Spectra, TransposesAndDotProductsEqualTheConjugateProducts, ()) {
    const Index outputs = draw_integer(1, 3);
    const Index channels = draw_integer(1, 5);
    const Index bins = draw_integer(1, 5);
    const Reals x = draw_tensor({1, channels, bins, 2});
    const Reals filters = draw_tensor({outputs, channels, bins, 2});
    RC_ASSERT(compute_batched_dot(to_channel_major(x), to_channel_major(filters)).values ==
              add_conjugate_products(Reals({outputs, bins, 2}), x, filters).values);
}

template <class Real>
void check_exact_factors(const Reals& old, const Reals& x, const Reals& filters) {
    using S = Tracked<Real>;
    const auto track = [](const Reals& reals) {
        return Tensor<S>(reals.shape, std::vector<S>(reals.values.begin(), reals.values.end()));
    };
    const auto check_equal = [](const Tensor<S>& a, const Tensor<S>& b) {
        RC_ASSERT(std::ranges::equal(a.values, b.values, [](const S& p, const S& q) {
            return std::tie(p.value, p.magnitude, p.error, p.quantum, p.underflows, p.depth, p.additions) ==
                   std::tie(q.value, q.magnitude, q.error, q.quantum, q.underflows, q.depth, q.additions);
        }));
    };
    check_equal(add_conjugate_products(track(old), x, filters),
                add_conjugate_products(track(old), track(x), track(filters)));
    check_equal(add_products(track(x), old, filters), add_products(track(x), track(old), track(filters)));
    const Reals transposed = to_channel_major(filters);
    check_equal(add_batched_dot(track(old), x, transposed), add_batched_dot(track(old), track(x), track(transposed)));
}

RC_GTEST_PROP(Spectra, ExactFactorsGiveTheSameValuesAndBoundsAsTrackedOnes, ()) {
    const Index outputs = draw_integer(1, 3);
    const Index channels = draw_integer(1, 3);
    const Index bins = draw_integer(1, 3) + 127 * draw_integer(0, 1);
    const double unit = draw_integer(0, 1) == 0 ? 0.25 : 0.1;
    const auto draw_sparse = [unit](const Shape& shape) {
        Reals tensor = draw_tensor(shape);
        for (double& value : tensor.values) {
            value = std::fmod(value, 3) == 0 ? 0 : value * unit;
        }
        return tensor;
    };
    const Reals old = draw_sparse({outputs, bins, 2});
    const Reals x = draw_sparse({channels, bins, 2});
    const Reals filters = draw_sparse({outputs, channels, bins, 2});
    check_exact_factors<double>(old, x, filters);
    check_exact_factors<long double>(old, x, filters);
}

}  // namespace
}  // namespace clvet::reference
