#pragma once

#include "reference/arithmetic.hpp"
#include "reference/convolution.hpp"

namespace clvet::reference {

/// A convolution done through spectra: `fft` and `inverse_fft` transform, and a device multiplies and sums.
struct FftConvolution {
    Convolution layer;
    bool backward = false;
    Index rows = 2;  ///< Of the transforms.
    Index columns = 2;
    Type type = Type::f32;  ///< In which spectra and results are stored, and the device computes.

    /// A bound on the 2-norm of the difference from the direct convolution. docs/pipelines.md derives it.
    [[nodiscard]] double compute_bound(const Tensor<double>& signal, const Tensor<double>& filters,
                                       const Arithmetic& arithmetic) const;
};

}  // namespace clvet::reference
