#include "harness/commands/exec/program_results.hpp"

#include <algorithm>
#include <ranges>

#include "harness/commands/exec/journal_sources.hpp"
#include "harness/commands/exec/launch_export.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

using simulator::Severity;

/// The row of what concerns no kernel.
constexpr std::string_view program_row_name = "(program)";

/// The first error of a build log, without its location.
std::string extract_build_error(const std::string& log) {
    constexpr std::string_view label = "error: ";
    const std::size_t label_offset = log.find(label);
    const std::size_t start = label_offset == std::string::npos ? 0 : label_offset + label.size();
    return log.substr(start, log.find('\n', start) - start);
}

std::string format_position(SourcePosition position) {
    return format_text("{}:{}", position.file->name, position.line);
}

/// An event of the journal, in the terms of the source files.
struct LocatedEvent {
    const Journal::Event* event;
    SourcePosition position;
    SourcePosition other_position;
    ProgramFault fault;

    /// Chooses among launches of one size the same way in every run.
    [[nodiscard]] auto get_rank() const {
        const auto& launch = event->entry.launch;
        return std::tuple(!launch, launch ? launch->work_item_count : 0, launch ? launch->byte_count : 0,
                          fault.message);
    }
};

/// What the events of one finding share. The copies of a line in programs that match no file count as one line.
struct GroupKey {
    std::string kernel;
    Severity severity;
    Kind kind;
    std::string file;
    LineIdentity line;
    std::string error;  ///< Of a call.
    const ProgramBaselineEntry* baseline_entry;

    auto operator<=>(const GroupKey&) const = default;
};

class ResultAssembler {
public:
    ResultAssembler(const std::filesystem::path& journal_directory, ProgramResultSettings settings)
        : settings_(std::move(settings)),
          journal_(Journal::read_directory(journal_directory)),
          sources_(journal_, std::move(settings_.files)) {}

    ProgramResults collect_results(const ProgramOutcome& outcome) && {
        add_kernel_rows();
        std::map<GroupKey, std::vector<LocatedEvent>> groups;
        for (const Journal::Event& event : journal_.events) {
            LocatedEvent located = locate_event(event);
            groups[make_group_key(located)].push_back(std::move(located));
        }
        for (auto& [key, events] : groups) {
            std::ranges::sort(events, {}, &LocatedEvent::get_rank);
            add_group(key, events);
        }
        add_outcome(outcome);
        Report& report = results_.report;
        for (Row& row : rows_ | std::views::values) {
            std::ranges::stable_sort(row.findings, {}, [](const Finding& finding) {
                return std::tie(finding.source_file, finding.source_line);
            });
            row.coverage.launched_cases = row.coverage.detector_cases = row.cases - row.count_skipped_cases();
            report.rows.push_back(std::move(row));
        }
        report.columns.push_back(
            {.label = settings_.device, .driver = simulator::platform_name, .has_detectors = true});
        report.unlaunched_entry_points = sources_.find_unlaunched_entry_points();
        report.sources = sources_.make_listings(settings_.includes_coverage);
        return std::move(results_);
    }

private:
    Row& get_row(const std::string& kernel) {
        Row& row = rows_[kernel];
        row.kernel = kernel;
        row.device = settings_.device;
        row.is_from_program = true;
        return row;
    }

    void add_kernel_rows() {
        std::map<std::string, std::set<std::string>> program_ids;
        std::map<std::string, std::set<std::string>> file_names;
        for (const auto& [entry, launch_count, refused_count] : journal_.kernels) {
            Row& row = get_row(entry.name);
            row.cases += launch_count;
            if (refused_count > 0) {
                row.skips[{SkipReason::established_failure, "earlier launches of the kernel hung"}] += refused_count;
            }
            program_ids[entry.name].insert(entry.program_id);
            row.variants = row.variants_offered = row.coverage.detector_variants = std::ssize(program_ids[entry.name]);
            if (const SourcePosition position = sources_.find_position(entry.program_id, entry.location);
                position.file != nullptr) {
                file_names[entry.name].insert(position.file->name);
                row.source = join_strings(file_names[entry.name], ", ");
            }
        }
    }

    LocatedEvent locate_event(const Journal::Event& event) {
        const simulator::journal::FindingEntry& entry = event.entry;
        LocatedEvent located{&event,
                             sources_.find_position(entry.program_id, entry.location),
                             sources_.find_position(entry.program_id, entry.other_location),
                             {}};
        ProgramFault& fault = located.fault;
        fault.kernel = entry.kernel.empty() ? program_row_name : entry.kernel;
        fault.kind = get_finding_kind(entry);
        fault.argument = entry.object;
        fault.call = entry.call;
        fault.device = settings_.device;
        fault.message = entry.is_build_failure ? extract_build_error(entry.message) : entry.message;
        if (entry.kind == simulator::RecordKind::divergence) {
            fault.message = "barrier divergence: " + fault.message;
        } else if (!entry.call.empty() && entry.severity != Severity::failure) {
            fault.diagnostic = entry.is_build_failure ? fault.message : entry.error_name;
            fault.message = format_text("{} gave {}: {}", entry.call, entry.error_name, fault.message);
        }
        fault.message += located.other_position.file != nullptr ? format_position(located.other_position) : "";
        if (located.position.file != nullptr) {
            const SourceIndex::Line& line = located.position.get_line();
            fault.function = line.identity.function;
            fault.line = line.text;
            fault.occurrence = line.identity.occurrence;
        }
        return located;
    }

