#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/contract/layout.hpp"
#include "reference/type.hpp"

namespace clvet {

/// What an input holds outside its layout.
enum class Padding : std::uint8_t {
    poison,  ///< NaN, or arbitrary bits for an integer type.
    finite,  ///< Finite and not zero.
    zero,
};

/// The channels of an image's pixel.
struct PixelFormat {
    Type type = Type::f32;
    int lanes = 4;  ///< 1, 2 or 4.

    [[nodiscard]] Index bytes() const { return Index{get_traits(type).bytes} * lanes; }
    bool operator==(const PixelFormat&) const = default;
};

struct SamplerSettings {
    /// In the order of OpenCL's constants.
    enum class Addressing : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

    Addressing addressing = Addressing::none;
    bool is_linear = false;
    bool is_normalized = false;
};

/// One argument of a kernel. Build it with the functions below.
struct Argument {
    enum class Kind : std::uint8_t { scalar, buffer, image2d, image1d, local, sampler, null, image3d };

    std::string_view name;
    Kind kind = Kind::scalar;
    Type type = Type::i32;
    int lanes = 1;                      ///< Of a vector scalar, or of the vector that a pointer points to.
    std::array<double, 16> constant{};  ///< A scalar's lanes.
    int operand = -1;                   ///< The input that it holds. For an output, the old content that is added to.
    int result = -1;                    ///< The output that it receives.
    Layout layout{};
    Padding padding = Padding::poison;
    std::optional<Layout> margin{};  ///< Of an input, elements that are zero. Of an output, those that may be written.
    Index width = 0;                 ///< Of an image, in pixels.
    std::string_view declared{};     ///< The kernel's type for the same bytes, such as "char*" or "long", if another.
    Index slice_height = 0;          ///< Of a 3-D image, in pixels.
    std::optional<PixelFormat> pixel{};  ///< By default four elements, or 16 `char` as four `int`.
    SamplerSettings sampler{};
    int alias = -1;           ///< The index of the argument whose buffer it is passed too. Both have the same size.
    bool is_scratch = false;  ///< The kernel may write anything to it.
    bool is_untyped = false;  ///< The kernel may declare a pointer to any type.
    /// Of a scalar, the members of a structure, each at byte `layout.start`. Of memory, tensors that interleave in it.
    std::vector<Argument> members{};

    [[nodiscard]] bool is_image() const {
        return kind == Kind::image1d || kind == Kind::image2d || kind == Kind::image3d;
    }
    [[nodiscard]] bool is_memory() const { return kind == Kind::buffer || is_image(); }
    [[nodiscard]] bool is_output() const { return result >= 0; }
    [[nodiscard]] bool is_writable() const {
        return is_output() || is_scratch || std::ranges::any_of(members, &Argument::is_output);
    }
    [[nodiscard]] Index bytes() const { return layout.size * get_traits(type).bytes; }
    [[nodiscard]] PixelFormat get_pixel_format() const {
        return pixel.value_or(PixelFormat{type == Type::i8 ? Type::i32 : type});
    }
    /// The rows of all slices of an image.
    [[nodiscard]] Index count_rows() const { return bytes() / get_pixel_format().bytes() / width; }
    [[nodiscard]] Index height() const { return kind == Kind::image3d ? slice_height : count_rows(); }
    [[nodiscard]] Index depth() const { return count_rows() / height(); }
    /// The tensors in an argument's memory: its members, or itself if it has none.
    [[nodiscard]] std::span<const Argument> list_views() const {
        return members.empty() ? std::span(this, 1) : std::span(members);
    }

    /// The input's padding is zero within `region`.
    Argument&& zero_in(const Layout& region) &&;
    /// The output may hold anything in the rest of `region`.
    Argument&& may_write(const Layout& region) &&;
    /// The output starts as this input.
    Argument&& added_to(int old_content) &&;
    /// The kernel declares a pointer to vectors of this many elements.
    Argument&& vectors_of(int count) &&;
    /// A 2-D image with rows of this many pixels. The layout covers the whole image, row by row.
    Argument&& as_image2d(Index pixels_per_row) &&;
    /// A 1-D image over a buffer.
    Argument&& as_image1d() &&;
};

Argument integer(std::string_view name, Index value);
Argument integer2(std::string_view name, Index x, Index y);
/// A scalar that takes the one element of an operand.
Argument scalar(std::string_view name, int operand, Type type);
Argument input(std::string_view name, int operand, Type type, const Layout& layout, Padding padding = Padding::poison);
/// Every element of the layout must be written, and no other.
Argument output(std::string_view name, int result, Type type, const Layout& layout);
Argument local_memory(std::string_view name, Type type, Index elements);

/// One launch of a kernel.
struct Launch {
    std::vector<Argument> arguments;
    Shape global;
    Shape local;  ///< Of rank 0, to let the driver choose. Otherwise the global size is rounded up to it.
    bool has_hidden_images = false;  ///< An engine may copy any floating-point argument to or from an image.
};

/// How to build a variant.
struct Program {
    std::string entry_point;
    std::string options;
    std::string preamble;  ///< Text that the host puts in front of the source.
};

}  // namespace clvet
