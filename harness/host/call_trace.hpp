#pragma once

#include <map>
#include <mutex>

#include "harness/contract/case_result.hpp"
#include "harness/contract/host_engine.hpp"
#include "harness/device/opencl.hpp"

namespace clvet {
namespace simulator {
struct Record;
}

/// A kernel of the engine.
struct EngineKernel {
    std::string name;
    const std::string* program_text = nullptr;  ///< Empty if the program came from a binary.
    const KernelFile* file = nullptr;           ///< Null if no file of the checkout defines it.

    [[nodiscard]] std::string get_label() const;
};

/// What OpenCL saw during one call of an adapter.
struct CallSummary {
    /// The kernels whose output the engine used, in the order of their first launch.
    std::vector<const EngineKernel*> kernels;
    CaseResult result;                 ///< The faults, note and skip of the detectors and of failed commands.
    cl_int error_code = CL_SUCCESS;    ///< Of the first failed command.
    std::optional<Fault> build_error;  ///< The first. An engine may recover from it.
    std::string ignored_error;         ///< The first failure of another function, from which it may recover too.
    /// Kernels with a launch that was taken for a tuning trial, but whose time the engine never asked for.
    std::set<const EngineKernel*> untimed_kernels;
};

/// Collects a `CallSummary`. An engine's threads and the simulator's callback may use it concurrently.
class CallTrace {
public:
    /// Call it before the launch, so that a record can be attributed to the kernel.
    void begin_launch(const EngineKernel& kernel, bool is_trial);
    /// `event` is null if the engine asked for none.
    void end_launch(const EngineKernel& kernel, cl_int status, cl_event event, std::uint64_t duration);
    /// The duration of the launch that has this event, which from then on counts as a trial if `is_tuning`.
    std::optional<std::uint64_t> query_duration(cl_event event, bool is_tuning);

    void add_build_error(Fault fault);
    void add_command_error(cl_int code, const std::string& message);
    void add_record(const simulator::Record& record);

    /// Returns the summary, and starts a new one.
    CallSummary take_summary();

private:
    struct LaunchEntry {
        const EngineKernel* kernel;
        std::uint64_t duration;
        bool is_presumed_trial;
        bool is_timed = false;
    };

    [[nodiscard]] Fault convert_finding(const simulator::Record& record, Kind kind) const;

    std::recursive_mutex mutex_;
    CallSummary summary_;
    std::vector<LaunchEntry> launches_;
    std::map<cl_event, std::size_t> launch_indices_;
    std::map<std::string, const EngineKernel*, std::less<>> kernels_by_name_;
};

}  // namespace clvet
