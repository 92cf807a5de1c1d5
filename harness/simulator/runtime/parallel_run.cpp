// Runs work-groups on several threads, with the results of one thread.
//
// Each thread has its own race detector and local memory. Work-groups that do not communicate give the same results in
// any order. If the threads' records show that some did, the run is undone and repeated on one thread.
#include <algorithm>
#include <deque>
#include <system_error>
#include <thread>

#include "harness/simulator/runtime/execution.hpp"

namespace clvet::simulator {
namespace {

// Each waiting work-item has a stack of two mappings, and Linux allows a process about 65,000.
constexpr std::uint64_t max_concurrent_work_items = 8192;

std::uint64_t count_work_groups(const Launch& launch) {
    std::uint64_t count = 1;
    for (std::size_t axis = 0; axis < launch.global_size.size(); ++axis) {
        count *= (launch.global_size[axis] + launch.local_size[axis] - 1) / launch.local_size[axis];
    }
    return count;
}

auto get_group_order(const Access& access) {
    return std::tuple(access.group_id[2], access.group_id[1], access.group_id[0]);
}

// Keeps the occurrence of each finding that one thread would have seen first.
void merge_findings(std::vector<Finding>& findings) {
    std::ranges::stable_sort(findings, {}, [](const Finding& finding) { return get_group_order(finding.access); });
    const auto get_subject = [](const Finding& finding) {
        return std::tie(finding.kind, finding.is_note, finding.object_tag, finding.access.location);
    };
    std::vector<Finding> merged;
    for (Finding& finding : findings) {
        if (const auto first = std::ranges::find(merged, get_subject(finding), get_subject); first != merged.end()) {
            first->count += finding.count;
        } else {
            merged.push_back(std::move(finding));
        }
    }
    findings = std::move(merged);
}

void merge_uninitialised_reads(std::vector<UninitialisedRead>& reads) {
    std::ranges::stable_sort(reads, {}, &UninitialisedRead::group_index);
    std::vector<UninitialisedRead> merged;
    for (UninitialisedRead& read : reads) {
        if (!std::ranges::contains(merged, read.tag, &UninitialisedRead::tag)) {
            merged.push_back(std::move(read));
        }
    }
    reads = std::move(merged);
}

void append_result(RunResult& total, RunResult part) {
    std::ranges::move(part.launch.findings, std::back_inserter(total.launch.findings));
    std::ranges::move(part.uninitialised_reads, std::back_inserter(total.uninitialised_reads));
    std::ranges::transform(total.launch.counters, part.launch.counters, total.launch.counters.begin(), std::plus{});
    total.launch.step_count += part.launch.step_count;
    total.launch.has_timed_out |= part.launch.has_timed_out;
    total.is_complete &= part.is_complete;
    total.needs_optimised_code |= part.needs_optimised_code;
}

class ParallelRun {
public:
    ParallelRun(const BoundLaunch& launch, const RunOptions& options, std::uint64_t thread_count)
        : launch_(launch), options_(options), queue_(count_work_groups(launch.launch)) {
        if (thread_count > 1) {
            queue_.start_helpers = [this, thread_count] { start_helpers(thread_count - 1); };
        }
    }

    // Returns `std::nullopt` if the result may differ from that of one thread.
    std::optional<RunResult> run_to_completion() {
        RunThread first;
        run_thread(first, launch_.objects, 0);
        threads_.clear();
        bool depends_on_order = first.result.depends_on_order();
        std::exception_ptr exception = first.exception;
        for (RunThread& helper : helpers_) {
            depends_on_order |= helper.result.depends_on_order();
            exception = exception ? exception : helper.exception;
        }
        if (exception) {
            std::rethrow_exception(exception);
        }
        if (helpers_.empty()) {
            return std::move(first.result);
        }
        if (have_threads_communicated()) {
            launch_.code.has_communicating_work_groups = true;
            return std::nullopt;
        }
        if (depends_on_order) {
            return std::nullopt;
        }
        for (RunThread& helper : helpers_) {
            append_result(first.result, std::move(helper.result));
        }
        merge_findings(first.result.launch.findings);
        merge_uninitialised_reads(first.result.uninitialised_reads);
        first.result.is_complete &= first.result.launch.step_count <= options_.max_step_count;
        return std::move(first.result);
    }

private:
    struct RunThread {
        RunResult result;
        std::exception_ptr exception;
    };

    void run_thread(RunThread& thread, ObjectTable& objects, std::size_t thread_index) {
        try {
            const BoundLaunch launch{launch_.launch, launch_.kernel_name, launch_.code, objects};
            thread.result = Execution(launch, options_, queue_, thread_index).run_to_completion();
        } catch (const std::exception&) {
            thread.exception = std::current_exception();
        }
        if (!thread.result.is_complete) {
            queue_.request_stop();
        }
    }

    void start_helpers(std::uint64_t max_count) {
        const std::uint64_t count = std::min(max_count, queue_.count_remaining());
        queue_.set_thread_count(count + 1);
        for (std::size_t index = 1; index <= count; ++index) {
            ObjectTable& objects = helper_objects_.emplace_back(launch_.objects, ObjectTable::ForOtherThread{});
            try {
                threads_.emplace_back(&ParallelRun::run_thread, this, std::ref(helpers_.emplace_back()),
                                      std::ref(objects), index);
            } catch (const std::system_error&) {
                // At the limit of threads, those that exist run all work-groups.
                helpers_.pop_back();
                return;
            }
        }
    }

    bool have_threads_communicated() {
        std::deque<ShadowMemory>& shadows = launch_.objects.get_shadows();
        for (std::size_t index = 0; index < shadows.size(); ++index) {
            std::vector<const ShadowMemory*> views{&shadows[index]};
            for (ObjectTable& objects : helper_objects_) {
                views.push_back(&objects.get_shadows()[index]);
            }
            if (ShadowMemory::have_conflict(views, RaceDetector::has_write)) {
                return true;
            }
        }
        return false;
    }

    const BoundLaunch& launch_;
    const RunOptions& options_;
    WorkGroupQueue queue_;
    std::deque<ObjectTable> helper_objects_;
    std::deque<RunThread> helpers_;
    std::vector<std::jthread> threads_;
};

std::uint64_t choose_thread_count(const BoundLaunch& launch, const RunOptions& options) {
    if (!options.race_queries.empty() || launch.code.has_communicating_work_groups) {
        return 1;
    }
    const Size3& size = launch.launch.local_size;
    const KernelDescription& kernel = launch.code.get_description();
    const bool has_waiting_items = kernel.may_wait || kernel.may_spin || options.is_lock_step;
    const std::uint64_t stack_count = has_waiting_items ? size[0] * size[1] * size[2] : 1;
    return std::min({std::uint64_t{launch.launch.thread_count}, std::uint64_t{max_thread_count},
                     max_concurrent_work_items / stack_count, count_work_groups(launch.launch)});
}

}  // namespace

RunResult run_once(const BoundLaunch& launch, const RunOptions& options) {
    for (std::uint64_t thread_count = choose_thread_count(launch, options);;) {
        std::optional<RunResult> result = ParallelRun(launch, options, thread_count).run_to_completion();
        if (!result) {
            thread_count = 1;
        } else if (result->needs_optimised_code) {
            launch.code.optimise_code();
        } else {
            return std::move(*result);
        }
        std::ranges::for_each(launch.objects.get_shadows(), &ShadowMemory::restore_originals);
        std::ranges::for_each(launch.objects.get_shadows(), &ShadowMemory::clear_cells);
    }
}

}  // namespace clvet::simulator
