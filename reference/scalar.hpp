#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

#include "reference/bounded_math.hpp"

namespace clvet::reference {

inline double get_real(double x) { return x; }

template <class Real>
Real get_real(const Tracked<Real>& x) {
    return x.value;
}

inline double get_rounding_error(double /*x*/) { return 0; }

template <class Real>
Real get_rounding_error(const Tracked<Real>& x) {
    return x.error;
}

/// The floating-point type in which the scalar `S` holds its value.
template <class S>
using RealOf = decltype(get_real(std::declval<S>()));

/// The result of an operator that is not defined for its inputs.
template <class S>
S make_undefined() {
    if constexpr (std::is_same_v<S, double>) {
        return std::numeric_limits<double>::quiet_NaN();
    } else {
        S x;
        x.error = HUGE_VAL;
        return x;
    }
}

/// Throws `std::logic_error` if there is none of this name.
inline const MathFunction& get_math_function(std::string_view name) {
    const MathFunction* const function = find_math_function(name);
    if (function == nullptr) {
        throw std::logic_error("there is no function " + std::string(name));
    }
    return *function;
}

/// `x` with `count` more roundings on each of its terms, which no exactness proof removes.
template <class S>
S add_roundings(S x, int count, const BoundedMath<S>& math) {
    if constexpr (!std::is_same_v<S, double>) {
        const auto growth = math.arithmetic.template get_relative_error<RealOf<S>>(count, math.type);
        x.error += growth * (x.magnitude + x.error);
    }
    return x;
}

/// `x` rounded, as a value whose terms a kernel does not expand again.
template <class S>
S store_rounded(const S& x, const BoundedMath<S>& math) {
    S rounded = math.apply_rounding(x);
    if constexpr (!std::is_same_v<S, double>) {
        rounded.magnitude = std::abs(rounded.value);
    }
    return rounded;
}

/// Widens the error of `selected`, which was chosen by its order among rounded values, if rounding may exchange it
/// with `rival`.
template <class S>
void cover_rival(S& selected, const S& rival) {
    if constexpr (!std::is_same_v<S, double>) {
        selected.error = std::fmax(selected.error, rival.error - std::abs(selected.value - rival.value));
    }
}

/// `sum / count`, where a kernel may also multiply the sum, or each of its terms, by the reciprocal.
template <class S>
S divide_by_count(const S& sum, Index count, const BoundedMath<S>& math) {
    return math.apply_rounding(
        math.multiply_values(sum, math.divide_values(S(1), math.load_constant(static_cast<double>(count)))));
}

}  // namespace clvet::reference
