#pragma once

#include <map>
#include <set>

#include "harness/executor/failure_limiter.hpp"
#include "harness/executor/job.hpp"
#include "harness/executor/run_context.hpp"
#include "harness/executor/task.hpp"

namespace clvet {

/// When a sequence of cases ends early, and who is told of its failures.
struct BatchControl {
    std::optional<FailureSignature> stop_signature{};       ///< Ends after the first case with this failure.
    Clock::time_point deadline = Clock::time_point::max();  ///< No case starts after this.
    std::optional<Clock::duration> time_limit{};            ///< The same, counting only time on a worker.
    /// At any level but `normal`, a timeout is reported as a hang with no confirmation.
    TimeoutLevel timeout_level = TimeoutLevel::normal;
    FailureLimiter* limiter = nullptr;
    /// Called as soon as a fault is seen, before a hang is confirmed.
    std::function<void(const Case&, const Fault&)> on_fault{};
};

struct BatchResult {
    const Device* device = nullptr;
    Index case_count = 0;             ///< Cases with a result, skips included. They are a prefix of those requested.
    std::vector<CaseRecord> records;  ///< Omits cases that passed with no note, kernel list or observed output.
    LaunchCoverage coverage;
    Clock::duration elapsed{};
    std::string note{};
};

/// Whether the case did not run because a `FailureLimiter` expects it to fail.
bool is_established_skip(const CaseRecord& record);

struct Confirmation {
    Fault fault;  ///< Its kind is `flaky` unless every rerun had it.
    bool is_reproduced = false;
};

/// Runs cases in worker processes. It is the only code that makes jobs, reruns a case or calls a failure flaky.
/// A crash or hang costs one case. Its tasks throw InputError for bad input and for a defect in a contract.
class Executor {
public:
    /// A device is not used after this many device faults: lost contexts, or crashes and hangs on a GPU.
    static constexpr int max_device_faults = 16;

    /// Uses `job_count` worker processes at a time. `context` must not change while the executor exists.
    Executor(const RunContext& context, int job_count);
    Executor(const RunContext& context, int job_count, std::unique_ptr<JobRunner> runner)
        : context_(context), job_count_(job_count), runner_(std::move(runner)) {}

    [[nodiscard]] const RunContext& get_context() const { return context_; }
    [[nodiscard]] int get_job_count() const { return job_count_; }

    Task<BatchResult> run_batch(Target target, Batch batch, BatchControl control = {});
    /// Takes priority over batches. `test_vectors` is empty, or has stored data for each case.
    Task<BatchResult> run_cases(Target target, std::vector<Case> cases, BatchControl control = {},
                                std::vector<std::vector<TestVector>> test_vectors = {});
    /// Runs one case up to 8 times, and merges the runs into one record, in which a fault that only some runs have is
    /// `flaky`. The result has no record if the run was interrupted.
    Task<BatchResult> run_case(Target target, Case c, bool use_fresh_process = true);
    /// Reruns a failed case in a process that no earlier case can have damaged.
    Task<Confirmation> confirm_failure(Target target, Case c, Fault fault);

    /// Whether a failure of this kind was a device fault, so that the device should not see it again.
    [[nodiscard]] bool is_device_fault(const Target& target, Kind kind) const;
    /// `frequency` says when the fault occurred.
    static Fault make_flaky_fault(Fault fault, std::string_view frequency);
    /// How many runs of a case take negligible time; from 1 to `max_count`.
    static Index count_cheap_runs(const Target& target, const Case& c, Index max_count);

    /// Drives the workers until the task ends.
    template <class T>
    T wait_for(Task<T> task) {
        while (!task.await_ready()) {
            resume_tasks();
        }
        return task.await_resume();
    }

    /// Called many times a second during `wait_for`.
    std::function<void()> on_tick;

private:
    /// The device, the contract, and a hash of the source text that replaces the contract's.
    using KernelKey = std::tuple<const Device*, const Contract*, std::size_t>;
    static KernelKey make_kernel_key(const Target& target);

    Task<BatchResult> run_sequence(Job sequence, BatchControl control, bool stop_at_fatal_fault = false);
    Task<JobResult> run_job(Job job);
    Task<JobResult> confirm_hang(Job job, WorkerFailure timeout);
    void resume_tasks();

    [[nodiscard]] Case get_case(const Job& job, Index index) const;
    [[nodiscard]] std::optional<Skip> find_skip(const Job& job, Index index, const FailureLimiter* limiter) const;
    [[nodiscard]] bool is_disabled(const Device& device) const;
    [[nodiscard]] Job make_next_job(const Job& sequence, Index begin, const BatchControl& control) const;
    std::optional<CaseRecord> take_shared_failure(const Job& job, JobResult& result);
    void record_worker_failure(const Job& job, const WorkerFailure& failure, JobResult& result);
    void update_limiter(const Job& job, const JobResult& result, FailureLimiter& limiter) const;

    const RunContext& context_;
    int job_count_;
    std::unique_ptr<JobRunner> runner_;
    std::map<const Device*, int> device_fault_counts_;
    std::set<KernelKey> context_losing_kernels_;
    std::set<KernelKey> sequential_kernels_;  ///< Those that ended a worker or a context while cases were concurrent.
    std::set<KernelKey> hanging_kernels_;     ///< Those with a confirmed hang.
    /// Variants that hung after the driver had time to compile them, and whether they were built alone.
    std::set<std::tuple<KernelKey, Case, bool>> compiled_variants_;
};

}  // namespace clvet
