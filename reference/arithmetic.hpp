#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>

#include "reference/tensor.hpp"
#include "reference/tracked.hpp"
#include "reference/type.hpp"

namespace clvet {

/// How a device computes in one floating-point type.
struct Rounding {
    bool to_nearest = true;  ///< Otherwise a result may also be rounded toward zero.
    bool subnormals = true;  ///< Otherwise they may be flushed to zero.
    double division_ulps = 1;
    bool reads_images = false;  ///< An input of this type is an image, whose subnormals may be read as zero.

    bool operator==(const Rounding&) const = default;
};

/// What OpenCL allows a device to do in one launch. References call it wherever the kernel rounds. On plain doubles,
/// which serve for data on which nothing rounds, each call is the identity.
struct Arithmetic {
    std::array<Rounding, 3> rounding{{{}, {.division_ulps = 2.5}, {.division_ulps = 0.5}}};
    bool exact_sums = true;      ///< `mad` and `dot` are exact where the result is representable.
    bool exact_division = true;  ///< Likewise division by a power of two.
    bool embedded_profile = false;

    // These follow from the build options and the launch.
    bool unsafe_math = false;
    bool finite_math = false;
    bool no_signed_zeros = false;
    bool correctly_rounded_sqrt = false;  ///< In float.
    bool single_precision_constants = false;
    std::uint64_t image_outputs = 0;  ///< Bit i is set if output i is an image.
    /// A step whose result exceeds its type still rounds as in that type, so the kernel must avoid the overflow.
    bool forbids_overflow = false;

    bool operator==(const Arithmetic&) const = default;

    [[nodiscard]] const Rounding& get_rounding(Type type) const { return rounding[std::to_underlying(type)]; }
    [[nodiscard]] Rounding& get_rounding(Type type) { return rounding[std::to_underlying(type)]; }

    /// The largest relative error of one rounding.
    [[nodiscard]] double get_unit_roundoff(Type type) const {
        return power_of_two(-get_traits(type).digits + (get_rounding(type).to_nearest ? 0 : 1));
    }

    /// The magnitude beyond which a step's result is unspecified.
    [[nodiscard]] double get_overflow_limit(Type type) const {
        // The product of two such values is still a finite double.
        return std::max(get_traits(type).largest, forbids_overflow ? 0x1p500 : 0);
    }

    /// The smallest positive value that the device does not flush.
    [[nodiscard]] double get_min_positive(Type type) const {
        return get_rounding(type).subnormals ? get_traits(type).smallest : get_traits(type).smallest_normal;
    }

    /// The largest absolute error of one underflow.
    template <class Real>
    [[nodiscard]] Real get_underflow_error(Type type) const {
        const Rounding& mode = get_rounding(type);
        return static_cast<Real>(get_min_positive(type)) / (mode.to_nearest && mode.subnormals ? 2 : 1);
    }

    /// An input, which may be read as zero if it is subnormal.
    template <class Real>
    [[nodiscard]] Tracked<Real> load_value(double value, Type type) const {
        Tracked<Real> x(value);
        if (is_floating(type) && x.magnitude < get_traits(type).smallest_normal &&
            (!get_rounding(type).subnormals || get_rounding(type).reads_images)) {
            x.error = x.magnitude;
        }
        return x;
    }

    static double apply_rounding(double x, Type /*type*/) { return x; }
    static double apply_conversion(double x, Type /*type*/) { return x; }
    static double divide_values(double a, double b, Type /*type*/) { return a / b; }

    /// Adds the error of doing the sums and products in `x` in `type`, in any order, fused or not.
    template <class Real>
    [[nodiscard]] Tracked<Real> apply_rounding(Tracked<Real> x, Type type) const {
        if (std::isinf(x.value) && std::isfinite(x.error)) {
            // An infinite input absorbs every finite term.
            return Tracked<Real>(static_cast<double>(x.value));
        }
        // The larger of the sum of the positive terms and the sum of the negative ones.
        const Real max_partial_sum = (x.magnitude + std::abs(x.value)) / 2;
        const bool exact = exact_sums && x.error == 0 && x.quantum >= get_min_positive(type) &&
                           max_partial_sum <= x.quantum * power_of_two(get_traits(type).digits);
        if (!exact && x.count_roundings() > 0) {
            const Real growth = get_relative_error<Real>(x.count_roundings(), type);
            x.error += growth * (x.magnitude + x.error) + (1 + growth) * x.underflows * get_underflow_error<Real>(type);
        }
        if (max_partial_sum + x.error > get_overflow_limit(type)) {
            x.error = std::numeric_limits<Real>::infinity();
        }
        x.underflows = 0;
        x.depth = x.additions = 0;
        return x;
    }

    /// Adds the error of converting a rounded value to `type`.
    template <class Real>
    [[nodiscard]] Tracked<Real> apply_conversion(Tracked<Real> x, Type type) const {
        if (x.error != 0 || (std::isfinite(x.value) && !can_represent(type, x.value))) {
            x.error += get_unit_roundoff(type) * (std::abs(x.value) + x.error) + get_underflow_error<Real>(type);
        }
        return x;
    }

    /// Divides two rounded values, within the error that OpenCL allows.
    template <class Real>
    [[nodiscard]] Tracked<Real> divide_values(const Tracked<Real>& a, const Tracked<Real>& b, Type type) const {
        Tracked<Real> q;
        q.value = a.value / b.value;
        q.magnitude = std::abs(q.value);
        q.quantum = get_quantum(static_cast<double>(q.value));
        const Real divisor = std::abs(b.value);
        const bool by_power_of_two = divisor == get_quantum(static_cast<double>(divisor));
        if (a.error == 0 && b.error == 0 && exact_division && by_power_of_two && can_represent(type, q.value)) {
            return q;
        }
        q.error = divisor > b.error ? (a.error + q.magnitude * b.error) / (divisor - b.error)
                                    : std::numeric_limits<Real>::infinity();
        q.error += get_division_error(q.magnitude + q.error, type);
        return q;
    }

    /// The largest error of a division of exact operands, whose quotient is `magnitude` in absolute value.
    template <class Real>
    [[nodiscard]] Real get_division_error(Real magnitude, Type type) const {
        return get_ulp_error(magnitude, get_rounding(type).division_ulps, type) + get_underflow_error<Real>(type);
    }

    /// The absolute error of `ulps` units in the last place, and at least one rounding, in a result of `magnitude`.
    template <class Real>
    [[nodiscard]] Real get_ulp_error(Real magnitude, double ulps, Type type) const {
        const Real ulp = magnitude * power_of_two(1 - get_traits(type).digits) + get_min_positive(type);
        return std::max(ulps, get_rounding(type).to_nearest ? 0.5 : 1.0) * ulp;
    }

    /// A bound on (1+u)^rounding_count - 1, which covers the reference's own rounding too.
    template <class Real>
    [[nodiscard]] Real get_relative_error(int rounding_count, Type type) const {
        const Real u = get_unit_roundoff(type) + std::numeric_limits<Real>::epsilon();
        const Real first_order = u * static_cast<Real>(rounding_count);
        return first_order < 0x1p-6 ? first_order * (1 + first_order) : std::expm1(rounding_count * std::log1p(u));
    }

    /// Whether the device keeps `value` unchanged in `type`.
    template <class Real>
    [[nodiscard]] bool can_represent(Type type, Real value) const {
        return value == 0 ||
               (round_to(type, static_cast<double>(value)) == value && std::abs(value) >= get_min_positive(type));
    }
};

}  // namespace clvet
