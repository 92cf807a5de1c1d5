#include "harness/device/opencl.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "harness/device/simulator_client.hpp"
#include "harness/device/workarounds.hpp"
#include "harness/support/text.hpp"

namespace clvet {

std::vector<cl::Device> load_driver(const std::string& library, std::span<const EnvironmentVariable> environment) {
    reset_driver_environment(library);
    for (const auto& [name, value] : environment) {
        setenv(name, value, 1);
    }
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    std::vector<cl::Device> all_devices;
    for (const cl::Platform& platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        const auto get_cache_directory = get_workarounds(platform.getInfo<CL_PLATFORM_NAME>()).get_cache_directory;
        if (devices.empty() && get_cache_directory != nullptr) {
            require_usable_cache(get_cache_directory());
        }
        // ocl-icd 2.3.5 reads both loader variables, and lists the platform once for each.
        for (const cl::Device& device : devices) {
            if (std::ranges::none_of(all_devices, [&](const cl::Device& other) { return other() == device(); })) {
                all_devices.push_back(device);
            }
        }
    }
    return all_devices;
}

cl::Device open_device(const Device& device, bool use_driver_defaults) {
    const DriverWorkarounds& workarounds = get_workarounds(device.driver);
    if (device.has_tuning() && !use_driver_defaults) {
        return load_driver(device.library, workarounds.cpu_tuning).at(0);
    }
    const cl::Device handle = load_driver(device.library, workarounds.environment).at(device.position);
    return device.is_simulator()
               ? get_profile_device(cl::Platform(handle.getInfo<CL_DEVICE_PLATFORM>()), device.profile)
               : handle;
}

void enqueue_launch(const cl::CommandQueue& queue, const cl::Kernel& kernel, const LaunchRecord& record) {
    const auto make_range = [](const std::vector<Index>& sizes) {
        const auto get_size = [&](std::size_t axis) { return static_cast<std::size_t>(sizes[axis]); };
        switch (sizes.size()) {
            case 0:
                return cl::NDRange();
            case 1:
                return cl::NDRange(get_size(0));
            case 2:
                return cl::NDRange(get_size(0), get_size(1));
            default:
                return cl::NDRange(get_size(0), get_size(1), get_size(2));
        }
    };
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, make_range(record.global_size), make_range(record.local_size));
}

cl::ImageFormat get_image_format(PixelFormat pixel) {
    // By `Type`. No image has 64-bit channels.
    constexpr std::array<cl_channel_type, type_traits.size()> channel_types{
        CL_HALF_FLOAT,     CL_FLOAT,         0, CL_SIGNED_INT8, CL_SIGNED_INT32, CL_UNSIGNED_INT8, CL_SIGNED_INT16,
        CL_UNSIGNED_INT16, CL_UNSIGNED_INT32};
    return {std::array<cl_channel_order, 3>{CL_R, CL_RG, CL_RGBA}.at(pixel.lanes / 2),
            channel_types.at(std::to_underlying(pixel.type))};
}

cl::ImageFormat get_image_format(const ArgumentRecord& image) { return {image.channel_order, image.channel_type}; }

std::string describe_error(const cl::Error& error) {
#define CLVET_NAMED(code) \
    {                     \
        code, #code       \
    }
    static const std::map<cl_int, std::string_view> names{CLVET_NAMED(CL_DEVICE_NOT_AVAILABLE),
                                                          CLVET_NAMED(CL_COMPILER_NOT_AVAILABLE),
                                                          CLVET_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
                                                          CLVET_NAMED(CL_OUT_OF_RESOURCES),
                                                          CLVET_NAMED(CL_OUT_OF_HOST_MEMORY),
                                                          CLVET_NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED),
                                                          CLVET_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
                                                          CLVET_NAMED(CL_INVALID_VALUE),
                                                          CLVET_NAMED(CL_INVALID_COMMAND_QUEUE),
                                                          CLVET_NAMED(CL_INVALID_MEM_OBJECT),
                                                          CLVET_NAMED(CL_INVALID_BUILD_OPTIONS),
                                                          CLVET_NAMED(CL_INVALID_ARG_VALUE),
                                                          CLVET_NAMED(CL_INVALID_ARG_SIZE),
                                                          CLVET_NAMED(CL_INVALID_KERNEL_ARGS),
                                                          CLVET_NAMED(CL_INVALID_WORK_GROUP_SIZE),
                                                          CLVET_NAMED(CL_INVALID_WORK_ITEM_SIZE),
                                                          CLVET_NAMED(CL_INVALID_OPERATION),
                                                          CLVET_NAMED(CL_INVALID_GLOBAL_WORK_SIZE),
                                                          CLVET_NAMED(CL_PLATFORM_NOT_FOUND_KHR)};
#undef CLVET_NAMED
    const auto name = names.find(error.err());
    return format_text("{} failed with {} ({})", error.what(), name == names.end() ? "error" : name->second,
                       error.err());
}

}  // namespace clvet
