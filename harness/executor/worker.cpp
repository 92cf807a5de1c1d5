#include "harness/executor/worker.hpp"

#include <malloc.h>
#include <unistd.h>

#include <deque>

#include "harness/executor/adaptive_timeout.hpp"
#include "harness/executor/case_executor.hpp"
#include "harness/executor/messages.hpp"
#include "harness/host/host_backend.hpp"
#include "harness/host/host_catalog.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr int max_builds_per_worker = 250;
constexpr int max_builds_per_simulator_worker = 2000;
constexpr Index max_concurrent_cases = 32;

/// `contract_error` is that of an earlier case, or empty.
CaseRecord run_indexed_case(const RunContext& context, std::string& contract_error, DeviceSession& session,
                            const Contract& contract, const JobRequest& request, Index index) {
    CaseRecord record{index, request.batch.variant, {}};
    try {
        if (contract_error.empty()) {
            const std::optional<Case> c = request.cases.empty()
                                              ? context.generator.draw_case(contract, request.batch, index)
                                              : request.cases.at(index);
            if (c) {
                record.c = *c;
                record.result = execute_case(
                    session, contract, *c,
                    request.test_vectors.empty() ? std::span<const TestVector>() : request.test_vectors.at(index));
            } else {
                record.result.skip = {SkipReason::size_limit, "no shape of the variant fits the limit on tensor size"};
            }
            return record;
        }
    } catch (const InputError& error) {
        if (!context.skips_invalid_manifests) {
            throw;
        }
        contract_error = error.what();
    }
    record.result.skip = {SkipReason::invalid_manifest, contract_error};
    return record;
}

/// Counts the case, and sends its record unless it is a plain pass.
void report_case(CaseRecord record, const JobMessage& job, const Channel& parent, WorkerStatus& status) {
    CaseResult& result = record.result;
    if (!result.skip && result.find_fault({Kind::build, ""}) == nullptr) {
        status.coverage.add({1, result.coverage, record.c.values});
    }
    for (Fault& fault : result.faults) {
        fault.message += result.kernels.empty() ? "" : "; launched " + join_strings(result.kernels, ", ");
    }
    if (!result.has_passed() || !result.note.empty() || !result.kernels.empty() || job.options.observe) {
        parent.send(encode(WorkerReply(std::move(record))));
    }
}

/// Returns the index of the first case that did not run.
Index run_request(const RunContext& context, std::string& contract_error, DeviceSession& session,
                  const Contract& contract, const JobMessage& job, const Channel& parent, WorkerStatus& status) {
    const JobRequest& request = job.request;
    std::deque<CaseRecord> records;
    for (Index index = request.begin; index < request.end;) {
        if (Clock::now() > request.deadline) {
            return index;
        }
        status.case_index = index;
        // The number of concurrent cases doubles, so a kernel that often faults does so while there are few.
        const Index max_count =
            request.is_concurrent ? std::clamp<Index>(index - request.begin, 1, max_concurrent_cases) : 1;
        records.clear();
        session.run_concurrently(std::min(max_count, request.end - index), [&](Index offset) {
            status.concurrent_count = offset + 1;
            CaseRecord& record = records.emplace_back();
            record = run_indexed_case(context, contract_error, session, contract, request, index + offset);
        });
        if (session.is_context_lost()) {
            const auto failed = std::ranges::find_if(records, [](const CaseRecord& record) {
                return record.result.find_fault({Kind::api_error, ""}) != nullptr;
            });
            CaseRecord& record = failed == records.end() ? records.front() : *failed;
            record.index = index;
            report_case(std::move(record), job, parent, status);
            return index + 1;
        }
        for (CaseRecord& record : records) {
            const bool should_stop =
                request.stop_signature && record.result.find_fault(*request.stop_signature) != nullptr;
            report_case(std::move(record), job, parent, status);
            ++index;
            if (should_stop) {
                return index;
            }
        }
    }
    return request.end;
}

class Worker {
public:
    Worker(const RunContext& context, const Device& device, std::span<const Contract* const> contracts,
           const Channel& parent, WorkerStatus& status)
        : context_(context), device_(device), contracts_(contracts), parent_(parent), status_(status) {}

