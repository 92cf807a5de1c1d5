#include "harness/device/build_log.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>
#include <utility>

#include "harness/support/regex.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr std::size_t max_build_log_size = 8192;

/// Oclgrind's compiler ignores #line in its diagnostics, and counts from the top of a file that it calls input.cl.
void remap_line_numbers(std::string& log, const ProgramRecord& program) {
    constexpr std::string_view marker = "input.cl:";
    const std::string_view preamble =
        std::string_view(program.text).substr(0, program.text.find("#line 1 \"" + program.file_name));
    const auto preamble_line_count = static_cast<int>(std::ranges::count(preamble, '\n')) + 1;
    for (auto start = log.find(marker); start != std::string::npos; start = log.find(marker, start + 1)) {
        int line = 0;
        const char* const end = std::from_chars(&log[start + marker.size()], log.data() + log.size(), line).ptr;
        if (line > preamble_line_count) {
            const std::string source_location = format_text("{}:{}", program.file_name, line - preamble_line_count);
            log.replace(start, end - &log[start], source_location);
            start += source_location.size();
        }
    }
}

std::string find_first_error(const std::string& log) {
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        if (line.contains("error")) {
            // For text from a macro PoCL may cite its temporary file, whose name differs on each run.
            if (const auto start = line.find(" <Spelling="); start != std::string::npos) {
                line.erase(start, line.rfind(">:") + 1 - start);
            }
            return line;
        }
    }
    return "the program does not build";
}

}  // namespace

Fault parse_build_log(std::string log, const ProgramRecord& program, bool ignores_line_directives) {
    log.resize(std::min(log.size(), max_build_log_size));
    if (ignores_line_directives) {
        remap_line_numbers(log, program);
    }
    Fault fault{{Kind::build, ""}, find_first_error(log), std::move(log)};
    const std::string message = " " + fault.message;
    if (const auto start = message.find(" " + program.file_name + ":"); start != std::string::npos) {
        std::from_chars(&message[start + program.file_name.size() + 2], message.data() + message.size(),
                        fault.source_line);
    }
    return fault;
}

std::optional<Skip> find_missing_feature(const Fault& build_error, const DeviceCapabilities& device) {
    static const Regex half_feature(R"(cl_khr_fp16|'[\w ]*\b(_cl_)?((convert|as)_half\w*|half\d*|\w+_imageh)\b)");
    static const Regex sub_group_feature(
        R"((identifier|function) '(_cl_)?(get_(max_|num_|enqueued_num_)?|intel_|qcom_)?sub_group|cl_khr_subgroups)");
    static const Regex work_group_feature(
        R"(((identifier|function) '|symbol _Z\d+)(_cl_)?work_group_(reduce_|scan_|broadcast|all|any))");
    if (half_feature.search(build_error.message)) {
        return device.find_unsupported_type(Type::f16);
    }
    if (!device.extensions.contains("_subgroups") && sub_group_feature.search(build_error.message)) {
        return Skip{SkipReason::unsupported_feature, "the device has no sub-groups"};
    }
    // PoCL declares these functions, so only its linker reports them.
    if (!device.has_work_group_functions && work_group_feature.search(build_error.log)) {
        return Skip{SkipReason::unsupported_feature, "the device has no work-group functions"};
    }
    return std::nullopt;
}

HalfUsage get_half_usage(const ProgramRecord& program) {
    const auto contains_text = [&](const char* text) {
        return program.text.contains(text) || program.options.contains(text);
    };
    const bool converts_half =
        std::ranges::any_of(std::array{"vload_half", "vloada_half", "vstore_half", "vstorea_half"}, contains_text);
    if (converts_half == contains_text("cl_khr_fp16")) {
        return HalfUsage::unknown;
    }
    return converts_half ? HalfUsage::storage_only : HalfUsage::arithmetic;
}

}  // namespace clvet
