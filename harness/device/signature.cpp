#include "harness/device/signature.hpp"

#include <algorithm>

#include "harness/support/regex.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Removes qualifiers and signedness, which change no byte that the host passes.
std::string normalize_type_name(const std::string& type_name) {
    static const Regex ignored(R"(\bunsigned |\bu(?=char|short|int|long)|\bconst\b|__(read|write)_only|\s)");
    return ignored.replace_all(type_name, "");
}

std::string get_expected_type_name(const Argument& argument) {
    if (!argument.declared.empty()) {
        return std::string(argument.declared);
    }
    switch (argument.kind) {
        case Argument::Kind::image1d:
            return "image1d_buffer_t";
        case Argument::Kind::image2d:
            return "image2d_t";
        case Argument::Kind::image3d:
            return "image3d_t";
        case Argument::Kind::sampler:
            return "sampler_t";
        default:
            break;
    }
    if (argument.kind == Argument::Kind::scalar && !argument.members.empty()) {
        return "struct";
    }
    return format_text("{}{}{}", normalize_type_name(std::string(get_traits(argument.type).name)),
                       argument.lanes > 1 ? std::to_string(argument.lanes) : "",
                       argument.kind == Argument::Kind::scalar ? "" : "*");
}

bool has_matching_type(const KernelParameter& parameter, const Argument& argument) {
    static const Regex built_in_type(R"((char|short|int|long|half|float|double)\d*\*?|image\w+_t|sampler_t)");
    static const Regex pointee_lanes(R"(\d+(?=\*))");
    const std::string actual = normalize_type_name(parameter.type_name);
    const std::string expected = normalize_type_name(get_expected_type_name(argument));
    if (!built_in_type.match(actual) || (argument.is_untyped && expected.ends_with('*'))) {
        // The name of a typedef shows only whether the parameter is a pointer.
        return actual.ends_with('*') == expected.ends_with('*');
    }
    return pointee_lanes.replace_all(actual, "") == pointee_lanes.replace_all(expected, "");
}

}  // namespace

std::string find_signature_mismatch(std::span<const KernelParameter> parameters, const Launch& launch) {
    if (parameters.size() != launch.arguments.size()) {
        return format_text("it has {} arguments, but the contract passes {}", parameters.size(),
                           launch.arguments.size());
    }
    for (std::size_t index = 0; index < parameters.size(); ++index) {
        const KernelParameter& parameter = parameters[index];
        const Argument& argument = launch.arguments[index];
        const bool is_local = parameter.address_space == AddressSpace::local;
        const bool expects_local = argument.kind == Argument::Kind::local;
        const bool is_reordered =
            parameter.name != argument.name &&
            std::ranges::contains(launch.arguments, std::string_view(parameter.name), &Argument::name);
        if (!parameter.type_name.empty() &&
            (is_reordered || is_local != expects_local || !has_matching_type(parameter, argument))) {
            return format_text("argument {} is '{}{} {}', but the contract passes '{}{} {}'", index,
                               is_local ? "local " : "", parameter.type_name, parameter.name,
                               expects_local ? "local " : "", get_expected_type_name(argument), argument.name);
        }
    }
    return {};
}

}  // namespace clvet
