#include "harness/report/terminal.hpp"

#include <algorithm>
#include <ranges>
#include <set>
#include <sstream>
#include <tuple>

#include "harness/report/defects.hpp"
#include "harness/report/descriptions.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr int max_log_lines = 8;

std::string format_field(std::string_view label, std::string_view text) {
    return text.empty() ? "" : format_text("      {:<8} {}\n", label, text);
}

std::string format_lines(const std::vector<std::string>& lines, std::string_view indent) {
    std::string text;
    for (const std::string& line : lines) {
        text += format_text("{}{}\n", indent, line);
    }
    return text;
}

std::string format_symptom(const Finding& symptom, const Finding& cause) {
    return format_field("also",
                        format_text("{}: {}", get_kind_name(symptom.fault.signature.kind), symptom.fault.message)) +
           format_field("", symptom.case_line == cause.case_line ? "" : "in " + symptom.case_line);
}

std::string format_defect(const DefectFindings& defect) {
    const Finding& finding = *defect.front();
    const std::string_view kind = get_kind_name(finding.fault.signature.kind);
    if (finding.known) {
        return format_text("    known {}: {}\n", kind, finding.reason) +
               format_field("source", format_finding_source(finding)) + format_field("blame", format_blame(finding));
    }
    std::string text = format_text("    {}: {}\n", kind, finding.fault.message);
    text += format_field("source", format_finding_source(finding));
    text += format_field(finding.minimal ? "smallest" : "case", finding.case_line);
    text += format_field("variant", finding.variant);
    text += format_field("device", finding.device);
    text += format_field(finding.occurrences > 0 ? "count" : "class", format_failure_class(finding));
    text += format_field("blame", format_blame(finding));
    for (const DeviceResult& device_result : finding.evidence) {
        text += format_field(&device_result == finding.evidence.data() ? "evidence" : "",
                             format_text("{}: {}", device_result.device, format_device_result(device_result)));
    }
    std::istringstream log(finding.fault.log);
    std::string line;
    for (int line_index = 0; line_index < max_log_lines && std::getline(log, line); ++line_index) {
        text += format_field(line_index == 0 ? "log" : "", line);
    }
    text += format_field("replay", finding.replay);
    for (const Finding* const symptom : list_symptoms(defect)) {
        text += format_symptom(*symptom, finding);
    }
    return text;
}

std::string format_defect_table(const Report& report) {
    std::vector<std::array<std::string, 4>> lines{{"defect", "kernel", "kinds", "where"}};
    for (DefectSummary& defect : summarise_defects(report)) {
        lines.push_back({defect.known ? "known" : "new", std::move(defect.kernel),
                         join_strings(std::views::transform(defect.kinds, get_kind_name), ","),
                         std::move(defect.description)});
    }
    if (lines.size() == 1) {
        return {};
    }
    std::array<std::size_t, 3> widths{};
    for (const auto& line : lines) {
        for (std::size_t column = 0; column < widths.size(); ++column) {
            widths.at(column) = std::max(widths.at(column), line.at(column).size());
        }
    }
    std::string text;
    for (const auto& [status, kernel, kinds, description] : lines) {
        text += format_text("{:<{}}  {:<{}}  {:<{}}  {}\n", status, widths[0], kernel, widths[1], kinds, widths[2],
                            description);
    }
    return text + "\n";
}

std::string format_mutants(const Row& row) {
    if (!row.mutants) {
        return {};
    }
    std::string text = format_text("    mutants: {}\n", format_mutation_summary(*row.mutants));
    for (const SurvivingMutant& survivor : row.mutants->survivors) {
        if (survivor.equivalent.empty()) {
            text += format_text("    survived at {}:{}\n      - {}\n      + {}\n", survivor.file, survivor.line,
                                survivor.before, survivor.after);
        }
    }
    return text;
}

std::string format_status(Status status) { return status == Status::fail ? "FAIL" : get_status_name(status); }

/// The suffix of a row's cell in the matrix.
std::string_view get_cell_marker(const Row& row) {
    if (!row.unchecked.empty()) {
        return "!";
    }
    return row.status() != Status::skip && row.count_skipped_cases() > 0 ? "*" : "";
}

