#pragma once

#include "harness/commands/exec/journal_directory.hpp"
#include "harness/contract/contract.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// The coverage that the workers of `run` have left in `directory`, with the lines of the findings of `rows` marked.
/// `kernel_directory` has further files that the programs may have been made from.
std::vector<SourceListing> read_run_coverage(const JournalDirectory& directory, const Contracts& contracts,
                                             const std::optional<std::filesystem::path>& kernel_directory,
                                             const std::vector<Row>& rows);

}  // namespace clvet
