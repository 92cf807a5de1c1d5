#pragma once

#include "harness/executor/job.hpp"
#include "harness/executor/run_context.hpp"

namespace clvet {

/// Makes a runner that gives jobs to forked workers, each with one driver; at most `max_busy_workers` at a time.
/// After an interrupt, every job completes at once with the results that it has.
std::unique_ptr<JobRunner> make_worker_pool(const RunContext& context, int max_busy_workers);

}  // namespace clvet
