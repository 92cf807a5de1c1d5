#include "harness/device/device.hpp"

#include <algorithm>
#include <utility>

#include "harness/device/workarounds.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

Skip make_limit_skip(std::string message) { return {SkipReason::device_limit, std::move(message)}; }

std::optional<Skip> find_exceeded_image_limit(const DeviceCapabilities& device, const Argument& image) {
    if (!device.has_images) {
        return make_limit_skip("the device has no images");
    }
    std::vector<Index> limits{device.max_image1d_size};
    if (image.kind == Argument::Kind::image2d) {
        limits.assign(device.max_image2d_size.begin(), device.max_image2d_size.end());
    } else if (image.kind == Argument::Kind::image3d) {
        limits.assign(device.max_image3d_size.begin(), device.max_image3d_size.end());
    }
    const PixelFormat pixel = image.get_pixel_format();
    if (!std::ranges::contains(device.image_types, ImageType{image.kind, pixel})) {
        return make_limit_skip(format_text("the device has no {}-D images of {}{}", limits.size(),
                                           get_traits(pixel.type).name,
                                           pixel.lanes == 4 ? "" : " with " + format_count(pixel.lanes, "channel")));
    }
    const std::array size{image.width, image.height(), image.depth()};
    if (!std::equal(limits.begin(), limits.end(), size.begin(), std::greater_equal{})) {
        return make_limit_skip("an image is too large for the device");
    }
    return std::nullopt;
}

}  // namespace

Index KernelProperties::get_local_memory_size(const Launch& launch) const {
    Index size = local_memory_size;
    for (const Argument& argument : launch.arguments) {
        size += argument.kind == Argument::Kind::local ? argument.bytes() : 0;
    }
    return size;
}

std::optional<Skip> DeviceCapabilities::find_unsupported_type(Type type) const {
    if (type == Type::f16 && !has_native_half) {
        return Skip{SkipReason::unsupported_fp16, "the device has no fp16"};
    }
    if (type == Type::f64 && !has_double) {
        return Skip{SkipReason::unsupported_fp64, "the device has no fp64"};
    }
    return std::nullopt;
}

std::optional<Skip> DeviceCapabilities::find_exceeded_limit(const Launch& launch) const {
    for (int axis = 0; axis < launch.local.rank(); ++axis) {
        if (launch.local[axis] > max_work_item_sizes.at(axis) || count_elements(launch.local) > max_work_group_size) {
            return make_limit_skip("the work-group is too large for the device");
        }
    }
    for (const Argument& argument : launch.arguments) {
        if (argument.is_memory() && argument.bytes() > max_allocation_size) {
            return make_limit_skip("a buffer is too large for the device");
        }
        if (argument.is_image()) {
            if (auto skip = find_exceeded_image_limit(*this, argument)) {
                return skip;
            }
        }
    }
    return std::nullopt;
}

std::optional<Skip> DeviceCapabilities::find_exceeded_limit(const Launch& launch,
                                                            const KernelProperties& kernel) const {
    if (kernel.get_local_memory_size(launch) > local_memory_size) {
        return make_limit_skip("the kernel needs more local memory than the device has");
    }
    if (count_elements(launch.local) > kernel.max_work_group_size) {
        return make_limit_skip("the work-group is too large for this kernel on the device");
    }
    Index constant_count = 0;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
        if (kernel.parameters[index].address_space != AddressSpace::constant) {
            continue;
        }
        if (++constant_count > max_constant_arguments) {
            return make_limit_skip(
                format_text("the kernel has more than the device's {} constant arguments", max_constant_arguments));
        }
        if (launch.arguments[index].bytes() > max_constant_buffer_size) {
            return make_limit_skip(format_text("the constant buffer {} is larger than the device's limit of {} bytes",
                                               launch.arguments[index].name, max_constant_buffer_size));
        }
    }
    return std::nullopt;
}

bool Device::has_tuning() const { return cpu && !get_workarounds(driver).cpu_tuning.empty(); }

bool Device::is_default_driver() const { return get_workarounds(driver).is_default; }

}  // namespace clvet
