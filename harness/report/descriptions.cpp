#include "harness/report/descriptions.hpp"

#include <algorithm>

#include "harness/report/defects.hpp"
#include "harness/report/host_coverage.hpp"
#include "harness/report/source_listing.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

std::string format_coverage(const Coverage& coverage) {
    std::string text = format_text("checked {} in {}", format_count(coverage.checked_elements, "output element"),
                                   format_count(coverage.launched_cases, "launched case"));
    if (coverage.unchecked_elements > 0) {
        text += format_text(" ({} more had no usable bound)", coverage.unchecked_elements);
    }
    if (coverage.detector_cases == 0) {
        return text + "; no memory and race checks";
    }
    return format_text("{}; memory and races in {} of {}", text, format_count(coverage.detector_cases, "case"),
                       format_count(coverage.detector_variants, "variant"));
}

}  // namespace

std::string get_status_name(Status status) { return std::string(status_names.at(std::to_underlying(status))); }

std::string format_device_result(const DeviceResult& device_result) {
    std::string text = device_result.status == Status::pass ? "passes" : "";
    text += device_result.status == Status::skip ? "skips" : "";
    for (const Kind kind : device_result.kinds) {
        text += format_text("{}{}", text.empty() ? "" : ", ", get_kind_name(kind));
    }
    return format_text("{}{}{}{}", text, device_result.twin ? " (in fp32)" : "",
                       device_result.detail.empty() ? "" : ": ", device_result.detail);
}

std::string format_blame(const Finding& finding) {
    if (!finding.blame) {
        return {};
    }
    std::string text = format_text("{}: {}", blame_names.at(std::to_underlying(*finding.blame)), finding.blame_reason);
    if (finding.passes_with_opt_disable && finding.blame != Blame::kernel) {
        text += format_text("; it {} with -cl-opt-disable", *finding.passes_with_opt_disable ? "passes" : "also fails");
    }
    return text;
}

std::string format_mutation_summary(const MutationSummary& mutants) {
    const Index survivor_count = std::ranges::count(mutants.survivors, "", &SurvivingMutant::equivalent);
    std::string text = format_text("{} killed, {} survived", mutants.killed, survivor_count);
    if (const Index equivalent_count = std::ssize(mutants.survivors) - survivor_count; equivalent_count > 0) {
        text += format_text(", {} listed as equivalent", equivalent_count);
    }
    for (const auto& [reason, count] : mutants.apart) {
        text += format_text("; {} apart: {}", count, reason);
    }
    return mutants.killed_by_tolerance
               ? format_text("{}; a blanket tolerance kills {}", text, *mutants.killed_by_tolerance)
               : text;
}

std::string format_finding_source(const Finding& finding) {
    return finding.source_line == 0
               ? ""
               : format_text("{}:{}: {}", finding.source_file, finding.source_line, finding.source_text);
}

std::string format_case_count(Index count, bool is_from_program) {
    return is_from_program ? format_text("{} launch{}", count, count == 1 ? "" : "es") : format_count(count, "case");
}

std::string format_failure_class(const Finding& finding) {
    if (finding.occurrences > 0) {
        const std::string count = format_count(finding.occurrences, "time");
        const bool is_per_launch = finding.source_line > 0 && finding.fault.signature.kind != Kind::uninitialised;
        return is_per_launch ? format_text("{} in {}", count, format_case_count(finding.cases, true)) : count;
    }
    if (finding.cases <= 1) {
        return {};
    }
    return format_count(finding.cases, "failing case") +
           (finding.condition.empty() ? "" : " with " + finding.condition) +
           (finding.common_kernel.empty() ? "" : ", each of which launched " + finding.common_kernel);
}

