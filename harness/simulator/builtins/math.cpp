// The native part of the math functions: libm, and what OpenCL C adds to it or defines differently.
#include <climits>
#include <cmath>
#include <numbers>

#include "harness/simulator/builtins/helper_abi.h"
#include "harness/simulator/builtins/native_helpers.hpp"

namespace clvet::simulator::builtins {
namespace {

// A qualified name finds the function here if there is one, and otherwise that of std.
namespace math {
using namespace std;

constexpr long double pi = std::numbers::pi_v<long double>;

double acospi(double x) { return static_cast<double>(acosl(x) / pi); }
double asinpi(double x) { return static_cast<double>(asinl(x) / pi); }
double atanpi(double x) { return static_cast<double>(atanl(x) / pi); }
double atan2pi(double y, double x) { return static_cast<double>(atan2l(y, x) / pi); }
double exp10(double x) { return ::exp10(x); }
double pown(double x, int n) { return std::pow(x, n); }

// libm's error in double exceeds the 2 ulp that OpenCL C allows.
double cbrt(double x) { return static_cast<double>(cbrtl(x)); }

// std::lgamma writes the host program's signgam.
double lgamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

// The reductions to [-0.5, 0.5] are exact.
double sinpi(double x) {
    const double reduced = std::remainder(x, 2.0);
    const double magnitude = std::min(std::fabs(reduced), 1 - std::fabs(reduced));
    return std::copysign(static_cast<double>(sinl(pi * magnitude)), magnitude == 0 ? x : reduced);
}

double cospi(double x) { return static_cast<double>(sinl(pi * (0.5L - std::fabs(std::remainder(x, 2.0))))); }

// The signs of the zeros of sinpi and cospi give those that tanpi requires of its zeros and infinities.
double tanpi(double x) { return sinpi(x) / cospi(x); }

double powr(double x, double y) {
    const bool is_indeterminate = ((x == 0 || std::isinf(x)) && y == 0) || (x == 1 && std::isinf(y));
    return x < 0 || is_indeterminate || std::isunordered(x, y) ? NAN : std::pow(std::fabs(x), y);
}

double rootn(double x, int n) {
    const bool is_even = n % 2 == 0;
    if (n == 0 || (x < 0 && is_even)) {
        return NAN;
    }
    const auto magnitude = static_cast<double>(powl(std::fabs(x), 1.0L / n));
    return is_even ? magnitude : std::copysign(magnitude, x);
}

}  // namespace math

int compute_ilogb(double x) { return std::isnan(x) ? INT_MAX : std::ilogb(x); }

int compute_frexp_exponent(double x) { return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1; }

int compute_lgamma_sign(double x) {
    if (x > 0) {
        return 1;
    }
    const double integral = std::floor(x);
    if (std::isnan(x) || x == integral) {
        return 0;
    }
    return std::fmod(integral, 2) == 0 ? 1 : -1;
}

// OpenCL C requires 7 bits of the quotient, and libm gives 3.
int compute_remquo_quotient(double x, double y) {
    const long double divisor = std::fabs(y);
    const long double dividend = fmodl(std::fabs(x), 128 * divisor);
    const long double quotient = (dividend - remainderl(dividend, divisor)) / divisor;
    const int magnitude = std::isnan(quotient) ? 0 : static_cast<int>(std::lround(quotient) % 128);
    return std::signbit(x) == std::signbit(y) ? magnitude : -magnitude;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-narrowing-conversions)
#define CLVET_HELPER(name, type, parameters, arguments) \
    make_helper("__clvet_pure_" #name "_" #type, +[] parameters -> type { return math::name arguments; }),
#define CLVET_UNARY(name) CLVET_HELPER(name, float, (float x), (x)) CLVET_HELPER(name, double, (double x), (x))
#define CLVET_BINARY(name) \
    CLVET_HELPER(name, float, (float x, float y), (x, y)) CLVET_HELPER(name, double, (double x, double y), (x, y))
#define CLVET_INTEGER_OPERAND(name) \
    CLVET_HELPER(name, float, (float x, int n), (x, n)) CLVET_HELPER(name, double, (double x, int n), (x, n))

std::vector<NativeHelper> get_math_helpers() {
    return {
        make_helper("__clvet_pure_ilogb", compute_ilogb),
        make_helper("__clvet_pure_frexp_exponent", compute_frexp_exponent),
        make_helper("__clvet_pure_lgamma_sign", compute_lgamma_sign),
        make_helper("__clvet_pure_remquo_quotient", compute_remquo_quotient),
        // clang-format off
        CLVET_FOR_EACH_UNARY_FUNCTION(CLVET_UNARY)
        CLVET_FOR_EACH_BINARY_FUNCTION(CLVET_BINARY)
        CLVET_FOR_EACH_INTEGER_OPERAND_FUNCTION(CLVET_INTEGER_OPERAND)
        // clang-format on
    };
}
// NOLINTEND(bugprone-macro-parentheses,bugprone-narrowing-conversions)

}  // namespace clvet::simulator::builtins
