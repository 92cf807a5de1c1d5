#pragma once

#include "reference/arithmetic.hpp"
#include "reference/math_function.hpp"

namespace clvet {

/// The non-linear operations of a reference on the scalar `S`, as a kernel does them in `type`.
///
/// On `Tracked` each result bounds every value that a correct kernel may compute. A wide interval of one sign is given
/// by its midpoint and radius, so that it still excludes zero. Where a correct kernel may produce NaN or infinity, the
/// value is 0 and the error infinite. An infinite input is an exact value. On `double` each operation is the plain one.
template <class S>
struct BoundedMath {
    const Arithmetic& arithmetic;
    Type type;
    double ulps = 0;  ///< If not 0, replaces the full profile's limit for each inexact function.

    [[nodiscard]] double get_overflow_limit() const { return arithmetic.get_overflow_limit(type); }

    /// A literal, or a value that the host computes.
    [[nodiscard]] S load_constant(double value) const;
    /// Turns the roundings that `x` has counted into an error.
    [[nodiscard]] S apply_rounding(const S& x) const;
    /// Adds `ulps` to the error of `x`.
    [[nodiscard]] S add_ulps(const S& x) const;
    /// Rounds `x`, which no rounding can make negative, such as a sum of squares.
    [[nodiscard]] S assume_nonnegative(const S& x) const;

    /// Unlike `a * b`, this assumes that the kernel does not expand a product of two differences.
    [[nodiscard]] S multiply_values(const S& a, const S& b) const;
    [[nodiscard]] S divide_values(const S& a, const S& b) const;
    [[nodiscard]] S call_function(const MathFunction& function, const S& a, const S& b = S{}) const;
    /// The result of a condition that rounding may decide either way. `selected` is the reference's branch.
    [[nodiscard]] S merge_branches(const S& selected, const S& other) const;
};

// clang-format off
template <> inline double BoundedMath<double>::load_constant(double value) const { return value; }
template <> inline double BoundedMath<double>::apply_rounding(const double& x) const { return x; }
template <> inline double BoundedMath<double>::add_ulps(const double& x) const { return x; }
template <> inline double BoundedMath<double>::assume_nonnegative(const double& x) const { return x; }
template <> inline double BoundedMath<double>::multiply_values(const double& a, const double& b) const { return a * b; }
template <> inline double BoundedMath<double>::divide_values(const double& a, const double& b) const { return a / b; }
template <> inline double BoundedMath<double>::call_function(const MathFunction& function, const double& a,
                                                             const double& b) const { return function.plain(a, b); }
template <> inline double BoundedMath<double>::merge_branches(const double& selected,
                                                              const double& /*other*/) const { return selected; }
// clang-format on

}  // namespace clvet
