#include "harness/report/junit.hpp"

#include <algorithm>

#include "harness/report/descriptions.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

struct TestCounts {
    Index tests = 0;
    Index failures = 0;
    Index errors = 0;
    Index skipped = 0;

    void add_row(const Row& row) {
        ++tests;
        failures += row.status() == Status::fail;
        skipped += row.status() == Status::skip || row.status() == Status::known;
    }

    [[nodiscard]] MarkupElement::Attributes make_attributes(const std::string& name, double seconds) const {
        return {{"name", name},
                {"tests", std::to_string(tests)},
                {"failures", std::to_string(failures)},
                {"errors", std::to_string(errors)},
                {"skipped", std::to_string(skipped)},
                {"time", format_text("{:.3f}", seconds)}};
    }
};

std::string format_skipped_message(const Row& row) {
    if (!row.findings.empty()) {
        return "known defect: " + row.findings.front().reason;
    }
    if (!row.unchecked.empty()) {
        return "not checked: " + row.unchecked.front();
    }
    return row.skips.empty() ? "no case ran" : row.skips.begin()->first.message;
}

void add_test_case(MarkupElement suite, const Row& row) {
    const MarkupElement test = suite.add_child("testcase", {{"name", row.kernel}, {"classname", row.device}});
    std::string text = show(row);
    // Some readers show only the first failure of a test, so one failure contains all the findings.
    if (const auto first_new = std::ranges::find(row.findings, false, &Finding::known);
        first_new != row.findings.end()) {
        for (const Finding& finding : row.findings) {
            text += finding.known || finding.fault.log.empty()
                        ? ""
                        : format_text("\nThe log of {}:\n{}\n", finding.case_line, finding.fault.log);
        }
        const std::string kind(get_kind_name(first_new->fault.signature.kind));
        test.add_child("failure", {{"type", kind}, {"message", kind + ": " + first_new->fault.message}}).add_text(text);
        return;
    }
    if (row.status() != Status::pass) {
        test.add_child("skipped", {{"message", format_skipped_message(row)}});
    }
    test.add_child("system-out").add_text(text);
}

}  // namespace

std::string to_junit(const Report& report) {
    const Index error_count = report.incomplete_reason == IncompleteReason::none ? 0 : 1;
    const Index not_run_count = std::ssize(report.not_run);
    const TestCounts run_counts{.tests = error_count + not_run_count, .errors = error_count, .skipped = not_run_count};
    TestCounts total_counts = run_counts;
    std::map<std::string, TestCounts> device_counts;
    for (const Row& row : report.rows) {
        total_counts.add_row(row);
        device_counts[row.device].add_row(row);
    }
    const MarkupDocument document;
    const MarkupElement suites =
        document.get_root().add_child("testsuites", total_counts.make_attributes("clvet", report.seconds));
    for (const auto& [device, counts] : device_counts) {
        // Kernels share the workers, so only the whole run has a duration.
        const MarkupElement suite =
            suites.add_child("testsuite", counts.make_attributes(device, report.seconds / std::ssize(device_counts)));
        suite.add_child("properties").add_child("property", {{"name", "seed"}, {"value", std::to_string(report.seed)}});
        for (const Row& row : report.rows) {
            if (row.device == device) {
                add_test_case(suite, row);
            }
        }
        suite.add_child("system-out").add_text(join_strings(list_report_remarks(report), "\n"));
    }
    if (run_counts.tests > 0) {
        const MarkupElement suite = suites.add_child("testsuite", run_counts.make_attributes("clvet", 0));
        for (const std::string& kernel : report.not_run) {
            suite.add_child("testcase", {{"name", kernel}, {"classname", "clvet"}})
                .add_child("skipped", {{"message", "not run, no source file"}});
        }
        if (error_count > 0) {
            suite.add_child("testcase", {{"name", "the run is complete"}, {"classname", "clvet"}})
                .add_child("error", {{"message", report.incomplete}});
        }
    }
    return document.to_xml();
}

}  // namespace clvet
