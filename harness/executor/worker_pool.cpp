#include "harness/executor/worker_pool.hpp"

#include <poll.h>
#include <sys/mman.h>

#include <deque>
#include <list>
#include <set>

#include "harness/executor/messages.hpp"
#include "harness/executor/worker.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

constexpr int poll_interval_ms = 15;

std::shared_ptr<WorkerStatus> make_shared_status() {
    void* const memory = mmap(nullptr, sizeof(WorkerStatus), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        throw std::bad_alloc();
    }
    return {new (memory) WorkerStatus, [](WorkerStatus* status) { munmap(status, sizeof(WorkerStatus)); }};
}

/// Equal for jobs that start with the same build.
std::size_t hash_program(const Job& job) {
    const auto& [contract, device, options] = job.target;
    const Program program = contract->program(options.build_group.empty() ? job.request.get_first_variant(*contract)
                                                                          : options.build_group.front());
    return std::hash<std::string>{}(format_text("{} {} {} {} {}", device->get_label(),
                                                options.source_text.value_or(contract->source().path.string()),
                                                program.options, program.preamble, options.build_options));
}

/// The parent's side of one worker process.
struct WorkerHandle {
    WorkerHandle(const RunContext& context, const Device& device, std::span<const Contract* const> contracts)
        : device(&device),
          contract_count(contracts.size()),
          process([&](const Channel& parent) { serve_jobs(context, device, contracts, parent, *status); }) {}

    [[nodiscard]] double get_cpu_seconds() const {
        const pid_t fork_id = status->fork_id;
        return clvet::get_cpu_seconds(fork_id != 0 ? fork_id : process.get_id());
    }

    /// Call it at regular intervals.
    bool has_timed_out() {
        const double timeout_seconds = status->timeout_seconds;
        if (const Index count = status->phase_count; count != phase_count) {
            phase_count = count;
            phase_start_time = Clock::now();
            phase_start_cpu_seconds = get_cpu_seconds();
            return false;
        }
        const double wall_seconds = std::chrono::duration<double>(Clock::now() - phase_start_time).count();
        // Load does not add to CPU time. Wall time detects a deadlock, and serves for GPUs.
        return device->cpu ? get_cpu_seconds() - phase_start_cpu_seconds > timeout_seconds ||
                                 wall_seconds > 10 * timeout_seconds + 2
                           : wall_seconds > timeout_seconds + 1;
    }

    /// Describes an exit or a timeout as a fault of the current case. Ends the worker if it is retired.
    WorkerFailure classify_exit(bool is_timeout) {
        std::string exit_status = is_retired ? process.end() : "";
        if (const auto exit_info = std::exchange(status->fork_exit_info, std::nullopt)) {
            exit_status = describe_process_end(*exit_info);
        }
        const double timeout_seconds = status->timeout_seconds;
        const std::string event = is_timeout ? format_text("did not finish within {:.2g} s", timeout_seconds)
                                             : "died of " + exit_status;  // Released baselines may match this text.
        Fault fault{{is_timeout ? Kind::hang : Kind::crash, ""},
                    format_text("{}the kernel {}", std::string_view(status->context.data()), event),
                    process.read_stderr_tail()};
        if (status->phase == WorkerPhase::building) {
            fault.signature.kind = Kind::build;
            fault.message = "the compiler " + event;
        } else if (status->phase == WorkerPhase::loading) {
            fault.message = format_text("the driver {} while loading", event);
        } else if (status->phase == WorkerPhase::engine) {
            const std::string_view kernel(status->context.data());
            fault.message = format_text("the engine {}{}{}", event, kernel.empty() ? "" : " after it launched ",
                                        kernel.substr(0, kernel.rfind(": ")));
        } else if (status->phase == WorkerPhase::host) {
            fault.message =
                format_text("the worker {} outside a launch, as when a kernel has damaged its memory", event);
        }
        return {std::move(fault), status->phase, timeout_seconds, status->may_be_compiling};
    }

