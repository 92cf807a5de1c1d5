#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// The bins that the spectrum of a real plane keeps: every row, and the columns up to the middle one.
constexpr Index count_kept_bins(Index rows, Index columns) { return rows * (columns / 2 + 1); }

/// The unscaled spectra [n,bins,2] of planes[n,h,w], whose sides are at least 2.
Tensor<double> fft(const Tensor<double>& planes);

/// Undoes `fft`. The columns that were not kept follow from conjugate symmetry.
Tensor<double> inverse_fft(const Tensor<double>& spectra, Index rows, Index columns);

/// The error of either transform, for sides that are powers of two. It bounds the error's 2-norm relative to
/// the result's, and the error of one bin relative to the input's 1-norm.
double get_fft_error_bound(Index rows, Index columns);

}  // namespace clvet::reference
