#pragma once

#include "harness/executor/executor.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// Runs each finding's case on the context's other devices, and on its own device with -cl-opt-disable.
/// Ignores the rows of kernels that are not in the context.
Task<> gather_evidence(Executor& executor, std::vector<Row>& rows);

}  // namespace clvet
