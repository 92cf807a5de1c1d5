#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "harness/contract/case_result.hpp"
#include "harness/contract/launch.hpp"
#include "reference/arithmetic.hpp"

namespace clvet {

inline constexpr const char* default_simulator_profile = "generic";

enum class AddressSpace : std::uint8_t { other, local, constant };

/// A parameter of a built kernel. `name` and `type_name` are empty if the driver has no argument information.
struct KernelParameter {
    std::string name;
    std::string type_name;
    AddressSpace address_space = AddressSpace::other;
};

/// What a driver reports about a built kernel.
struct KernelProperties {
    std::vector<KernelParameter> parameters;
    Index max_work_group_size = 0;
    Index local_memory_size = 0;  ///< Of the kernel's own local variables, in bytes.

    /// Including the launch's local arguments.
    [[nodiscard]] Index get_local_memory_size(const Launch& launch) const;
};

struct ImageType {
    Argument::Kind kind = Argument::Kind::image2d;
    PixelFormat pixel;

    bool operator==(const ImageType&) const = default;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(kind, pixel.type, pixel.lanes);
    }
};

/// What a device supports. Code outside the table of driver workarounds tests these, and never a driver's name.
struct DeviceCapabilities {
    bool cpu = false;               ///< Kernels execute in the worker's process, so its CPU time measures them.
    bool tolerates_faults = false;  ///< A faulty kernel damages only its worker. Many faults can disable a GPU.
    bool has_detectors = false;     ///< It reports races and every out-of-bounds access.
    /// The largest `Problem::estimate_work()` that a slow device is given.
    double max_launch_work = std::numeric_limits<double>::infinity();
    std::string extensions;  ///< CL_DEVICE_EXTENSIONS.
    /// The sizes that a launch can select, ascending. Empty if the driver chooses, or has no sub-groups.
    std::vector<std::uint32_t> sub_group_sizes;
    bool has_native_half = false;
    bool has_double = false;
    bool has_work_group_functions = false;  ///< Such as work_group_reduce_add.
    bool has_images = false;
    Index max_work_group_size = 0;
    std::array<Index, 3> max_work_item_sizes{};
    Index local_memory_size = 0;
    Index max_allocation_size = 0;
    Index max_constant_buffer_size = 0;
    Index max_constant_arguments = 0;
    Index buffer_alignment = 0;  ///< In bytes.
    std::array<Index, 2> max_image2d_size{};
    Index max_image1d_size = 0;
    std::array<Index, 3> max_image3d_size{};
    std::vector<ImageType> image_types;
    Arithmetic arithmetic;

    [[nodiscard]] bool is_slow() const { return max_launch_work < std::numeric_limits<double>::infinity(); }
    /// Why the device cannot compute in `type`; empty if it can.
    [[nodiscard]] std::optional<Skip> find_unsupported_type(Type type) const;
    /// The limit that `launch` exceeds with any kernel; empty if there is none.
    [[nodiscard]] std::optional<Skip> find_exceeded_limit(const Launch& launch) const;
    /// The limit that `launch` exceeds with this kernel, whose signature it matches.
    [[nodiscard]] std::optional<Skip> find_exceeded_limit(const Launch& launch, const KernelProperties& kernel) const;
};

/// An OpenCL device, as queried once. Only worker processes load its driver.
struct Device : DeviceCapabilities {
    std::string library;  ///< The driver's ICD.
    int position = 0;     ///< The index among that driver's devices.
    std::string driver;
    std::string version;
    std::string name;
    std::string tuned_name;  ///< Of the device that the driver's `cpu_tuning` puts in its place, if that is another.
    bool is_tuned = false;   ///< The label names that device.
    std::string profile;     ///< Of the simulator: a name or a path. Empty for every other device.

    [[nodiscard]] std::string get_label() const { return format_label(is_tuned); }
    /// Where --device and a baseline's `device` are sought: the labels with and without tuning.
    [[nodiscard]] std::string get_search_text() const { return format_label(false) + "\n" + format_label(true); }
    [[nodiscard]] bool is_simulator() const { return !profile.empty(); }
    /// Whether clvet prefers its driver when the user names no device.
    [[nodiscard]] bool is_default_driver() const;
    /// Whether its driver has a `cpu_tuning` that applies to it.
    [[nodiscard]] bool has_tuning() const;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(library, position, driver, version, name, tuned_name, profile, cpu, tolerates_faults, has_detectors,
                max_launch_work, extensions, sub_group_sizes, has_native_half, has_double, has_work_group_functions,
                has_images, max_work_group_size, max_work_item_sizes, local_memory_size, max_allocation_size,
                max_constant_buffer_size, max_constant_arguments, buffer_alignment, max_image2d_size, max_image1d_size,
                max_image3d_size, image_types, arithmetic);
    }

private:
    [[nodiscard]] std::string format_label(bool with_tuning) const {
        return driver + " " + version + ", " + (with_tuning && !tuned_name.empty() ? tuned_name : name);
    }
};

}  // namespace clvet