    void serve_jobs() {
        while (const auto message = parent_.receive()) {
            if (message->empty()) {
                continue;
            }
            const auto job = decode<JobMessage>(*message);
            status_.uses_forks = prepare_fork(job);
            if (!status_.uses_forks) {
                run_job(job);
            } else if (!serve_jobs_in_fork(job)) {
                return;
            }
        }
    }

private:
    DeviceSession open_session() {
        try {
            if (host_ == nullptr) {
                return {device_, context_.driver_defaults, timeout_};
            }
            return {device_,
                    make_host_backend(*host_, context_.adapter_libraries, device_, context_.driver_defaults, timeout_),
                    timeout_};
        } catch (const CaseAborted& aborted) {
            throw std::runtime_error(aborted.result.faults.at(0).message);
        }
    }

    /// Loading PoCL and building a program take as long as a thousand cases. So this process does only that, and a
    /// crash costs no more than a fork. Returns false if the driver's state would not survive one.
    bool prepare_fork(const JobMessage& job) {
        // A fork may have died in another phase.
        status_.phase = WorkerPhase::host;
        timeout_.end_driver_call();
        if (!may_fork_) {
            return false;
        }
        const Contract& contract = *contracts_[job.contract_index];
        status_.context.front() = '\0';
        session_.set_options(job.options);
        session_.build_program(contract, job.request.get_first_variant(contract));
        may_fork_ = count_own_threads() == 1;
        return may_fork_;
    }

    /// Returns whether this process can go on.
    bool serve_jobs_in_fork(const JobMessage& first_job) {
        std::ignore = ftruncate(STDERR_FILENO, 0);
        const siginfo_t exit_info = run_in_fork([&] {
            status_.fork_id = getpid();
            timeout_.end_driver_call();
            run_job(first_job);
            for (auto message = parent_.receive(); message && !message->empty(); message = parent_.receive()) {
                run_job(decode<JobMessage>(*message));
            }
            status_.fork_id = 0;
        });
        // A fork that ends on request resets its id.
        if (status_.fork_id.exchange(0) == 0 && exit_info.si_code == CLD_EXITED && exit_info.si_status == 0) {
            return true;
        }
        const bool has_died_in_launch = status_.phase == WorkerPhase::launching;
        status_.fork_exit_info = exit_info;
        // At any other time, the fork may have left part of a message in the channel.
        if (has_died_in_launch) {
            parent_.send(encode(WorkerReply(ForkCrash{})));
        }
        return has_died_in_launch;
    }

    void run_job(const JobMessage& job) {
        timeout_.start_job(job.request);
        session_.set_options(job.options);
        try {
            const Index end = run_request(context_, contract_errors_[job.contract_index], session_,
                                          *contracts_[job.contract_index], job, parent_, status_);
            timeout_.end_driver_call();
            const int max_builds =
                device_.is_simulator() && host_ == nullptr ? max_builds_per_simulator_worker : max_builds_per_worker;
            parent_.send(encode(
                WorkerReply(JobCompletion{end, session_.is_context_lost(), session_.get_build_count() >= max_builds})));
        } catch (const std::exception& error) {
            parent_.send(encode(WorkerReply(WorkerError{error.what()})));
        }
    }

    const RunContext& context_;
    const Device& device_;
    std::span<const Contract* const> contracts_;
    const Channel& parent_;
    WorkerStatus& status_;
    const Host* host_ = find_host(context_.contracts);
    bool may_fork_ = host_ == nullptr && device_.has_tuning() && !context_.driver_defaults;
    AdaptiveTimeout timeout_{status_, device_};
    DeviceSession session_ = open_session();
    std::vector<std::string> contract_errors_ = std::vector<std::string>(contracts_.size());
};

}  // namespace

void retain_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

void serve_jobs(const RunContext& context, const Device& device, std::span<const Contract* const> contracts,
                const Channel& parent, WorkerStatus& status) {
    retain_freed_memory();
    Worker worker(context, device, contracts, parent, status);
    worker.serve_jobs();
}

}  // namespace clvet
