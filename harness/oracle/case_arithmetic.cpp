#include "harness/oracle/case_arithmetic.hpp"

#include <cctype>
#include <string_view>

namespace clvet {
namespace {

bool has_build_option(std::string_view options, std::string_view option) {
    const auto is_separator = [&](std::size_t index) {
        return index >= options.size() || std::isspace(static_cast<unsigned char>(options[index])) != 0;
    };
    for (auto index = options.find(option); index != std::string_view::npos; index = options.find(option, index + 1)) {
        if ((index == 0 || is_separator(index - 1)) && is_separator(index + option.size())) {
            return true;
        }
    }
    return false;
}

void apply_build_options(std::string_view options, Arithmetic& arithmetic) {
    const bool is_fast = has_build_option(options, "-cl-fast-relaxed-math");
    arithmetic.unsafe_math = is_fast || has_build_option(options, "-cl-unsafe-math-optimizations");
    arithmetic.finite_math = arithmetic.finite_math || is_fast || has_build_option(options, "-cl-finite-math-only");
    arithmetic.no_signed_zeros = arithmetic.unsafe_math || has_build_option(options, "-cl-no-signed-zeros");
    arithmetic.single_precision_constants = has_build_option(options, "-cl-single-precision-constant");
    if (arithmetic.unsafe_math || has_build_option(options, "-cl-denorms-are-zero")) {
        arithmetic.get_rounding(Type::f32).subnormals = arithmetic.get_rounding(Type::f64).subnormals = false;
    }
    // The full profile's `mad` rounds like a product and a sum. The embedded profile's has no limit; assume it
    // truncates.
    if (arithmetic.embedded_profile && (arithmetic.unsafe_math || has_build_option(options, "-cl-mad-enable"))) {
        for (Rounding& rounding : arithmetic.rounding) {
            rounding.to_nearest = false;
        }
    }
    if (arithmetic.unsafe_math) {
        // A division may become a multiplication by the reciprocal.
        arithmetic.exact_division = false;
        for (Rounding& rounding : arithmetic.rounding) {
            rounding.division_ulps += rounding.to_nearest ? 0.5 : 1;
        }
    } else if (has_build_option(options, "-cl-fp32-correctly-rounded-divide-sqrt")) {
        arithmetic.correctly_rounded_sqrt = true;
        arithmetic.get_rounding(Type::f32).division_ulps = 0.5;
    }
}

}  // namespace

Arithmetic get_case_arithmetic(Arithmetic device_arithmetic, const Program& program, const Launch& launch) {
    apply_build_options(program.options, device_arithmetic);
    for (const Argument& argument : launch.arguments) {
        if (!argument.is_memory() || (argument.kind == Argument::Kind::buffer && !launch.has_hidden_images) ||
            !is_floating(argument.type)) {
            continue;
        }
        if (argument.operand >= 0) {
            device_arithmetic.get_rounding(argument.type).reads_images = true;
            // An engine takes halves as floats.
            device_arithmetic.get_rounding(Type::f16).reads_images |= launch.has_hidden_images;
        }
        if (argument.is_output()) {
            device_arithmetic.image_outputs |= std::uint64_t{1} << static_cast<unsigned>(argument.result);
        }
    }
    return device_arithmetic;
}

}  // namespace clvet
