// The native part of the image functions: addressing, filtering, and the checks of coordinates, samplers and types.
#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>

#include "harness/simulator/builtin_abi.hpp"
#include "harness/simulator/builtins/helper_abi.h"
#include "harness/simulator/builtins/native_helpers.hpp"
#include "harness/simulator/builtins/pixel_format.hpp"

namespace clvet::simulator::builtins {
namespace {

/// A uint4 as the library passes it, in a vector register.
using PackedColor [[gnu::vector_size(16)]] = std::uint32_t;
using HalfColor = std::array<cl_half, 8>;
using FloatColor = std::array<float, 4>;
/// As the kernel gives them: the layer of an array follows the last spatial coordinate.
using Coordinates = std::array<std::int64_t, 3>;

/// The CLK_* bits of a sampler.
struct Sampler {
    enum class Addressing : std::uint8_t { none = 0, clamp_to_edge = 2, clamp = 4, repeat = 6, mirrored_repeat = 8 };

    std::uint64_t bits;

    [[nodiscard]] bool is_normalised() const { return (bits & 0x1U) != 0; }
    [[nodiscard]] Addressing get_addressing() const { return static_cast<Addressing>(bits & 0xEU); }
    [[nodiscard]] bool is_repeating() const { return get_addressing() >= Addressing::repeat; }
    [[nodiscard]] bool is_linear() const { return (bits & 0x20U) != 0; }
};

/// By color type: the channel type that needs no conversion, the bits of 1, and the suffix of the functions.
constexpr std::array<cl_channel_type, 4> identical_channel_types = {CL_FLOAT, CL_HALF_FLOAT, CL_SIGNED_INT32,
                                                                    CL_UNSIGNED_INT32};
constexpr std::array<Color, 4> default_colors = {
    {{0, 0, 0, 0x3F800000}, {0, 0x3C000000, 0, 0}, {0, 0, 0, 1}, {0, 0, 0, 1}}};
constexpr std::array<const char*, 4> function_suffixes = {"f", "h", "i", "ui"};

cl_image_format get_format(const ImageHandle& image) {
    return {image.descriptor.channel_order, image.descriptor.channel_type};
}

int get_spatial_dimension_count(const ImageHandle& image) {
    const std::uint32_t type = image.descriptor.type;
    if (type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY) {
        return 2;
    }
    return type == CL_MEM_OBJECT_IMAGE3D ? 3 : 1;
}

Size3 get_extents(const ImageHandle& image) {
    const ImageDescriptor& shape = image.descriptor;
    return shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? Size3{shape.width, shape.array_size, 1}
                                                     : Size3{shape.width, shape.height, shape.depth * shape.array_size};
}

bool is_inside(const ImageHandle& image, const Coordinates& coordinates) {
    const Size3 extents = get_extents(image);
    // A negative coordinate becomes a large one.
    const auto is_below = [](std::uint64_t coordinate, std::uint64_t extent) { return coordinate < extent; };
    return is_below(coordinates[0], extents[0]) && is_below(coordinates[1], extents[1]) &&
           is_below(coordinates[2], extents[2]);
}

DevicePointer get_pixel_address(const ImageHandle& image, const Coordinates& coordinates) {
    const ImageDescriptor& shape = image.descriptor;
    const std::uint64_t y_pitch = shape.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? shape.slice_pitch : shape.row_pitch;
    return image.data + coordinates[0] * shape.pixel_size + coordinates[1] * y_pitch +
           coordinates[2] * shape.slice_pitch;
}

// ---- Colors

/// Whether a pixel of `channel_type` is a prefix of the color, which is so for the formats that compute kernels use.
bool is_stored_as(const ImageHandle& image, cl_channel_type channel_type) {
    const ImageDescriptor& shape = image.descriptor;
    return shape.channel_type == channel_type &&
           (shape.channel_order == CL_RGBA || shape.channel_order == CL_R || shape.channel_order == CL_RG);
}

Color convert_to_half(const Color& color) {
    HalfColor halves = {};
    std::ranges::transform(std::bit_cast<FloatColor>(color), halves.begin(),
                           [](float value) { return cl_half_from_float(value, CL_HALF_RTE); });
    return std::bit_cast<Color>(halves);
}

Color convert_from_half(const Color& color) {
    const auto halves = std::bit_cast<HalfColor>(color);
    FloatColor floats;
    std::transform(halves.begin(), halves.begin() + floats.size(), floats.begin(), cl_half_to_float);
    return std::bit_cast<Color>(floats);
}

/// Converts a result of decode_pixel.
Color convert_to_color_type(const Color& color, std::uint32_t color_type) {
    return color_type == CLVET_COLOR_half ? convert_to_half(color) : color;
}

[[gnu::cold, gnu::noinline]] void report_misuse(const ImageHandle& image, const char* function,
                                                std::uint32_t color_type, const char* cause) {
    report_undefined_behaviour(std::string("calls ") + function + function_suffixes[color_type] + cause, image.data);
}

void check_color_type(const ImageHandle& image, const char* function, std::uint32_t color_type) {
    const cl_channel_type channel_type = image.descriptor.channel_type;
    if (channel_type == identical_channel_types[color_type] ||
        (channel_type == CL_HALF_FLOAT && color_type == CLVET_COLOR_float)) {
        return;
    }
    const ColorType stored_type = get_color_type(get_format(image));
    if (stored_type == ColorType::Int && color_type != CLVET_COLOR_int) {
        report_misuse(image, function, color_type, " on an image of signed integers");
    } else if (stored_type == ColorType::Uint && color_type != CLVET_COLOR_uint) {
        report_misuse(image, function, color_type, " on an image of unsigned integers");
    } else if (channel_type == CL_FLOAT) {
        report_misuse(image, function, color_type, " on an image of channel type CL_FLOAT");
    } else if (stored_type == ColorType::Float && color_type >= CLVET_COLOR_int) {
        report_misuse(image, function, color_type, " on an image of normalised or half-precision values");
    }
}

Color load_color(const ImageHandle& image, std::uint32_t color_type, const Coordinates& coordinates) {
    const bool is_widened = color_type == CLVET_COLOR_float && is_stored_as(image, CL_HALF_FLOAT);
    Color pixel = default_colors[is_widened ? CLVET_COLOR_half : color_type];
    read_memory(get_pixel_address(image, coordinates), pixel.data(), image.descriptor.pixel_size);
    if (is_stored_as(image, identical_channel_types[color_type])) {
        return pixel;
    }
    return is_widened ? convert_from_half(pixel)
                      : convert_to_color_type(decode_pixel(get_format(image), pixel.data()), color_type);
}

Color convert_to_pixel(const ImageHandle& image, std::uint32_t color_type, const Color& color) {
    if (is_stored_as(image, identical_channel_types[color_type])) {
        return color;
    }
    if (color_type == CLVET_COLOR_float && is_stored_as(image, CL_HALF_FLOAT)) {
        return convert_to_half(color);
    }
    Color pixel = {};
    encode_pixel(get_format(image), color_type == CLVET_COLOR_half ? convert_from_half(color) : color, pixel.data());
    return pixel;
}

// ---- Addressing and filtering

/// Applies the addressing mode to coordinates that are outside the image.
Color load_outside(const ImageHandle& image, std::uint32_t color_type, Sampler sampler, Coordinates coordinates) {
    const Size3 extents = get_extents(image);
    const Coordinates original = coordinates;
    for (int axis = 0; axis < 3; ++axis) {
        const auto extent = static_cast<std::int64_t>(extents[axis]);
        // A layer is always clamped, and so is the neighbour of an edge pixel under mirrored repetition.
        if (axis >= get_spatial_dimension_count(image) ||
            sampler.get_addressing() == Sampler::Addressing::clamp_to_edge ||
            sampler.get_addressing() == Sampler::Addressing::mirrored_repeat) {
            coordinates[axis] = std::clamp<std::int64_t>(coordinates[axis], 0, extent - 1);
        } else if (sampler.get_addressing() == Sampler::Addressing::repeat) {
            coordinates[axis] = (coordinates[axis] % extent + extent) % extent;
        }
    }
    if (is_inside(image, coordinates)) {
        return load_color(image, color_type, coordinates);
    }
    if (sampler.get_addressing() == Sampler::Addressing::none) {
        report_image_out_of_bounds(image, AccessKind::read, original);
    }
    const Color border = get_border_color(get_format(image));
    return border == Color{} ? border : convert_to_color_type(border, color_type);
}

Color load_addressed(const ImageHandle& image, std::uint32_t color_type, Sampler sampler,
                     const Coordinates& coordinates) {
    return is_inside(image, coordinates) ? load_color(image, color_type, coordinates)
                                         : load_outside(image, color_type, sampler, coordinates);
}

/// In float, as the specification's formulas are.
float unnormalise(Sampler sampler, float coordinate, std::uint64_t extent) {
    if (!sampler.is_normalised()) {
        return coordinate;
    }
    if (sampler.get_addressing() == Sampler::Addressing::repeat) {
        coordinate -= std::floor(coordinate);
    } else if (sampler.get_addressing() == Sampler::Addressing::mirrored_repeat) {
        coordinate = std::fabs(coordinate - 2 * std::rint(0.5F * coordinate));
    }
    return coordinate * static_cast<float>(extent);
}

std::int64_t convert_to_index(float integral) {
    return std::isnan(integral) ? 0 : static_cast<std::int64_t>(std::clamp(integral, -0x1p40F, 0x1p40F));
}

/// `fractions` are the weights of the pixels that follow `origin` on each axis.
Color interpolate(const ImageHandle& image, Sampler sampler, const Coordinates& origin,
                  const std::array<float, 3>& fractions) {
    std::array<double, 4> sum = {};
    for (unsigned corner = 0; corner < 8; ++corner) {
        Coordinates coordinates = origin;
        double weight = 1;
        for (unsigned axis = 0; axis < 3; ++axis) {
            const bool is_next = ((corner >> axis) & 1U) != 0;
            coordinates[axis] += is_next;
            weight *= is_next ? fractions[axis] : 1.0 - fractions[axis];
        }
        // A pixel that does not contribute is not read: the centre of the last pixel is inside the image.
        if (weight != 0) {
            const auto color =
                std::bit_cast<FloatColor>(load_addressed(image, CLVET_COLOR_float, sampler, coordinates));
            std::ranges::transform(sum, color, sum.begin(),
                                   [weight](double total, float value) { return total + weight * value; });
        }
    }
    FloatColor result;
    std::ranges::transform(sum, result.begin(), [](double total) { return static_cast<float>(total); });
    return std::bit_cast<Color>(result);
}

// ---- Helpers. Those that compute kernels call in their inner loops are flattened.

[[gnu::flatten]] PackedColor read_image(const ImageHandle* image, std::uint32_t color_type, int x, int y, int z) {
    check_color_type(*image, "read_image", color_type);
    if (!is_inside(*image, {x, y, z})) {
        report_image_out_of_bounds(*image, AccessKind::read, {x, y, z});
        return PackedColor{};
    }
    return std::bit_cast<PackedColor>(load_color(*image, color_type, {x, y, z}));
}

[[gnu::flatten]] PackedColor sample_image_int(const ImageHandle* image, std::uint32_t color_type, Sampler sampler,
                                              int x, int y, int z) {
    check_color_type(*image, "read_image", color_type);
    if (sampler.is_normalised() || sampler.is_linear() || sampler.is_repeating()) {
        report_misuse(*image, "read_image", color_type,
                      " with integer coordinates and a sampler that is normalised, linear or repeating");
    }
    return std::bit_cast<PackedColor>(load_addressed(*image, color_type, sampler, {x, y, z}));
}

PackedColor sample_image_float(const ImageHandle* image, std::uint32_t color_type, Sampler sampler, float x, float y,
                               float z) {
    check_color_type(*image, "read_image", color_type);
    const bool is_interpolated = sampler.is_linear() && color_type < CLVET_COLOR_int;
    if (sampler.is_linear() && !is_interpolated) {
        report_misuse(*image, "read_image", color_type, " with CLK_FILTER_LINEAR");
    }
    if (sampler.is_repeating() && !sampler.is_normalised()) {
        report_misuse(*image, "read_image", color_type, " with a repeating sampler that is not normalised");
    }
    if (!std::isfinite(x) || !std::isfinite(y) || !std::isfinite(z)) {
        report_misuse(*image, "read_image", color_type, " with a coordinate that is not finite");
    }

    const std::array<float, 3> position = {x, y, z};
    const Size3 extents = get_extents(*image);
    Coordinates origin = {};
    std::array<float, 3> fractions = {};
    for (int axis = 0; axis < 3; ++axis) {
        if (axis >= get_spatial_dimension_count(*image)) {
            origin[axis] = convert_to_index(std::rint(position[axis]));
            continue;
        }
        const float coordinate = unnormalise(sampler, position[axis], extents[axis]) - (is_interpolated ? 0.5F : 0.0F);
        origin[axis] = convert_to_index(std::floor(coordinate));
        fractions[axis] = coordinate - std::floor(coordinate);
    }
    return std::bit_cast<PackedColor>(
        is_interpolated ? convert_to_color_type(interpolate(*image, sampler, origin, fractions), color_type)
                        : load_addressed(*image, color_type, sampler, origin));
}

[[gnu::flatten]] void write_image(const ImageHandle* image, std::uint32_t color_type, int x, int y, int z,
                                  PackedColor color) {
    check_color_type(*image, "write_image", color_type);
    if (!is_inside(*image, {x, y, z})) {
        report_image_out_of_bounds(*image, AccessKind::write, {x, y, z});
        return;
    }
    const Color pixel = convert_to_pixel(*image, color_type, std::bit_cast<Color>(color));
    write_memory(get_pixel_address(*image, {x, y, z}), pixel.data(), image->descriptor.pixel_size);
}

int query_image(const ImageHandle* image, std::uint32_t property) {
    const ImageDescriptor& shape = image->descriptor;
    const std::array<std::uint64_t, 6> properties = {shape.width,      shape.height,       shape.depth,
                                                     shape.array_size, shape.channel_type, shape.channel_order};
    return static_cast<int>(properties[property]);
}

// ---- Intel's block accesses, in which x counts bytes

std::int64_t check_block_image(const ImageHandle& image) {
    if (image.descriptor.pixel_size > sizeof(cl_uint)) {
        report_undefined_behaviour("makes a block access to an image whose pixels exceed 4 bytes", image.data);
    }
    return static_cast<std::int64_t>(image.descriptor.width * image.descriptor.pixel_size);
}

/// Reads beyond an edge repeat the last 4 bytes, which is defined only if those are one pixel.
std::uint64_t read_image_block(const ImageHandle* image, int x, int y, int size) {
    const std::int64_t row_size = check_block_image(*image);
    const std::int64_t pixel_size = image->descriptor.pixel_size;
    const std::int64_t row = std::clamp<std::int64_t>(y, 0, static_cast<std::int64_t>(image->descriptor.height) - 1);
    std::array<std::byte, sizeof(std::uint64_t)> bytes = {};
    for (std::int64_t index = 0; index < size; ++index) {
        const std::int64_t column = x + index;
        if (pixel_size < 4 && (column < 0 || column >= row_size)) {
            report_image_out_of_bounds(*image, AccessKind::read, {column / pixel_size, y, 0});
        }
        const std::int64_t pixel = std::clamp<std::int64_t>(column, 0, row_size - 1) / pixel_size;
        read_memory(get_pixel_address(*image, {pixel, row, 0}) + (column & (pixel_size - 1)), &bytes[index], 1);
    }
    return std::bit_cast<std::uint64_t>(bytes);
}

/// Writes beyond an edge are ignored, which is defined only for pixels of 4 bytes.
void write_image_block(const ImageHandle* image, int x, int y, int size, std::uint64_t value) {
    const std::int64_t row_size = check_block_image(*image);
    const std::int64_t pixel_size = image->descriptor.pixel_size;
    const auto bytes = std::bit_cast<std::array<std::byte, sizeof value>>(value);
    for (std::int64_t index = 0; index < size; ++index) {
        const std::int64_t column = x + index;
        if (column >= 0 && column < row_size && is_inside(*image, {0, y, 0})) {
            write_memory(get_pixel_address(*image, {0, y, 0}) + column, &bytes[index], 1);
        } else if (pixel_size < 4) {
            report_image_out_of_bounds(*image, AccessKind::write, {column / pixel_size, y, 0});
        }
    }
}

}  // namespace

std::vector<NativeHelper> get_image_helpers() {
    return {
        make_helper("__clvet_native_read_image", read_image),
        make_helper("__clvet_native_sample_image_int", sample_image_int),
        make_helper("__clvet_native_sample_image_float", sample_image_float),
        make_helper("__clvet_native_write_image", write_image),
        make_helper("__clvet_native_query_image", query_image),
        make_helper("__clvet_native_read_image_block", read_image_block),
        make_helper("__clvet_native_write_image_block", write_image_block),
    };
}

}  // namespace clvet::simulator::builtins
