#include "harness/report/merge.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/report/descriptions.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

template <class Item>
void append_unique(std::vector<Item>& merged, const std::vector<Item>& other) {
    for (const Item& item : other) {
        if (!std::ranges::contains(merged, item)) {
            merged.push_back(item);
        }
    }
}

bool is_same_defect(const Finding& a, const Finding& b) {
    if (a.known != b.known || a.from_repeat != b.from_repeat || a.source_file != b.source_file ||
        a.source_line != b.source_line) {
        return false;
    }
    if (a.source_line > 0) {
        return a.fault.signature.kind == b.fault.signature.kind && a.reason == b.reason;
    }
    // Findings of `clvet exec` with no launch differ only in their messages.
    if (a.case_line.empty() && a.fault.message != b.fault.message) {
        return false;
    }
    if (a.known) {
        return a.reason == b.reason;
    }
    return a.fault.signature == b.fault.signature && (a.from_repeat || a.case_line == b.case_line);
}

void merge_finding(Row& row, Finding finding, bool has_new_cases) {
    const auto match =
        std::ranges::find_if(row.findings, [&](const Finding& existing) { return is_same_defect(existing, finding); });
    if (match == row.findings.end()) {
        row.findings.push_back(std::move(finding));
        return;
    }
    const Index cases = has_new_cases ? match->cases + finding.cases : std::max(match->cases, finding.cases);
    const Index occurrences = match->occurrences + finding.occurrences;
    if (match->case_line == finding.case_line) {
        for (const DeviceResult& device_result : finding.evidence) {
            if (!std::ranges::contains(match->evidence, device_result.device, &DeviceResult::device)) {
                match->evidence.push_back(device_result);
            }
        }
    } else if (std::tie(finding.work, finding.case_line) < std::tie(match->work, match->case_line)) {
        *match = std::move(finding);
    }
    match->cases = cases;
    match->occurrences = occurrences;
}

void merge_mutants(MutationSummary& merged, const MutationSummary& other) {
    merged.killed += other.killed;
    if (other.killed_by_tolerance) {
        merged.killed_by_tolerance = merged.killed_by_tolerance.value_or(0) + *other.killed_by_tolerance;
    }
    merged.survivors.insert(merged.survivors.end(), other.survivors.begin(), other.survivors.end());
    for (const auto& [reason, count] : other.apart) {
        merged.apart[reason] += count;
    }
}

void merge_source(std::vector<SourceListing>& sources, const SourceListing& other) {
    const auto source = std::ranges::find(sources, other.name, &SourceListing::name);
    if (source == sources.end()) {
        sources.push_back(other);
        return;
    }
    if (source->text != other.text) {
        throw InputError("the reports have different texts of {}", other.name);
    }
    // A file that was never built has only estimated lines, with no branches and no counts.
    const auto is_estimate = [](const SourceListing& listing) {
        return listing.branch_counts.empty() &&
               std::ranges::all_of(listing.line_counts, [](const auto& line) { return line.second == 0; });
    };
    if (const bool has_estimate = is_estimate(*source); has_estimate == is_estimate(other)) {
        for (const auto& [line, count] : other.line_counts) {
            source->line_counts[line] += count;
        }
    } else if (has_estimate) {
        source->line_counts = other.line_counts;
    }
    for (const auto& [branch, count] : other.branch_counts) {
        source->branch_counts[branch] += count;
    }
    for (const auto& [line, marks] : other.marks) {
        source->marks[line].insert(marks.begin(), marks.end());
    }
}

/// Keeps the entry points that neither report launched.
void intersect_entry_points(Report& merged, const Report& other) {
    for (auto& [file, names] : merged.unlaunched_entry_points) {
        const auto other_names = other.unlaunched_entry_points.find(file);
        std::erase_if(names, [&](const std::string& name) {
            return other_names == other.unlaunched_entry_points.end() || !other_names->second.contains(name);
        });
    }
    std::erase_if(merged.unlaunched_entry_points, [](const auto& file) { return file.second.empty(); });
}

