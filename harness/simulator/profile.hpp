// The device that the simulator presents. docs/profiles.md describes the file format.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace clvet::simulator {

/// Sizes of memory are in bytes, sizes of images in pixels.
struct DeviceLimits {
    std::size_t max_work_group_size = 0;
    std::array<std::size_t, 3> max_work_item_sizes{};
    std::size_t global_mem_size = 0;
    std::size_t max_mem_alloc_size = 0;
    std::size_t local_mem_size = 0;
    std::size_t max_constant_buffer_size = 0;
    std::size_t max_constant_args = 0;
    std::size_t max_parameter_size = 0;
    std::size_t max_global_variable_size = 0;
    std::size_t printf_buffer_size = 0;
    std::size_t buffer_alignment = 0;  ///< CL_DEVICE_MEM_BASE_ADDR_ALIGN, in bytes.
    std::size_t max_samplers = 0;
    std::size_t max_read_image_args = 0;
    std::size_t max_write_image_args = 0;
    std::size_t max_read_write_image_args = 0;
    std::size_t image2d_max_width = 0;
    std::size_t image2d_max_height = 0;
    std::size_t image3d_max_width = 0;
    std::size_t image3d_max_height = 0;
    std::size_t image3d_max_depth = 0;
    std::size_t image_max_buffer_size = 0;
    std::size_t image_max_array_size = 0;
    std::size_t image_pitch_alignment = 0;
    std::size_t image_base_address_alignment = 0;
};

struct Profile {
    std::string name;  ///< The built-in name, or the stem of the file.
    std::string device_name;
    std::string vendor;
    std::string device_version;
    std::string driver_version;
    std::string opencl_c_version;
    std::vector<std::string> extensions;         ///< Such as "cl_khr_fp16".
    std::vector<std::string> opencl_c_features;  ///< Such as "__opencl_c_subgroups".
    DeviceLimits limits;

    std::vector<std::uint32_t> sub_group_sizes;  ///< Ascending; never empty.
    std::uint32_t default_sub_group_size = 0;    ///< For kernels that do not fix the size.
    bool lock_step = false;                      ///< The work-items of a sub-group execute in lock-step.

    // False: subnormal operands and results of that type are flushed to zero.
    bool fp16_subnormals = true;
    bool fp32_subnormals = true;

    /// Values that clGetDeviceInfo reports and nothing enforces, as its bytes, by cl_device_info.
    std::map<std::uint32_t, std::vector<std::byte>> queries;

    [[nodiscard]] bool has_extension(std::string_view extension) const;
    [[nodiscard]] bool has_feature(std::string_view feature) const;
};

/// The message names the file, the line and the key.
class ProfileError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Loads a built-in profile by name, or a file whose path ends in ".toml". Throws ProfileError.
Profile load_profile(std::string_view name_or_path);

/// Loads the profile that CLVET_SIMULATOR_PROFILE names, and applies CLVET_SIMULATOR_SUB_GROUP_SIZE.
/// Throws ProfileError.
Profile load_profile_from_environment();

}  // namespace clvet::simulator
