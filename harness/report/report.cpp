#include "harness/report/report.hpp"

#include <algorithm>
#include <set>

#include "harness/support/text.hpp"

namespace clvet {

void Coverage::add(const Coverage& other) {
    launched_cases += other.launched_cases;
    checked_elements += other.checked_elements;
    unchecked_elements += other.unchecked_elements;
    detector_cases += other.detector_cases;
    detector_variants += other.detector_variants;
    value_only_variants += other.value_only_variants;
    for (const auto& [kernel, count] : other.kernel_cases) {
        kernel_cases[kernel] += count;
    }
    for (const auto& [name, value] : other.max_parameters) {
        Index& max_value = max_parameters.try_emplace(name, value).first->second;
        max_value = std::max(max_value, value);
    }
}

Index Row::count_skipped_cases() const {
    Index total = 0;
    for (const auto& [reason, count] : skips) {
        total += count;
    }
    return total;
}

Status Row::status() const {
    if (!findings.empty()) {
        return std::ranges::all_of(findings, &Finding::known) ? Status::known : Status::fail;
    }
    return cases > count_skipped_cases() && unchecked.empty() ? Status::pass : Status::skip;
}

void Row::drop_redundant_repeats() {
    std::set<std::pair<FailureSignature, bool>> planned;
    for (const Finding& finding : findings) {
        if (!finding.from_repeat) {
            planned.emplace(finding.fault.signature, finding.known);
        }
    }
    std::erase_if(findings, [&](const Finding& finding) {
        return finding.from_repeat && planned.contains({finding.fault.signature, finding.known});
    });
}

std::vector<std::string> Report::list_kernels() const {
    std::vector<std::string> names;
    std::set<std::string_view> seen;
    for (const Row& row : rows) {
        if (seen.insert(row.kernel).second) {
            names.push_back(row.kernel);
        }
    }
    return names;
}

std::vector<DeviceColumn> Report::list_devices() const {
    std::vector<DeviceColumn> used = columns;
    std::erase_if(used,
                  [&](const DeviceColumn& column) { return !std::ranges::contains(rows, column.label, &Row::device); });
    for (const Row& row : rows) {
        if (!std::ranges::contains(used, row.device, &DeviceColumn::label)) {
            used.push_back({.label = row.device, .driver = row.device.substr(0, row.device.find(' '))});
        }
    }
    return used;
}

const Row* Report::find_row(std::string_view kernel, std::string_view device) const {
    const auto found =
        std::ranges::find_if(rows, [&](const Row& row) { return row.kernel == kernel && row.device == device; });
    return found == rows.end() ? nullptr : &*found;
}

Index Report::count_tested_entry_points() const {
    const auto is_tested = [&](const std::string& kernel) {
        return std::ranges::any_of(
            rows, [&](const Row& row) { return row.kernel == kernel && row.cases > row.count_skipped_cases(); });
    };
    return entry_points ? std::ranges::count_if(entry_points->kernels, is_tested) : 0;
}

void Report::mark_incomplete(IncompleteReason reason, std::string message) {
    if (reason > incomplete_reason) {
        incomplete_reason = reason;
        incomplete = std::move(message);
    }
}

void Report::update_completeness(bool interrupted) {
    if (interrupted) {
        mark_incomplete(IncompleteReason::interrupted, "the run was interrupted");
    }
    const auto has_unchecked = [](const Row& row) { return !row.unchecked.empty(); };
    if (const auto row = std::ranges::find_if(rows, has_unchecked); row != rows.end()) {
        const Index other_count = std::ranges::count_if(rows, has_unchecked) - 1;
        mark_incomplete(
            IncompleteReason::unchecked,
            format_text("{} was not fully checked: {}{}", row->kernel, row->unchecked.front(),
                        other_count > 0 ? format_text(" (and {})", format_count(other_count, "more result")) : ""));
    }
    if (!commands.empty() &&
        std::ranges::all_of(rows, [](const Row& row) { return row.cases == 0 && row.status() != Status::fail; })) {
        mark_incomplete(IncompleteReason::nothing_tested, "the program launched no kernel");
    }
    if (std::ranges::all_of(rows, [](const Row& row) { return row.status() == Status::skip; })) {
        const auto row = std::ranges::find_if(rows, [](const Row& candidate) { return !candidate.skips.empty(); });
        mark_incomplete(IncompleteReason::nothing_tested,
                        "nothing was tested" + (row == rows.end() ? "" : ": " + row->skips.begin()->first.message));
    }
}

int Report::get_exit_status() const {
    if (incomplete_reason <= IncompleteReason::unchecked && std::ranges::contains(rows, Status::fail, &Row::status)) {
        return 1;
    }
    const bool all_checked = std::ranges::all_of(rows, [](const Row& row) { return row.unchecked.empty(); });
    return incomplete_reason == IncompleteReason::none && all_checked ? 0 : 2;
}

}  // namespace clvet
