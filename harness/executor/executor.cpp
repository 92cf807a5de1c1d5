#include "harness/executor/executor.hpp"

#include "harness/executor/worker_pool.hpp"
#include "harness/support/interrupt.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// After a fatal failure, the parent generates this many cases ahead, to leave out those of an established class.
constexpr Index lookahead_count = 128;

struct JobAwaiter {
    explicit JobAwaiter(std::shared_ptr<Job> job) : job(std::move(job)) {}
    JobAwaiter(const JobAwaiter&) = delete;
    JobAwaiter& operator=(const JobAwaiter&) = delete;
    // An exception may destroy a task while its job is still running.
    ~JobAwaiter() { job->continuation = {}; }

    static bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> continuation) const { job->continuation = continuation; }
    [[nodiscard]] JobResult await_resume() const { return std::move(job->result); }

    std::shared_ptr<Job> job;
};

bool is_launch_timeout(const std::optional<WorkerFailure>& failure) {
    return failure && failure->fault.signature.kind == Kind::hang &&
           (failure->phase == WorkerPhase::launching || failure->phase == WorkerPhase::engine);
}

Skip make_unconfirmed_hang_skip() {
    return {SkipReason::unconfirmed_hang, "a launch timed out, and its rerun did not"};
}

void append_shared_failure(BatchResult& batch, std::optional<CaseRecord> record) {
    // A skipped case may be the cause, and belongs to a class whose failure is reported.
    if (record && !is_interrupted() && std::ranges::none_of(batch.records, is_established_skip)) {
        batch.records.push_back(std::move(*record));
    }
}

/// Appends the results of a job. Returns whether one of them has `stop_signature`.
bool append_job_result(BatchResult& batch, JobResult job, const BatchControl& control) {
    bool has_stop_signature = false;
    for (CaseRecord& record : job.records) {
        for (const Fault& fault : record.result.faults) {
            has_stop_signature = has_stop_signature || fault.signature == control.stop_signature;
            if (control.on_fault) {
                control.on_fault(record.c, fault);
            }
        }
        batch.records.push_back(std::move(record));
    }
    batch.case_count = job.end;
    batch.coverage.add(job.coverage);
    batch.elapsed += job.elapsed;
    return has_stop_signature;
}

}  // namespace

bool is_established_skip(const CaseRecord& record) {
    return record.result.skip && record.result.skip->reason == SkipReason::established_failure;
}

Executor::Executor(const RunContext& context, int job_count)
    : Executor(context, job_count, make_worker_pool(context, job_count)) {}

void Executor::resume_tasks() {
    for (const std::shared_ptr<Job>& job : runner_->poll_jobs()) {
        if (job->continuation) {
            job->continuation.resume();
        }
    }
    if (on_tick) {
        on_tick();
    }
}

Executor::KernelKey Executor::make_kernel_key(const Target& target) {
    return {target.device, target.contract, std::hash<std::optional<std::string>>{}(target.options.source_text)};
}

Case Executor::get_case(const Job& job, Index index) const {
    const JobRequest& request = job.request;
    return request.cases.empty() ? context_.generator.draw_case(*job.target.contract, request.batch, index)
                                       .value_or(request.batch.variant)
                                 : request.cases.at(index);
}

bool Executor::is_disabled(const Device& device) const {
    const auto count = device_fault_counts_.find(&device);
    return count != device_fault_counts_.end() && count->second >= max_device_faults;
}

bool Executor::is_device_fault(const Target& target, Kind kind) const {
    return kind == Kind::api_error ? context_losing_kernels_.contains(make_kernel_key(target))
                                   : !target.device->tolerates_faults && (kind == Kind::crash || kind == Kind::hang);
}

std::optional<Skip> Executor::find_skip(const Job& job, Index index, const FailureLimiter* limiter) const {
    if (limiter != nullptr && limiter->get_failure_count() > 0 && limiter->is_established(get_case(job, index))) {
        return Skip{SkipReason::established_failure, "the case is in an established class of fatal failures"};
    }
    if (is_disabled(*job.target.device)) {
        return Skip{SkipReason::device_disabled,
                    format_text("the device was not used again after {} device faults", max_device_faults)};
    }
    return std::nullopt;
}

