// An OpenCL driver for tests: PoCL, with the fault that the environment selects.
//
//   CLVET_FAULT       miscompile | miscompile-always | crash | hang | flake | busy | wide-group | lost-context |
//                     lost-context-always | lost-context-when-queued | no-argument-info | no-int64 |
//                     small-constant-buffer | duplicate-platform | crash-on-load | hang-on-load
//   CLVET_FAULT_FROM  for a miscompile, text of the source,
//   CLVET_FAULT_TO    and its replacement. Only miscompile-always also applies under -cl-opt-disable.
//   CLVET_FAULT_GPU   if not empty, the device reports itself as a GPU, as it does under lost-context-always.
//   CLVET_FAULT_LOG   a file to which each launch appends a line with the global size.
//   CLVET_FAULT_LOADS a file to which each process that loads the driver appends a line.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string>

namespace {

// NOLINTBEGIN(*-avoid-non-const-global-variables): a driver's entry points take no pointer to state
cl_icd_dispatch pocl;
bool other_work_queued = false;
bool is_context_lost = false;
int launch_count = 0;
int unfinished_launch_count = 0;
// NOLINTEND(*-avoid-non-const-global-variables)

std::string get_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool has_fault(const char* fault) { return get_variable("CLVET_FAULT") == fault; }

void inject_crash_or_hang(const char* crash, const char* hang) {
    if (has_fault(crash)) {
        std::abort();
    }
    for (volatile bool spinning = has_fault(hang); spinning;) {
    }
}

template <class Value>
cl_int copy_info(const Value& info, size_t size, void* value, size_t* required_size) {
    if (value != nullptr && size < sizeof info) {
        return CL_INVALID_VALUE;
    }
    if (value != nullptr) {
        std::memcpy(value, &info, sizeof info);
    }
    if (required_size != nullptr) {
        *required_size = sizeof info;
    }
    return CL_SUCCESS;
}

cl_int get_device_info(cl_device_id device, cl_device_info parameter, size_t size, void* value, size_t* required_size) {
    if (parameter == CL_DEVICE_NAME) {
        return copy_info("faulty", size, value, required_size);
    }
    if (parameter == CL_DEVICE_TYPE && (has_fault("lost-context-always") || !get_variable("CLVET_FAULT_GPU").empty())) {
        return copy_info(cl_device_type{CL_DEVICE_TYPE_GPU}, size, value, required_size);
    }
    if (parameter == CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE && has_fault("small-constant-buffer")) {
        return copy_info(cl_ulong{16}, size, value, required_size);
    }
    return pocl.clGetDeviceInfo(device, parameter, size, value, required_size);
}

/// The build options come later, so the program holds both texts, and a macro picks one.
cl_program create_program(cl_context context, cl_uint count, const char** parts, const size_t* lengths, cl_int* error) {
    std::string text = has_fault("no-int64") ? "#define ulong undeclared_type\n" : "";
    for (cl_uint i = 0; i < count; ++i) {
        text.append(parts[i], lengths != nullptr && lengths[i] > 0 ? lengths[i] : std::strlen(parts[i]));
    }
    const std::string from = get_variable("CLVET_FAULT_FROM");
    if (const auto start = text.find(from); !from.empty() && start != std::string::npos) {
        const std::string miscompiled = std::string(text).replace(start, from.size(), get_variable("CLVET_FAULT_TO"));
        text = "#ifdef MISCOMPILE\n" + miscompiled + "\n#else\n" + text + "\n#endif\n";
    }
    const char* whole = text.c_str();
    return pocl.clCreateProgramWithSource(context, 1, &whole, nullptr, error);
}

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* user) {
    std::string all = options == nullptr ? "" : options;
    if (has_fault("no-argument-info") && all.contains("-cl-kernel-arg-info")) {
        all += " -Dget_global_id=undeclared";
    }
    if (has_fault("miscompile-always") || (has_fault("miscompile") && !all.contains("-cl-opt-disable"))) {
        all += " -DMISCOMPILE";
    }
    return pocl.clBuildProgram(program, count, devices, all.c_str(), notify, user);
}

