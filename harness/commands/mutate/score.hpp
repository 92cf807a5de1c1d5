#pragma once

#include "harness/commands/mutate/mutant_runner.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// For the id of each equivalent mutant, the reason why it does not change the kernel's behaviour.
using EquivalentMutants = std::map<std::string, std::string>;

/// The built-in entries and those of `files` that apply in `domain`. Throws InputError.
EquivalentMutants load_equivalents(const std::vector<std::filesystem::path>& files, Domain domain);

/// The 95% Wilson score interval of a proportion.
std::pair<double, double> compute_confidence_interval(Index successes, Index trials);

/// Adds the results of `contract` to its row. A mutant counts in one row only, so that rows can be summed.
void add_mutant_results(Row& row, const Contract& contract, std::span<const MutantResult> results,
                        const EquivalentMutants& equivalents, bool has_tolerance);

/// The score of each source, and the total, one line each.
std::vector<std::string> format_scores(const std::vector<Row>& rows, std::optional<double> tolerance);

/// One tab-separated line for each mutant: id, status, location, operator, finding kind, seconds and mutated text.
std::string format_mutant_statuses(std::span<const MutantResult> results, const EquivalentMutants& equivalents);

}  // namespace clvet
