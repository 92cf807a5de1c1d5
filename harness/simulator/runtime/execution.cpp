#include "harness/simulator/runtime/execution.hpp"

#include <algorithm>
#include <cfenv>
#include <ctime>

namespace clvet::simulator {
namespace {

thread_local Execution* current_execution = nullptr;

struct RunStopped : std::exception {};

// Starting and joining threads takes a fraction of this.
constexpr std::chrono::microseconds min_parallel_duration{500};
constexpr std::uint64_t helper_check_interval = 256;
constexpr std::uint64_t timer_interval = 16384;

std::chrono::nanoseconds get_thread_cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Kernels round to nearest and mask exceptions, whatever the host program has chosen.
class FloatingPointScope {
public:
    explicit FloatingPointScope(bool flushes_subnormals) {
        fegetmode(&saved_mode_);
        fesetmode(FE_DFL_MODE);
        if (flushes_subnormals) {
            femode_t mode;
            fegetmode(&mode);
#ifdef __x86_64__
            mode.__mxcsr |= 0x8040;  // FTZ and DAZ
#else
            mode |= 1U << 24;  // FZ of AArch64
#endif
            fesetmode(&mode);
        }
    }
    FloatingPointScope(const FloatingPointScope&) = delete;
    FloatingPointScope& operator=(const FloatingPointScope&) = delete;
    ~FloatingPointScope() { fesetmode(&saved_mode_); }

private:
    femode_t saved_mode_{};
};

std::uint32_t get_work_group_size(const Launch& launch) {
    return static_cast<std::uint32_t>(launch.local_size[0] * launch.local_size[1] * launch.local_size[2]);
}

}  // namespace

Execution::Execution(const BoundLaunch& launch, RunOptions options, WorkGroupQueue& queue, std::size_t thread_index)
    : launch_(launch),
      options_(std::move(options)),
      queue_(queue),
      sites_(get_kernel().sites.data()),
      objects_(launch.objects.get_objects()),
      // Lock-step execution starts when the race detector finds that it makes a difference. Its cells also show
      // whether threads have communicated.
      detects_races_(queue.start_helpers != nullptr ||
                     (!options_.is_repetition && (launch.launch.are_checks_enabled || launch.launch.is_lock_step))),
      has_plain_tracking_(!options_.is_lock_step && options_.race_queries.empty()),
      has_uninitialised_read_(objects_.size(), options_.is_repetition),
      races_(launch.objects.get_shadows(), get_work_group_size(launch.launch), launch.launch.sub_group_size),
      log_(*this, launch.kernel_name, launch.code, objects_, !options_.is_repetition),
      scheduler_(*this, thread_index) {
    const Launch& range = launch.launch;
    for (std::size_t dimension = 0; dimension < range.global_size.size(); ++dimension) {
        global_offset[dimension] = range.global_offset[dimension];
        global_size[dimension] = range.global_size[dimension];
        enqueued_local_size[dimension] = range.local_size[dimension];
        group_count[dimension] =
            (range.global_size[dimension] + range.local_size[dimension] - 1) / range.local_size[dimension];
    }
    dimension_count = range.dimension_count;
    max_sub_group_size = range.sub_group_size;
    enqueued_sub_group_count = (get_work_group_size(range) + max_sub_group_size - 1) / max_sub_group_size;
    options_.fill_patterns.resize(objects_.size());
    fill_patterns = options_.fill_patterns.data();
    direct_ranges = launch.objects.get_direct_ranges();
    result_.launch.counters.resize(get_kernel().counter_count);
    counters = result_.launch.counters.data();
    if (thread_index == 0 && queue.start_helpers) {
        helper_start_time_ = std::chrono::steady_clock::now() + min_parallel_duration;
    }
}

Execution& Execution::get_current() { return *current_execution; }

std::uint64_t Execution::count_steps(std::uint64_t count) {
    constexpr std::int64_t check_interval = 4096;
    std::uint64_t& step_count = result_.launch.step_count;
    step_count += count + (issued_steps_ - remaining_steps);
    remaining_steps = issued_steps_ = options_.is_lock_step || timer_.outermost_loop ? 0 : check_interval;
    if (step_count > options_.max_step_count || queue_.is_stopped()) {
        throw RunStopped();
    }
    if (step_count >= next_helper_check_) {
        next_helper_check_ = step_count + helper_check_interval;
        start_helpers_if_due();
    }
    return step_count;
}

void Execution::start_helpers_if_due() {
    if (helper_start_time_ && !result_.depends_on_order() && std::chrono::steady_clock::now() > *helper_start_time_) {
        helper_start_time_.reset();
        queue_.start_helpers();
    }
}

void Execution::start_work_group(std::uint64_t group_index) {
    group_index_ = group_index;
    timer_ = {.next_step = result_.launch.step_count + timer_interval};
}

void Execution::check_timeout(std::uint32_t site) {
    const std::chrono::duration<double> timeout = launch_.launch.timeout;
    if (timer_.outermost_loop && sites_[site].order > sites_[*timer_.outermost_loop].order) {
        timer_.outermost_loop = site;
    }
    if (result_.launch.step_count < timer_.next_step || timeout.count() == 0 || options_.is_repetition) {
        return;
    }
    timer_.next_step = result_.launch.step_count + timer_interval;
    const std::chrono::nanoseconds now = get_thread_cpu_time();
    timer_.start_time = timer_.start_time.value_or(now);
    const std::chrono::nanoseconds elapsed = now - timer_.start_time.value_or(now);
    if (scheduler_.runs_quick_code()) {
        // The timeout applies to optimised code, so that it does not depend on the content of the cache.
        result_.needs_optimised_code = elapsed > 4 * get_code().estimate_optimisation_time();
    } else if (timer_.outermost_loop && elapsed > timeout) {
        log_.report_hang(get_position(*timer_.outermost_loop), timeout);
        result_.launch.has_timed_out = true;
    } else if (!timer_.outermost_loop && elapsed > 0.9 * timeout) {
        // From here on each iteration is seen, so the loop that is reported does not depend on timing.
        timer_.outermost_loop = site;
    }
    if (result_.needs_optimised_code || result_.launch.has_timed_out) {
        throw RunStopped();
    }
}

RunResult Execution::run_to_completion() {
    const KernelDescription& kernel = get_kernel();
    // The processor would flush double precision too, which no device does.
    const FloatingPointScope scope((launch_.launch.flushes_subnormals || kernel.requests_flush_to_zero) &&
                                   !kernel.uses_double);
    current_execution = this;
    try {
        scheduler_.run_work_groups(queue_);
        result_.is_complete = true;
    } catch (const RunStopped&) {
        result_.is_complete = false;
    }
    result_.launch.findings = std::move(log_.get_findings());
    return std::move(result_);
}

}  // namespace clvet::simulator
