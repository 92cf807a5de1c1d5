#include "harness/host/opencl_layer.hpp"

#include <numeric>

#include "harness/device/build_log.hpp"
#include "harness/device/simulator_client.hpp"
#include "harness/host/idle_threads.hpp"
#include "harness/host/kernel_locator.hpp"
#include "harness/host/launch_time.hpp"
#include "harness/host/layer_dispatch.hpp"
#include "harness/host/next_dispatch.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Trials execute in one case of this many, in case one damages the data of the launches that follow.
constexpr std::uint32_t trial_execution_period = 64;
constexpr std::chrono::seconds tuner_timeout{8};

template <class Function>
Function get_simulator_function(const cl::Device& device, const char* name) {
    return reinterpret_cast<Function>(
        clGetExtensionFunctionAddressForPlatform(cl::Platform(device.getInfo<CL_DEVICE_PLATFORM>())(), name));
}

/// Whether the local size divides the global size, and fits a kernel that requires no particular one.
bool is_valid_local_size(cl_device_id device, cl_kernel kernel, std::span<const std::size_t> global_size,
                         std::span<const std::size_t> local_size) {
    using Sizes = std::array<std::size_t, 3>;
    const auto query = next_dispatch.clGetKernelWorkGroupInfo;
    const auto max_sizes = query_value<Sizes>(next_dispatch.clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    std::size_t item_count = 1;
    for (std::size_t axis = 0; axis < std::min(local_size.size(), global_size.size()); ++axis) {
        const std::size_t extent = local_size[axis];
        if (extent == 0 || extent > max_sizes.at(axis) || global_size[axis] % extent != 0) {
            return false;
        }
        item_count *= extent;
    }
    return item_count <= query_value<std::size_t>(query, kernel, device, CL_KERNEL_WORK_GROUP_SIZE) &&
           query_value<Sizes>(query, kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE) == Sizes{};
}

}  // namespace

struct OpenClLayer::SimulatorFunctions {
    simulator::SetChecksEnabled set_checks_enabled;
    simulator::SetExecutionEnabled set_execution_enabled;
    simulator::SetSubGroupSize set_sub_group_size;
};

OpenClLayer::OpenClLayer(const Host& host, const std::filesystem::path& layer_library, const Device& device,
                         bool use_driver_defaults, TimeoutMonitor& monitor)
    : host_(host),
      device_(device),
      monitor_(monitor),
      failure_(install_layer_library(layer_library)),
      handle_(open_device(device, use_driver_defaults)) {
    if (failure_.empty() && next_dispatch.clGetDeviceIDs == nullptr) {
        failure_ = "the OpenCL ICD loader ignores OPENCL_LAYERS; install ocl-icd 2.3 or later";
    }
    if (device.is_simulator()) {
        using namespace simulator;
        simulator_ = std::make_unique<SimulatorFunctions>(
            get_simulator_function<SetChecksEnabled>(handle_, set_checks_enabled_name),
            get_simulator_function<SetExecutionEnabled>(handle_, set_execution_enabled_name),
            get_simulator_function<SetSubGroupSize>(handle_, set_sub_group_size_name));
        get_simulator_function<SetRecordCallback>(handle_, set_record_callback_name)(
            cl::Platform(handle_.getInfo<CL_DEVICE_PLATFORM>())(),
            [](const Record* record, void* trace) { static_cast<CallTrace*>(trace)->add_record(*record); }, &trace_);
    }
    set_active_layer(this);
}

OpenClLayer::~OpenClLayer() { set_active_layer(nullptr); }

void OpenClLayer::begin_call(CallSettings settings) {
    const std::scoped_lock lock(mutex_);
    settings_ = std::move(settings);
    programs_.prune_programs(handle_());
    for (const auto& [properties, context] : contexts_) {
        configure_context(context(), false);
    }
    trace_.take_summary();
    monitor_.begin_host_call(settings_->work);
}

CallSummary OpenClLayer::end_call() {
    const std::scoped_lock lock(mutex_);
    settings_.reset();
    monitor_.end_driver_call();
    CallSummary summary = trace_.take_summary();
    untimed_kernels_.insert(summary.untimed_kernels.begin(), summary.untimed_kernels.end());
    return summary;
}

cl_context OpenClLayer::share_context(const cl_context_properties* properties,
                                      const std::function<cl_context()>& create) {
    const std::scoped_lock lock(mutex_);
    std::vector<cl_context_properties> key;
    for (; properties != nullptr && *properties != 0; properties += 2) {
        key.insert(key.end(), properties, properties + 2);
    }
    if (!contexts_.contains(key)) {
        cl_context context = create();
        if (context == nullptr) {
            return nullptr;
        }
        configure_context(contexts_.emplace(key, context).first->second(), false);
    }
    next_dispatch.clRetainContext(contexts_.at(key)());
    return contexts_.at(key)();
}

bool OpenClLayer::executes_trials() const {
    return settings_ &&
           (settings_->has_state || settings_->data.seed % trial_execution_period == trial_execution_period - 1);
}

