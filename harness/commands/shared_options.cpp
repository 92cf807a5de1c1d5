#include "harness/commands/shared_options.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "harness/executor/case_executor.hpp"

namespace clvet {
namespace {

Shard parse_shard(const std::string& text) try {
    const auto slash = std::min(text.find('/'), text.size());
    const int count = parse_number((text + "/").substr(slash + 1, text.size() - slash - 1), 1, 100000);
    return {.index = parse_number(text.substr(0, slash), 1, count), .count = count};
} catch (const CLI::ValidationError&) {
    throw CLI::ValidationError("--shard",
                               format_text("needs I/N with 1 <= I <= N <= 100000, such as 1/4, not '{}'", text));
}

std::string normalize_sub_group_size(const std::string& text) {
    const unsigned size = parse_number(text, 4U, 128U);
    return std::has_single_bit(size) ? std::to_string(size)
                                     : throw CLI::ValidationError(format_text("needs a power of two, not '{}'", text));
}

/// Makes the path of a profile file absolute, so that a replay command works in any directory.
std::string normalize_profile(const std::string& text) {
    constexpr std::array<std::string_view, 4> built_in_profiles{default_profile, "adreno", "mali", "intel"};
    if (std::ranges::contains(built_in_profiles, text)) {
        return text;
    }
    if (std::error_code ignored; !std::filesystem::is_regular_file(text, ignored)) {
        throw CLI::ValidationError(
            format_text("needs {} or a file, not '{}'", join_strings(built_in_profiles, "|"), text));
    }
    return std::filesystem::absolute(text).lexically_normal();
}

}  // namespace

std::string convert_duration(const std::string& text) {
    const auto unit = text.empty() ? std::string::npos : std::string_view("smh").find(text.back());
    const bool has_unit = unit != std::string::npos;
    const double count = parse_number(text.substr(0, text.size() - (has_unit ? 1 : 0)), 0.001, 1e6);
    return format_text("{}", count * (has_unit ? std::pow(60, unit) : 1));
}

CLI::Validator make_enum_transform(std::span<const std::string_view> names) {
    const std::string choices = join_strings(names, "|");
    return {[=](std::string& text) {
                const auto name = std::ranges::find(names, text);
                if (name == names.end()) {
                    return format_text("needs one of {}, not '{}'", choices, text);
                }
                text = std::to_string(name - names.begin());
                return std::string();
            },
            ""};
}

CLI::Validator make_path_validator() {
    return {
        [](const std::string& text) { return std::string(text.empty() ? "needs a path, not an empty string" : ""); },
        ""};
}

void add_glob_argument(CLI::App& command, Options& options) {
    command.add_option("GLOB", options.glob, "Only kernels whose names match, such as 'gemm_*'")->type_name("");
}

void add_source_options(CLI::App& command, Options& options) {
    command.add_option("--kernels", options.kernels, "A .cl file, a directory or a checkout [the built-in kernels]")
        ->type_name("PATH")
        ->check(make_path_validator());
    command
        .add_option("--manifest", options.manifests,
                    "A TOML file that describes kernels of your own, or a directory of them; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command
        .add_option_function<std::string>(
            "--host", [&options](const std::string& text) { options.host = parse_host_selection(text); },
            "Operators through an engine's own host code, such as mnn=~/MNN or clblast")
        ->type_name("NAME[=DIRECTORY]")
        ->excludes("--kernels", "--manifest");
}

void add_driver_options(CLI::App& command, Options& options) {
    command.add_option("--icd", options.icds, "The .icd file of a driver that is not installed; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
}

void add_baseline_option(CLI::App& command, Options& options) {
    command.add_option("--baseline", options.baseline, "Known defects; only others fail the run")
        ->type_name("FILE")
        ->check(make_path_validator());
}

void add_draft_option(CLI::App& command, std::optional<std::filesystem::path>& draft_path) {
    command.add_option("--write-baseline", draft_path, "Add a drafted entry to this baseline for each new finding")
        ->type_name("FILE")
        ->check(make_path_validator());
}

void add_profile_options(CLI::App& command, Options& options, std::string_view default_sub_group_size) {
    command.add_option("--profile", options.profile, "The device that the simulator presents [generic]")
        ->type_name("NAME|FILE")
        ->transform(normalize_profile);
    command
        .add_option("--sub-group-size", options.sub_group_size,
                    format_text("Only this sub-group size [{}]", default_sub_group_size))
        ->type_name("N")
        ->transform(normalize_sub_group_size);
}

void add_execution_options(CLI::App& command, Options& options) {
    add_baseline_option(command, options);
    command
        .add_option("--device", options.devices, "Part of a device's name in 'clvet devices' [PoCL, else the first]")
        ->type_name("TEXT")
        ->allow_extra_args(false);
    add_driver_options(command, options);
    command.add_flag("--no-oclgrind", options.no_oclgrind, "Do without the checks for races and out-of-bounds reads");
    add_profile_options(command, options, "drawn for each case");
    command.add_option("--jobs", options.jobs, "Worker processes at a time [the available cores]")
        ->type_name("N")
        ->transform(make_range_transform(1, 1024));
}

void add_plan_options(CLI::App& command, Options& options) {
    command.add_option("--time", options.seconds, "Generate cases for this long; s, m or h")
        ->type_name("90s")
        ->transform(convert_duration);
    command
        .add_option_function<std::string>(
            "--shard", [&options](const std::string& text) { options.shard = parse_shard(text); },
            "Run the Ith of N parts, from 1; give all the same --seed")
        ->type_name("I/N");
    command.add_option("--tier", options.tier, "How thorough: seconds, minutes, or every variant [ci]")
        ->type_name(join_strings(tier_names, "|"))
        ->transform(make_enum_transform(tier_names));
    command.add_option("--domain", options.domain, "What the host sends, or all that the source accepts [host]")
        ->type_name(join_strings(domain_names, "|"))
        ->transform(make_enum_transform(domain_names));
    command.add_option("--precision", options.precision, "Only this precision")
        ->type_name(join_strings(precision_names, "|"))
        ->transform(make_enum_transform(precision_names));
    command.add_option("--cases", options.cases, "Cases for each kernel [the tier's count]")
        ->type_name("N")
        ->transform(make_range_transform<Index>(1, 1000000000));
    command.add_option("--seed", options.seed, "Repeat a run [a random seed]")
        ->type_name("N")
        ->transform(make_range_transform<std::uint64_t>(0, UINT64_MAX));
    command.add_option("--max-elements", options.max_elements, "The size of the largest tensor to generate")
        ->type_name("N")
        ->transform(make_range_transform<Index>(1, max_tensor_elements));
}

void add_report_options(CLI::App& command, Options& options) {
    for (CLI::Option* option : {command.add_option("--json", options.json, "Write the report as JSON"),
                                command.add_option("--junit", options.junit, "Write it as JUnit XML"),
                                command.add_option("--html", options.html, "Write it as one self-contained page")}) {
        option->type_name("FILE")->check(make_path_validator());
    }
}

void add_coverage_option(CLI::App& command, Options& options) {
    command.add_option("--coverage", options.coverage, "Write line and branch coverage in lcov's format")
        ->type_name("FILE")
        ->check(make_path_validator());
}

}  // namespace clvet
