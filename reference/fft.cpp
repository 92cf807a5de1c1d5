#include "reference/fft.hpp"

#include <numbers>
#include <unsupported/Eigen/FFT>

#include "reference/eigen.hpp"

namespace clvet::reference {
namespace {

using Complex = std::complex<double>;
using Spectrum = Plane<Complex>;

/// The engine keeps the twiddle factors of each length. Its shortcut for real input is not used:
/// `get_fft_error_bound` does not cover the extra step.
Eigen::FFT<double>& get_engine() {
    thread_local Eigen::FFT<double> engine;
    return engine;
}

/// Views the `index`th spectrum of a tensor, whose last axis holds the two parts of a bin.
template <class AnyTensor>
auto map_spectrum(AnyTensor& spectra, Index index, Index rows) {
    auto parts = map_plane(spectra, index);
    using Bin = std::conditional_t<std::is_const_v<AnyTensor>, const Complex, Complex>;
    using Bins = std::conditional_t<std::is_const_v<AnyTensor>, const Spectrum, Spectrum>;
    return Eigen::Map<Bins>(reinterpret_cast<Bin*>(parts.data()), rows, parts.rows() / rows);
}

}  // namespace

Tensor<double> fft(const Tensor<double>& planes) {
    const Index rows = planes.shape[1];
    const Index columns = planes.shape[2];
    const Index kept = columns / 2 + 1;
    Tensor<double> spectra({planes.shape[0], count_kept_bins(rows, columns), 2});
    Eigen::FFT<double>& engine = get_engine();
    RowArray<Complex> samples(columns);
    RowArray<Complex> bins(std::max(rows, columns));
    Spectrum by_column(kept, rows);
    for (Index n = 0; n < planes.shape[0]; ++n) {
        by_column.setZero();
        for (Index row = 0; row < rows; ++row) {
            // Most rows of a padded filter are zero.
            if (const auto values = map_plane(planes, n).row(row); (values != 0).any()) {
                samples = values.cast<Complex>();
                engine.fwd(bins.data(), samples.data(), columns);
                by_column.col(row) = bins.head(kept).transpose();
            }
        }
        for (Index column = 0; column < kept; ++column) {
            engine.fwd(bins.data(), &by_column(column, 0), rows);
            map_spectrum(spectra, n, rows).col(column) = bins.head(rows).transpose();
        }
    }
    return spectra;
}

Tensor<double> inverse_fft(const Tensor<double>& spectra, Index rows, Index columns) {
    const Index kept = columns / 2 + 1;
    Tensor<double> planes({spectra.shape[0], rows, columns});
    Eigen::FFT<double>& engine = get_engine();
    RowArray<Complex> bins(std::max(rows, columns));
    RowArray<Complex> samples(columns);
    Spectrum by_column(kept, rows);
    for (Index n = 0; n < spectra.shape[0]; ++n) {
        for (Index column = 0; column < kept; ++column) {
            bins.head(rows) = map_spectrum(spectra, n, rows).col(column).transpose();
            engine.inv(&by_column(column, 0), bins.data(), rows);
        }
        for (Index row = 0; row < rows; ++row) {
            bins.head(kept) = by_column.col(row).transpose();
            bins.segment(kept, columns - kept) = bins.segment(1, columns - kept).reverse().conjugate();
            engine.inv(samples.data(), bins.data(), columns);
            map_plane(planes, n).row(row) = samples.real();
        }
    }
    return planes;
}

double get_fft_error_bound(Index rows, Index columns) {
    constexpr double u = std::numeric_limits<double>::epsilon() / 2;
    // Eigen takes each twiddle factor from an angle of at most pi/4 with two roundings, by a sine and cosine good to
    // one ulp: 2u * pi/4 + 2u in all.
    constexpr double twiddle = (std::numbers::pi / 2 + 2) * u;
    // A level of butterflies multiplies by a twiddle factor and adds. A radix-4 pass does less than two levels.
    constexpr double level = twiddle + 4 * u / (1 - 4 * u) * (std::numbers::sqrt2 + twiddle);
    const double first_order = std::log2(static_cast<double>(rows * columns)) * level;
    return first_order / (1 - first_order);
}

}  // namespace clvet::reference
