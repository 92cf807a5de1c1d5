#pragma once

#include "harness/commands/exec/journal_reader.hpp"
#include "harness/commands/exec/source_matcher.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// Relates a journal to source files.
class JournalSources {
public:
    JournalSources(const Journal& journal, SourceTexts files) : journal_(journal), matcher_(std::move(files)) {}

    /// The result has no file if `location` has no line.
    SourcePosition find_position(const std::string& program_id, const simulator::SourceLocation& location);

    /// Shows `text` at this line of its file's listing.
    void add_mark(SourcePosition position, std::string text);
    /// Gives each file that has a mark or, with `includes_coverage`, any code.
    std::vector<SourceListing> make_listings(bool includes_coverage);
    /// For each given file, its entry points that no process launched.
    std::map<std::string, std::set<std::string>> find_unlaunched_entry_points();

private:
    SourceListing& get_listing(const SourceFile& file);
    void add_coverage(const Journal::Program& program);

    const Journal& journal_;
    SourceMatcher matcher_;
    std::map<std::string, SourceListing> listings_;  ///< By name.
};

/// What a listing shows at the line of a finding.
std::string format_mark(Kind kind, std::string_view kernel);
Kind get_finding_kind(const simulator::journal::FindingEntry& entry);

}  // namespace clvet
