#include "harness/report/host_coverage.hpp"

#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Names each file once: "a.cl: x, y; b.cl: z".
std::string format_entry_points(const std::set<std::string>& labels) {
    std::string text;
    std::string_view previous_file;
    for (const std::string_view label : labels) {
        const std::string_view file = label.substr(0, label.find(':') + 1);
        const bool is_new_file = std::exchange(previous_file, file) != file;
        if (!text.empty()) {
            text += is_new_file ? "; " : ", ";
        }
        text += format_text("{}{}{}", is_new_file ? file : "", is_new_file && !file.empty() ? " " : "",
                            label.substr(file.size()));
    }
    return text;
}

}  // namespace

HostCoverage summarise_host_coverage(const Report& report) {
    HostCoverage host;
    host.never_ran = report.host_entry_points;
    Coverage total;
    for (const Row& row : report.rows) {
        total.add(row.coverage);
        for (const auto& [skip, count] : row.skips) {
            host.cpu_fallback_count += skip.reason == SkipReason::cpu_fallback ? count : 0;
        }
    }
    for (const auto& [kernel, case_count] : total.kernel_cases) {
        (case_count > 0 ? host.checked : host.not_checked).insert(kernel);
        host.never_ran.erase(kernel);
    }
    return host;
}

std::vector<std::string> list_host_remarks(const Report& report) {
    const HostCoverage host = summarise_host_coverage(report);
    std::vector<std::string> remarks;
    const auto add_list = [&](std::string_view outcome, const std::set<std::string>& labels) {
        if (!labels.empty()) {
            remarks.push_back(format_text("{} {}: {}", format_count(std::ssize(labels), "entry point"), outcome,
                                          format_entry_points(labels)));
        }
    };
    add_list("never ran", host.never_ran);
    add_list("ran, but in no case whose values were checked", host.not_checked);
    if (host.cpu_fallback_count > 0) {
        remarks.push_back(format_count(host.cpu_fallback_count, "case") + " fell back to the engine's CPU");
    }
    if (!host.is_empty()) {
        const std::size_t found_count = report.host_entry_points.size();
        remarks.push_back(format_text("checked the values of {} of the engine{}; --json names them",
                                      format_count(std::ssize(host.checked), "kernel"),
                                      found_count > 0 ? format_text(", whose checkout has {}", found_count) : ""));
    }
    return remarks;
}

}  // namespace clvet
