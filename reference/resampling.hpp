#pragma once

#include "reference/bounded_math.hpp"

namespace clvet::reference {

// Both functions sample x[n,c,...] along its axes after the second. Their bounds allow coordinates to be computed in
// float, and a nearest sample to be either of two where that may decide between them.

enum class Interpolation : std::uint8_t {
    nearest_below,
    nearest,  ///< The lower of two that are equally near.
    linear,
};

/// The coordinate in the input of element i of an axis, where the ratio is of the input's extent to the output's.
enum class Coordinates : std::uint8_t {
    asymmetric,     ///< i * ratio.
    half_pixel,     ///< (i + 0.5) * ratio - 0.5.
    align_corners,  ///< The first elements coincide, and so do the last.
};

enum class Border : std::uint8_t { zeros, clamp, reflection };

template <class S>
Tensor<S> resize(const Tensor<S>& x, const Shape& output, Interpolation method, Coordinates coordinates,
                 const BoundedMath<S>& math);

struct GridSampling {
    Interpolation method = Interpolation::linear;
    Border border = Border::zeros;
    bool aligns_corners = false;  ///< -1 and 1 are the centres of the outermost elements, and not their edges.
};

/// Samples at grid[n,...,axis], whose coordinates run from -1 to 1 and start with the last axis.
template <class S>
Tensor<S> sample_grid(const Tensor<S>& x, const Tensor<S>& grid, const GridSampling& sampling,
                      const BoundedMath<S>& math);

}  // namespace clvet::reference