void OpenClLayer::configure_context(cl_context context, bool is_trial) const {
    if (simulator_ && settings_) {
        // A trial runs before the inputs are written.
        simulator_->set_checks_enabled(context, static_cast<cl_bool>(settings_->use_detectors && !is_trial));
        simulator_->set_execution_enabled(context, static_cast<cl_bool>(executes_trials() || !is_trial));
        simulator_->set_sub_group_size(context, settings_->data.sub_group_size);
    }
}

cl_int OpenClLayer::build_program(cl_program program, const char* options) {
    const std::scoped_lock lock(mutex_);
    std::string all_options = options != nullptr ? options : "";
    all_options += settings_ && !settings_->build_options.empty() ? " " + settings_->build_options : "";
    ProgramBuild& build = programs_.bind_program(program, all_options);
    // A background thread builds what the engine may need later. How far it gets must not affect a case.
    return std::this_thread::get_id() != worker_thread_ ? CL_SUCCESS : complete_build(build);
}

cl_program OpenClLayer::resolve_program(cl_program program, bool needs_build) {
    const std::scoped_lock lock(mutex_);
    ProgramBuild* const build = programs_.find_build(program);
    if (build != nullptr && needs_build) {
        complete_build(*build);
    }
    return build != nullptr ? build->program() : program;
}

void OpenClLayer::wait_for_tuner() {
    if (std::this_thread::get_id() == worker_thread_ && simulator_ && host_.installation.has_tuning_trials &&
        !has_spinning_thread_) {
        has_spinning_thread_ = !wait_for_idle_threads(tuner_timeout);
    }
}

cl_int OpenClLayer::complete_build(ProgramBuild& build) {
    if (!build.status) {
        ++build_count_;
        monitor_.begin_build();
        build.status =
            next_dispatch.clBuildProgram(build.program(), 1, &handle_(), build.options.c_str(), nullptr, nullptr);
        settings_ ? monitor_.begin_host_call(settings_->work) : monitor_.end_driver_call();
    }
    if (build.status != CL_SUCCESS) {
        Fault fault = parse_build_log(
            query_text(next_dispatch.clGetProgramBuildInfo, build.program(), handle_(), CL_PROGRAM_BUILD_LOG), {},
            false);
        fault.log += "\nbuild options: " + build.options;
        trace_.add_build_error(std::move(fault));
    }
    return *build.status;
}

const EngineKernel& OpenClLayer::find_kernel(const std::string& name, const std::string* program_text) {
    const auto [entry, is_new] = kernels_.try_emplace({name, program_text}, name, program_text);
    if (is_new) {
        entry->second.file = find_kernel_file(host_.kernel_files, name, *program_text);
    }
    return entry->second;
}

cl_int OpenClLayer::launch_kernel(cl_command_queue queue, cl_kernel kernel, std::span<const std::size_t> global_size,
                                  std::span<const std::size_t> local_size, cl_event* event,
                                  const std::function<cl_int()>& enqueue) {
    const std::scoped_lock lock(mutex_);
    if (!settings_) {
        return enqueue();
    }
    const double work = settings_->work;
    const std::uint32_t seed = settings_->data.seed;
    const ProgramBuild* const build =
        programs_.find_build(query_value<cl_program>(next_dispatch.clGetKernelInfo, kernel, CL_KERNEL_PROGRAM));
    const EngineKernel& launched =
        find_kernel(query_text(next_dispatch.clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME),
                    build != nullptr ? build->text : &programs_.get_empty_text());
    const std::string_view options = build != nullptr ? build->options : std::string_view();
    const bool is_profiled = event != nullptr && (query_value<cl_command_queue_properties>(
                                                      next_dispatch.clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES) &
                                                  CL_QUEUE_PROFILING_ENABLE) != 0;
    const bool is_trial = is_profiled && host_.installation.has_tuning_trials && !untimed_kernels_.contains(&launched);

    configure_context(query_value<cl_context>(next_dispatch.clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT), is_trial);
    trace_.begin_launch(launched, is_trial);
    monitor_.set_context(format_text("{}: ", launched.get_label()));
    // Only the simulator executes a launch within this call.
    if (device_.is_simulator()) {
        const double work_item_count = std::accumulate(global_size.begin(), global_size.end(), 1.0, std::multiplies{});
        monitor_.begin_launch(work + work_item_count, true, false);
    }
    // A CPU driver may compile for each local size. A GPU may reject sizes that its limits allow, so it gets every
    // trial.
    const bool is_omitted = is_trial && !executes_trials() && device_.cpu && !simulator_ &&
                            is_valid_local_size(handle_(), kernel, global_size, local_size);
    const cl_int status = is_omitted ? next_dispatch.clEnqueueMarkerWithWaitList(queue, 0, nullptr, event) : enqueue();
    monitor_.begin_host_call(work);
    trace_.end_launch(launched, status, is_profiled ? *event : nullptr,
                      is_profiled ? draw_launch_time(seed, launched.name, options, local_size) : 0);
    return status;
}

}  // namespace clvet
