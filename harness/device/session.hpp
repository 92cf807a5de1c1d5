#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/contract/case_result.hpp"
#include "harness/contract/contract.hpp"
#include "harness/device/device.hpp"
#include "harness/device/launch_recorder.hpp"

namespace clvet {

/// Is notified around each long driver call, so that another process can enforce a timeout. The base class ignores
/// them.
class TimeoutMonitor {
public:
    TimeoutMonitor() = default;
    TimeoutMonitor(const TimeoutMonitor&) = delete;
    TimeoutMonitor& operator=(const TimeoutMonitor&) = delete;
    virtual ~TimeoutMonitor() = default;

    virtual void begin_build() {}
    /// Some drivers compile again at a kernel's first launch, or at each new local size.
    virtual void begin_launch(double /*work*/, bool /*is_first_launch*/, bool /*compiles_each_local_size*/) {}
    /// An engine's own code runs, or continues after a build or launch.
    virtual void begin_host_call(double /*work*/) {}
    virtual void end_driver_call() {}
    /// Sets the prefix of the message that reports a later crash or hang.
    virtual void set_context(std::string_view /*context*/) {}
};

/// Deviations from the way the host would run a case.
struct ExecutionOptions {
    std::string build_options{};  ///< Appended to the host's.
    /// Replaces the text of the contract's source. A changed signature or a missing entry point is then a build fault.
    std::optional<std::string> source_text{};
    bool busy_queue = false;          ///< Other work competes for the device during each launch.
    bool observe = false;             ///< The result keeps the outputs.
    std::vector<Case> build_group{};  ///< Variants to compile in one program with the case's own, to save time.
    bool use_detectors = true;        ///< Otherwise the simulator only computes the values.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(build_options, source_text, busy_queue, observe, build_group, use_detectors);
    }
};

/// The operations that are exact on a device when their result is representable. OpenCL does not guarantee it.
struct ExactOperations {
    bool mad = true;
    bool dot = true;
    bool division = true;
};

/// Launches kernels on one device. Its functions throw CaseAborted for build failures, API errors and skips.
class DeviceSession {
public:
    /// The memory of each argument, by index. It is valid until the next launch.
    struct LaunchResult {
        std::span<const Region> before;
        std::span<const Region> after;
    };

    /// What executes the launches: an OpenCL driver, or a recorder.
    class Backend {
    public:
        Backend() = default;
        Backend(const Backend&) = delete;
        Backend& operator=(const Backend&) = delete;
        virtual ~Backend() = default;

        virtual void set_options(const ExecutionOptions& /*options*/) {}
        virtual void select_variant(const KernelContract& contract, const Case& c, const Launch& launch) = 0;
        virtual void build_program(const Contract& /*contract*/, const Case& /*variant*/) {}
        virtual LaunchResult launch_kernel(const Launch& launch, const Operands& operands, double work,
                                           StagingOptions staging, CaseResult& result) = 0;
        virtual Index run_concurrently(Index /*max_count*/, const std::function<void(Index)>& run_case) {
            run_case(0);
            return 1;
        }
        virtual ExactOperations find_exact_operations() { return {}; }
        /// After a failed OpenCL call, the skip that replaces the API error if the driver attributes it to itself.
        virtual std::optional<Skip> take_detector_failure() { return std::nullopt; }
        [[nodiscard]] virtual int get_build_count() const { return 0; }
    };

    /// Loads the driver. Unless `use_driver_defaults` is set, it is tuned for testing kernels rather than itself.
    /// Standard error must be a file of this process alone.
    DeviceSession(const Device& device, bool use_driver_defaults, TimeoutMonitor& monitor);
    DeviceSession(const Device& device, std::unique_ptr<Backend> backend, TimeoutMonitor& monitor)
        : device_(device), monitor_(monitor), backend_(std::move(backend)) {}

    [[nodiscard]] const Device& get_device() const { return device_; }
    [[nodiscard]] int get_build_count() const { return backend_->get_build_count(); }
    /// On a GPU, a kernel's fault is reported as a failed call, and every later call of the process fails too.
    [[nodiscard]] bool is_context_lost() const { return is_context_lost_; }
    [[nodiscard]] TimeoutMonitor& get_monitor() const { return monitor_; }
    [[nodiscard]] const ExecutionOptions& get_options() const { return options_; }
    void set_options(ExecutionOptions options);

    /// Builds a variant ahead of its cases, which report any failure.
    void build_program(const Contract& contract, const Case& variant) { backend_->build_program(contract, variant); }
    /// Builds the case's variant for the following launches. Throws InputError if its signature is not the contract's.
    void select_kernel(const KernelContract& contract, const Case& c, const Launch& launch);
    /// Stages the operands and runs the selected kernel. Adds the faults of guard pages and detectors to `result`.
    LaunchResult launch(const Launch& launch, const Operands& operands, double work, StagingOptions staging,
                        CaseResult& result);
    /// Calls `run_case(index)` for indices from 0, and returns their number. Up to `max_count` cases take turns between
    /// their launches, which the device then executes together. A crash or a lost context may be due to any of them.
    Index run_concurrently(Index max_count, const std::function<void(Index)>& run_case) {
        return backend_->run_concurrently(max_count, run_case);
    }
    /// The device's arithmetic, after a probe of the operations that `source` uses.
    Arithmetic probe_arithmetic(const Source& source);

    /// The program of a case's variant. Consecutive cases share it, so the latest one is cached.
    const Program& get_program(const Contract& contract, const Case& c);

private:
    template <class Call>
    decltype(auto) translate_api_errors(const Call& call);

    const Device& device_;
    TimeoutMonitor& monitor_;
    ExecutionOptions options_;
    bool is_context_lost_ = false;
    std::pair<const Contract*, Case> program_key_;
    Program program_;
    std::optional<ExactOperations> exact_operations_;
    std::unique_ptr<Backend> backend_;
};

}  // namespace clvet