Job Executor::make_next_job(const Job& sequence, Index begin, const BatchControl& control) const {
    Job job = sequence;
    JobRequest& request = job.request;
    request.begin = begin;
    job.has_priority = job.has_priority || begin > 0;
    const FailureLimiter* const limiter = control.limiter;
    const Index failure_count = limiter != nullptr ? limiter->get_failure_count() : 0;
    if (failure_count > 0) {
        const Index max_end = std::min(request.end, begin + lookahead_count);
        for (request.end = begin + 1; request.end < max_end && !find_skip(sequence, request.end, limiter);) {
            ++request.end;
        }
    }
    job.is_obsolete = [this, limiter, failure_count, device = job.target.device] {
        return is_disabled(*device) || (limiter != nullptr && limiter->get_failure_count() != failure_count);
    };
    const KernelKey kernel = make_kernel_key(job.target);
    request.is_concurrent = request.cases.empty() && failure_count == 0 && !sequential_kernels_.contains(kernel);
    if (hanging_kernels_.contains(kernel)) {
        const Contract& contract = *job.target.contract;
        const Case variant = contract.variant_of(get_case(job, begin));
        request.is_compiled =
            compiled_variants_.contains({kernel, variant, job.target.options.build_group.empty()}) &&
            std::ranges::all_of(request.cases, [&](const Case& c) { return contract.variant_of(c) == variant; });
        if (request.timeout_level == TimeoutLevel::normal) {
            request.timeout_level = TimeoutLevel::brief;
        }
    }
    return job;
}

Task<JobResult> Executor::run_job(Job job) {
    job.result.end = job.request.begin;
    JobAwaiter awaiter(std::make_shared<Job>(std::move(job)));
    runner_->submit_job(awaiter.job);
    JobResult result = co_await awaiter;
    const Target& target = awaiter.job->target;
    if (result.is_context_lost) {
        context_losing_kernels_.insert(make_kernel_key(target));
    }
    if (result.is_context_lost ||
        (result.worker_failure && is_device_fault(target, result.worker_failure->fault.signature.kind))) {
        ++device_fault_counts_[target.device];
    }
    co_return result;
}

Task<JobResult> Executor::confirm_hang(Job job, WorkerFailure timeout) {
    const Index index = job.request.begin;
    const Case c = get_case(job, index);
    const KernelKey kernel = make_kernel_key(job.target);
    job.request.end = index + 1;
    job.request.timeout_level = TimeoutLevel::extended;
    job.request.is_compiled = !timeout.may_be_compiling;
    job.request.deadline = Clock::time_point::max();
    job.time_limit.reset();
    job.has_priority = true;
    // One confirmation for each kernel is enough, and another task may be waiting for one.
    job.is_obsolete = [this, kernel] { return hanging_kernels_.contains(kernel) || is_disabled(*std::get<0>(kernel)); };
    JobResult result = co_await run_job(std::move(job));
    if (is_launch_timeout(result.worker_failure)) {
        hanging_kernels_.insert(kernel);
    } else if (result.end > index && (result.records.empty() || result.records.front().result.has_passed()) &&
               4 * result.max_launch_seconds < timeout.timeout_seconds) {
        // The case is not slow, so the timeout has no explanation. It proves no hang, and the rerun proves no pass.
        result.coverage = {};
        result.records.clear();
        result.records.emplace_back(index, c).result.skip = make_unconfirmed_hang_skip();
    }
    co_return result;
}

/// Removes from `result` a fatal failure that any of several cases may have caused, so that they run again one by one.
/// Returns what to report if none of them fails then.
std::optional<CaseRecord> Executor::take_shared_failure(const Job& job, JobResult& result) {
    if (result.concurrent_count == 1 || (!result.worker_failure && !result.is_context_lost)) {
        return std::nullopt;
    }
    sequential_kernels_.insert(make_kernel_key(job.target));
    Fault fault = result.worker_failure ? result.worker_failure->fault : result.records.back().result.faults.back();
    if (result.is_context_lost) {
        result.records.pop_back();
        --result.end;
        --result.coverage.launched_cases;
    }
    result.worker_failure.reset();
    result.is_context_lost = false;
    CaseRecord record{result.end, get_case(job, result.end), {}};
    if (fault.signature.kind == Kind::hang) {
        record.result.skip = make_unconfirmed_hang_skip();
    } else {
        record.result.add_fault(make_flaky_fault(
            std::move(fault), format_text("among {} concurrent cases, but in none alone", result.concurrent_count)));
    }
    return record;
}

