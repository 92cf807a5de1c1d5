#include "harness/commands/exec/run_coverage.hpp"

#include <algorithm>

#include "harness/commands/exec/journal_sources.hpp"
#include "harness/source/files.hpp"

namespace clvet {

std::vector<SourceListing> read_run_coverage(const JournalDirectory& directory, const Contracts& contracts,
                                             const std::optional<std::filesystem::path>& kernel_directory,
                                             const std::vector<Row>& rows) {
    SourceTexts files = kernel_directory ? read_source_texts(*kernel_directory) : SourceTexts{};
    for (const auto& contract : contracts) {
        const Source& source = contract->source();
        if (source.built_in) {
            files["kernels" / source.path] = source.text;
        }
        for (const std::filesystem::path& file : source.input_files) {
            files[file] = read_text(file, max_source_bytes);
        }
    }
    const Journal journal = Journal::read_directory(directory.get_path());
    JournalSources sources(journal, std::move(files));
    for (const auto& [entry, launch_count, occurrence_count] : journal.events) {
        const Kind kind = get_finding_kind(entry);
        // A fused variant's name has a suffix. A worker discards what concerns only the padding of an output.
        const auto row = std::ranges::find_if(rows, [&](const Row& candidate) {
            return std::ranges::any_of(candidate.findings, [&](const Finding& finding) {
                // The finding of a host contract has the kernel as its argument.
                const auto& [finding_kind, argument] = finding.fault.signature;
                return finding_kind == kind && (entry.kernel.starts_with(candidate.kernel) || entry.kernel == argument);
            });
        });
        if (entry.severity == simulator::Severity::finding && row != rows.end()) {
            sources.add_mark(sources.find_position(entry.program_id, entry.location), format_mark(kind, row->kernel));
        }
    }
    return sources.make_listings(true);
}

}  // namespace clvet
