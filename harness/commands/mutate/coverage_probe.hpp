#pragma once

#include "harness/commands/mutate/mutation_session.hpp"

namespace clvet {

enum class StatementCoverage : std::uint8_t { not_executed, only_in_known_defect, executed };

/// Finds out whether a mutated statement is executed, by running the kernel with a faulting store in front of it.
class CoverageProber {
public:
    explicit CoverageProber(MutationSession& session) : session_(session) {}

    /// Runs the cases of `batches`, and more. The result is cached, and is meaningless if the session has stopped.
    Task<StatementCoverage> measure_coverage(const Mutant& mutant, std::vector<const PlannedBatch*> batches);

private:
    Task<StatementCoverage> probe_batch(Target target, Batch batch, StatementCoverage coverage);
    Task<std::vector<Case>> remove_defective_cases(Target target, std::vector<Case> cases);
    Task<StatementCoverage> classify_record(Target target, CaseRecord record);

    MutationSession& session_;
    /// By the statement's offset and the batches.
    std::map<std::pair<std::uint32_t, std::vector<const PlannedBatch*>>, StatementCoverage> results_;
};

}  // namespace clvet
