// What the loader sees: the dispatch table, the extension functions, and the library's three exported symbols.
#include "harness/simulator/api/transfer.hpp"

namespace clvet::simulator::api {
namespace {

void set_record_callback(Platform& /*platform*/, RecordCallback callback, void* user_data) {
    set_record_sink(callback, user_data);
}

void set_checks_enabled(Context& context, cl_bool is_enabled) { context.are_checks_enabled = is_enabled != CL_FALSE; }

void set_execution_enabled(Context& context, cl_bool is_enabled) {
    context.is_execution_enabled = is_enabled != CL_FALSE;
}

void set_sub_group_size(Context& context, cl_uint size) {
    const Profile& profile = context.device.profile;
    require(size == 0 || std::ranges::binary_search(profile.sub_group_sizes, size), CL_INVALID_VALUE,
            "profile '{}' lacks the sub-group size {}", profile.name, size);
    context.sub_group_size = size != 0 ? size : profile.default_sub_group_size;
}

void check_buffer_read(Buffer& buffer, std::size_t offset, std::size_t size) {
    const Region region = make_region(offset, {size});
    validate_bounds(buffer, region);
    check_host_read(buffer, region);
}

cl_device_id get_profile_device(Platform& platform, const char* profile) try {
    require_non_null(profile, "profile");
    auto entry = platform.profile_devices.find(profile);
    if (entry == platform.profile_devices.end()) {
        entry = platform.profile_devices.emplace(profile, std::make_unique<Device>(load_profile(profile))).first;
    }
    return get_handle(*entry->second);
} catch (const ProfileError& error) {
    throw ApiError(CL_INVALID_VALUE, error.what());
}

void* find_extension_function(const char* name) {
    const auto make_entry = [](std::string_view function_name, auto* function) {
        return std::pair{function_name, reinterpret_cast<void*>(function)};
    };
#define EXTENSION(Signature, name, function) make_entry(name, CLVET_ENTRY_POINT(Signature, name, function))
    const cl_icd_dispatch& table = get_dispatch_table();
    const std::array entries{
        make_entry("clIcdGetPlatformIDsKHR", table.clGetPlatformIDs),
        // Debian's loader asks for this core function by name.
        make_entry("clGetPlatformInfo", table.clGetPlatformInfo),
        make_entry("clGetKernelSubGroupInfoKHR", table.clGetKernelSubGroupInfoKHR),
        make_entry("clCreateCommandQueueWithPropertiesKHR", table.clCreateCommandQueueWithProperties),
        EXTENSION(SetRecordCallback, set_record_callback_name, set_record_callback),
        EXTENSION(SetChecksEnabled, set_checks_enabled_name, set_checks_enabled),
        EXTENSION(SetExecutionEnabled, set_execution_enabled_name, set_execution_enabled),
        EXTENSION(SetSubGroupSize, set_sub_group_size_name, set_sub_group_size),
        EXTENSION(CheckHostRead, check_host_read_name, check_buffer_read),
        EXTENSION(GetProfileDevice, get_profile_device_name, get_profile_device),
    };
#undef EXTENSION
    const auto* entry =
        std::ranges::find_if(entries, [&](const auto& pair) { return name != nullptr && pair.first == name; });
    return entry != entries.end() ? entry->second : nullptr;
}

void* find_platform_function(Platform& /*platform*/, const char* name) { return find_extension_function(name); }

cl_icd_dispatch make_dispatch_table() {
    cl_icd_dispatch table{};
    for (const auto add_entries :
         {add_buffer_command_entries, add_context_entries, add_device_entries, add_event_entries, add_image_entries,
          add_image_command_entries, add_kernel_entries, add_launch_entries, add_memory_entries, add_program_entries,
          add_queue_entries, add_sampler_entries, add_unsupported_entries}) {
        add_entries(table);
    }
    CLVET_DISPATCH(clGetExtensionFunctionAddress, find_extension_function);
    CLVET_DISPATCH(clGetExtensionFunctionAddressForPlatform, find_platform_function);
    return table;
}

}  // namespace

const cl_icd_dispatch& get_dispatch_table() {
    static const cl_icd_dispatch table = make_dispatch_table();
    return table;
}

}  // namespace clvet::simulator::api

using clvet::simulator::api::get_dispatch_table;

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* func_name) {
    return get_dispatch_table().clGetExtensionFunctionAddress(func_name);
}

extern "C" [[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint num_entries, cl_platform_id* platforms,
                                                                        cl_uint* num_platforms) {
    return get_dispatch_table().clGetPlatformIDs(num_entries, platforms, num_platforms);
}

extern "C" [[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                                                   size_t param_value_size, void* param_value,
                                                                   size_t* param_value_size_ret) {
    return get_dispatch_table().clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                                  param_value_size_ret);
}
