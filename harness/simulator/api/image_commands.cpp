#include <cstring>

#include "harness/simulator/api/transfer.hpp"
#include "harness/simulator/builtins/pixel_format.hpp"

namespace clvet::simulator::api {
namespace {

/// Validates `origin` and `size`, which are in pixels, and converts them to bytes.
Region make_image_region(const Image& image, const std::size_t* origin, const std::size_t* size) {
    require_non_null(origin, "origin");
    require_non_null(size, "region");
    const ImageDescriptor& descriptor = image.descriptor;
    // The layer of a 1D array is the second coordinate, but is addressed as a slice.
    const std::size_t row_axis = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 2 : 1;
    const std::size_t slice_axis = 3 - row_axis;
    Size3 limits{descriptor.width};
    limits.at(row_axis) = descriptor.height;
    limits.at(slice_axis) = descriptor.depth * descriptor.array_size;
    for (std::size_t axis = 0; axis < limits.size(); ++axis) {
        require(size[axis] > 0 && add_saturating(origin[axis], size[axis]) <= limits.at(axis), CL_INVALID_VALUE,
                "origin[{0}] is {1} and region[{0}] is {2}, but the image's size in that dimension is {3}", axis,
                origin[axis], size[axis], limits.at(axis));
    }
    const Region region = make_region(0, {size[0] * descriptor.pixel_size, size[row_axis], size[slice_axis]},
                                      descriptor.row_pitch, descriptor.slice_pitch);
    return translate_region(region, origin[0] * descriptor.pixel_size, origin[row_axis], origin[slice_axis]);
}

template <cl_command_type Type, class Pointer>
void transfer_image(Queue& queue, Image& image, cl_bool is_blocking, const std::size_t* origin, const std::size_t* size,
                    std::size_t row_pitch, std::size_t slice_pitch, Pointer pointer, EventArguments events) {
    const Region region = make_image_region(image, origin, size);
    require(slice_pitch == 0 || image.has_slices(), CL_INVALID_VALUE, "slice_pitch is {}, but the image is 1D or 2D",
            slice_pitch);
    const Region host_region = make_region(0, region.extent, row_pitch, slice_pitch);
    require(host_region.row_pitch >= region.extent.row_size &&
                host_region.slice_pitch >= multiply_saturating(host_region.row_pitch, region.extent.row_count),
            CL_INVALID_VALUE, "row_pitch {} or slice_pitch {} is too small for {} rows of {} bytes", row_pitch,
            slice_pitch, region.extent.row_count, region.extent.row_size);
    enqueue_transfer({queue, Type, events, is_blocking != CL_FALSE}, image, region, pointer, host_region);
}

constexpr auto read_image = transfer_image<CL_COMMAND_READ_IMAGE, void*>;
constexpr auto write_image = transfer_image<CL_COMMAND_WRITE_IMAGE, const void*>;

/// Addresses the layers of a 1D array as rows, which is how a copy pairs them with the rows of another image.
Region make_copy_region(const Image& image, const std::size_t* origin, const std::size_t* size) {
    const Region region = make_image_region(image, origin, size);
    if (image.type != CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        return region;
    }
    return make_region(region.offset, {region.extent.row_size, region.extent.slice_count}, region.slice_pitch);
}

void copy_image(Queue& queue, Image& source, Image& target, const std::size_t* source_origin,
                const std::size_t* target_origin, const std::size_t* size, EventArguments events) {
    const ImageDescriptor& from = source.descriptor;
    const ImageDescriptor& to = target.descriptor;
    require(from.channel_order == to.channel_order && from.channel_type == to.channel_type, CL_IMAGE_FORMAT_MISMATCH,
            "src_image has the format ({:#x}, {:#x}), but dst_image has ({:#x}, {:#x})", from.channel_order,
            from.channel_type, to.channel_order, to.channel_type);
    const Region source_region = make_copy_region(source, source_origin, size);
    enqueue_copy({queue, CL_COMMAND_COPY_IMAGE, events}, source, source_region, target,
                 make_copy_region(target, target_origin, size));
}

void require_distinct(const Image& image, const Buffer& buffer) {
    require(image.type != CL_MEM_OBJECT_IMAGE1D_BUFFER || image.parent.get() != &buffer, CL_INVALID_MEM_OBJECT,
            "the image was created from the buffer");
}

void copy_image_to_buffer(Queue& queue, Image& image, Buffer& buffer, const std::size_t* origin,
                          const std::size_t* size, std::size_t offset, EventArguments events) {
    require_distinct(image, buffer);
    const Region region = make_image_region(image, origin, size);
    enqueue_copy({queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, events}, image, region, buffer,
                 make_region(offset, region.extent));
}

void copy_buffer_to_image(Queue& queue, Buffer& buffer, Image& image, std::size_t offset, const std::size_t* origin,
                          const std::size_t* size, EventArguments events) {
    require_distinct(image, buffer);
    const Region region = make_image_region(image, origin, size);
    enqueue_copy({queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, events}, buffer, make_region(offset, region.extent), image,
                 region);
}

void fill_image(Queue& queue, Image& image, const void* fill_color, const std::size_t* origin, const std::size_t* size,
                EventArguments events) {
    require_non_null(fill_color, "fill_color");
    Color color{};
    std::memcpy(color.data(), fill_color,
                image.descriptor.channel_order == CL_DEPTH ? sizeof(cl_float) : sizeof(color));
    std::array<std::byte, sizeof(Color)> pixel{};
    encode_pixel(image.get_format(), color, pixel.data());
    enqueue_fill({queue, CL_COMMAND_FILL_IMAGE, events}, image, make_image_region(image, origin, size),
                 std::span(pixel).first(image.descriptor.pixel_size));
}

void* map_image(Queue& queue, Image& image, cl_bool is_blocking, cl_map_flags flags, const std::size_t* origin,
                const std::size_t* size, std::size_t* row_pitch, std::size_t* slice_pitch, EventArguments events) {
    const Region region = make_image_region(image, origin, size);
    require_non_null(row_pitch, "image_row_pitch");
    require(slice_pitch != nullptr || !image.has_slices(), CL_INVALID_VALUE,
            "image_slice_pitch is NULL, but the image is 3D or an array");
    *row_pitch = region.row_pitch;
    if (slice_pitch != nullptr) {
        *slice_pitch = image.has_slices() ? region.slice_pitch : 0;
    }
    return enqueue_map({queue, CL_COMMAND_MAP_IMAGE, events, is_blocking != CL_FALSE}, image, region, flags);
}

}  // namespace

void add_image_command_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clEnqueueReadImage, read_image);
    CLVET_DISPATCH(clEnqueueWriteImage, write_image);
    CLVET_DISPATCH(clEnqueueCopyImage, copy_image);
    CLVET_DISPATCH(clEnqueueCopyImageToBuffer, copy_image_to_buffer);
    CLVET_DISPATCH(clEnqueueCopyBufferToImage, copy_buffer_to_image);
    CLVET_DISPATCH(clEnqueueFillImage, fill_image);
    CLVET_DISPATCH(clEnqueueMapImage, map_image);
}

}  // namespace clvet::simulator::api