    const Device* device;
    std::size_t contract_count;  ///< The process has a copy of this many of the pool's contracts.
    std::shared_ptr<WorkerStatus> status = make_shared_status();
    Process process;
    std::shared_ptr<Job> job;
    std::size_t program_hash = 0;  ///< Of its latest job.
    std::set<std::size_t> built_programs;
    Clock::time_point job_start_time;
    bool is_retired = false;
    Index phase_count = -1;
    Clock::time_point phase_start_time;
    double phase_start_cpu_seconds = 0;
};

class WorkerPool : public JobRunner {
public:
    WorkerPool(const RunContext& context, int max_busy_workers)
        : context_(context), max_busy_workers_(max_busy_workers) {
        for (const auto& contract : context.contracts) {
            contracts_.push_back(contract.get());
        }
    }

    void submit_job(std::shared_ptr<Job> job) override {
        const auto position = job->has_priority ? queue_.begin() : queue_.end();
        const std::size_t program_hash = hash_program(*job);
        queue_.insert(position, {std::move(job), program_hash});
    }

    std::vector<std::shared_ptr<Job>> poll_jobs() override {
        is_interrupted() ? cancel_jobs() : dispatch_jobs();
        std::vector<WorkerHandle*> busy_workers;
        std::vector<pollfd> channels;
        for (WorkerHandle& worker : workers_) {
            if (worker.job) {
                busy_workers.push_back(&worker);
                channels.push_back({worker.process.get_channel().get_descriptor(), POLLIN, 0});
            }
        }
        poll(channels.data(), channels.size(), completed_.empty() ? poll_interval_ms : 0);
        for (std::size_t i = 0; i < busy_workers.size(); ++i) {
            if (channels[i].revents != 0) {
                receive_reply(*busy_workers[i]);
            } else if (busy_workers[i]->has_timed_out()) {
                busy_workers[i]->is_retired = true;
                handle_worker_exit(*busy_workers[i], true);
            }
        }
        workers_.remove_if([](const WorkerHandle& worker) { return worker.is_retired; });
        return std::exchange(completed_, {});
    }

private:
    struct QueueEntry {
        std::shared_ptr<Job> job;
        std::size_t program_hash;
    };

    void dispatch_jobs() {
        auto busy_count =
            std::ranges::count_if(workers_, [](const WorkerHandle& worker) { return worker.job != nullptr; });
        while (busy_count < max_busy_workers_ && !queue_.empty()) {
            const auto next = find_next_entry();
            auto [job, program_hash] = std::move(*next);
            queue_.erase(next);
            JobRequest& request = job->request;
            const auto now = Clock::now();
            request.deadline = job->time_limit ? std::min(request.deadline, now + *job->time_limit) : request.deadline;
            if (now > request.deadline || (job->is_obsolete && job->is_obsolete())) {
                completed_.push_back(std::move(job));
                continue;
            }
            const std::size_t contract_index = register_contract(job->target.contract);
            WorkerHandle& worker = acquire_worker(*job, program_hash, contract_index);
            // The worker itself builds a new program, so that its later forks have it too.
            const bool is_new_program = worker.built_programs.insert(program_hash).second;
            if (worker.status->uses_forks && (is_new_program || job->use_fresh_process)) {
                worker.process.get_channel().send("");
            }
            worker.status->case_index = request.begin;
            worker.status->concurrent_count = 1;
            worker.status->coverage = {};
            worker.status->max_launch_seconds = 0;
            worker.phase_count = -1;
            worker.program_hash = program_hash;
            worker.job_start_time = now;
            worker.process.get_channel().send(encode(JobMessage{contract_index, job->target.options, request}));
            worker.job = std::move(job);
            ++busy_count;
        }
    }

