// Formats the arguments of printf. The C library converts each scalar or vector component.
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <optional>

#include "harness/simulator/builtin_abi.hpp"

namespace clvet::simulator::builtins {
namespace {

/// A conversion specification: %[flags][width][.precision][v<count>][length]<conversion>.
struct Specification {
    std::string prefix;  ///< Up to the precision.
    std::size_t component_count = 1;
    std::size_t component_size = 0;  ///< In bytes; 0 without a length modifier.
    char conversion = 0;
};

bool consume(std::string_view& text, std::string_view prefix) {
    const bool is_present = text.starts_with(prefix);
    text.remove_prefix(is_present ? prefix.size() : 0);
    return is_present;
}

std::string_view consume_any(std::string_view& text, std::string_view characters) {
    const std::string_view consumed = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(consumed.size());
    return consumed;
}

/// Consumes what follows the percent sign.
std::optional<Specification> parse_specification(std::string_view& format) {
    constexpr std::string_view digits = "0123456789";
    Specification specification{.prefix = "%"};
    specification.prefix += consume_any(format, "-+ #0");
    specification.prefix += consume_any(format, digits);
    if (consume(format, ".")) {
        specification.prefix += '.';
        specification.prefix += consume_any(format, digits);
    }
    for (const std::size_t count : {2, 3, 4, 8, 16}) {
        if (specification.component_count == 1 && consume(format, "v" + std::to_string(count))) {
            specification.component_count = count;
        }
    }
    using Length = std::pair<std::string_view, std::size_t>;
    for (const auto& [modifier, size] :
         {Length{"hh", 1}, {"hl", 4}, {"h", 2}, {"ll", 8}, {"l", 8}, {"z", 8}, {"t", 8}}) {
        if (specification.component_size == 0 && consume(format, modifier)) {
            specification.component_size = size;
        }
    }
    if (format.empty() || !std::string_view("diouxXfFeEgGaAcsp").contains(format.front())) {
        return std::nullopt;
    }
    specification.conversion = format.front();
    format.remove_prefix(1);
    return specification;
}

void append_formatted(std::string& output, const std::string& format, auto value) {
    const int size = std::snprintf(nullptr, 0, format.c_str(), value);
    if (size > 0) {
        output.resize(output.size() + size);
        std::snprintf(&output[output.size() - size], size + 1, format.c_str(), value);
    }
}

double convert_to_double(std::uint64_t bits, std::size_t size) {
    if (size == sizeof(double)) {
        return std::bit_cast<double>(bits);
    }
    return size == sizeof(float) ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : cl_half_to_float(bits);
}

void append_component(const Specification& specification, const std::byte* bytes, std::size_t size,
                      std::string& output) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes, size);
    const std::string& prefix = specification.prefix;
    const char conversion = specification.conversion;
    switch (conversion) {
        case 'd':
        case 'i':
            append_formatted(output, prefix + "lld",
                             static_cast<long long>(bits << (64 - 8 * size)) >> (64 - 8 * size));
            break;
        case 'o':
        case 'u':
        case 'x':
        case 'X':
            append_formatted(output, prefix + "ll" + conversion, static_cast<unsigned long long>(bits));
            break;
        case 'c':
            append_formatted(output, prefix + 'c', static_cast<int>(bits));
            break;
        case 's':
            append_formatted(output, prefix + 's', read_string(bits).c_str());
            break;
        case 'p':
            append_formatted(output, prefix + 'p', std::bit_cast<void*>(bits));
            break;
        default:
            append_formatted(output, prefix + conversion, convert_to_double(bits, size));
    }
}

/// The size of the components to print; 0 if `argument` cannot have the type that `specification` describes.
std::size_t get_component_size(const Specification& specification, const PrintfArgument& argument) {
    if (specification.component_count > 1) {
        // Without the length modifier that the specification requires, drivers go by the argument.
        const std::size_t size = argument.size / std::bit_ceil(specification.component_count);
        const bool matches = specification.component_size == 0 || specification.component_size == size;
        return matches && size <= sizeof(std::uint64_t) ? size : 0;
    }
    if (argument.size > sizeof(std::uint64_t)) {
        return 0;
    }
    if (std::string_view("diouxXc").contains(specification.conversion)) {
        return std::min(specification.component_size == 0 ? sizeof(cl_int) : specification.component_size,
                        argument.size);
    }
    const bool is_pointer = specification.conversion == 's' || specification.conversion == 'p';
    return is_pointer && argument.size != sizeof(DevicePointer) ? 0 : argument.size;
}

int report_invalid_call(std::string_view cause) {
    report_undefined_behaviour("calls printf with " + std::string(cause));
    return -1;
}

}  // namespace

int format_printf(std::string_view format, std::span<const PrintfArgument> arguments, std::string& output) {
    while (true) {
        const std::string_view text = format.substr(0, format.find('%'));
        output += text;
        format.remove_prefix(text.size());
        if (!consume(format, "%")) {
            return 0;
        }
        if (consume(format, "%")) {
            output += '%';
            continue;
        }
        const std::optional<Specification> specification = parse_specification(format);
        if (!specification) {
            return report_invalid_call("an invalid conversion specification");
        }
        if (arguments.empty()) {
            return report_invalid_call("fewer arguments than conversion specifications");
        }
        const std::size_t size = get_component_size(*specification, arguments.front());
        if (size == 0) {
            return report_invalid_call("an argument whose size does not match its conversion specification");
        }
        for (std::size_t index = 0; index < specification->component_count; ++index) {
            output += index == 0 ? "" : ",";
            append_component(*specification, &arguments.front().bytes[index * size], size, output);
        }
        arguments = arguments.subspan(1);
    }
}

}  // namespace clvet::simulator::builtins
