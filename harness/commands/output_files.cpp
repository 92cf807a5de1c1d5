#include "harness/commands/output_files.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <ranges>

#include "harness/report/html.hpp"
#include "harness/report/json.hpp"
#include "harness/report/junit.hpp"
#include "harness/report/source_listing.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr std::array output_format_names{"a JSON report of clvet",
                                         "a JUnit report of clvet",
                                         "an HTML report of clvet",
                                         "a coverage file of clvet",
                                         "a list of mutant statuses",
                                         "a baseline",
                                         "a golden file",
                                         "part of a reproducer",
                                         "empty"};

std::vector<OutputFile> list_report_files(const Options& options) {
    std::vector<OutputFile> files;
    for (const auto& [option, path, format] : {std::tuple("--json", options.json, OutputFormat::json),
                                               std::tuple("--junit", options.junit, OutputFormat::junit),
                                               std::tuple("--html", options.html, OutputFormat::html),
                                               std::tuple("--coverage", options.coverage, OutputFormat::lcov)}) {
        if (path) {
            files.push_back({option, *path, format});
        }
    }
    return files;
}

/// Each line has at least 7 tab-separated fields, of which the third is FILE:LINE.
bool is_mutant_status_list(std::string_view text) {
    return std::ranges::all_of(text | std::views::split('\n'), [](const auto& line) {
        auto fields = line | std::views::split('\t');
        return line.empty() || (std::ranges::distance(fields) >= 7 && !(*fields.begin()).empty() &&
                                std::ranges::contains(*std::next(fields.begin(), 2), ':'));
    });
}

/// Whether the existing file has the format that will be written to it.
bool has_output_format(const OutputFile& output) try {
    const std::string content = read_bytes(output.path, std::size_t{1} << 30U);
    switch (output.format) {
        case OutputFormat::json:
            load_report(output.path);
            return true;
        case OutputFormat::junit:
            return content.starts_with("<?xml") && content.contains("<testsuites name=\"clvet\"");
        case OutputFormat::html:
            return content.starts_with("<!DOCTYPE html>") && content.contains("<title>clvet report</title>");
        case OutputFormat::lcov:
            return content.starts_with("TN:clvet\n");
        case OutputFormat::mutant_statuses:
            return is_mutant_status_list(content);
        case OutputFormat::baseline:
            // BaselineDraft validates the entries. A C header of preprocessor lines is valid, empty TOML.
            return output.path.extension() == ".toml" || !TomlTable::parse(output.path).empty();
        case OutputFormat::golden:
            return content.starts_with("PK") && content.contains("format.npy") && content.contains("cases.npy");
        case OutputFormat::reproducer:
            return fs::exists(output.path.parent_path() / "repro.c") &&
                   fs::exists(output.path.parent_path() / "data.bin");
        default:
            return false;
    }
} catch (const InputError&) {
    return false;
}

/// Golden files and reproducers go into a directory that is created if necessary.
void require_creatable(const OutputFile& output) {
    fs::path path = output.path;
    std::error_code ignored;
    while ((output.format == OutputFormat::golden || output.format == OutputFormat::reproducer) &&
           path.has_parent_path() && !fs::exists(path.parent_path(), ignored)) {
        path = path.parent_path();
    }
    require_writable(path);
}

/// Paths by the identity of their file, since a suite has hundreds of inputs and outputs.
using FileIndex = std::map<std::string, fs::path>;

FileIndex index_files(const std::vector<fs::path>& paths) {
    FileIndex index;
    for (const fs::path& path : paths) {
        index.try_emplace(identify_file(path), path);
    }
    return index;
}

void require_distinct_from_inputs(const OutputFile& output, const std::string& identity, const FileIndex& inputs) {
    if (const auto input = inputs.find(identity); input != inputs.end()) {
        throw InputError("{} would overwrite the input file {}", output.option, input->second.string());
    }
}

}  // namespace

void check_output_files(const Options& options, std::vector<OutputFile> outputs, const std::vector<fs::path>& inputs,
                        const std::vector<fs::path>& baseline_inputs) {
    std::ranges::move(list_report_files(options), std::back_inserter(outputs));
    FileIndex input_index = index_files(inputs);
    input_index.merge(index_files(options.icds));
    const FileIndex baseline_index = index_files(baseline_inputs);
    std::multimap<std::string, const OutputFile*> writers;  // Of each file and directory.
    for (const OutputFile& output : outputs) {
        writers.emplace(identify_file(output.path), &output);
        writers.emplace(identify_file(output.path.parent_path()), &output);
    }
    for (const OutputFile& output : outputs) {
        require_creatable(output);
        if (is_stream(output.path)) {
            continue;
        }
        const std::string identity = identify_file(output.path);
        require_distinct_from_inputs(output, identity, input_index);
        if (output.format != OutputFormat::baseline) {
            require_distinct_from_inputs(output, identity, baseline_index);
        }
        for (auto [writer, end] = writers.equal_range(identity); writer != end; ++writer) {
            if (const OutputFile& other = *writer->second; &other != &output) {
                throw InputError("{} and {} cannot both write {}", output.option, other.option, output.path.string());
            }
        }
        if (fs::exists(output.path) && !fs::is_empty(output.path) && !has_output_format(output)) {
            throw InputError("{} would overwrite {}, which exists and is not {}", output.option, output.path.string(),
                             output_format_names.at(std::to_underlying(output.format)));
        }
    }
}

void print_error(std::string message) {
    std::ranges::replace(message, '\n', ' ');
    std::cerr << sanitize_text("clvet: " + message + "\n");
}

bool try_write_output(const std::function<void()>& write_output) try {
    write_output();
    return true;
} catch (const InputError& error) {
    print_error(error.what());
    return false;
}

int publish_report(const Options& options, const Report& report, std::ostream& summary_stream) {
    summary_stream << format_summary(report) << std::flush;
    int exit_status = report.get_exit_status();
    for (const OutputFile& file : list_report_files(options)) {
        const auto serialize_report =
            std::array{to_json, to_junit, to_html, to_lcov}.at(std::to_underlying(file.format));
        exit_status = try_write_output([&] { write_file(file.path, serialize_report(report)); }) ? exit_status : 2;
    }
    if (report.incomplete_reason != IncompleteReason::none) {
        print_error("incomplete: " + report.incomplete);
    }
    return exit_status;
}

}  // namespace clvet
