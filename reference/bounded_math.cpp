#include "reference/bounded_math.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "reference/scalar.hpp"

namespace clvet {
namespace {

template <class Real>
struct Interval {
    Real low;
    Real high;

    /// NaN makes the interval unbounded.
    void include_value(Real value) {
        low = std::isnan(value) ? -std::numeric_limits<Real>::infinity() : std::min(low, value);
        high = std::max(high, value);
    }
    [[nodiscard]] Real get_max_magnitude() const { return std::max(std::abs(low), std::abs(high)); }

    /// Moves each end outward by `get_error(the end's magnitude)`.
    template <class GetError>
    [[nodiscard]] Interval widen_ends(const GetError& get_error) const {
        return {low - get_error(std::abs(low)), high + get_error(std::abs(high))};
    }
};

template <class Real>
Interval<Real> get_interval(const Tracked<Real>& x) {
    return {x.value - x.error, x.value + x.error};
}

template <class Real>
Tracked<Real> make_rounded(Real value, Real error, double overflow_limit) {
    const bool is_finite = std::abs(value) + error <= overflow_limit;
    Tracked<Real> x(is_finite ? static_cast<double>(value) : 0);
    x.value = is_finite ? value : 0;
    x.error = is_finite ? error : std::numeric_limits<Real>::infinity();
    return x;
}

/// The product or quotient `value` of two rounded operands, of which one is NaN or infinite.
template <class S>
S make_non_finite_result(const S& a, const S& b, decltype(S::value) value) {
    const auto has_certain_sign = [](const S& x) { return std::abs(x.value) > x.error; };
    return has_certain_sign(a) && has_certain_sign(b) && !std::isnan(value) ? S(static_cast<double>(value))
                                                                            : reference::make_undefined<S>();
}

/// Only the reference of a double kernel needs more precision than a double has.
double evaluate_function(const MathFunction& function, double a, double b) { return function.plain(a, b); }
long double evaluate_function(const MathFunction& function, long double a, long double b) {
    return function.precise(a, b);
}

/// Encloses `range`, which contains `value`. The centre stays at `value` unless the radius would approach zero.
template <class Real>
Tracked<Real> enclose_interval(Real value, Interval<Real> range, double overflow_limit) {
    const bool is_wide = 16 * (range.high - range.low) > std::abs(value);
    if (is_wide && (range.low > 0 || range.high < 0)) {
        value = (range.low + range.high) / 2;
    }
    const Real reference_error = 2 * std::numeric_limits<Real>::epsilon() * range.get_max_magnitude();
    return make_rounded(value, std::max(value - range.low, range.high - value) + reference_error, overflow_limit);
}

/// The values that the sums and products in `x` may round to. Each term is scaled by a factor between (1-u)^m and
/// (1+u)^m, so a sum of terms of one sign keeps that sign however long it is.
template <class Real>
Interval<Real> get_sum_interval(const Tracked<Real>& x, const Arithmetic& arithmetic, Type type) {
    const Real u = arithmetic.get_relative_error<Real>(1, type);
    const Real underflow = x.underflows * arithmetic.get_underflow_error<Real>(type);
    if (x.additions == 1 && x.depth == 0) {
        return get_interval(x).widen_ends([&](Real magnitude) { return u * magnitude + underflow; });
    }
    const Real max_factor = 1 + arithmetic.get_relative_error<Real>(x.count_roundings(), type);
    const Real min_factor = std::exp(x.count_roundings() * std::log1p(-u));
    const Real positive = (x.magnitude + x.value) / 2;
    const Real negative = (x.magnitude - x.value) / 2;
    const Real inherited = max_factor * (x.error + underflow);
    Interval<Real> range{min_factor * positive - max_factor * negative - inherited,
                         max_factor * positive - min_factor * negative + inherited};
    if (arithmetic.get_rounding(type).to_nearest) {
        // With rounding to nearest, the error is linear in the number of additions (Jeannerod and Rump, 2013).
        const Real factor = (1 + arithmetic.get_relative_error<Real>(x.depth, type)) * (1 + x.additions * u);
        const Real error = (factor - 1) * x.magnitude + factor * (x.error + underflow);
        range = {std::fmax(range.low, x.value - error), std::fmin(range.high, x.value + error)};
    }
    return range;
}

/// The exact results of `function` for all arguments within the errors of `a` and `b`.
template <class Real>
Interval<Real> get_function_range(const MathFunction& function, const Tracked<Real>& a, const Tracked<Real>& b,
                                  Real value) {
    using enum MathFunction::Continuity;
    constexpr Real infinity = std::numeric_limits<Real>::infinity();
    const auto evaluate_at = [&](Real x, Real y) { return evaluate_function(function, x, y); };
    const Interval<Real> x = get_interval(a);
    const Interval<Real> y = get_interval(b);
    if (function.continuity == lipschitz) {
        return {std::max<Real>(value - a.error, -1), std::min<Real>(value + a.error, 1)};
    }
    if (function.continuity == bitwise) {
        return {-infinity, infinity};
    }
    if (function.continuity == equality) {
        return x.low <= y.high && y.low <= x.high ? Interval<Real>{0, 1} : Interval<Real>{value, value};
    }
    if (function.name == "atan2" && x.low < 0 && x.high >= 0 && y.low <= 0) {
        return {-std::numbers::pi_v<Real>, std::numbers::pi_v<Real>};
    }
    if (function.continuity == modulo || function.continuity == tangent) {
        const Real period = function.continuity == modulo ? std::abs(b.value) : std::numbers::pi_v<Real>;
        if (b.error > 0 || 2 * a.error >= period || evaluate_at(x.low, b.value) > evaluate_at(x.high, b.value)) {
            const bool is_bounded = function.continuity == modulo && period > b.error;
            const Real limit = is_bounded ? y.get_max_magnitude() : infinity;
            return {-limit, limit};
        }
    }
    if (function.name == "round_up" && b.error > 0) {
        const Real limit = std::abs(b.value) > b.error ? y.get_max_magnitude() : infinity;
        return {x.low - limit, x.high + limit};
    }
    if (function.name == "^" && x.low < 0 && b.error > 0) {
        // A negative base needs an integer exponent.
        return {-infinity, infinity};
    }
    Interval<Real> range{value, value};
    const auto for_each_extreme = [](Interval<Real> argument, const auto& visit) {
        visit(argument.low);
        if (argument.high != argument.low) {
            visit(argument.high);
        }
        if (argument.low < 0 && argument.high > 0) {
            visit(0);
        }
    };
    for_each_extreme(x, [&](Real first) {
        for_each_extreme(y, [&](Real second) { range.include_value(evaluate_at(first, second)); });
    });
    return range;
}

double get_ulp_limit(const MathFunction& function, const Arithmetic& arithmetic, Type type, double declared_ulps) {
    const UlpLimits& limits = function.ulps;
    if (declared_ulps == 0 && type == Type::f32 && arithmetic.correctly_rounded_sqrt && function.name == "sqrt") {
        return 0.5;
    }
    if (arithmetic.embedded_profile) {
        return std::max(declared_ulps, type == Type::f16 ? limits.embedded_half : limits.embedded_float);
    }
    const double limit =
        std::array{limits.full_half, limits.full_float, limits.full_double}.at(std::to_underlying(type));
    return declared_ulps == 0 || arithmetic.unsafe_math ? std::max(declared_ulps, limit) : declared_ulps;
}

}  // namespace

template <class S>
S BoundedMath<S>::load_constant(double value) const {
    const bool is_narrowed = type == Type::f64 && arithmetic.single_precision_constants;
    return apply_rounding(arithmetic.apply_conversion(S(value), is_narrowed ? Type::f32 : type));
}

template <class S>
S BoundedMath<S>::apply_rounding(const S& x) const {
    S rounded = arithmetic.apply_rounding(x, type);
    const bool is_single_addition = x.additions == 1 && x.depth == 0;
    // The symmetric bound is as tight as the interval unless terms cancel, or the sum is long for its type.
    if (rounded.error > x.error && std::isfinite(x.error) &&
        (is_single_addition || x.count_roundings() * arithmetic.get_unit_roundoff(type) > 0x1p-5)) {
        const auto range = get_sum_interval(x, arithmetic, type);
        const auto max_partial_sum = range.get_max_magnitude() + (x.magnitude - std::abs(x.value)) / 2;
        if (max_partial_sum <= get_overflow_limit()) {
            rounded = enclose_interval(x.value, range, get_overflow_limit());
            rounded.magnitude = std::max(rounded.magnitude, x.magnitude);
        }
    }
    return rounded.error == 0 || std::isfinite(rounded.value + rounded.error) ? rounded
                                                                              : reference::make_undefined<S>();
}

template <class S>
S BoundedMath<S>::add_ulps(const S& x) const {
    const S rounded = apply_rounding(x);
    return make_rounded(rounded.value,
                        rounded.error + arithmetic.get_ulp_error(std::abs(rounded.value) + rounded.error, ulps, type),
                        get_overflow_limit());
}

template <class S>
S BoundedMath<S>::assume_nonnegative(const S& x) const {
    const S rounded = apply_rounding(x);
    const auto radius = (rounded.value + rounded.error) / 2;
    return rounded.value >= rounded.error ? rounded : make_rounded(radius, radius, get_overflow_limit());
}

template <class S>
S BoundedMath<S>::multiply_values(const S& a, const S& b) const {
    if (!std::isfinite(a.value + b.value)) {
        return make_non_finite_result(apply_rounding(a), apply_rounding(b), a.value * b.value);
    }
    const auto has_cancellation = [](const S& x) { return x.magnitude > std::abs(x.value); };
    if (has_cancellation(a) && has_cancellation(b)) {
        const auto round_factor = [&](const S& x) {
            const S rounded = apply_rounding(x);
            S factor = make_rounded(rounded.value, rounded.error, get_overflow_limit());
            factor.magnitude = std::abs(factor.value);
            return factor;
        };
        return multiply_values(round_factor(a), round_factor(b));
    }
    // A later factor may bring the product back into range, though the kernel's has overflowed.
    S product = a * b;
    const double largest = get_overflow_limit();
    const bool is_in_range =
        a.magnitude + a.error <= largest && b.magnitude + b.error <= largest && product.magnitude <= largest;
    product.error = is_in_range ? product.error : HUGE_VAL;
    return product;
}

template <class S>
S BoundedMath<S>::divide_values(const S& a, const S& b) const {
    using Real = decltype(S::value);
    const S dividend = apply_rounding(a);
    const S divisor = apply_rounding(b);
    if (!std::isfinite(dividend.value + divisor.value)) {
        return make_non_finite_result(dividend, divisor, dividend.value / divisor.value);
    }
    const S quotient = arithmetic.divide_values(dividend, divisor, type);
    if (quotient.error == 0 || !std::isfinite(quotient.error)) {
        return make_rounded(quotient.value, quotient.error, get_overflow_limit());
    }
    Interval<Real> range{quotient.value, quotient.value};
    for (const Real x : {dividend.value - dividend.error, dividend.value + dividend.error}) {
        range.include_value(x / (divisor.value - divisor.error));
        range.include_value(x / (divisor.value + divisor.error));
    }
    if (std::abs(divisor.value) + divisor.error > get_traits(type).largest &&
        range.get_max_magnitude() < arithmetic.get_unit_roundoff(type)) {
        // As in a sigmoid's tail, a divisor that overflows gives 0, which is right to within one rounding of 1.
        range.include_value(0);
    }
    if (arithmetic.unsafe_math && type == Type::f32) {
        // A relaxed division has a limit only for operands from 2^-62 to 2^62.
        if (std::max(std::abs(dividend.value), std::abs(divisor.value)) > 0x1p62 || std::abs(divisor.value) < 0x1p-62) {
            range.high = HUGE_VAL;
        } else if (std::abs(dividend.value) < 0x1p-62) {
            range.include_value(0);
        }
    }
    return enclose_interval(quotient.value, range.widen_ends([&](Real magnitude) {
        return arithmetic.get_division_error(magnitude, type);
    }),
                            get_overflow_limit());
}

template <class S>
S BoundedMath<S>::call_function(const MathFunction& function, const S& a, const S& b) const {
    using Real = decltype(S::value);
    const S x = apply_rounding(a);
    const S y = apply_rounding(b);
    const Real value = evaluate_function(function, x.value, y.value);
    if (std::isnan(x.value) || std::isnan(y.value) || std::isnan(value) || !std::isfinite(x.error + y.error)) {
        return reference::make_undefined<S>();
    }
    if (std::isinf(value)) {
        const bool is_argument = function.is_exact() && (std::isinf(x.value) || std::isinf(y.value));
        return is_argument ? S(static_cast<double>(value)) : reference::make_undefined<S>();
    }
    Interval<Real> range =
        x.error > 0 || y.error > 0 ? get_function_range(function, x, y, value) : Interval<Real>{value, value};
    if (function.is_exact()) {
        // The centre must stay at `value`, which may be a subscript.
        return make_rounded(value, std::max(value - range.low, range.high - value), get_overflow_limit());
    }
    const double limit = get_ulp_limit(function, arithmetic, type, ulps);
    // A device may compute a half function with the relaxed float function.
    const bool is_relaxed = arithmetic.unsafe_math && type != Type::f64;
    range = range.widen_ends([&](Real magnitude) {
        const auto get_relaxed_error = [&](Real argument) {
            return function.get_relaxed_error(static_cast<double>(argument), static_cast<double>(y.value),
                                              static_cast<double>(magnitude));
        };
        return arithmetic.get_ulp_error(magnitude, limit, type) +
               (is_relaxed && std::isfinite(x.value)
                    ? std::max(get_relaxed_error(x.value - x.error), get_relaxed_error(x.value + x.error))
                    : 0);
    });
    return enclose_interval(value, range, get_overflow_limit());
}

template <class S>
S BoundedMath<S>::merge_branches(const S& selected, const S& other) const {
    const S a = apply_rounding(selected);
    const S b = apply_rounding(other);
    // In this order, a NaN in either value makes the error NaN.
    return make_rounded(a.value, std::max(std::abs(b.value - a.value) + b.error, a.error), get_overflow_limit());
}

template struct BoundedMath<Tracked<double>>;
template struct BoundedMath<Tracked<long double>>;

}  // namespace clvet