    [[nodiscard]] GroupKey make_group_key(const LocatedEvent& located) const {
        const ProgramFault& fault = located.fault;
        const Severity severity = located.event->entry.severity;
        GroupKey key{fault.kernel, severity, fault.kind, "", {}, "", nullptr};
        if (const SourceFile* file = located.position.file) {
            key.file = file->is_given ? file->name : "";
            key.line = located.position.get_line().identity;
        } else {
            key.error = severity == Severity::failure ? fault.message : fault.call + fault.diagnostic + fault.argument;
        }
        const auto entry = std::ranges::find_if(
            settings_.baseline, [&](const ProgramBaselineEntry& candidate) { return candidate.matches_fault(fault); });
        key.baseline_entry = severity == Severity::finding && entry != settings_.baseline.end() ? &*entry : nullptr;
        return key;
    }

    /// `events` has the smallest launch first.
    void add_group(const GroupKey& key, const std::vector<LocatedEvent>& events) {
        const LocatedEvent& first = events.front();
        // One launch may have an event for each of several arguments.
        std::map<std::string, Index> launch_counts;
        Index occurrence_count = 0;
        for (const LocatedEvent& located : events) {
            launch_counts[located.fault.argument] += located.event->launch_count;
            occurrence_count += located.event->occurrence_count;
        }
        const Index launch_count = std::ranges::max(launch_counts | std::views::values);
        if (key.severity == Severity::note) {
            const std::string position = first.position.file != nullptr ? format_position(first.position) + ": " : "";
            (key.kernel == program_row_name ? results_.report.notes : get_row(key.kernel).notes)
                .push_back(position + first.fault.message);
        } else if (key.severity == Severity::failure) {
            Row& row = get_row(key.kernel);
            row.unchecked.push_back("the simulator failed: " + first.fault.message);
            if (row.cases > 0) {
                row.skips[{SkipReason::detector_failure, first.fault.message}] += launch_count;
            }
        } else {
            Finding finding = make_finding(first, key.baseline_entry);
            finding.cases = launch_count;
            finding.occurrences = occurrence_count;
            add_marks(events, finding.known);
            export_finding(first.event->entry, key.kernel, finding);
            get_row(key.kernel).findings.push_back(std::move(finding));
            if (key.baseline_entry == nullptr) {
                const auto arguments = launch_counts | std::views::keys;
                results_.drafts.push_back(
                    ProgramBaselineEntry::make_draft(first.fault, {arguments.begin(), arguments.end()}));
            }
        }
    }

    Finding make_finding(const LocatedEvent& located, const ProgramBaselineEntry* baseline_entry) const {
        const simulator::journal::FindingEntry& entry = located.event->entry;
        Finding finding;
        finding.fault.signature = {located.fault.kind, entry.object};
        finding.fault.message = located.fault.message;
        finding.fault.log = entry.is_build_failure ? entry.message : "";
        finding.device = settings_.device;
        finding.from_detector = true;
        finding.known = baseline_entry != nullptr;
        finding.reason = finding.known ? baseline_entry->reason : "";
        if (located.position.file != nullptr) {
            finding.source_file = located.position.file->name;
            finding.source_line = located.position.line;
            finding.source_text = located.fault.line;
        }
        if (entry.launch) {
            finding.case_line = format_launch(entry.kernel, entry.launch->record);
            finding.minimal = true;
            finding.work = static_cast<double>(entry.launch->work_item_count);
        }
        if (!entry.program_id.empty()) {
            finding.build_options =
                journal_.programs.at(entry.program_id).entry.units.at(entry.location.unit_index).options;
        }
        return finding;
    }

    void add_marks(const std::vector<LocatedEvent>& events, bool is_known) {
        for (const LocatedEvent& located : events) {
            const std::string mark = (is_known ? "known " : "") + format_mark(located.fault.kind, located.fault.kernel);
            sources_.add_mark(located.position, mark);
            sources_.add_mark(located.other_position, mark);
        }
    }

    void export_finding(const simulator::journal::FindingEntry& entry, const std::string& kernel, Finding& finding) {
        if (!settings_.export_directory || !entry.launch) {
            return;
        }
        if (entry.launch->data_file.empty()) {
            get_row(kernel).notes.push_back(format_text(
                "no reproducer for its {} finding: the smallest launch has over {} MiB of memory",
                get_kind_name(finding.fault.signature.kind), simulator::journal::max_captured_bytes >> 20U));
            return;
        }
        try {
            finding.replay =
                export_launch(*settings_.export_directory, journal_.read_launch(entry), finding, settings_.simulator);
        } catch (const InputError& error) {
            results_.export_errors.emplace_back(error.what());
        }
    }

    void add_outcome(const ProgramOutcome& outcome) {
        if (!outcome.failure.empty() && !outcome.was_interrupted) {
            Finding& finding = get_row(std::string(program_row_name)).findings.emplace_back();
            finding.fault.signature.kind = Kind::crash;
            finding.fault.message = "the program " + outcome.failure;
            finding.device = settings_.device;
        }
        if (journal_.running_process_count > 0) {
            get_row(std::string(program_row_name))
                .unchecked.push_back(
                    format_text("{} of the program's processes still used the simulator after it had ended",
                                journal_.running_process_count));
        }
    }

    ProgramResultSettings settings_;
    Journal journal_;
    JournalSources sources_;
    std::map<std::string, Row> rows_;
    ProgramResults results_;
};

}  // namespace

ProgramResults collect_program_results(const std::filesystem::path& journal_directory, const ProgramOutcome& outcome,
                                       ProgramResultSettings settings) {
    return ResultAssembler(journal_directory, std::move(settings)).collect_results(outcome);
}

}  // namespace clvet
