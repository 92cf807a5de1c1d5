#include "harness/commands/exec/journal_sources.hpp"

#include <algorithm>
#include <ranges>

#include "harness/source/entry_points.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// The compiler attributes jumps and cleanup code to such lines.
bool has_only_structure(std::string_view code) {
    const std::size_t start = std::min(code.find_first_not_of("{}"), code.size());
    code = code.substr(start, code.find_last_not_of("{}") + 1 - start);
    return code.empty() || code == "else";
}

}  // namespace

std::string format_mark(Kind kind, std::string_view kernel) {
    return format_text("{} in {}", get_kind_name(kind), kernel);
}

Kind get_finding_kind(const simulator::journal::FindingEntry& entry) {
    using simulator::RecordKind;
    switch (entry.kind) {
        case RecordKind::out_of_bounds:
            return Kind::out_of_bounds;
        case RecordKind::race:
        case RecordKind::divergence:
            return Kind::race;
        case RecordKind::uninitialised:
            return Kind::uninitialised;
        case RecordKind::misaligned:
            return Kind::misaligned;
        case RecordKind::undefined_behaviour:
            return Kind::undefined_behaviour;
        case RecordKind::hang:
            return Kind::hang;
        default:
            return entry.is_build_failure ? Kind::build : Kind::api_error;
    }
}

SourcePosition JournalSources::find_position(const std::string& program_id, const simulator::SourceLocation& location) {
    const auto program = journal_.programs.find(program_id);
    if (location.line == 0 || program == journal_.programs.end()) {
        return {};
    }
    return matcher_.find_position(program->second.entry.units.at(location.unit_index).text, location.file,
                                  static_cast<int>(location.line));
}

SourceListing& JournalSources::get_listing(const SourceFile& file) {
    const auto [listing, is_new] = listings_.try_emplace(file.name);
    if (is_new) {
        listing->second.name = file.name;
        listing->second.text = file.index.get_text();
    }
    return listing->second;
}

void JournalSources::add_mark(SourcePosition position, std::string text) {
    if (position.file != nullptr) {
        get_listing(*position.file).marks[position.line].insert(std::move(text));
    }
}

void JournalSources::add_coverage(const Journal::Program& program) {
    // A line has run as often as the most frequent of its basic blocks. Several functions may be copies of one.
    std::map<std::tuple<std::uint32_t, SourceListing*, int>, std::uint64_t> line_counts;
    for (const simulator::CoveragePoint& point : program.entry.coverage_points) {
        const SourcePosition position = find_position(program.entry.id, point.location);
        if (position.file == nullptr || has_only_structure(position.get_line().identity.code)) {
            continue;
        }
        SourceListing& listing = get_listing(*position.file);
        const std::uint64_t count = program.counters.at(point.counter_index);
        if (point.is_branch) {
            listing.branch_counts[{position.line, static_cast<int>(point.branch_index),
                                   static_cast<int>(point.outcome_index)}] += count;
        } else {
            std::uint64_t& line_count = line_counts[{point.function_index, &listing, position.line}];
            line_count = std::max(line_count, count);
        }
    }
    for (const auto& [key, count] : line_counts) {
        const auto& [function_index, listing, line] = key;
        listing->line_counts[line] += count;
    }
}

std::vector<SourceListing> JournalSources::make_listings(bool includes_coverage) {
    if (includes_coverage) {
        for (const Journal::Program& program : journal_.programs | std::views::values) {
            add_coverage(program);
        }
        for (const SourceFile& file : matcher_.get_files()) {
            // A file that no program was built from has no counters, but must not seem covered.
            const bool was_built = listings_.contains(file.name) && !listings_.at(file.name).line_counts.empty();
            for (int line = 1; file.is_given && !was_built && line <= file.index.get_line_count(); ++line) {
                if (file.index.get_line(line).is_statement) {
                    get_listing(file).line_counts[line] = 0;
                }
            }
        }
    }
    const auto listings = listings_ | std::views::values;
    return {listings.begin(), listings.end()};
}

std::map<std::string, std::set<std::string>> JournalSources::find_unlaunched_entry_points() {
    std::map<std::string, std::set<std::string>> entry_points;
    for (const SourceFile& file : matcher_.get_files()) {
        if (file.is_given) {
            entry_points[file.name] = list_entry_points(file.index.get_text());
        }
    }
    for (const Journal::Kernel& kernel : journal_.kernels) {
        const SourcePosition position = find_position(kernel.entry.program_id, kernel.entry.location);
        if (position.file == nullptr || !position.file->is_given) {
            // The host has altered the file, so only the name is known.
            for (std::set<std::string>& names : entry_points | std::views::values) {
                names.erase(kernel.entry.name);
            }
            continue;
        }
        std::set<std::string>& names = entry_points[position.file->name];
        // If a macro makes the kernel, the scan has listed an identifier of its line, or the whole use of the macro.
        if (names.erase(kernel.entry.name) == 0) {
            const SourceIndex::Line& line = position.get_line();
            const std::set<std::string> identifiers = list_identifiers(line.text);
            std::erase_if(names, [&](const std::string& name) {
                return identifiers.contains(name) || (name.contains('(') && line.identity.code.contains(name));
            });
        }
    }
    std::erase_if(entry_points, [](const auto& file) { return file.second.empty(); });
    return entry_points;
}

}  // namespace clvet
