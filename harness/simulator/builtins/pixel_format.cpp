#include "harness/simulator/builtins/pixel_format.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace clvet::simulator {
namespace {

enum class Encoding : std::uint8_t { Snorm, Unorm, Packed, Int, Uint, Float };

struct DataType {
    cl_channel_type type;
    Encoding encoding;
    /// Of one channel, or of the whole pixel if the encoding is Packed.
    unsigned size;
    /// The bit counts of R, G, B and A if the encoding is Packed. The last channel has the lowest bits.
    std::array<unsigned, 4> widths = {};
};

constexpr auto data_types = std::to_array<DataType>({
    {CL_SNORM_INT8, Encoding::Snorm, 1},
    {CL_SNORM_INT16, Encoding::Snorm, 2},
    {CL_UNORM_INT8, Encoding::Unorm, 1},
    {CL_UNORM_INT16, Encoding::Unorm, 2},
    {CL_UNORM_SHORT_565, Encoding::Packed, 2, {5, 6, 5, 0}},
    {CL_UNORM_SHORT_555, Encoding::Packed, 2, {5, 5, 5, 0}},
    {CL_UNORM_INT_101010, Encoding::Packed, 4, {10, 10, 10, 0}},
    {CL_SIGNED_INT8, Encoding::Int, 1},
    {CL_SIGNED_INT16, Encoding::Int, 2},
    {CL_SIGNED_INT32, Encoding::Int, 4},
    {CL_UNSIGNED_INT8, Encoding::Uint, 1},
    {CL_UNSIGNED_INT16, Encoding::Uint, 2},
    {CL_UNSIGNED_INT32, Encoding::Uint, 4},
    {CL_HALF_FLOAT, Encoding::Float, 2},
    {CL_FLOAT, Encoding::Float, 4},
    {CL_UNORM_INT_101010_2, Encoding::Packed, 4, {10, 10, 10, 2}},
});

struct ChannelOrder {
    cl_channel_order order;
    /// The channels in memory order, as indices of RGBA. Empty for an order that is valid but not supported.
    std::string_view components;
};

constexpr auto channel_orders = std::to_array<ChannelOrder>({
    {CL_RGBA, "0123"},   {CL_R, "0"},       {CL_A, "3"},        {CL_RG, "01"},      {CL_RA, "03"},
    {CL_RGB, "012"},     {CL_BGRA, "2103"}, {CL_ARGB, "3012"},  {CL_ABGR, "3210"},  {CL_INTENSITY, "0"},
    {CL_LUMINANCE, "0"}, {CL_DEPTH, "0"},   {CL_sRGBA, "0123"}, {CL_sBGRA, "2103"}, {CL_Rx, ""},
    {CL_RGx, ""},        {CL_RGBx, ""},     {CL_sRGB, ""},      {CL_sRGBx, ""},
});

const DataType* find_data_type(cl_image_format format) {
    const auto* found = std::ranges::find(data_types, format.image_channel_data_type, &DataType::type);
    return found == data_types.end() ? nullptr : found;
}

const ChannelOrder* find_channel_order(cl_image_format format) {
    const auto* found = std::ranges::find(channel_orders, format.image_channel_order, &ChannelOrder::order);
    return found == channel_orders.end() ? nullptr : found;
}

bool is_srgb(cl_image_format format) {
    return format.image_channel_order == CL_sRGBA || format.image_channel_order == CL_sBGRA;
}

std::uint32_t to_bits(float value) { return std::bit_cast<std::uint32_t>(value); }

std::uint32_t get_unsigned_max(unsigned width) { return UINT32_MAX >> (32 - width); }

std::uint32_t get_one(cl_image_format format) { return get_color_type(format) == ColorType::Float ? to_bits(1) : 1; }

std::uint32_t decode_channel(Encoding encoding, unsigned width, std::uint32_t stored) {
    const std::int32_t sign_extended = static_cast<std::int32_t>(stored << (32 - width)) >> (32 - width);
    switch (encoding) {
        case Encoding::Snorm:
            return to_bits(std::max(-1.0F, static_cast<float>(sign_extended) / get_unsigned_max(width - 1)));
        case Encoding::Unorm:
        case Encoding::Packed:
            return to_bits(static_cast<float>(stored) / get_unsigned_max(width));
        case Encoding::Int:
            return sign_extended;
        case Encoding::Float:
            return width == 16 ? to_bits(cl_half_to_float(stored)) : stored;
        default:
            return stored;
    }
}

/// The result has meaning in its lowest `width` bits.
std::uint32_t encode_channel(Encoding encoding, unsigned width, std::uint32_t component) {
    const auto value = std::bit_cast<float>(component);
    const auto signed_max = static_cast<std::int32_t>(get_unsigned_max(width - 1));
    const auto quantize = [value](float scale, float min) -> std::uint32_t {
        return std::isnan(value) ? 0 : std::lrint(std::clamp(value * scale, min, scale));
    };
    switch (encoding) {
        case Encoding::Snorm:
            return quantize(signed_max, -signed_max - 1);
        case Encoding::Unorm:
        case Encoding::Packed:
            return quantize(get_unsigned_max(width), 0);
        case Encoding::Int:
            return std::clamp(static_cast<std::int32_t>(component), -signed_max - 1, signed_max);
        case Encoding::Float:
            return width == 16 ? cl_half_from_float(value, CL_HALF_RTE) : component;
        default:
            return std::min(component, get_unsigned_max(width));
    }
}

std::uint32_t convert_from_srgb(std::uint32_t component) {
    const double value = std::bit_cast<float>(component);
    return to_bits(static_cast<float>(value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4)));
}

