#include "reference/fft_bound.hpp"

#include <numbers>

#include "reference/eigen.hpp"
#include "reference/fft.hpp"

namespace clvet::reference {

double FftConvolution::compute_bound(const Tensor<double>& signal, const Tensor<double>& filters,
                                     const Arithmetic& arithmetic) const {
    using Real = long double;
    constexpr Real sqrt2 = std::numbers::sqrt2_v<Real>;
    const Index pairs = filters.shape[0] * filters.shape[1];
    const Index planes = backward ? layer.groups * filters.shape[1] : filters.shape[0];
    const Index terms = pairs / planes;

    // The product of (1 + relative error) over the steps, less 1.
    Real growth = 0;
    const auto add_error = [&](Real error) { growth += error * (1 + growth); };
    const Real transform = get_fft_error_bound(rows, columns);
    const Real stored = arithmetic.get_unit_roundoff(type);
    add_error(sqrt2 * transform);  // The signal's spectrum. Symmetry may count an error of the kept half twice.
    add_error(stored);
    add_error(transform);  // The filter's spectrum, bin by bin.
    add_error(stored);
    add_error(sqrt2 * arithmetic.get_relative_error<Real>(static_cast<int>(2 * terms), type));
    add_error(transform);  // The inverse.
    add_error(stored);
    // The direct convolution rounds too.
    const Real epsilon =
        layer.sums_in_long_double ? std::numeric_limits<Real>::epsilon() : std::numeric_limits<double>::epsilon();
    add_error(epsilon * static_cast<Real>(terms * filters.shape[2] * filters.shape[3]));
    add_error(std::numeric_limits<double>::epsilon() / 2);

    const Real underflow = arithmetic.get_underflow_error<Real>(type) * (1 + growth);
    RowArray<Real> errors = RowArray<Real>::Constant(planes, underflow * std::sqrt(static_cast<Real>(rows * columns)));
    for (Index pair = 0; pair < pairs; ++pair) {
        const Index output = pair / filters.shape[1];
        const Index channel = layer.get_input_channel(filters.shape, pair);
        const Real energy = std::sqrt(map_plane(signal, backward ? output : channel).cast<Real>().square().sum());
        // No bin of a filter's spectrum exceeds the filter's 1-norm.
        const Real gain = map_plane(filters, pair).cast<Real>().abs().sum();
        // Either factor may underflow, and so may two products and two additions in each part of a bin.
        errors[backward ? channel : output] += growth * energy * gain + sqrt2 * underflow * (energy + gain + 4);
    }
    return static_cast<double>(std::sqrt(errors.square().sum()));
}

}  // namespace clvet::reference
