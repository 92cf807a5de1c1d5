// The validation and execution of kernel launches.
#include <cstdio>
#include <cstdlib>

#include "harness/simulator/api/program.hpp"
#include "harness/simulator/api/queue.hpp"
#include "harness/simulator/api/region.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator::api {
namespace {

/// The largest work-group that the driver chooses when the host leaves the choice to it.
constexpr std::size_t max_default_work_group_size = 256;

bool is_usable(const Kernel::Binding& binding) {
    return binding.is_set && !(binding.has_object && binding.object.expired());
}

/// The objects that the arguments refer to, which the command keeps alive.
std::vector<std::shared_ptr<Object>> lock_arguments(const Kernel& kernel) {
    std::vector<std::shared_ptr<Object>> objects;
    objects.reserve(kernel.bindings.size());
    for (std::size_t index = 0; index < kernel.bindings.size(); ++index) {
        const Kernel::Binding& binding = kernel.bindings[index];
        require(is_usable(binding), CL_INVALID_KERNEL_ARGS, "argument {} ({}) {}", index,
                kernel.info.arguments[index].name, binding.is_set ? "refers to a released object" : "is not set");
        if (binding.has_object) {
            objects.push_back(binding.object.lock());
        }
    }
    return objects;
}

void validate_resources(const Kernel& kernel) {
    const DeviceLimits& limits = kernel.context->get_limits();
    const auto require_at_most = [](std::size_t amount, std::size_t limit, std::string_view resource) {
        require(amount <= limit, CL_OUT_OF_RESOURCES, "it needs {} {}, but the device has {}", amount, resource, limit);
    };
    const auto count_images = [&](ImageAccess access) -> std::size_t {
        return std::ranges::count(kernel.info.arguments, access, &ArgumentInfo::image_access);
    };
    require_at_most(kernel.get_local_memory_size(), limits.local_mem_size, "bytes of local memory");
    require_at_most(count_images(ImageAccess::read_only), limits.max_read_image_args, "read_only images");
    require_at_most(count_images(ImageAccess::write_only), limits.max_write_image_args, "write_only images");
    require_at_most(count_images(ImageAccess::read_write), limits.max_read_write_image_args, "read_write images");
    require_at_most(std::ranges::count(kernel.info.arguments, ArgumentKind::sampler, &ArgumentInfo::kind),
                    limits.max_samplers, "samplers");
}

/// The largest divisors of the global size that fit, from the first dimension on.
Size3 choose_local_size(const Size3& global_size, const DeviceLimits& limits) {
    Size3 local_size{};
    std::size_t max_size = std::min(limits.max_work_group_size, max_default_work_group_size);
    for (std::size_t axis = 0; axis < local_size.size(); ++axis) {
        std::size_t size =
            std::clamp<std::size_t>(global_size[axis], 1, std::min(max_size, limits.max_work_item_sizes[axis]));
        while (global_size[axis] % size != 0) {
            --size;
        }
        local_size[axis] = size;
        max_size /= size;
    }
    return local_size;
}

void validate_local_size(const Launch& launch, const KernelInfo& info, const DeviceLimits& limits) {
    const Size3& size = launch.local_size;
    const std::size_t item_count = std::ranges::fold_left(size, 1UZ, multiply_saturating);
    require(item_count > 0 && item_count <= limits.max_work_group_size, CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size ({}, {}, {}) does not have between 1 and {} work-items", size[0], size[1], size[2],
            limits.max_work_group_size);
    const Size3& required = info.required_work_group_size;
    require(required[0] == 0 || size == required, CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size ({}, {}, {}) differs from reqd_work_group_size({}, {}, {})", size[0], size[1], size[2],
            required[0], required[1], required[2]);
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
        require(size[axis] <= limits.max_work_item_sizes[axis], CL_INVALID_WORK_ITEM_SIZE,
                "local_work_size[{}] is {}, but the device allows {}", axis, size[axis],
                limits.max_work_item_sizes[axis]);
        require(!info.requires_uniform_work_groups || launch.global_size[axis] % size[axis] == 0,
                CL_INVALID_WORK_GROUP_SIZE,
                "work-groups must be uniform, but global_work_size[{}] is {} and the local size is {}", axis,
                launch.global_size[axis], size[axis]);
    }
}

struct NdRange {
    cl_uint dimension_count;
    const std::size_t* offset;
    const std::size_t* global_size;
    const std::size_t* local_size;
};

