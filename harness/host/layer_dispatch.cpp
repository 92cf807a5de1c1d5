#include "harness/host/layer_dispatch.hpp"

#include <dlfcn.h>

#include "harness/host/next_dispatch.hpp"
#include "harness/host/opencl_layer.hpp"

namespace clvet {
namespace {

constexpr cl_ulong launch_start_time = 1'000'000'000;

OpenClLayer* active_layer = nullptr;

using ContextCallback = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

cl_int get_layer_info(cl_layer_info name, std::size_t size, void* value, std::size_t* returned_size) {
    constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value != nullptr && size < sizeof version)) {
        return CL_INVALID_VALUE;
    }
    if (value != nullptr) {
        std::memcpy(value, &version, sizeof version);
    }
    if (returned_size != nullptr) {
        *returned_size = sizeof version;
    }
    return CL_SUCCESS;
}

cl_int get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
    if (active_layer == nullptr) {
        return next_dispatch.clGetDeviceIDs(platform, type, capacity, devices, count);
    }
    if (devices != nullptr && capacity > 0) {
        *devices = active_layer->get_device()();
    }
    if (count != nullptr) {
        *count = 1;
    }
    return CL_SUCCESS;
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                          ContextCallback callback, void* user_data, cl_int* status) {
    if (active_layer == nullptr) {
        return next_dispatch.clCreateContext(properties, count, devices, callback, user_data, status);
    }
    if (status != nullptr) {
        *status = CL_SUCCESS;
    }
    // The context outlives the engine's `user_data`, so it gets no callback.
    return active_layer->share_context(properties, [&] {
        return next_dispatch.clCreateContext(properties, count, devices, nullptr, nullptr, status);
    });
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    ContextCallback callback, void* user_data, cl_int* status) {
    return active_layer == nullptr
               ? next_dispatch.clCreateContextFromType(properties, type, callback, user_data, status)
               : create_context(properties, 1, &active_layer->get_device()(), callback, user_data, status);
}

cl_int enqueue_nd_range(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const std::size_t* offset,
                        const std::size_t* global_size, const std::size_t* local_size, cl_uint wait_count,
                        const cl_event* wait_list, cl_event* event) {
    const auto enqueue = [&] {
        return next_dispatch.clEnqueueNDRangeKernel(queue, kernel, rank, offset, global_size, local_size, wait_count,
                                                    wait_list, event);
    };
    const auto make_span = [&](const std::size_t* sizes) {
        return std::span(sizes, sizes != nullptr && rank <= 3 ? rank : 0);
    };
    return active_layer == nullptr ? enqueue()
                                   : active_layer->launch_kernel(queue, kernel, make_span(global_size),
                                                                 make_span(local_size), event, enqueue);
}

cl_int get_profiling_info(cl_event event, cl_profiling_info name, std::size_t size, void* value,
                          std::size_t* returned_size) {
    const cl_int status = next_dispatch.clGetEventProfilingInfo(event, name, size, value, returned_size);
    // Another command may reuse the handle of a released event. A marker stands for a trial that was omitted.
    const auto type = query_value<cl_command_type>(next_dispatch.clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
    if (status != CL_SUCCESS || value == nullptr || active_layer == nullptr ||
        (type != CL_COMMAND_NDRANGE_KERNEL && type != CL_COMMAND_MARKER)) {
        return status;
    }
    if (const auto duration = active_layer->query_duration(event)) {
        const cl_ulong time = launch_start_time + (name >= CL_PROFILING_COMMAND_END ? *duration : 0);
        std::memcpy(value, &time, sizeof time);
    }
    return status;
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void(CL_CALLBACK* callback)(cl_program, void*), void* user_data) {
    if (active_layer == nullptr || program == nullptr) {
        return next_dispatch.clBuildProgram(program, count, devices, options, callback, user_data);
    }
    const cl_int status = active_layer->build_program(program, options);
    if (callback != nullptr) {
        callback(program, user_data);
    }
    return status;
}

cl_program resolve_program(cl_program program, bool needs_build) {
    return active_layer == nullptr ? program : active_layer->resolve_program(program, needs_build);
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
    if (active_layer != nullptr) {
        active_layer->wait_for_tuner();
    }
    return next_dispatch.clCreateKernel(resolve_program(program, true), name, status);
}

cl_int get_program_info(cl_program program, cl_program_info name, std::size_t size, void* value,
                        std::size_t* returned_size) {
    // The queries before this one do not depend on a build.
    return next_dispatch.clGetProgramInfo(name < CL_PROGRAM_BINARY_SIZES ? program : resolve_program(program, true),
                                          name, size, value, returned_size);
}

cl_int get_program_build_info(cl_program program, cl_device_id device, cl_program_build_info name, std::size_t size,
                              void* value, std::size_t* returned_size) {
    // OpenCL's C++ bindings read the log after every build.
    return next_dispatch.clGetProgramBuildInfo(resolve_program(program, name != CL_PROGRAM_BUILD_LOG), device, name,
                                               size, value, returned_size);
}

cl_int check_wait(cl_int status, const char* function_name) {
    if (status != CL_SUCCESS && active_layer != nullptr) {
        active_layer->get_trace().add_command_error(status, describe_error(cl::Error(status, function_name)));
    }
    return status;
}

cl_int init_layer(cl_uint entry_count, const cl_icd_dispatch* target, cl_uint* returned_count,
                  const cl_icd_dispatch** returned_table) {
    static cl_icd_dispatch table{};
    *returned_count = std::min<cl_uint>(entry_count, sizeof table / sizeof(void*));
    std::memcpy(&next_dispatch, target, *returned_count * sizeof(void*));
    table = next_dispatch;
    table.clGetDeviceIDs = get_device_ids;
    table.clCreateContext = create_context;
    table.clCreateContextFromType = create_context_from_type;
    table.clBuildProgram = build_program;
    table.clGetProgramInfo = get_program_info;
    table.clGetProgramBuildInfo = get_program_build_info;
    table.clCreateKernel = create_kernel;
    table.clCreateKernelsInProgram = [](cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* count) {
        return next_dispatch.clCreateKernelsInProgram(resolve_program(program, true), capacity, kernels, count);
    };
    table.clEnqueueNDRangeKernel = enqueue_nd_range;
    table.clGetEventProfilingInfo = get_profiling_info;
    // A GPU reports a kernel's fault when the host waits.
    table.clFinish = [](cl_command_queue queue) { return check_wait(next_dispatch.clFinish(queue), "clFinish"); };
    table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
        const cl_int status = next_dispatch.clWaitForEvents(count, events);
        return status == CL_INVALID_EVENT ? status : check_wait(status, "clWaitForEvents");
    };
    *returned_table = &table;
    return CL_SUCCESS;
}

}  // namespace

std::string install_layer_library(const std::filesystem::path& layer_library) {
    void* const library = dlopen(layer_library.c_str(), RTLD_NOW);
    if (library == nullptr) {
        return dlerror();
    }
    *static_cast<pfn_clGetLayerInfo*>(dlsym(library, "clvet_get_layer_info")) = get_layer_info;
    *static_cast<pfn_clInitLayer*>(dlsym(library, "clvet_init_layer")) = init_layer;
    setenv("OPENCL_LAYERS", layer_library.c_str(), 1);
    return {};
}

void set_active_layer(OpenClLayer* layer) { active_layer = layer; }

}  // namespace clvet
