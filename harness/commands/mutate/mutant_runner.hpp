#pragma once

#include <set>

#include "harness/commands/mutate/mutation_session.hpp"

namespace clvet {

/// Only `killed` and `survived` enter the score.
enum class MutantStatus : std::uint8_t {
    killed,
    survived,
    does_not_compile,
    same_code,
    not_compiled,
    not_executed,
    only_in_known_defect,
    undecided,
};
inline constexpr std::array<std::string_view, 8> mutant_status_names{
    "killed",       "survived",     "does-not-compile",     "same-code",
    "not-compiled", "not-executed", "only-in-known-defect", "undecided"};

struct MutantResult {
    Mutant mutant;
    MutantStatus status = MutantStatus::undecided;
    const Contract* contract = mutant.contract;  ///< The kernel whose cases killed the mutant, if any did.
    bool skips_device = false;                   ///< It runs only the batches with detectors, if it has any.
    std::optional<Kind> killed_by{};
    bool is_killed_by_tolerance = false;
    Index case_count = 0;
    std::set<std::pair<const Contract*, Case>> variants_run{};
    double seconds = 0;
};

/// The batches that compile `mutant`, in the order that is likely to kill it soonest.
std::vector<const PlannedBatch*> sort_batches_by_priority(const Mutant& mutant);

/// Decides the status of each undecided mutant, until the session stops. With a `tolerance`, the cases of a killed
/// mutant continue until a comparison with that fixed tolerance would have killed it too. Throws InputError.
void run_mutants(std::span<MutantResult> results, MutationSession& session, std::optional<double> tolerance = {});

}  // namespace clvet