/// How the cases of a row relate to those that are already merged.
enum class CaseOverlap : std::uint8_t { other_shard, other_run, same_cases };

void merge_row(Row& row, Row other, CaseOverlap overlap) {
    row.variants_offered = std::max(row.variants_offered, other.variants_offered);
    const auto merge_variant_counts = [&](Index a, Index b) {
        return overlap == CaseOverlap::other_shard ? std::min(a + b, row.variants_offered) : std::max(a, b);
    };
    row.variants = merge_variant_counts(row.variants, other.variants);
    row.simulator_only_variants = merge_variant_counts(row.simulator_only_variants, other.simulator_only_variants);
    row.delegated_variants = merge_variant_counts(row.delegated_variants, other.delegated_variants);
    row.emulated = row.emulated || other.emulated;
    row.error_share = std::max(row.error_share, other.error_share);
    append_unique(row.fixed, other.fixed);
    append_unique(row.notes, other.notes);
    append_unique(row.unchecked, other.unchecked);
    for (Finding& finding : other.findings) {
        merge_finding(row, std::move(finding), overlap != CaseOverlap::same_cases);
    }
    row.drop_redundant_repeats();
    if (overlap != CaseOverlap::same_cases) {
        row.cases += other.cases;
        row.repeats += other.repeats;
        const Coverage previous = row.coverage;
        row.coverage.add(other.coverage);
        for (const auto count : {&Coverage::detector_variants, &Coverage::value_only_variants}) {
            row.coverage.*count = merge_variant_counts(previous.*count, other.coverage.*count);
        }
        for (const auto& [reason, count] : other.skips) {
            row.skips[reason] += count;
        }
    }
    if (other.mutants && !row.mutants) {
        row.mutants = std::move(other.mutants);
    } else if (other.mutants && row.mutants && overlap != CaseOverlap::same_cases) {
        merge_mutants(*row.mutants, *other.mutants);
    }
}

/// Marks the report incomplete unless every run has all its shards on every device.
void check_shards(Report& report) {
    std::map<RunPart, std::set<int>> runs;
    for (RunPart run : report.parts) {
        const int shard = std::exchange(run.shard, 1);
        runs[run].insert(shard);
    }
    for (const auto& [run, shards] : runs) {
        const Index missing_count = run.shard_count - std::ssize(shards);
        if (missing_count > 0) {
            int first_missing = 1;
            while (shards.contains(first_missing)) {
                ++first_missing;
            }
            report.mark_incomplete(
                IncompleteReason::missing_shard,
                format_text("missing shard {}/{}{} of the run on {} with {}", first_missing, run.shard_count,
                            missing_count > 1 ? format_text(" and {} more", missing_count - 1) : "", run.device,
                            format_run_parameters(run.parameters)));
        }
    }
}

class ReportMerger {
public:
    void add_report(Report report) {
        merge_metadata(report);
        for (Row& row : report.rows) {
            require_one_source(row);
            const auto [origin, is_first] = rows_.try_emplace({row.kernel, row.device}, merged_.rows.size());
            const CaseOverlap overlap = record_parts(origin->second, row, report.parts);
            if (is_first) {
                merged_.rows.push_back(std::move(row));
            } else {
                merge_row(merged_.rows[origin->second.row_index], std::move(row), overlap);
            }
        }
    }

    Report take_report() && {
        std::erase_if(merged_.not_run, [&](const std::string& kernel) { return sources_.contains(kernel); });
        merged_.parts.assign(parts_.begin(), parts_.end());
        merged_.conformance = merged_.conformance || (merged_.list_devices().size() > 1 && merged_.commands.empty());
        merged_.update_completeness(false);
        check_shards(merged_);
        return std::move(merged_);
    }

private:
    struct RowOrigin {
        std::size_t row_index;
        std::set<RunPart> parts{};
    };

