#pragma once

#include <chrono>
#include <coroutine>
#include <functional>

#include "harness/device/session.hpp"
#include "harness/executor/batch.hpp"
#include "harness/oracle/expected_output.hpp"

namespace clvet {

using Clock = std::chrono::steady_clock;

/// What cases run on. The contract and the device must outlive the executor.
struct Target {
    const Contract* contract = nullptr;
    const Device* device = nullptr;
    ExecutionOptions options{};
};

/// How long a launch may take before it counts as a hang.
enum class TimeoutLevel : std::uint8_t {
    brief,  ///< The kernel is known to hang.
    normal,
    extended,  ///< Confirms a hang, so that a loaded machine raises no false alarm.
};

/// The part of a job that is sent to the worker: the cases from `begin` to `end`.
struct JobRequest {
    Batch batch{};  ///< The worker generates these cases, unless `cases` is not empty.
    std::vector<Case> cases{};
    /// For each of `cases`, stored logical inputs and expected outputs. If empty, they are generated.
    std::vector<std::vector<TestVector>> test_vectors{};
    Index begin = 0;
    Index end = 0;
    std::optional<FailureSignature> stop_signature{};       ///< The job ends after the first case with this failure.
    Clock::time_point deadline = Clock::time_point::max();  ///< No case starts after this.
    TimeoutLevel timeout_level = TimeoutLevel::normal;
    bool is_compiled = false;    ///< The driver has cached the variant's code, so a first launch gets no extra time.
    bool is_concurrent = false;  ///< The device may execute the launches of several cases together.

    /// The variant that the job builds first.
    [[nodiscard]] Case get_first_variant(const Contract& contract) const {
        return contract.variant_of(cases.empty() ? batch.variant : cases.at(begin));
    }
};

/// What the launched cases of one variant covered.
struct LaunchCoverage {
    Index launched_cases = 0;
    ValueCoverage values;
    std::array<Index, max_fields> max_values{};  ///< Of each field. Valid if a case was launched.

    void add(const LaunchCoverage& other) {
        for (std::size_t slot = 0; slot < max_values.size() && other.launched_cases > 0; ++slot) {
            max_values[slot] =
                launched_cases == 0 ? other.max_values[slot] : std::max(max_values[slot], other.max_values[slot]);
        }
        launched_cases += other.launched_cases;
        values.add(other.values);
    }
};

struct CaseRecord {
    Index index = 0;  ///< Among the cases of the request.
    Case c;
    CaseResult result;
};

enum class WorkerPhase : std::uint8_t {
    loading,
    host,
    building,
    launching,
    engine,  ///< In the adapter of a host contract.
};

/// A worker that crashed or timed out.
struct WorkerFailure {
    Fault fault;
    WorkerPhase phase = WorkerPhase::host;
    double timeout_seconds = 0;
    bool may_be_compiling = false;  ///< The driver may compile within this launch.
};

struct JobResult {
    Index end = 0;  ///< The index of the first case with no result. A worker failure belongs to that case.
    std::vector<CaseRecord> records;  ///< Omits cases that passed with no note, kernel list or observed output.
    LaunchCoverage coverage;
    Clock::duration elapsed{};
    double max_launch_seconds = 0;
    std::optional<WorkerFailure> worker_failure;
    bool is_context_lost = false;  ///< The last case made the device unusable for its process.
    /// The cases that were running when the worker failed or the context was lost. The first of them stands for all.
    Index concurrent_count = 1;
};

/// One request for one worker. Awaiting the job suspends the caller until a `JobRunner` completes it.
struct Job {
    Target target;
    JobRequest request;
    bool use_fresh_process = false;
    bool has_priority = false;
    std::optional<Clock::duration> time_limit{};  ///< Counts from the job's start, so queueing is free.
    std::function<bool()> is_obsolete{};          ///< Tested before the job starts. If true, it completes with no case.

    JobResult result{};
    std::coroutine_handle<> continuation{};
};

/// Runs jobs and has no policy: it never repeats or reinterprets a case.
class JobRunner {
public:
    JobRunner() = default;
    JobRunner(const JobRunner&) = delete;
    JobRunner& operator=(const JobRunner&) = delete;
    virtual ~JobRunner() = default;

    virtual void submit_job(std::shared_ptr<Job> job) = 0;
    /// Waits briefly, and returns the jobs that have completed.
    virtual std::vector<std::shared_ptr<Job>> poll_jobs() = 0;
};

}  // namespace clvet
