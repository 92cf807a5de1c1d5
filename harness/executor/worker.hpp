#pragma once

#include <atomic>

#include "harness/executor/job.hpp"
#include "harness/executor/run_context.hpp"
#include "harness/support/process.hpp"

namespace clvet {

/// A worker's progress, in memory that it shares with its parent, which can so tell which case terminated it.
struct WorkerStatus {
    std::atomic<WorkerPhase> phase = WorkerPhase::loading;
    std::atomic<Index> phase_count = 0;
    std::atomic<double> timeout_seconds = 60;  ///< Of the current phase.
    std::atomic<pid_t> fork_id = 0;            ///< The fork that runs the worker's jobs, or 0.
    // The parent reads these only while the worker is idle or terminated.
    bool uses_forks = false;  ///< An empty message then ends the fork, so the next job runs in a fresh one.
    std::optional<siginfo_t> fork_exit_info;  ///< Of a fork that died in the current job.
    Index case_index = 0;
    Index concurrent_count = 1;  ///< The cases from `case_index` on that have started.
    LaunchCoverage coverage;
    double max_launch_seconds = 0;
    bool may_be_compiling = false;
    std::array<char, 160> context{};  ///< A C string, such as a pipeline's stage.
};

/// Keeps freed memory in the process: page faults on each case's tensors would cost more than the case.
void retain_freed_memory();

/// The main function of a worker process. Loads one driver, and runs jobs until the channel closes.
void serve_jobs(const RunContext& context, const Device& device, std::span<const Contract* const> contracts,
                const Channel& parent, WorkerStatus& status);

}  // namespace clvet