    void merge_metadata(const Report& report) {
        if (std::exchange(is_empty_, false)) {
            merged_.seed = report.seed;
            merged_.tier = report.tier;
            merged_.domain = report.domain;
            merged_.unlaunched_entry_points = report.unlaunched_entry_points;
        } else if (std::tie(report.seed, report.tier, report.domain) !=
                   std::tie(merged_.seed, merged_.tier, merged_.domain)) {
            append_unique(merged_.notes, {format_text("includes a run with seed {}, tier {}, domain {}", report.seed,
                                                      report.tier, report.domain)});
        }
        intersect_entry_points(merged_, report);
        append_unique(merged_.commands, report.commands);
        for (const SourceListing& source : report.sources) {
            merge_source(merged_.sources, source);
        }
        merged_.seconds += report.seconds;
        merged_.conformance = merged_.conformance || report.conformance;
        if (report.incomplete_reason > IncompleteReason::missing_shard) {
            merged_.mark_incomplete(report.incomplete_reason, report.incomplete);
        }
        if (const auto& summary = report.entry_points) {
            const EntryPointSummary previous = merged_.entry_points.value_or(*summary);
            auto& kernels = merged_.entry_points.emplace(std::max(previous.found_count, summary->found_count)).kernels;
            std::ranges::set_union(previous.kernels, summary->kernels, std::inserter(kernels, kernels.end()));
        }
        merged_.host_entry_points.insert(report.host_entry_points.begin(), report.host_entry_points.end());
        append_unique(merged_.assumptions, report.assumptions);
        append_unique(merged_.notes, report.notes);
        append_unique(merged_.not_run, report.not_run);
        parts_.insert(report.parts.begin(), report.parts.end());
        for (const DeviceColumn& column : report.columns) {
            if (!std::ranges::contains(merged_.columns, column.label, &DeviceColumn::label)) {
                merged_.columns.push_back(column);
            }
        }
    }

    void require_one_source(const Row& row) {
        const auto& [source, hash] = sources_.try_emplace(row.kernel, row.source, row.source_hash).first->second;
        if (hash != row.source_hash) {
            throw InputError("the reports test {} from different sources, {} ({}) and {} ({})", row.kernel, source,
                             hash, row.source, row.source_hash);
        }
    }

    /// Records which parts a row comes from.
    static CaseOverlap record_parts(RowOrigin& origin, const Row& row, const std::vector<RunPart>& parts) {
        std::vector<RunPart> row_parts;
        std::ranges::copy_if(parts, std::back_inserter(row_parts),
                             [&](const RunPart& part) { return part.device == row.device; });
        bool same_run = false;
        std::size_t duplicate_count = 0;
        for (const RunPart& part : row_parts) {
            // The recorded parts of one run agree with each other, so the first stands for all.
            const auto existing = origin.parts.lower_bound({part.parameters, "", "", 0});
            if (existing == origin.parts.end() || existing->parameters != part.parameters) {
                continue;
            }
            if (existing->shard_count != part.shard_count ||
                (part.shard_count > 1 && existing->kernels_hash != part.kernels_hash)) {
                throw InputError("the reports split the run with {} in different ways; give one set of shards",
                                 format_run_parameters(part.parameters));
            }
            same_run = true;
            duplicate_count += part.shard_count == 1 || origin.parts.contains(part);
        }
        if (duplicate_count > 0 && duplicate_count < row_parts.size()) {
            throw InputError(
                "two reports share some of their cases of {} on {}; give the reports that they were merged from",
                row.kernel, row.device);
        }
        origin.parts.insert(row_parts.begin(), row_parts.end());
        if (duplicate_count > 0) {
            return CaseOverlap::same_cases;
        }
        return same_run ? CaseOverlap::other_shard : CaseOverlap::other_run;
    }

    Report merged_;
    bool is_empty_ = true;
    std::set<RunPart> parts_;
    std::map<std::pair<std::string, std::string>, RowOrigin> rows_;
    std::map<std::string, std::pair<std::string, std::string>> sources_;
};

}  // namespace

Report merge_reports(std::vector<Report> reports) {
    ReportMerger merger;
    for (Report& report : reports) {
        merger.add_report(std::move(report));
    }
    return std::move(merger).take_report();
}

}  // namespace clvet