void Executor::record_worker_failure(const Job& job, const WorkerFailure& failure, JobResult& result) {
    const Contract& contract = *job.target.contract;
    const Case first = get_case(job, result.end);
    const Case variant = contract.variant_of(first);
    if (is_launch_timeout(failure)) {
        compiled_variants_.emplace(make_kernel_key(job.target), variant, job.target.options.build_group.empty());
    }
    // A driver that cannot load, or cannot compile the variant, would fail its next case in the same way.
    const bool is_in_driver = failure.phase == WorkerPhase::loading || failure.phase == WorkerPhase::building;
    // An engine builds other programs for other cases, and a crash outside the driver is its own.
    const bool has_engine = contract.get_host_contract() != nullptr;
    const bool affects_variant = has_engine ? failure.phase == WorkerPhase::loading : is_in_driver;
    const bool is_driver_crash =
        failure.fault.signature.kind == Kind::crash && (!has_engine || failure.phase == WorkerPhase::launching);
    if (!affects_variant) {
        result.coverage.add({1, {}, first.values});
    }
    const Index end =
        affects_variant && job.request.stop_signature != failure.fault.signature ? job.request.end : result.end + 1;
    for (; result.end < end; ++result.end) {
        const Case c = get_case(job, result.end);
        if (contract.variant_of(c) != variant) {
            break;
        }
        CaseResult& case_result = result.records.emplace_back(result.end, c).result;
        // The detectors intercept every access, so a crash there is a failure of the simulator.
        if (job.target.device->has_detectors && (is_in_driver || is_driver_crash)) {
            case_result.skip = {SkipReason::detector_failure,
                                format_text("on {}, {}", job.target.device->get_label(), failure.fault.message)};
        } else {
            case_result.add_fault(failure.fault);
        }
    }
}

void Executor::update_limiter(const Job& job, const JobResult& result, FailureLimiter& limiter) const {
    const bool has_failed = result.is_context_lost || result.worker_failure;
    if (!has_failed && limiter.get_failure_count() == 0) {
        return;
    }
    const Index completed_end = result.end - (result.is_context_lost ? 1 : 0);
    for (Index index = job.request.begin; index < completed_end; ++index) {
        limiter.record_completion(get_case(job, index));
    }
    const Kind kind = result.worker_failure ? result.worker_failure->fault.signature.kind : Kind::api_error;
    if (has_failed && kind != Kind::build) {
        limiter.record_failure(get_case(job, completed_end), kind, is_device_fault(job.target, kind));
    }
}

Task<BatchResult> Executor::run_sequence(Job sequence, BatchControl control, bool stop_at_fatal_fault) {
    sequence.request.stop_signature = control.stop_signature;
    sequence.request.deadline = control.deadline;
    sequence.request.timeout_level = control.timeout_level;
    BatchResult batch{.device = sequence.target.device, .records = {}, .coverage = {}};
    std::optional<WorkerFailure> unconfirmed_timeout;
    std::optional<CaseRecord> shared_failure;  // Of concurrent cases, until one of them fails alone.
    while (batch.case_count < sequence.request.end && !is_interrupted()) {
        if (!unconfirmed_timeout &&
            (Clock::now() > control.deadline || (control.time_limit && batch.elapsed >= *control.time_limit))) {
            break;
        }
        const Index begin = batch.case_count;
        if (auto skip = find_skip(sequence, begin, control.limiter); skip && !unconfirmed_timeout) {
            batch.records.emplace_back(begin, get_case(sequence, begin)).result.skip = std::move(skip);
            ++batch.case_count;
            continue;
        }
        Job job = make_next_job(sequence, begin, control);
        job.time_limit = control.time_limit.transform([&](Clock::duration limit) { return limit - batch.elapsed; });
        const auto timeout = std::exchange(unconfirmed_timeout, std::nullopt);
        Task<JobResult> task = timeout ? confirm_hang(job, *timeout) : run_job(job);
        JobResult result = co_await task;
        shared_failure = take_shared_failure(job, result).or_else([&] { return shared_failure; });
        if (is_launch_timeout(result.worker_failure) && control.timeout_level == TimeoutLevel::normal &&
            !hanging_kernels_.contains(make_kernel_key(job.target))) {
            unconfirmed_timeout = std::exchange(result.worker_failure, std::nullopt);
        }
        if (unconfirmed_timeout && control.on_fault) {
            control.on_fault(get_case(job, result.end), unconfirmed_timeout->fault);
        }
        if (control.limiter != nullptr) {
            update_limiter(job, result, *control.limiter);
        }
        if (const auto failure = result.worker_failure) {
            record_worker_failure(job, *failure, result);
        }
        const bool is_fatal = result.worker_failure || result.is_context_lost;
        if (is_fatal) {
            shared_failure.reset();
        }
        if (append_job_result(batch, std::move(result), control) || (is_fatal && stop_at_fatal_fault)) {
            break;
        }
    }
    append_shared_failure(batch, std::move(shared_failure));
    co_return batch;
}

