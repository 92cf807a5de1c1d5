#include "harness/simulator/api/context.hpp"

#include <bit>

namespace clvet::simulator::api {
namespace {

using ErrorCallback = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);

// Qualcomm's properties are not in Khronos's headers. The three values of each follow its name.
constexpr cl_context_properties context_perf_hint_qcom = 0x40C2;
constexpr cl_context_properties context_priority_hint_qcom = 0x40C9;
constexpr cl_context_properties qcom_hint_value_count = 3;

void validate_property(const Profile& profile, cl_context_properties name, cl_context_properties value) {
    bool is_valid = false;
    if (name == CL_CONTEXT_PLATFORM) {
        resolve_handle<Platform>(std::bit_cast<cl_platform_id>(value));
        is_valid = true;
    } else if (name == CL_CONTEXT_INTEROP_USER_SYNC) {
        is_valid = value == CL_TRUE || value == CL_FALSE;
    } else if ((name == context_perf_hint_qcom && profile.has_extension("cl_qcom_perf_hint")) ||
               (name == context_priority_hint_qcom && profile.has_extension("cl_qcom_priority_hint"))) {
        is_valid = value > name && value <= name + qcom_hint_value_count;
    }
    require(is_valid, CL_INVALID_PROPERTY, "property {:#x} with value {:#x} is not supported", name, value);
}

std::vector<cl_context_properties> read_context_properties(const cl_context_properties* list, const Device& device) {
    return read_properties(list, CL_INVALID_PROPERTY,
                           [&](auto name, auto value) { validate_property(device.profile, name, value); });
}

// The host's error callback is optional for a driver to use, and records replace it.
cl_context create_context(const cl_context_properties* properties, cl_uint device_count, const cl_device_id* devices,
                          ErrorCallback callback, void* user_data) {
    require(devices != nullptr && device_count > 0, CL_INVALID_VALUE, "devices is NULL or num_devices is 0");
    validate_callback(callback, user_data);
    auto& device = resolve_handle<Device>(devices[0]);
    const auto context = std::make_shared<Context>(device, read_context_properties(properties, device));
    context->validate_device_list(device_count, devices);
    return publish_object(context);
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type types,
                                    ErrorCallback callback, void* user_data) {
    validate_callback(callback, user_data);
    auto property_list = read_context_properties(properties, get_platform().default_device);
    return publish_object(std::make_shared<Context>(get_device_of_type(types), std::move(property_list)));
}

void get_context_info(Context& context, cl_context_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_CONTEXT_REFERENCE_COUNT: output.set<cl_uint>(context.get_reference_count()); break;
        case CL_CONTEXT_NUM_DEVICES: output.set<cl_uint>(1); break;
        case CL_CONTEXT_DEVICES: output.set<cl_device_id>(get_handle(context.device)); break;
        case CL_CONTEXT_PROPERTIES: output.set_array(context.properties); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace

void Context::validate_device(cl_device_id handle) const {
    require(&resolve_handle<Device>(handle) == &device, CL_INVALID_DEVICE, "the device is not the context's device");
}

void Context::validate_device_list(cl_uint device_count, const cl_device_id* devices) const {
    validate_array(static_cast<const void*>(devices), device_count, "device_list");
    for (cl_device_id handle : std::span(devices, device_count)) {
        validate_device(handle);
    }
}

void add_context_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateContext, create_context);
    CLVET_DISPATCH(clCreateContextFromType, create_context_from_type);
    CLVET_DISPATCH(clRetainContext, retain_object<Context>);
    CLVET_DISPATCH(clReleaseContext, release_object<Context>);
    CLVET_DISPATCH(clGetContextInfo, get_context_info);
    CLVET_DISPATCH(clSetContextDestructorCallback, set_destructor_callback<Context>);
}

}  // namespace clvet::simulator::api
