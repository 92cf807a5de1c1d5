#pragma once

#include <thread>

#include "harness/device/session.hpp"
#include "harness/host/call_trace.hpp"
#include "harness/host/program_cache.hpp"

namespace clvet {

/// How the launches of one call of an adapter run.
struct CallSettings {
    Data data;
    double work = 0;  ///< As `Problem::estimate_work`.
    bool use_detectors = true;
    std::string build_options;  ///< Appended to the engine's.
    bool has_state = false;     ///< As `HostContract::has_state`.
};

/// An OpenCL layer between an engine and any driver. It shows the engine one device, decides the times that its tuner
/// measures, reuses its programs, and traces its launches. A process may have only one, made before any other OpenCL
/// call.
class OpenClLayer {
public:
    /// Loads the device's driver, with `layer_library` as the ICD loader's layer.
    OpenClLayer(const Host& host, const std::filesystem::path& layer_library, const Device& device,
                bool use_driver_defaults, TimeoutMonitor& monitor);
    OpenClLayer(const OpenClLayer&) = delete;
    OpenClLayer& operator=(const OpenClLayer&) = delete;
    ~OpenClLayer();

    /// Why the loader does not use the layer; empty if it does.
    [[nodiscard]] const std::string& get_failure() const { return failure_; }
    [[nodiscard]] const cl::Device& get_device() const { return handle_; }
    [[nodiscard]] int get_build_count() const { return build_count_; }

    void begin_call(CallSettings settings);
    /// If the summary has `untimed_kernels`, the call must be repeated. Their launches then all execute.
    CallSummary end_call();

    // The entries of the dispatch table call these, on any thread.

    /// Returns the context with these properties, which `create` makes the first time. Programs belong to a context.
    cl_context share_context(const cl_context_properties* properties, const std::function<cl_context()>& create);
    cl_int build_program(cl_program program, const char* options);
    /// The program that has the build of `program`. With `needs_build`, a deferred build runs now.
    cl_program resolve_program(cl_program program, bool needs_build);
    /// A tuner on a background thread would race with the engine's next use of its result. On the simulator, where a
    /// thread that sleeps waits for no device, this lets it finish first.
    void wait_for_tuner();
    cl_int launch_kernel(cl_command_queue queue, cl_kernel kernel, std::span<const std::size_t> global_size,
                         std::span<const std::size_t> local_size, cl_event* event,
                         const std::function<cl_int()>& enqueue);
    std::optional<std::uint64_t> query_duration(cl_event event) {
        return trace_.query_duration(event, host_.installation.has_tuning_trials);
    }
    [[nodiscard]] CallTrace& get_trace() { return trace_; }

private:
    struct SimulatorFunctions;

    [[nodiscard]] bool executes_trials() const;
    void configure_context(cl_context context, bool is_trial) const;
    cl_int complete_build(ProgramBuild& build);
    const EngineKernel& find_kernel(const std::string& name, const std::string* program_text);

    const Host& host_;
    const Device& device_;
    TimeoutMonitor& monitor_;
    std::thread::id worker_thread_ = std::this_thread::get_id();
    bool has_spinning_thread_ = false;
    std::string failure_;
    cl::Device handle_;
    std::unique_ptr<SimulatorFunctions> simulator_;
    CallTrace trace_;

    std::recursive_mutex mutex_;            ///< Serialises builds and launches, and guards the members below.
    std::optional<CallSettings> settings_;  ///< Empty between calls.
    std::map<std::vector<cl_context_properties>, cl::Context> contexts_;
    ProgramCache programs_;
    int build_count_ = 0;
    std::map<std::pair<std::string, const std::string*>, EngineKernel> kernels_;
    std::set<const EngineKernel*> untimed_kernels_;
};

}  // namespace clvet
