#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <span>

#include "harness/commands/options.hpp"
#include "harness/support/text.hpp"

namespace clvet {

/// Throws CLI::ValidationError unless `text` is a decimal number in [`min_value`, `max_value`].
template <class Number>
Number parse_number(std::string_view text, Number min_value, Number max_value) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    const bool is_in_range = number >= min_value && number <= max_value;
    if (error != std::errc{} || end != text.end() || !is_in_range) {
        throw CLI::ValidationError(format_text("needs a number from {} to {}, not '{}'", min_value, max_value, text));
    }
    return number;
}

/// Like CLI::Range, which would read "010" as octal and "-1" as the largest unsigned number.
template <class Number>
CLI::Validator make_range_transform(Number min_value, Number max_value) {
    return {[=](std::string& text) {
                text = format_text("{}", parse_number(text, min_value, max_value));
                return std::string();
            },
            ""};
}

/// Converts an element of `names` to its index, from which CLI11 makes the enumerator.
CLI::Validator make_enum_transform(std::span<const std::string_view> names);

/// Rejects an empty path, as from an unset shell variable. CLI11 would treat it as an absent option.
CLI::Validator make_path_validator();

/// Converts "2m" to "120".
std::string convert_duration(const std::string& text);

// The groups of options that commands share.
void add_glob_argument(CLI::App& command, Options& options);
void add_source_options(CLI::App& command, Options& options);
void add_driver_options(CLI::App& command, Options& options);
void add_baseline_option(CLI::App& command, Options& options);
void add_draft_option(CLI::App& command, std::optional<std::filesystem::path>& draft_path);
void add_profile_options(CLI::App& command, Options& options, std::string_view default_sub_group_size);
void add_execution_options(CLI::App& command, Options& options);  ///< Includes the driver options.
void add_plan_options(CLI::App& command, Options& options);
void add_report_options(CLI::App& command, Options& options);
void add_coverage_option(CLI::App& command, Options& options);

}  // namespace clvet
