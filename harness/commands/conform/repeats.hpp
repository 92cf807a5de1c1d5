#pragma once

#include "harness/run/schedule.hpp"

namespace clvet {

/// Runs some of a kernel's planned cases with other local sizes and on a busy queue, which exposes races on real GPUs.
/// Adds to `row` the findings that the planned cases did not have.
Task<> repeat_cases(Executor& executor, const Baseline& baseline, const ResultBuilder& builder, const KernelRun& run,
                    Row& row);

}  // namespace clvet