    /// Compiling is the main cost, so each program should be built by one worker only.
    std::deque<QueueEntry>::iterator find_next_entry() {
        enum class Cost : std::uint8_t { no_build, new_build, duplicate_build };
        const auto estimate_cost = [&](const QueueEntry& entry) {
            Cost cost = Cost::new_build;
            for (const WorkerHandle& worker : workers_) {
                if (worker.program_hash == entry.program_hash && cost != Cost::no_build) {
                    cost = worker.job ? Cost::duplicate_build : Cost::no_build;
                }
            }
            return entry.job->has_priority ? Cost::no_build : cost;
        };
        const auto ready = std::ranges::find(queue_, Cost::no_build, estimate_cost);
        return ready != queue_.end() ? ready : std::ranges::min_element(queue_, {}, estimate_cost);
    }

    /// A contract is code, so it reaches a worker by fork, and only workers that start later can run it.
    std::size_t register_contract(const Contract* contract) {
        if (!std::ranges::contains(contracts_, contract)) {
            contracts_.push_back(contract);
        }
        return std::ranges::find(contracts_, contract) - contracts_.begin();
    }

    WorkerHandle& acquire_worker(const Job& job, std::size_t program_hash, std::size_t contract_index) {
        auto idle = workers_.end();
        for (auto worker = workers_.begin(); worker != workers_.end(); ++worker) {
            if (!worker->job && worker->device == job.target.device &&
                (idle == workers_.end() || worker->program_hash == program_hash)) {
                idle = worker;
            }
        }
        if (idle != workers_.end()) {
            if ((!job.use_fresh_process || idle->status->uses_forks) && contract_index < idle->contract_count) {
                return *idle;
            }
            workers_.erase(idle);
        }
        return workers_.emplace_back(context_, *job.target.device, contracts_);
    }

    void receive_reply(WorkerHandle& worker) {
        const auto message = worker.process.get_channel().receive();
        if (!message) {
            worker.is_retired = true;
            handle_worker_exit(worker, false);
            return;
        }
        auto reply = decode<WorkerReply>(*message);
        if (auto* record = std::get_if<CaseRecord>(&reply)) {
            worker.job->result.records.push_back(std::move(*record));
        } else if (const auto* completion = std::get_if<JobCompletion>(&reply)) {
            worker.is_retired = completion->is_context_lost || completion->is_worker_retiring;
            worker.job->result.is_context_lost = completion->is_context_lost;
            complete_job(worker, completion->end);
        } else if (std::holds_alternative<ForkCrash>(reply)) {
            handle_worker_exit(worker, false);
        } else {
            throw InputError("{}", std::get<WorkerError>(reply).message);
        }
    }

    void handle_worker_exit(WorkerHandle& worker, bool is_timeout) {
        JobResult& result = worker.job->result;
        result.worker_failure = worker.classify_exit(is_timeout);
        const Index index = worker.status->case_index;
        std::erase_if(result.records, [index](const CaseRecord& record) { return record.index >= index; });
        complete_job(worker, index);
    }

    void complete_job(WorkerHandle& worker, Index end) {
        JobResult& result = worker.job->result;
        result.end = end;
        result.coverage = worker.status->coverage;
        result.concurrent_count = worker.status->concurrent_count;
        result.max_launch_seconds = worker.status->max_launch_seconds;
        result.elapsed = Clock::now() - worker.job_start_time;
        completed_.push_back(std::move(worker.job));
    }

    void cancel_jobs() {
        for (WorkerHandle& worker : workers_) {
            if (worker.job) {
                // Records that are still in the channel are lost, so only the cases up to the last one received count.
                JobResult& result = worker.job->result;
                result.end = result.records.empty() ? result.end : result.records.back().index + 1;
                completed_.push_back(std::move(worker.job));
            }
        }
        workers_.clear();
        for (QueueEntry& entry : std::exchange(queue_, {})) {
            completed_.push_back(std::move(entry.job));
        }
    }

    const RunContext& context_;
    int max_busy_workers_;
    std::vector<const Contract*> contracts_;
    std::deque<QueueEntry> queue_;
    std::list<WorkerHandle> workers_;
    std::vector<std::shared_ptr<Job>> completed_;
};

}  // namespace

std::unique_ptr<JobRunner> make_worker_pool(const RunContext& context, int max_busy_workers) {
    return std::make_unique<WorkerPool>(context, max_busy_workers);
}

}  // namespace clvet
