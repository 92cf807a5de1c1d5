#pragma once

#include "harness/run/failure_class.hpp"
#include "harness/run/schedule.hpp"

namespace clvet {

/// One class of failures, and the case that represents it.
struct Defect {
    Failure failure;
    FailureClass failure_class;
    Index case_count = 0;         ///< This shard's failed cases in the class.
    std::string common_kernel{};  ///< See `LaunchIndex::find_common_kernel`.
};

/// The planned cases that could have shown a signature. Passing cases are not stored, so a sample is generated again.
/// If `launched_kernel` is not empty, they are only the cases in which an engine launched it.
std::vector<Sample> generate_samples(const CaseGenerator& generator, const KernelRun& run,
                                     const FailureSignature& signature, const std::string& launched_kernel = "");

/// Partitions the new failures of one signature into classes, then shrinks and confirms a case of each.
/// Shrinking stays outside the baseline and the earlier classes, so that one defect does not hide the next.
Task<std::vector<Defect>> triage_failures(Executor& executor, const KernelRun& run, FailureSignature signature);

}  // namespace clvet