Task<BatchResult> Executor::run_batch(Target target, Batch batch, BatchControl control) {
    return run_sequence({std::move(target), {.batch = batch, .end = batch.count}}, std::move(control));
}

Task<BatchResult> Executor::run_cases(Target target, std::vector<Case> cases, BatchControl control,
                                      std::vector<std::vector<TestVector>> test_vectors) {
    const Index count = std::ssize(cases);
    return run_sequence({.target = std::move(target),
                         .request = {.cases = std::move(cases), .test_vectors = std::move(test_vectors), .end = count},
                         .has_priority = true},
                        std::move(control));
}

Fault Executor::make_flaky_fault(Fault fault, std::string_view frequency) {
    fault.message = format_text("{} {}: {}", get_kind_name(fault.signature.kind), frequency, fault.message);
    fault.signature.kind = Kind::flaky;
    return fault;
}

Index Executor::count_cheap_runs(const Target& target, const Case& c, Index max_count) {
    const bool is_slow = target.device->is_slow() || target.contract->get_host_contract() != nullptr;
    const double detector_budget = is_slow ? 200 : 2e4;
    const double work_budget = target.device->has_detectors ? detector_budget : 1e5;
    const double count = work_budget / (target.contract->problem(c).estimate_work() + 1);
    return std::clamp<Index>(static_cast<Index>(count), 1, max_count);
}

Task<BatchResult> Executor::run_case(Target target, Case c, bool use_fresh_process) {
    // A device with detectors is deterministic.
    const Index run_count = target.device->has_detectors ? 1 : count_cheap_runs(target, c, 8);
    Job sequence{.target = std::move(target),
                 .request = {.cases = std::vector(run_count, c), .end = run_count},
                 .use_fresh_process = use_fresh_process,
                 .has_priority = true};
    BatchControl control{.timeout_level = TimeoutLevel::extended};
    BatchResult runs = co_await run_sequence(std::move(sequence), std::move(control), true);
    CaseResult merged;
    for (const CaseRecord& run : runs.records) {
        merged.skip = run.result.skip;
        merged.note = run.result.note;
        merged.kernels = run.result.kernels;
        merged.coverage = run.result.coverage;
        for (const Fault& fault : run.result.faults) {
            const Index failure_count = std::ranges::count_if(runs.records, [&](const CaseRecord& other) {
                return other.result.find_fault(fault.signature) != nullptr;
            });
            merged.add_fault(
                failure_count == runs.case_count
                    ? fault
                    : make_flaky_fault(fault, format_text("in {} of {} runs", failure_count, runs.case_count)));
        }
    }
    const Index launch_count = std::max<Index>(runs.coverage.launched_cases, 1);
    runs.coverage.values.checked_elements /= launch_count;
    runs.coverage.values.unchecked_elements /= launch_count;
    runs.coverage.launched_cases /= launch_count;
    runs.case_count = std::min<Index>(runs.case_count, 1);
    runs.records.assign(runs.case_count, {0, c, std::move(merged)});
    co_return runs;
}

Task<Confirmation> Executor::confirm_failure(Target target, Case c, Fault fault) {
    // On the simulator, only an engine can leave something behind that affects a later case.
    const bool use_fresh_process = !target.device->is_simulator() || target.contract->get_host_contract() != nullptr;
    const BatchResult rerun = co_await run_case(std::move(target), c, use_fresh_process);
    // A rerun that could not take place refutes nothing.
    if (rerun.records.empty() || rerun.records.front().result.skip) {
        co_return Confirmation{std::move(fault), true};
    }
    const CaseResult& result = rerun.records.front().result;
    const Fault* repeated = result.find_fault(fault.signature);
    repeated = repeated != nullptr ? repeated : result.find_fault({Kind::flaky, fault.signature.argument});
    if (repeated != nullptr) {
        co_return Confirmation{*repeated, true};
    }
    co_return Confirmation{make_flaky_fault(std::move(fault), "among other cases, but not alone"), false};
}

}  // namespace clvet
