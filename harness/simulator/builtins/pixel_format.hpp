#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace clvet::simulator {

/// The bits of a float4, int4 or uint4 in RGBA order, as in the `fill_color` of clEnqueueFillImage.
/// A CL_DEPTH image uses the first component only.
using Color = std::array<std::uint32_t, 4>;

/// The component type of the colors of a format.
enum class ColorType : std::uint8_t { Float, Int, Uint };

/// Whether the specification allows this pair of channel order and data type.
bool is_valid_format(cl_image_format format);

/// Whether images of `image_type` (CL_MEM_OBJECT_IMAGE2D and so on) with `flags` can have `format`.
bool is_supported_format(cl_image_format format, cl_mem_object_type image_type, cl_mem_flags flags);

/// The result of clGetSupportedImageFormats.
std::vector<cl_image_format> get_supported_formats(cl_mem_object_type image_type, cl_mem_flags flags);

// The functions below require a supported format.

/// The size of one pixel in bytes, at most 16.
std::size_t get_element_size(cl_image_format format);

ColorType get_color_type(cl_image_format format);

/// The color that CLK_ADDRESS_CLAMP gives outside an image.
Color get_border_color(cl_image_format format);

/// Converts as read_image does. Components that the format lacks are 0, or 1 for alpha.
Color decode_pixel(cl_image_format format, const void* pixel);

/// Converts as write_image does: saturates, and rounds to nearest even.
void encode_pixel(cl_image_format format, const Color& color, void* pixel);

}  // namespace clvet::simulator