std::uint32_t convert_to_srgb(std::uint32_t component) {
    const double value = std::bit_cast<float>(component);
    return to_bits(static_cast<float>(value < 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055));
}

/// Calls `visit(component, bit_offset, width)` for each channel of a pixel, which is taken as a little-endian integer.
void visit_channels(cl_image_format format, const DataType& type, const auto& visit) {
    unsigned bit_offset = 0;
    if (type.encoding == Encoding::Packed) {
        for (int component = type.widths[3] == 0 ? 2 : 3; component >= 0; --component) {
            visit(component, bit_offset, type.widths[component]);
            bit_offset += type.widths[component];
        }
        return;
    }
    for (const char component : find_channel_order(format)->components) {
        visit(component - '0', bit_offset, type.size * 8);
        bit_offset += type.size * 8;
    }
}

}  // namespace

bool is_valid_format(cl_image_format format) {
    const DataType* type = find_data_type(format);
    if (type == nullptr || find_channel_order(format) == nullptr) {
        return false;
    }
    if (type->encoding == Encoding::Packed) {
        return type->widths[3] == 0 ? format.image_channel_order == CL_RGB || format.image_channel_order == CL_RGBx
                                    : format.image_channel_order == CL_RGBA;
    }
    switch (format.image_channel_order) {
        case CL_RGB:
        case CL_RGBx:
            return false;
        case CL_BGRA:
        case CL_ARGB:
        case CL_ABGR:
            return type->size == 1;
        case CL_INTENSITY:
        case CL_LUMINANCE:
            return get_color_type(format) == ColorType::Float;
        case CL_DEPTH:
            return type->type == CL_UNORM_INT16 || type->type == CL_FLOAT;
        case CL_sRGB:
        case CL_sRGBx:
        case CL_sRGBA:
        case CL_sBGRA:
            return type->type == CL_UNORM_INT8;
        default:
            return true;
    }
}

bool is_supported_format(cl_image_format format, cl_mem_object_type image_type, cl_mem_flags flags) {
    if (!is_valid_format(format) || find_channel_order(format)->components.empty()) {
        return false;
    }
    if (format.image_channel_order == CL_DEPTH) {
        return image_type == CL_MEM_OBJECT_IMAGE2D || image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    }
    // Kernels can write sRGB images only with cl_khr_srgb_image_writes.
    return !is_srgb(format) || (flags & (CL_MEM_WRITE_ONLY | CL_MEM_KERNEL_READ_AND_WRITE)) == 0;
}

std::vector<cl_image_format> get_supported_formats(cl_mem_object_type image_type, cl_mem_flags flags) {
    std::vector<cl_image_format> formats;
    for (const ChannelOrder& order : channel_orders) {
        for (const DataType& type : data_types) {
            if (is_supported_format({order.order, type.type}, image_type, flags)) {
                formats.push_back({order.order, type.type});
            }
        }
    }
    return formats;
}

std::size_t get_element_size(cl_image_format format) {
    const DataType& type = *find_data_type(format);
    return type.encoding == Encoding::Packed ? type.size : type.size * find_channel_order(format)->components.size();
}

ColorType get_color_type(cl_image_format format) {
    switch (find_data_type(format)->encoding) {
        case Encoding::Int:
            return ColorType::Int;
        case Encoding::Uint:
            return ColorType::Uint;
        default:
            return ColorType::Float;
    }
}

Color get_border_color(cl_image_format format) {
    switch (format.image_channel_order) {
        case CL_R:
        case CL_RG:
        case CL_RGB:
        case CL_LUMINANCE:
            return {0, 0, 0, get_one(format)};
        default:
            return {};
    }
}

Color decode_pixel(cl_image_format format, const void* pixel) {
    const DataType& type = *find_data_type(format);
    Color words = {};
    std::memcpy(words.data(), pixel, get_element_size(format));
    Color color = {0, 0, 0, get_one(format)};
    visit_channels(format, type, [&](int component, unsigned bit_offset, unsigned width) {
        const std::uint32_t stored = (words[bit_offset / 32] >> (bit_offset % 32)) & get_unsigned_max(width);
        const std::uint32_t value = decode_channel(type.encoding, width, stored);
        color[component] = is_srgb(format) && component < 3 ? convert_from_srgb(value) : value;
    });
    if (format.image_channel_order == CL_INTENSITY || format.image_channel_order == CL_LUMINANCE) {
        std::fill_n(color.begin() + 1, format.image_channel_order == CL_INTENSITY ? 3 : 2, color[0]);
    }
    return color;
}

void encode_pixel(cl_image_format format, const Color& color, void* pixel) {
    const DataType& type = *find_data_type(format);
    Color words = {};
    visit_channels(format, type, [&](int component, unsigned bit_offset, unsigned width) {
        const std::uint32_t value =
            is_srgb(format) && component < 3 ? convert_to_srgb(color[component]) : color[component];
        const std::uint32_t stored = encode_channel(type.encoding, width, value) & get_unsigned_max(width);
        words[bit_offset / 32] |= stored << (bit_offset % 32);
    });
    std::memcpy(pixel, words.data(), get_element_size(format));
}

}  // namespace clvet::simulator
