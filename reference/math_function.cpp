#include "reference/math_function.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>

namespace clvet {
namespace {

using enum MathFunction::Continuity;

// The limits are those of "Relative Error as ULPs" in the OpenCL C specification. Where it lets a relaxed function be
// derived from `exp` or `log`, an absolute term covers the cancellation in that formula.

constexpr double float_ulp = 0x1p-23;

double get_zero_error(double /*x*/, double /*y*/, double /*result*/) { return 0; }
double get_inverse_trigonometric_error(double /*x*/, double /*y*/, double result) { return 4096 * float_ulp * result; }
double get_derived_error(double /*x*/, double /*y*/, double result) { return 8192 * float_ulp * result + 0x1p-19; }
double get_exp_error(double x, double /*y*/, double result) { return std::floor(std::abs(2 * x)) * float_ulp * result; }
double get_log_error(double x, double /*y*/, double /*result*/) { return x >= 0.5 && x <= 2 ? 0x1p-21 : 0; }
double get_pow_error(double /*x*/, double y, double result) { return (8192 + 4 * std::abs(y)) * float_ulp * result; }
double get_asinh_error(double x, double y, double result) {
    return get_derived_error(x, y, result) + (x < 0 ? 0x1p-19 * x * x : 0);
}

/// Outside [-pi, pi] the specification gives no limit, so any value in [-1, 1] may be returned.
double get_sine_error(double x, double /*y*/, double /*result*/) {
    return std::abs(x) <= std::numbers::pi ? 0x1p-11 : 2;
}

double get_tangent_error(double x, double y, double result) {
    const double sine_error = get_sine_error(x, y, result);
    const double min_cosine = std::abs(std::cos(x)) - sine_error;
    return min_cosine > 0 ? get_derived_error(x, y, result) + (1 + result) * sine_error / min_cosine : HUGE_VAL;
}

template <class Callable>
constexpr MathFunction make_exact_function(std::string_view name, int argument_count, Callable callable,
                                           MathFunction::Continuity continuity = monotone) {
    return {name, argument_count, callable, callable, continuity, {}, get_zero_error};
}

template <class Callable>
constexpr MathFunction make_inexact_function(std::string_view name, int argument_count, Callable callable,
                                             UlpLimits ulps, double (*get_relaxed_error)(double, double, double),
                                             MathFunction::Continuity continuity = monotone) {
    return {name, argument_count, callable, callable, continuity, ulps, get_relaxed_error};
}

/// Applies `Operation` to two's complement integers. NaN if an argument is no such integer.
template <class Operation>
constexpr auto apply_bitwise = []<class T>(T a, T b) -> T {
    const auto is_integer = [](T x) { return x == std::trunc(x) && std::abs(x) <= 0x1p62; };
    const auto get_bits = [](T x) { return static_cast<std::uint64_t>(static_cast<std::int64_t>(x)); };
    return is_integer(a) && is_integer(b)
               ? static_cast<T>(static_cast<std::int64_t>(Operation{}(get_bits(a), get_bits(b))))
               : static_cast<T>(NAN);
};

/// Shifts left, or right for a `Direction` of -1, which keeps the sign.
template <int Direction>
constexpr auto shift_bits = []<class T>(T a, T b) -> T {
    return a == std::trunc(a) && b == std::trunc(b) && b >= 0 && b < 64
               ? std::floor(std::ldexp(a, Direction * static_cast<int>(b)))
               : static_cast<T>(NAN);
};

constexpr int variadic = MathFunction::variadic;

// clang-format off
constexpr std::array math_functions{
    make_exact_function("<<", 2, shift_bits<1>, bitwise),
    make_exact_function(">>", 2, shift_bits<-1>, bitwise),
    make_exact_function("<=", 2, []<class T>(T a, T b) -> T { return a <= b; }),
    make_exact_function(">=", 2, []<class T>(T a, T b) -> T { return a >= b; }),
    make_exact_function("<", 2, []<class T>(T a, T b) -> T { return a < b; }),
    make_exact_function(">", 2, []<class T>(T a, T b) -> T { return a > b; }),
    make_exact_function("==", 2, []<class T>(T a, T b) -> T { return a == b; }, equality),
    make_exact_function("!=", 2, []<class T>(T a, T b) -> T { return a != b; }, equality),
    make_exact_function("&&", 2, []<class T>(T a, T b) -> T { return a != 0 && b != 0; }),
    make_exact_function("||", 2, []<class T>(T a, T b) -> T { return a != 0 || b != 0; }),
    make_exact_function("&", 2, apply_bitwise<std::bit_and<>>, bitwise),
    make_exact_function("|", 2, apply_bitwise<std::bit_or<>>, bitwise),
    make_exact_function("bit_xor", 2, apply_bitwise<std::bit_xor<>>, bitwise),
    make_exact_function("div", 2, [](auto a, auto b) { return std::floor(a / b); }),
    make_exact_function("mod", 2, [](auto a, auto b) { return a - b * std::floor(a / b); }, modulo),
    make_exact_function("ceil_div", 2, [](auto a, auto b) { return std::ceil(a / b); }),
    make_exact_function("round_up", 2, [](auto a, auto b) { return b * std::ceil(a / b); }),
    make_exact_function("min", variadic, [](auto a, auto b) { return std::min(a, b); }),
    make_exact_function("max", variadic, [](auto a, auto b) { return std::max(a, b); }),
    make_exact_function("abs", 1, [](auto a, auto) { return std::abs(a); }),
    make_exact_function("sign", 1, []<class T>(T a, T) -> T { return (a > 0) - (a < 0); }),
    make_exact_function("floor", 1, [](auto a, auto) { return std::floor(a); }),
    make_exact_function("ceil", 1, [](auto a, auto) { return std::ceil(a); }),
    make_exact_function("rint", 1, [](auto a, auto) { return std::rint(a); }),
    make_inexact_function("^", 2, [](auto a, auto b) { return std::pow(a, b); }, {4, 16, 16, 5, 16}, get_pow_error),
    make_inexact_function("sqrt", 1, [](auto a, auto) { return std::sqrt(a); }, {1.5, 3, 0.5, 1.5, 4}, get_zero_error),
    make_inexact_function("exp", 1, [](auto a, auto) { return std::exp(a); }, {2, 3, 3, 3, 4}, get_exp_error),
    make_inexact_function("ln", 1, [](auto a, auto) { return std::log(a); }, {2, 3, 3, 3, 4}, get_log_error),
    make_inexact_function("log", 1, [](auto a, auto) { return std::log(a); }, {2, 3, 3, 3, 4}, get_log_error),
    make_inexact_function("log2", 1, [](auto a, auto) { return std::log2(a); }, {2, 3, 3, 3, 4}, get_log_error),
    make_inexact_function("log10", 1, [](auto a, auto) { return std::log10(a); }, {2, 3, 3, 3, 4}, get_log_error),
    make_inexact_function("erf", 1, [](auto a, auto) { return std::erf(a); }, {4, 16, 16, 4, 16}, get_zero_error),
    make_inexact_function("sin", 1, [](auto a, auto) { return std::sin(a); }, {2, 4, 4, 2, 4}, get_sine_error,
                          lipschitz),
    make_inexact_function("cos", 1, [](auto a, auto) { return std::cos(a); }, {2, 4, 4, 2, 4}, get_sine_error,
                          lipschitz),
    make_inexact_function("tan", 1, [](auto a, auto) { return std::tan(a); }, {2.5, 5, 5, 3, 5}, get_tangent_error,
                          tangent),
    make_inexact_function("asin", 1, [](auto a, auto) { return std::asin(a); }, {2, 4, 4, 3, 4},
                          get_inverse_trigonometric_error),
    make_inexact_function("acos", 1, [](auto a, auto) { return std::acos(a); }, {2, 4, 4, 3, 4},
                          get_inverse_trigonometric_error),
    make_inexact_function("atan", 1, [](auto a, auto) { return std::atan(a); }, {2, 5, 5, 3, 5},
                          get_inverse_trigonometric_error),
    make_inexact_function("atan2", 2, [](auto a, auto b) { return std::atan2(a, b); }, {2, 6, 6, 3, 6},
                          get_derived_error),
    make_inexact_function("sinh", 1, [](auto a, auto) { return std::sinh(a); }, {2, 4, 4, 3, 4}, get_derived_error),
    make_inexact_function("cosh", 1, [](auto a, auto) { return std::cosh(a); }, {2, 4, 4, 3, 4}, get_derived_error),
    make_inexact_function("tanh", 1, [](auto a, auto) { return std::tanh(a); }, {2, 5, 5, 3, 5}, get_derived_error),
    make_inexact_function("asinh", 1, [](auto a, auto) { return std::asinh(a); }, {2, 4, 4, 3, 4}, get_asinh_error),
    make_inexact_function("acosh", 1, [](auto a, auto) { return std::acosh(a); }, {2, 4, 4, 3, 4}, get_derived_error),
    make_inexact_function("atanh", 1, [](auto a, auto) { return std::atanh(a); }, {2, 5, 5, 3, 5}, get_derived_error),
};
// clang-format on

}  // namespace

std::span<const MathFunction> list_math_functions() { return math_functions; }

const MathFunction* find_math_function(std::string_view name) {
    const auto* const found = std::ranges::find(math_functions, name, &MathFunction::name);
    return found == math_functions.end() ? nullptr : found;
}

}  // namespace clvet