std::string format_run_parameters(const RunParameters& parameters) {
    std::string text = format_text("seed {}, tier {}, domain {}", parameters.seed, parameters.tier, parameters.domain);
    text += parameters.precision.empty() ? "" : ", precision " + parameters.precision;
    text += parameters.cases ? format_text(", cases {}", *parameters.cases) : "";
    text += parameters.time_seconds ? format_text(", time {}", *parameters.time_seconds) : "";
    text += parameters.max_elements ? format_text(", max-elements {}", *parameters.max_elements) : "";
    text += parameters.baseline_hash.empty() ? "" : ", baseline " + parameters.baseline_hash;
    text += parameters.profile.empty() ? "" : ", profile " + parameters.profile;
    text += parameters.sub_group_size ? format_text(", sub-group-size {}", *parameters.sub_group_size) : "";
    text += parameters.conformance ? ", conform" : "";
    return text + (parameters.with_detectors ? ", with detectors" : "");
}

std::string format_verdict(const Report& report) {
    std::array<Index, status_names.size()> row_counts{};
    Index case_count = 0;
    for (const Row& row : report.rows) {
        ++row_counts.at(std::to_underlying(row.status()));
        case_count += row.cases;
    }
    const Index new_finding_count = std::ranges::count(summarise_defects(report), false, &DefectSummary::known);
    return format_text("{}: {} pass, {} fail, {} known, {} skip; {} in {:.1f} s{}",
                       format_count(new_finding_count, "new finding"), row_counts[0], row_counts[1], row_counts[2],
                       row_counts[3], format_case_count(case_count, !report.commands.empty()), report.seconds,
                       report.commands.empty() ? format_text("; seed {}", report.seed) : "");
}

std::vector<std::string> list_row_remarks(const Row& row) {
    std::vector<std::string> remarks;
    if (row.coverage.launched_cases > 0 && !row.is_from_program) {
        remarks.push_back(format_coverage(row.coverage));
    }
    if (const Index count = row.coverage.value_only_variants; count > 0) {
        remarks.push_back(format_count(count, "variant") + " checked for values, but not for races");
    }
    if (const Index count = row.simulator_only_variants; count > 0) {
        remarks.push_back(format_count(count, "variant") + " ran on the simulator only: the device cannot build them");
    }
    if (const Index count = row.delegated_variants; count > 0) {
        remarks.push_back(format_count(count, "variant") +
                          " ran on the simulator to save time; with --device, all run on the device");
    }
    for (const std::string& cause : row.unchecked) {
        remarks.push_back("not checked: " + cause);
    }
    for (const std::string& reason : row.fixed) {
        remarks.push_back("fixed, so its baseline entry can go: " + reason);
    }
    for (const auto& [skip, count] : row.skips) {
        remarks.push_back(format_text("skipped {}: {} [{}]", format_case_count(count, row.is_from_program),
                                      skip.message, skip_reason_names.at(std::to_underlying(skip.reason))));
    }
    for (const std::string& note : row.notes) {
        remarks.push_back("note: " + note);
    }
    return remarks;
}

std::vector<std::string> list_report_remarks(const Report& report) {
    std::vector<std::string> remarks;
    remarks.reserve(report.assumptions.size());
    for (const std::string& assumption : report.assumptions) {
        remarks.push_back("assumption: " + assumption);
    }
    for (const std::string& note : report.notes) {
        remarks.push_back("note: " + note);
    }
    for (const auto& [file, names] : report.unlaunched_entry_points) {
        remarks.push_back(format_text("never ran in {}: {}", file, join_strings(names, " ")));
    }
    if (std::string coverage = format_source_coverage(report.sources); !coverage.empty()) {
        remarks.push_back(std::move(coverage));
    }
    if (!report.not_run.empty()) {
        remarks.push_back("not run, no source file: " + join_strings(report.not_run, " "));
    }
    std::ranges::move(list_host_remarks(report), std::back_inserter(remarks));
    if (report.entry_points) {
        const Index tested_count = report.count_tested_entry_points();
        const Index found_count = report.entry_points->found_count;
        remarks.push_back(format_text("tested {} of {} under --kernels{}", tested_count,
                                      format_count(found_count, "entry point"),
                                      tested_count < found_count ? "; 'clvet list --kernels' names the rest" : ""));
    }
    return remarks;
}

}  // namespace clvet
