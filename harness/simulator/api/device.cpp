#include "harness/simulator/api/device.hpp"

#include <chrono>

namespace clvet::simulator::api {
namespace {

template <class Element>
void validate_id_output(const ListOutput<Element>& output) {
    output.validate();
    require(output.elements != nullptr || output.count != nullptr, CL_INVALID_VALUE,
            "both the list and its count are NULL");
}

void get_platform_ids(ListOutput<cl_platform_id> output) {
    validate_id_output(output);
    output.set({});
    output.set(std::array{get_handle(get_platform())});
}

void get_device_ids(Platform& /*platform*/, cl_device_type types, ListOutput<cl_device_id> output) {
    validate_id_output(output);
    output.set({});
    output.set(std::array{get_handle(get_device_of_type(types))});
}

void get_host_timer(Device& /*device*/, cl_ulong* host_timestamp) {
    require_non_null(host_timestamp, "host_timestamp");
    *host_timestamp = get_timestamp();
}

void get_device_and_host_timer(Device& device, cl_ulong* device_timestamp, cl_ulong* host_timestamp) {
    require_non_null(device_timestamp, "device_timestamp");
    get_host_timer(device, host_timestamp);
    *device_timestamp = *host_timestamp;
}

/// For calls that have no effect beyond the validation of their handle.
template <class Type>
void validate_only(Type& /*object*/) {}

void unload_compiler() {}

}  // namespace

Device::Device(Profile device_profile) : profile(std::move(device_profile)) {
    compiler_target.extensions = profile.extensions;
    std::ranges::copy(profile.opencl_c_features, std::back_inserter(compiler_target.extensions));
    if (profile.has_extension("cl_qcom_reqd_sub_group_size")) {
        compiler_target.half_sub_group_size = profile.sub_group_sizes.front();
        compiler_target.full_sub_group_size = profile.sub_group_sizes.back();
    }
}

Device& get_device_of_type(cl_device_type types) {
    constexpr cl_device_type own_types = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    constexpr cl_device_type valid_types =
        own_types | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    require(types == CL_DEVICE_TYPE_ALL || (types != 0 && (types & ~valid_types) == 0), CL_INVALID_DEVICE_TYPE,
            "device_type {:#x} is invalid", types);
    require((types & own_types) != 0, CL_DEVICE_NOT_FOUND, "device_type is {:#x}, but the only device is a GPU", types);
    return get_platform().default_device;
}

cl_ulong get_timestamp() {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void add_device_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clGetPlatformIDs, get_platform_ids);
    CLVET_DISPATCH(clGetPlatformInfo, get_platform_info);
    CLVET_DISPATCH(clGetDeviceIDs, get_device_ids);
    CLVET_DISPATCH(clGetDeviceInfo, get_device_info);
    CLVET_DISPATCH(clGetHostTimer, get_host_timer);
    CLVET_DISPATCH(clGetDeviceAndHostTimer, get_device_and_host_timer);
    CLVET_DISPATCH(clRetainDevice, validate_only<Device>);
    CLVET_DISPATCH(clReleaseDevice, validate_only<Device>);
    CLVET_DISPATCH(clRetainDeviceEXT, validate_only<Device>);
    CLVET_DISPATCH(clReleaseDeviceEXT, validate_only<Device>);
    CLVET_DISPATCH(clUnloadPlatformCompiler, validate_only<Platform>);
    CLVET_DISPATCH(clUnloadCompiler, unload_compiler);
}

}  // namespace clvet::simulator::api