/// The coverage, skips and notes of all of a device's rows together.
std::string format_device_totals(const Report& report, const DeviceColumn& column) {
    Row total;
    std::set<std::string> notes;
    for (const Row& row : report.rows) {
        if (row.device != column.label) {
            continue;
        }
        total.coverage.add(row.coverage);
        total.simulator_only_variants += row.simulator_only_variants;
        for (const std::string& cause : row.unchecked) {
            total.unchecked.push_back(row.kernel + ": " + cause);
        }
        for (const auto& [skip, count] : row.skips) {
            total.skips[skip] += count;
        }
        notes.insert(row.notes.begin(), row.notes.end());
        if (row.emulated) {
            notes.emplace("fp16 is emulated");
        }
    }
    total.notes.assign(notes.begin(), notes.end());
    return format_lines(list_row_remarks(total), "      ");
}

/// A defect of the kernel occurs on every device, and is printed once.
std::string format_kernel_findings(const Report& report, const std::string& kernel) {
    std::string text;
    std::set<std::tuple<std::string, FailureSignature, std::optional<Blame>>> printed;
    for (const Row& row : report.rows) {
        if (row.kernel != kernel) {
            continue;
        }
        for (const DefectFindings& defect : group_findings(row)) {
            const Finding& finding = *defect.front();
            const std::string& key = finding.known ? finding.reason : finding.case_line;
            const bool is_first = printed.emplace(key, finding.fault.signature, finding.blame).second;
            text += is_first || finding.blame != Blame::kernel ? format_defect(defect) : "";
        }
        for (const std::string& reason : row.fixed) {
            text += format_text("    passes its witness on {}: {}\n", row.device, reason);
        }
        text += format_mutants(row);
    }
    return text.empty() ? "" : format_text("\n{}\n{}", kernel, text);
}

}  // namespace

std::string show(const Row& row) {
    std::string text = format_text("{:<5} {:<42} {}, ", format_status(row.status()), row.kernel,
                                   format_case_count(row.cases, row.is_from_program));
    text += row.is_from_program ? format_count(row.variants, "build")
                                : format_text("{} of {}", row.variants, format_count(row.variants_offered, "variant"));
    if (row.error_share > 0) {
        text += format_text(", worst error {:.0f}% of its bound", 100 * row.error_share);
    }
    text += row.emulated ? ", fp16 emulated\n" : "\n";
    for (const DefectFindings& defect : group_findings(row)) {
        text += format_defect(defect);
    }
    return sanitize_text(text + format_mutants(row) + format_lines(list_row_remarks(row), "    "));
}

std::string format_matrix(const Report& report) {
    const std::vector<DeviceColumn> columns = report.list_devices();
    const std::vector<std::string> kernels = report.list_kernels();
    std::size_t name_width = 0;
    std::string text;
    for (const std::string& kernel : kernels) {
        name_width = std::max(name_width, kernel.size());
        text += format_kernel_findings(report, kernel);
    }
    text += text.empty() ? "" : "\n";
    std::string heading(name_width, ' ');
    for (std::size_t i = 0; i < columns.size(); ++i) {
        text += format_text("{:>2}  {}\n{}", i + 1, columns[i].label, format_device_totals(report, columns[i]));
        heading += format_text("  {:<6}", i + 1);
    }
    const auto add_line = [&](const std::string& line) {
        text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
    };
    add_line("\n" + heading);
    for (const std::string& kernel : kernels) {
        std::string line = format_text("{:<{}}", kernel, name_width);
        for (const DeviceColumn& column : columns) {
            const Row* const row = report.find_row(kernel, column.label);
            line += format_text("  {:<6}",
                                row == nullptr ? "-" : format_status(row->status()).append(get_cell_marker(*row)));
        }
        add_line(line);
    }
    text += std::ranges::contains(report.rows, "*", get_cell_marker) ? "* some cases were skipped\n" : "";
    text += std::ranges::contains(report.rows, "!", get_cell_marker) ? "! some planned checks did not run\n" : "";
    return sanitize_text(std::move(text));
}

std::string format_summary(const Report& report) {
    return sanitize_text("\n" + format_lines(list_report_remarks(report), "") + format_defect_table(report) +
                         format_verdict(report) + "\n");
}

}  // namespace clvet