Launch make_launch(const Kernel& kernel, const NdRange& range) {
    require(range.dimension_count >= 1 && range.dimension_count <= 3, CL_INVALID_WORK_DIMENSION,
            "work_dim {} is not between 1 and 3", range.dimension_count);
    const Profile& profile = kernel.context->device.profile;
    Launch launch;
    launch.kernel_index = kernel.index;
    launch.arguments = *kernel.arguments;
    launch.dimension_count = range.dimension_count;
    launch.sub_group_size = kernel.get_sub_group_size();
    launch.is_lock_step = profile.lock_step;
    launch.flushes_subnormals = !profile.fp32_subnormals;
    launch.flushes_half_subnormals = !profile.fp16_subnormals;
    launch.base_alignment = static_cast<std::uint32_t>(profile.limits.buffer_alignment);
    launch.are_checks_enabled = kernel.context->are_checks_enabled;
    if (const char* thread_count = std::getenv(thread_count_variable)) {
        launch.thread_count = static_cast<std::uint32_t>(std::clamp(std::strtol(thread_count, nullptr, 10), 1L, 1024L));
    }
    for (std::size_t axis = 0; axis < range.dimension_count; ++axis) {
        // Since OpenCL 2.1, a missing or empty range is a command without work.
        const std::size_t size = launch.global_size[axis] = range.global_size != nullptr ? range.global_size[axis] : 0;
        const std::size_t offset = launch.global_offset[axis] = range.offset != nullptr ? range.offset[axis] : 0;
        require(offset <= SIZE_MAX - size, CL_INVALID_GLOBAL_OFFSET,
                "global_work_offset[{}] is {}, which overflows with the global size {}", axis, offset, size);
    }
    if (range.local_size != nullptr) {
        std::copy_n(range.local_size, range.dimension_count, launch.local_size.begin());
    } else if (kernel.info.required_work_group_size[0] != 0) {
        launch.local_size = kernel.info.required_work_group_size;
    } else {
        launch.local_size = choose_local_size(launch.global_size, profile.limits);
    }
    return launch;
}

bool is_empty(const Launch& launch) { return std::ranges::count(launch.global_size, 0U) != 0; }

void execute_launch(Program& program, const Launch& launch) {
    if (is_empty(launch)) {
        return;
    }
    LaunchResult result;
    try {
        result = journal::run_and_record_launch(program, launch);
    } catch (const SimulatorError& error) {
        throw_kernel_error(CL_OUT_OF_RESOURCES, error.what(), {&program, launch.kernel_index}, Severity::failure);
    }
    if (!result.printed_text.empty()) {
        std::fwrite(result.printed_text.data(), 1, result.printed_text.size(), stdout);
        std::fflush(stdout);
    }
    report_findings(result.findings);
    if (result.has_timed_out) {
        // As after the watchdog of a GPU has reset it.
        throw_kernel_error(CL_OUT_OF_RESOURCES, "the launch timed out", {&program, launch.kernel_index}, std::nullopt);
    }
}

[[noreturn]] void reject_launch(const Kernel& kernel, const std::optional<Launch>& launch, const ApiError& error) {
    journal::ErrorSubject subject{
        .program = kernel.program->binary.get(), .kernel_index = kernel.index, .launch = launch};
    for (std::size_t index = 0; index < kernel.bindings.size(); ++index) {
        if (!is_usable(kernel.bindings[index])) {
            subject.unset_arguments.push_back(index);
        }
    }
    if (error.code == CL_INVALID_KERNEL_ARGS) {
        subject.argument_name = kernel.info.arguments[subject.unset_arguments.front()].name;
    }
    throw_kernel_error(error.code, format_text("kernel {}: {}", kernel.info.name, error.what()), std::move(subject));
}

void enqueue_launch(const Command& command, const Kernel& kernel, const NdRange& range) {
    std::optional<Launch> launch;
    std::vector<std::shared_ptr<Object>> objects;
    try {
        require_context(kernel, *command.queue.context);
        launch = make_launch(kernel, range);
        objects = lock_arguments(kernel);
        if (!is_empty(*launch)) {
            validate_local_size(*launch, kernel.info, kernel.context->get_limits());
        }
        validate_resources(kernel);
    } catch (const ApiError& error) {
        reject_launch(kernel, launch, error);
    }
    if (!kernel.context->is_execution_enabled) {
        enqueue_command(command, [] {});
        return;
    }
    enqueue_command(command, [launch = *launch, program = kernel.program->binary, arguments = kernel.arguments,
                              objects = std::move(objects)] { execute_launch(*program, launch); });
}

void enqueue_nd_range(Queue& queue, Kernel& kernel, cl_uint dimension_count, const std::size_t* offset,
                      const std::size_t* global_size, const std::size_t* local_size, EventArguments events) {
    enqueue_launch({queue, CL_COMMAND_NDRANGE_KERNEL, events}, kernel,
                   {dimension_count, offset, global_size, local_size});
}

void enqueue_task(Queue& queue, Kernel& kernel, EventArguments events) {
    constexpr std::size_t size = 1;
    enqueue_launch({queue, CL_COMMAND_TASK, events}, kernel, {1, nullptr, &size, &size});
}

}  // namespace

void add_launch_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clEnqueueNDRangeKernel, enqueue_nd_range);
    CLVET_DISPATCH(clEnqueueTask, enqueue_task);
}

}  // namespace clvet::simulator::api
