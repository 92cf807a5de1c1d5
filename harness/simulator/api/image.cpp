// The creation of images, and queries about them.
#include <bit>

#include "harness/simulator/api/memory.hpp"
#include "harness/simulator/builtins/pixel_format.hpp"

namespace clvet::simulator::api {
namespace {

bool is_image_type(cl_mem_object_type type) {
    return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

bool has_height(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
}

bool is_array(cl_mem_object_type type) {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

bool is_available_format(const Profile& profile, cl_image_format format, cl_mem_object_type type, cl_mem_flags flags) {
    return is_supported_format(format, type, flags) &&
           (format.image_channel_order != CL_DEPTH || profile.has_extension("cl_khr_depth_images"));
}

std::size_t validate_dimension(std::string_view name, std::size_t size, std::size_t max_size) {
    require(size >= 1 && size <= max_size, CL_INVALID_IMAGE_SIZE, "{} {} is not between 1 and {}", name, size,
            max_size);
    return size;
}

void read_dimensions(const cl_image_desc& request, const DeviceLimits& limits, ImageDescriptor& descriptor) {
    const cl_mem_object_type type = request.image_type;
    const bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    const std::size_t max_width = is_3d ? limits.image3d_max_width : limits.image2d_max_width;
    descriptor.width =
        validate_dimension("image_width", request.image_width,
                           type == CL_MEM_OBJECT_IMAGE1D_BUFFER ? limits.image_max_buffer_size : max_width);
    if (has_height(type)) {
        descriptor.height = validate_dimension("image_height", request.image_height,
                                               is_3d ? limits.image3d_max_height : limits.image2d_max_height);
    }
    if (is_3d) {
        descriptor.depth = validate_dimension("image_depth", request.image_depth, limits.image3d_max_depth);
    }
    if (is_array(type)) {
        descriptor.array_size =
            validate_dimension("image_array_size", request.image_array_size, limits.image_max_array_size);
    }
}

/// Validates and sets the pitches, and returns the region of all pixels.
Region read_pitches(const cl_image_desc& request, bool has_host_pointer, cl_int error, Image& image) {
    ImageDescriptor& descriptor = image.descriptor;
    // An image without slices has no slice pitch, whatever the host passes.
    const std::size_t slice_pitch = image.has_slices() ? request.image_slice_pitch : 0;
    require(request.image_row_pitch == 0 || has_host_pointer || request.buffer != nullptr, error,
            "image_row_pitch is {}, but host_ptr is NULL", request.image_row_pitch);
    require(slice_pitch == 0 || has_host_pointer, error, "image_slice_pitch is {}, but host_ptr is NULL", slice_pitch);
    const Extent extent{descriptor.width * descriptor.pixel_size, descriptor.height,
                        descriptor.depth * descriptor.array_size};
    const Region region = make_region(0, extent, request.image_row_pitch, slice_pitch);
    require(region.row_pitch >= extent.row_size && region.row_pitch % descriptor.pixel_size == 0, error,
            "image_row_pitch {} is less than the {} bytes of a row, or no multiple of the {} bytes of a pixel",
            region.row_pitch, extent.row_size, descriptor.pixel_size);
    require(
        slice_pitch == 0 || (slice_pitch / region.row_pitch >= extent.row_count && slice_pitch % region.row_pitch == 0),
        error, "image_slice_pitch {} is not a whole number of at least {} rows of {} bytes", slice_pitch,
        extent.row_count, region.row_pitch);
    descriptor.row_pitch = region.row_pitch;
    descriptor.slice_pitch = region.slice_pitch;
    return region;
}

void validate_2d_image_from_buffer(const Image& image, const MemoryObject& buffer) {
    const Profile& profile = image.context->device.profile;
    require(profile.has_extension("cl_khr_image2d_from_buffer"), CL_INVALID_OPERATION,
            "the device lacks cl_khr_image2d_from_buffer");
    const std::size_t pitch_alignment = profile.limits.image_pitch_alignment * image.descriptor.pixel_size;
    require(image.descriptor.row_pitch % pitch_alignment == 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch {} is not a multiple of {} bytes (CL_DEVICE_IMAGE_PITCH_ALIGNMENT)",
            image.descriptor.row_pitch, pitch_alignment);
    const std::size_t base_alignment = profile.limits.image_base_address_alignment * image.descriptor.pixel_size;
    require((buffer.flags & CL_MEM_USE_HOST_PTR) == 0 ||
                std::bit_cast<std::uintptr_t>(buffer.get_data()) % base_alignment == 0,
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the buffer's host_ptr is not aligned to {} bytes (CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT)",
            base_alignment);
}

/// An image from an image may differ only in sRGB against linear, or depth against red.
cl_channel_order get_linear_order(cl_channel_order order) {
    // clang-format off
    switch (order) {
        case CL_sBGRA: return CL_BGRA;
        case CL_sRGBA: return CL_RGBA;
        case CL_sRGB: return CL_RGB;
        case CL_sRGBx: return CL_RGBx;
        case CL_DEPTH: return CL_R;
        default: return order;
    }
    // clang-format on
}

void adopt_image_layout(const cl_image_desc& request, const ImageDescriptor& source, ImageDescriptor& descriptor) {
    require(source.type == CL_MEM_OBJECT_IMAGE2D && descriptor.type == source.type &&
                descriptor.width == source.width && descriptor.height == source.height &&
                (request.image_row_pitch == 0 || request.image_row_pitch == source.row_pitch),
            CL_INVALID_IMAGE_DESCRIPTOR, "image_desc does not match the image in mem_object, or that is not 2D");
    require(descriptor.channel_type == source.channel_type &&
                get_linear_order(descriptor.channel_order) == get_linear_order(source.channel_order),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is incompatible with the image in mem_object");
    descriptor.row_pitch = source.row_pitch;
    descriptor.slice_pitch = source.slice_pitch;
}

void attach_to_parent(const cl_image_desc& request, cl_mem_flags flags, Image& image) {
    auto& parent = resolve_handle<MemoryObject>(request.buffer, CL_INVALID_IMAGE_DESCRIPTOR);
    require_context(parent, *image.context);
    ImageDescriptor& descriptor = image.descriptor;
    if (const auto* parent_image = dynamic_cast<const Image*>(&parent)) {
        adopt_image_layout(request, parent_image->descriptor, descriptor);
    } else if (image.type == CL_MEM_OBJECT_IMAGE2D) {
        validate_2d_image_from_buffer(image, parent);
    } else {
        require(image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_IMAGE_DESCRIPTOR,
                "an image of type {:#x} cannot be created from a buffer", image.type);
        descriptor.row_pitch = descriptor.slice_pitch = descriptor.width * descriptor.pixel_size;
    }
    require(descriptor.slice_pitch <= parent.size, CL_INVALID_IMAGE_SIZE,
            "the image needs {} bytes, but the buffer has {}", descriptor.slice_pitch, parent.size);
    image.share_storage(parent, flags, 0, descriptor.slice_pitch);
}

/// The OpenCL 1.1 functions report a bad pitch with another code, which is `pitch_error`.
std::shared_ptr<Image> make_image(Context& context, cl_mem_flags flags, const cl_image_format* format,
                                  const cl_image_desc* request, void* host_pointer, cl_int pitch_error) {
    validate_memory_flags(flags);
    require_non_null(format, "image_format", CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    require(is_valid_format(*format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "channel order {:#x} with data type {:#x} is invalid", format->image_channel_order,
            format->image_channel_data_type);
    require_non_null(request, "image_desc", CL_INVALID_IMAGE_DESCRIPTOR);
    require(is_image_type(request->image_type), CL_INVALID_IMAGE_DESCRIPTOR, "image_type {:#x} is invalid",
            request->image_type);
    require(request->num_mip_levels == 0 && request->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR,
            "num_mip_levels is {} and num_samples is {}, but both must be 0", request->num_mip_levels,
            request->num_samples);
    const bool has_parent = request->buffer != nullptr || request->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    // With a parent, the host pointer flags are invalid as such, which share_storage reports.
    if (!has_parent || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0) {
        validate_host_pointer(flags, host_pointer);
    }
    const auto image = std::make_shared<Image>(context);
    ImageDescriptor& descriptor = image->descriptor;
    descriptor.type = image->type = request->image_type;
    read_dimensions(*request, context.get_limits(), descriptor);
    require(is_available_format(context.device.profile, *format, image->type, flags), CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "channel order {:#x} with data type {:#x} is not supported for image_type {:#x} and flags {:#x}",
            format->image_channel_order, format->image_channel_data_type, image->type, flags);
    descriptor.channel_order = format->image_channel_order;
    descriptor.channel_type = format->image_channel_data_type;
    descriptor.pixel_size = static_cast<std::uint32_t>(get_element_size(*format));
    const Region pixels = read_pitches(*request, host_pointer != nullptr, pitch_error, *image);
    if (has_parent) {
        attach_to_parent(*request, flags, *image);
    } else {
        const std::size_t size = multiply_saturating(pixels.slice_pitch, pixels.extent.slice_count);
        const std::size_t max_size = context.get_limits().max_mem_alloc_size;
        require(size <= max_size, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image needs {} bytes, but CL_DEVICE_MAX_MEM_ALLOC_SIZE is {}", size, max_size);
        image->allocate_storage(flags, size, host_pointer, pixels);
    }
    return image;
}

cl_mem create_image_with_properties(Context& context, const cl_mem_properties* properties, cl_mem_flags flags,
                                    const cl_image_format* format, const cl_image_desc* request, void* host_pointer) {
    auto property_list = read_memory_properties(properties);
    const auto image = make_image(context, flags, format, request, host_pointer, CL_INVALID_IMAGE_DESCRIPTOR);
    image->properties = std::move(property_list);
    return publish_object(image);
}

cl_mem create_image(Context& context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* request,
                    void* host_pointer) {
    return create_image_with_properties(context, nullptr, flags, format, request, host_pointer);
}

cl_mem create_image_2d(Context& context, cl_mem_flags flags, const cl_image_format* format, std::size_t width,
                       std::size_t height, std::size_t row_pitch, void* host_pointer) {
    const cl_image_desc request{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch, 0, 0, 0, {}};
    return publish_object(make_image(context, flags, format, &request, host_pointer, CL_INVALID_IMAGE_SIZE));
}

cl_mem create_image_3d(Context& context, cl_mem_flags flags, const cl_image_format* format, std::size_t width,
                       std::size_t height, std::size_t depth, std::size_t row_pitch, std::size_t slice_pitch,
                       void* host_pointer) {
    require(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth {} is not greater than 1", depth);
    const cl_image_desc request{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch, 0, 0, {}};
    return publish_object(make_image(context, flags, format, &request, host_pointer, CL_INVALID_IMAGE_SIZE));
}

void get_supported_image_formats(Context& context, cl_mem_flags flags, cl_mem_object_type type,
                                 ListOutput<cl_image_format> output) {
    validate_memory_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
    require(is_image_type(type), CL_INVALID_VALUE, "image_type {:#x} is invalid", type);
    output.validate();
    std::vector<cl_image_format> formats = get_supported_formats(type, flags);
    std::erase_if(formats, [&](cl_image_format format) {
        return !is_available_format(context.device.profile, format, type, flags);
    });
    output.set(formats);
}

void get_image_info(Image& image, cl_image_info name, InfoOutput output) {
    const ImageDescriptor& descriptor = image.descriptor;
    const auto set_size = [&](bool is_applicable, std::size_t size) {
        output.set<std::size_t>(is_applicable ? size : 0);
    };
    const bool is_from_buffer = image.parent && image.parent->type == CL_MEM_OBJECT_BUFFER;
    // clang-format off
    switch (name) {
        case CL_IMAGE_FORMAT: output.set<cl_image_format>(image.get_format()); break;
        case CL_IMAGE_ELEMENT_SIZE: set_size(true, descriptor.pixel_size); break;
        case CL_IMAGE_ROW_PITCH: set_size(true, descriptor.row_pitch); break;
        case CL_IMAGE_SLICE_PITCH: set_size(image.has_slices(), descriptor.slice_pitch); break;
        case CL_IMAGE_WIDTH: set_size(true, descriptor.width); break;
        case CL_IMAGE_HEIGHT: set_size(has_height(image.type), descriptor.height); break;
        case CL_IMAGE_DEPTH: set_size(image.type == CL_MEM_OBJECT_IMAGE3D, descriptor.depth); break;
        case CL_IMAGE_ARRAY_SIZE: set_size(is_array(image.type), descriptor.array_size); break;
        case CL_IMAGE_BUFFER: output.set<cl_mem>(is_from_buffer ? get_handle(image.parent) : nullptr); break;
        case CL_IMAGE_NUM_MIP_LEVELS:
        case CL_IMAGE_NUM_SAMPLES: output.set<cl_uint>(0); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace

bool Image::has_slices() const { return type == CL_MEM_OBJECT_IMAGE3D || is_array(type); }

void add_image_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateImage, create_image);
    CLVET_DISPATCH(clCreateImageWithProperties, create_image_with_properties);
    CLVET_DISPATCH(clCreateImage2D, create_image_2d);
    CLVET_DISPATCH(clCreateImage3D, create_image_3d);
    CLVET_DISPATCH(clGetSupportedImageFormats, get_supported_image_formats);
    CLVET_DISPATCH(clGetImageInfo, get_image_info);
}

}  // namespace clvet::simulator::api
