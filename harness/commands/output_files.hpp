#pragma once

#include <filesystem>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "harness/commands/options.hpp"

namespace clvet {

enum class OutputFormat : std::uint8_t {
    json,
    junit,
    html,
    lcov,
    mutant_statuses,
    baseline,
    golden,
    reproducer,
    manifest
};

/// A file that a command will write.
struct OutputFile {
    std::string_view option;  ///< For error messages.
    std::filesystem::path path;
    OutputFormat format;
};

/// Checks `outputs` and the report files of `options`, before anything runs. Throws InputError if one is unwritable,
/// is one of `inputs`, is another output, or has content of another format. A baseline output may be one of
/// `baseline_inputs`.
void check_output_files(const Options& options, std::vector<OutputFile> outputs,
                        const std::vector<std::filesystem::path>& inputs,
                        const std::vector<std::filesystem::path>& baseline_inputs = {});

/// Writes "clvet: message" to standard error, as one line.
void print_error(std::string message);

/// Calls `write_output`. Prints an InputError and returns false, so that the caller can write the other outputs.
bool try_write_output(const std::function<void()>& write_output);

/// Prints the report's summary, writes the report files of `options`, and returns the exit status.
int publish_report(const Options& options, const Report& report, std::ostream& summary_stream = std::cout);

}  // namespace clvet
