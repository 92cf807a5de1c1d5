#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace clvet {

/// The error in ulps that the OpenCL C specification allows a built-in function. All are 0 for an exact function.
struct UlpLimits {
    double full_half = 0;
    double full_float = 0;
    double full_double = 0;
    double embedded_half = 0;
    double embedded_float = 0;  ///< Also of double.
};

/// A mathematical function or a comparison. A function of one argument ignores the second.
struct MathFunction {
    /// How the result varies over an interval of arguments.
    enum class Continuity : std::uint8_t {
        monotone,   ///< In each argument, on each side of zero.
        lipschitz,  ///< With the constant 1, and values in [-1, 1].
        equality,   ///< 0 or 1, by whether the arguments are equal.
        modulo,     ///< Monotone between the multiples of the second argument.
        tangent,    ///< Monotone between poles that are pi apart.
        bitwise,    ///< Defined only for integers.
    };
    static constexpr int variadic = -1;

    std::string_view name;
    int argument_count;  ///< A variadic function is applied to its arguments in pairs.
    double (*plain)(double, double);
    long double (*precise)(long double, long double);
    Continuity continuity;
    UlpLimits ulps;
    /// The absolute error that -cl-unsafe-math-optimizations adds in float, from the arguments and the result's
    /// magnitude.
    double (*get_relaxed_error)(double, double, double);

    [[nodiscard]] bool is_exact() const { return ulps.full_float == 0; }
};

/// The functions and the binary operators, such as "<=" and "^", that references may call.
/// An operator precedes those that are a prefix of it.
std::span<const MathFunction> list_math_functions();

/// Null if there is none of this name.
const MathFunction* find_math_function(std::string_view name);

}  // namespace clvet
