#include "reference/fft.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <complex>
#include <numbers>

#include "reference/convolution.hpp"
#include "reference/fft_bound.hpp"
#include "reference/placement.hpp"
#include "reference/spectra.hpp"
#include "reference/testing/any.hpp"

namespace clvet::reference {
namespace {

using ::testing::ElementsAre;

Index draw_side() { return Index{1} << draw_integer(1, 4); }

double compute_norm(const Reals& x) { return compute_distance(x, Reals(x.shape)); }

/// One bin of a plane's spectrum, from the definition.
std::complex<long double> compute_bin(const Reals& x, Index u, Index v) {
    std::complex<long double> sum;
    for (Index i = 0; i < x.size(); ++i) {
        const Shape at = get_coordinates(x.shape, i);
        const long double turns = static_cast<long double>(u * at[1] % x.shape[1]) / x.shape[1] +
                                  static_cast<long double>(v * at[2] % x.shape[2]) / x.shape[2];
        sum += std::polar(1.0L, -2 * std::numbers::pi_v<long double> * turns) * static_cast<long double>(x[i]);
    }
    return sum;
}

TEST(Fft, MatchesAWorkedExample) {
    const Reals spectrum = fft(Reals({1, 2, 4}, {1, 2, 3, 4, 0, 1, 0, 0}));
    EXPECT_THAT(spectrum.values, ElementsAre(11, 0, -2, 1, -3, 0, 9, 0, -2, 3, -1, 0));
}

RC_GTEST_PROP(Fft, EachBinIsTheConjugateOfItsMirrorWithinTheErrorBound, ()) {
    const Index rows = draw_side();
    const Index columns = draw_side();
    const Reals x = draw_tensor({1, rows, columns});
    double magnitude = 0;
    for (const double value : x.values) {
        magnitude += std::abs(value);
    }
    const Index u = draw_integer(0, rows - 1);
    const Index v = draw_integer(0, columns / 2);
    const Reals spectrum = fft(x);
    const Index k = u * (columns / 2 + 1) + v;
    const std::complex<long double> got(spectrum[2 * k], spectrum[2 * k + 1]);
    RC_ASSERT(std::abs(got - std::conj(compute_bin(x, rows - u, columns - v))) <=
              get_fft_error_bound(rows, columns) * magnitude);
}

RC_GTEST_PROP(Fft, TheInverseUndoesIt, ()) {
    const Index rows = draw_side();
    const Index columns = draw_side();
    const Reals x = draw_tensor({2, rows, columns});
    const double both_ways = (std::numbers::sqrt2 + 1) * get_fft_error_bound(rows, columns);
    RC_ASSERT(compute_distance(inverse_fft(fft(x), rows, columns), x) <= both_ways * compute_norm(x));
}

RC_GTEST_PROP(Fft, ObeysTheConvolutionTheorem, ()) {
    const Index rows = draw_side();
    const Index columns = draw_side();
    const Index channels = draw_integer(1, 3);
    const Reals x = draw_tensor({channels, rows, columns});
    const Reals filters = draw_tensor({1, channels, draw_integer(1, rows), draw_integer(1, columns)});
    const FftConvolution method{.layer = {}, .rows = rows, .columns = columns, .type = Type::f64};
    const Reals direct = method.layer.forward(x, filters);

    const Shape taps{channels, filters.shape[2], filters.shape[3]};
    const Reals spectra = fft(scatter<double>({taps, filters.values}, {taps[1], rows}, {taps[2], columns}, 0));
    const Index bins = count_kept_bins(rows, columns);
    const Reals product =
        add_conjugate_products<double>(Reals({1, bins, 2}), fft(x), {{1, channels, bins, 2}, spectra.values});
    const Reals y = gather(inverse_fft(product, rows, columns), {direct.shape[1], rows}, {direct.shape[2], columns});
    RC_ASSERT(compute_distance(y, direct) <= method.compute_bound(x, filters, {}));
}

TEST(FftBound, IsAFewRoundingsOfTheSignalTimesTheFiltersGain) {
    // Three stores and a complex product of two roundings, on a signal of norm 5 and a filter of gain 2.
    const FftConvolution method{.layer = {}, .rows = 16, .columns = 16};
    const double bound = method.compute_bound(Reals({1, 1, 2}, {3, 4}), Reals({1, 1, 1, 2}, {1, -1}), {});
    EXPECT_NEAR(bound / (5 * 2 * 0x1p-24), 3 + 2 * std::numbers::sqrt2, 1e-4);
}

TEST(FftBound, PairsEachFilterWithThePlaneThatItReads) {
    const Reals signal({2, 1, 1}, {1, 0});
    const Reals filters({2, 2, 1, 1}, {0, 1, 0, 0});
    const double underflow = get_traits(Type::f32).smallest_normal;
    EXPECT_LT((FftConvolution{.layer = {}}.compute_bound(signal, filters, {})), underflow);
    EXPECT_GT((FftConvolution{.layer = {}, .backward = true}.compute_bound(signal, filters, {})), 0x1p-24);
}

}  // namespace
}  // namespace clvet::reference
