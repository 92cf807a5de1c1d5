#pragma once

#include <algorithm>
#include <utility>

#include "harness/executor/worker.hpp"

namespace clvet {

/// Sets the timeout of each launch from its work and the speed measured so far.
class AdaptiveTimeout : public TimeoutMonitor {
public:
    AdaptiveTimeout(WorkerStatus& status, const Device& device)
        : status_(status), may_recompile_(device.has_detectors), seconds_(device.has_detectors ? 0.2 : 0.002) {}

    void start_job(const JobRequest& request) {
        level_ = std::to_underlying(request.timeout_level);
        is_compiled_ = request.is_compiled;
    }
    void begin_build() override { enter_phase(WorkerPhase::building, build_timeout_seconds); }
    void begin_launch(double work, bool is_first_launch, bool has_new_local_size) override {
        const bool may_compile = has_new_local_size || (is_first_launch && !is_compiled_);
        status_.may_be_compiling = may_compile;
        const double device_base = (may_compile ? std::array{1.5, 3.0, 30.0} : std::array{0.03, 0.3, 3.0}).at(level_);
        const double base = may_recompile_ ? std::array{1.0, 3.0, 8.0}.at(level_) : device_base;
        enter_phase(WorkerPhase::launching, base + std::array{10, 20, 200}.at(level_) * work * seconds_ / work_);
        timed_work_ = is_first_launch || has_new_local_size ? 0 : work;
        start_time_ = Clock::now();
    }
    void begin_host_call(double work) override {
        record_launch_time();
        // On a device, the phase includes the execution of the launches, and any compiling that they cause.
        enter_phase(WorkerPhase::engine, std::array{3, 10, 60}.at(level_) * (1 + work * engine_seconds_per_work));
        timed_work_ = 0;
        start_time_ = Clock::now();
    }
    void end_driver_call() override {
        record_launch_time();
        enter_phase(WorkerPhase::host, host_timeout_seconds);
    }
    void set_context(std::string_view context) override {
        status_.context.at(context.copy(status_.context.data(), status_.context.size() - 1)) = '\0';
    }

private:
    static constexpr double host_timeout_seconds = 600;
    static constexpr double build_timeout_seconds = 120;
    static constexpr double engine_seconds_per_work = 1e-7;

    void record_launch_time() {
        if (status_.phase == WorkerPhase::launching || status_.phase == WorkerPhase::engine) {
            const double seconds = std::chrono::duration<double>(Clock::now() - start_time_).count();
            status_.max_launch_seconds = std::max(status_.max_launch_seconds, seconds);
            work_ += timed_work_;
            seconds_ += timed_work_ > 0 ? seconds : 0;
        }
    }

    void enter_phase(WorkerPhase phase, double timeout_seconds) {
        // In this order, the parent never applies a short timeout to the time of a long phase.
        ++status_.phase_count;
        status_.timeout_seconds.store(timeout_seconds, std::memory_order_release);
        status_.phase.store(phase, std::memory_order_release);
    }

    WorkerStatus& status_;
    bool may_recompile_;  ///< The simulator optimises a kernel at any launch, once it has run long enough.
    std::size_t level_ = 0;
    bool is_compiled_ = false;
    double seconds_;  ///< With `work_`, a conservative prior that measurements soon outweigh.
    double work_ = 1e4;
    double timed_work_ = 0;
    Clock::time_point start_time_;
};

}  // namespace clvet
