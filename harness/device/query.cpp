#include "harness/device/query.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <stdexcept>

#include "harness/device/opencl.hpp"
#include "harness/device/simulator_client.hpp"
#include "harness/device/workarounds.hpp"

namespace clvet {
namespace {

std::string query_name(const cl::Device& handle) {
    std::string name = handle.getInfo<CL_DEVICE_NAME>();
    return name.erase(name.find_last_not_of(' ') + 1);
}

Rounding make_rounding(cl_device_fp_config config, double division_ulps) {
    return {(config & CL_FP_ROUND_TO_NEAREST) != 0, (config & CL_FP_DENORM) != 0, division_ulps};
}

std::vector<ImageType> query_image_types(const cl::Context& context) {
    using enum Argument::Kind;
    std::vector<ImageType> types;
    for (const auto& [kind, object_type] : {std::pair{image1d, CL_MEM_OBJECT_IMAGE1D_BUFFER},
                                            {image2d, CL_MEM_OBJECT_IMAGE2D},
                                            {image3d, CL_MEM_OBJECT_IMAGE3D}}) {
        std::vector<cl::ImageFormat> formats;
        context.getSupportedImageFormats(CL_MEM_READ_WRITE, object_type, &formats);
        for (std::size_t index = 0; index < 3 * type_traits.size(); ++index) {
            const PixelFormat pixel{static_cast<Type>(index / 3), std::array{1, 2, 4}.at(index % 3)};
            const auto is_required_format = [required = get_image_format(pixel)](const cl::ImageFormat& format) {
                return format.image_channel_order == required.image_channel_order &&
                       format.image_channel_data_type == required.image_channel_data_type;
            };
            if (std::ranges::any_of(formats, is_required_format)) {
                types.push_back({kind, pixel});
            }
        }
    }
    return types;
}

void query_arithmetic(const cl::Device& handle, DeviceCapabilities& device) {
    // The limits on division are those of the OpenCL C specification's tables of ULP values.
    const bool is_embedded = handle.getInfo<CL_DEVICE_PROFILE>() == "EMBEDDED_PROFILE";
    device.arithmetic.embedded_profile = is_embedded;
    auto& [fp16, fp32, fp64] = device.arithmetic.rounding;
    fp32 = make_rounding(handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>(), is_embedded ? 3 : 2.5);
    // The embedded profile may lack NaN and infinity.
    device.arithmetic.finite_math = (handle.getInfo<CL_DEVICE_SINGLE_FP_CONFIG>() & CL_FP_INF_NAN) == 0;
    if (device.has_native_half) {
        fp16 = make_rounding(handle.getInfo<CL_DEVICE_HALF_FP_CONFIG>(), 1);
    }
    if (device.has_double) {
        fp64 = make_rounding(handle.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>(), is_embedded ? 3 : 0.5);
    }
}

template <cl_device_info Parameter>
Index query_size(const cl::Device& handle) {
    return static_cast<Index>(handle.getInfo<Parameter>());
}

void query_limits(const cl::Device& handle, DeviceCapabilities& device) {
    device.max_work_group_size = query_size<CL_DEVICE_MAX_WORK_GROUP_SIZE>(handle);
    const auto item_sizes = handle.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
    std::copy_n(item_sizes.begin(), std::min<std::size_t>(item_sizes.size(), 3), device.max_work_item_sizes.begin());
    device.local_memory_size = query_size<CL_DEVICE_LOCAL_MEM_SIZE>(handle);
    device.max_allocation_size = query_size<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(handle);
    device.max_constant_buffer_size = query_size<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>(handle);
    device.max_constant_arguments = query_size<CL_DEVICE_MAX_CONSTANT_ARGS>(handle);
    device.buffer_alignment = std::max<Index>(query_size<CL_DEVICE_MEM_BASE_ADDR_ALIGN>(handle) / 8, 128);
    device.has_images = handle.getInfo<CL_DEVICE_IMAGE_SUPPORT>() != 0;
    if (device.has_images) {
        device.max_image2d_size = {query_size<CL_DEVICE_IMAGE2D_MAX_WIDTH>(handle),
                                   query_size<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(handle)};
        device.max_image1d_size = query_size<CL_DEVICE_IMAGE_MAX_BUFFER_SIZE>(handle);
        device.max_image3d_size = {query_size<CL_DEVICE_IMAGE3D_MAX_WIDTH>(handle),
                                   query_size<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(handle),
                                   query_size<CL_DEVICE_IMAGE3D_MAX_DEPTH>(handle)};
        device.image_types = query_image_types(cl::Context(handle));
    }
}

Device query_device(cl::Device handle, const std::string& profile) {
    Device device;
    const cl::Platform platform(handle.getInfo<CL_DEVICE_PLATFORM>());
    device.driver = platform.getInfo<CL_PLATFORM_NAME>();
    const DriverWorkarounds& workarounds = get_workarounds(device.driver);
    if (!workarounds.short_name.empty()) {
        device.driver = workarounds.short_name;
    }
    device.version = handle.getInfo<CL_DRIVER_VERSION>();
    if (device.version.starts_with(device.driver + " ")) {
        device.version.erase(0, device.driver.size() + 1);
    }
    device.name = query_name(handle);
    if (workarounds.detectors == DetectorInterface::simulator_extension) {
        handle = get_profile_device(platform, profile);
        device.profile = profile;
        // The queried name and version are those of the GPU that the profile models.
        device.version = CLVET_VERSION;
        handle.getInfo(simulator::device_profile_name, &device.name);
        device.name.insert(0, "profile ");
        handle.getInfo(simulator::device_sub_group_sizes, &device.sub_group_sizes);
    }
    device.has_detectors = workarounds.detectors != DetectorInterface::none;
    device.cpu = device.has_detectors || (handle.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0;
    device.tolerates_faults = device.cpu;
    device.max_launch_work = workarounds.max_launch_work;
    device.extensions = handle.getInfo<CL_DEVICE_EXTENSIONS>();
    device.has_native_half = device.extensions.contains("cl_khr_fp16") && !workarounds.has_broken_half;
    device.has_double = device.extensions.contains("cl_khr_fp64");
    // CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT exists from OpenCL 3.0. Version 2 always has the functions.
    cl_bool has_functions = handle.getInfo<CL_DEVICE_OPENCL_C_VERSION>().starts_with("OpenCL C 2") ? CL_TRUE : CL_FALSE;
    clGetDeviceInfo(handle(), 0x1068, sizeof has_functions, &has_functions, nullptr);
    device.has_work_group_functions = has_functions != CL_FALSE;
    query_arithmetic(handle, device);
    query_limits(handle, device);
    return device;
}

/// Only the dynamic loader can resolve a library name that has no directory.
std::string get_loaded_path(const std::string& library) {
    void* const handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    const link_map* map = nullptr;
    return handle != nullptr && dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : library;
}

}  // namespace

std::string query_tuned_name(const Device& device) { return query_name(open_device(device, false)); }

std::vector<Device> query_devices(const std::string& library, const std::string& profile) {
    try {
        std::vector<Device> devices;
        for (const cl::Device& handle : load_driver(library)) {
            Device device = query_device(handle, profile);
            device.library = get_loaded_path(library);
            device.position = static_cast<int>(devices.size());
            devices.push_back(std::move(device));
        }
        return devices;
    } catch (const cl::Error& error) {
        if (error.err() != CL_PLATFORM_NOT_FOUND_KHR) {
            throw std::runtime_error(describe_error(error));
        }
        // The ICD loader ignores a library that fails to load, and reports no cause.
        throw std::runtime_error(dlopen(library.c_str(), RTLD_LAZY) == nullptr ? dlerror() : "it has no device");
    }
}

}  // namespace clvet