cl_int flush_queue(cl_command_queue queue) {
    other_work_queued = true;
    return pocl.clFlush(queue);
}

cl_int finish_queue(cl_command_queue queue) {
    unfinished_launch_count = 0;
    return pocl.clFinish(queue);
}

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                      cl_event* event) {
    if (const std::string log_path = get_variable("CLVET_FAULT_LOG"); !log_path.empty()) {
        std::ofstream(log_path, std::ios::app) << std::to_string(global[0]) + "\n";
    }
    inject_crash_or_hang("crash", "hang");
    is_context_lost = is_context_lost || has_fault("lost-context-always") ||
                      (has_fault("lost-context") && global[0] % 5 == 0) ||
                      (has_fault("lost-context-when-queued") && ++unfinished_launch_count > 1);
    if (is_context_lost) {
        return CL_OUT_OF_RESOURCES;
    }
    // No contract draws a work-group that is 32 wide, so only a repeat with another local size triggers it.
    const bool dropped = (has_fault("flake") && ++launch_count % 3 == 0) || (has_fault("busy") && other_work_queued) ||
                         (has_fault("wide-group") && local != nullptr && local[0] >= 32);
    other_work_queued = false;
    return dropped
               ? CL_SUCCESS
               : pocl.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

cl_platform_id load_pocl() {
    inject_crash_or_hang("crash-on-load", "hang-on-load");
    std::ofstream(get_variable("CLVET_FAULT_LOADS"), std::ios::app) << "\n";
    // Tests have no time for a compile at each local size.
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);
    std::string library;
    std::ifstream("/etc/OpenCL/vendors/pocl.icd") >> library;
    void* const handle = dlopen(library.c_str(), RTLD_NOW);
    if (handle == nullptr) {
        return nullptr;
    }
    const auto get_function_address =
        reinterpret_cast<void* (*)(const char*)>(dlsym(handle, "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    reinterpret_cast<decltype(&clIcdGetPlatformIDsKHR)>(get_function_address("clIcdGetPlatformIDsKHR"))(1, &platform,
                                                                                                        nullptr);

    // Every object of a driver starts with the address of its one table of entry points.
    cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(platform);
    const auto page_offset = reinterpret_cast<std::uintptr_t>(&table) % getpagesize();
    mprotect(reinterpret_cast<char*>(&table) - page_offset, page_offset + sizeof table, PROT_READ | PROT_WRITE);
    pocl = table;
    table.clGetDeviceInfo = get_device_info;
    table.clCreateProgramWithSource = create_program;
    table.clBuildProgram = build_program;
    table.clFlush = flush_queue;
    table.clFinish = finish_queue;
    table.clEnqueueNDRangeKernel = enqueue_kernel;
    return platform;
}

cl_int get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
    static auto* const platform = load_pocl();
    // ocl-icd 2.3.5 lists a platform twice if both of its variables name the library.
    const cl_uint platform_count = has_fault("duplicate-platform") ? 2 : 1;
    if (count != nullptr) {
        *count = platform != nullptr ? platform_count : 0;
    }
    if (platforms != nullptr) {
        std::fill_n(platforms, std::min(capacity, platform_count), platform);
    }
    return platform != nullptr ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info parameter, size_t size, void* value,
                         size_t* required_size) {
    return pocl.clGetPlatformInfo(platform, parameter, size, value, required_size);
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the name varies between headers
void* clGetExtensionFunctionAddress(const char* name) {
    if (std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0) {
        return reinterpret_cast<void*>(get_platform_ids);
    }
    return std::strcmp(name, "clGetPlatformInfo") == 0 ? reinterpret_cast<void*>(get_platform_info) : nullptr;
}
