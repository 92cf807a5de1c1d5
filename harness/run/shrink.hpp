#pragma once

#include "harness/executor/executor.hpp"
#include "harness/run/result_builder.hpp"

namespace clvet {

/// Whether shrinking may move to a case.
using CaseFilter = std::function<bool(const Case&)>;

/// Reduces parameters while the failure keeps its signature on `target`, until no allowed step is left, `max_steps` are
/// taken, or the time limit is reached.
Task<Failure> shrink_failure(Executor& executor, Target target, Failure failure, CaseFilter is_allowed,
                             int max_steps = std::numeric_limits<int>::max());

}  // namespace clvet
