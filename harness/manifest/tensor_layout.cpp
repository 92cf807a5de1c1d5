#include "harness/manifest/tensor_layout.hpp"

#include <numeric>
#include <ranges>

namespace clvet::manifest {
namespace {

Layout make_tagged_layout(const TensorStorage& storage, const Shape& shape) {
    Layout layout{.axes = {}, .size = storage.block_bytes};
    for (const Index extent : shape) {
        layout.axes.push_back({clamp_size(extent)});
    }
    for (const auto& part : std::views::reverse(storage.tag)) {
        Axis& axis = layout.axes[part.axis];
        (part.block > 0 ? axis.lane_stride : axis.stride) = layout.size;
        axis.block = part.block > 0 ? part.block : axis.block;
        layout.size = clamp_size(layout.size * (part.block > 0 ? part.block : ceil_div(axis.extent, axis.block)));
    }
    return layout;
}

/// A stride, offset or size in stored elements.
Index evaluate_distance(const Formula& formula, bool is_in_bytes, const Array& array, const Case& c) {
    const Index distance = formula.evaluate_integer(c);
    if (!is_in_bytes) {
        return clamp_size(clamp_size(distance) * array.storage.block_bytes);
    }
    const TypeTraits& traits = get_traits(array.element.type(c));
    if (distance % traits.bytes != 0) {
        throw formula.make_error(
            format_text("is {} in one case, where a {} has {} bytes", distance, traits.name, traits.bytes));
    }
    return clamp_size(distance / traits.bytes);
}

/// Rounds a size up to whole pixels, rows and slices.
Index round_to_image(Index size, const Array& array, const Case& c) {
    const ElementType pixel = array.storage.pixel.value_or(array.element);
    const Index element_bytes = get_traits(array.element.type(c)).bytes;
    Index slice_bytes = PixelFormat{pixel.type(c), pixel.lanes}.bytes();
    for (const std::optional<Formula>& extent : {array.storage.image_width, array.storage.image_height}) {
        const Index pixel_count = extent ? clamp_size(extent->evaluate_integer(c)) : 1;
        if (extent && pixel_count < 1) {
            throw extent->make_error(format_text("is {} in one case", pixel_count));
        }
        slice_bytes *= pixel_count;
    }
    return clamp_size(round_up(size * element_bytes, std::lcm(slice_bytes, element_bytes)) / element_bytes);
}

/// Packs neighbours on the last axis into bytes.
Reals pack_values(const Array& array, const Case& c, const Reals& values) {
    const int bits = array.storage.bits;
    const Index values_per_byte = 8 / bits;
    Reals bytes(get_stored_shape(array, c));
    const Index row_length = values.shape[values.shape.rank() - 1];
    const Index stored_row_length = ceil_div(row_length, values_per_byte);
    for (Index i = 0; i < values.size(); ++i) {
        const Index column = i % row_length;
        const int lane = static_cast<int>(array.storage.high_first ? values_per_byte - 1 - column % values_per_byte
                                                                   : column % values_per_byte);
        const double field = values[i] < 0 ? values[i] + power_of_two(bits) : values[i];
        bytes[i / row_length * stored_row_length + column / values_per_byte] += field * power_of_two(bits * lane);
    }
    for (double& byte : bytes.values) {
        byte = wrap_integer(array.element.fixed, byte);
    }
    return bytes;
}

}  // namespace

Index clamp_size(Index value) { return std::clamp(value, -max_elements - 1, max_elements + 1); }

Shape get_stored_shape(const Array& array, const Case& c) {
    Shape shape = array.get_shape(c);
    shape[shape.rank() - 1] = ceil_div(shape[shape.rank() - 1], 8 / array.storage.bits);
    return shape;
}

Layout compute_layout(const Array& array, const Case& c) {
    const TensorStorage& storage = array.storage;
    Layout layout = make_tagged_layout(storage, get_stored_shape(array, c));
    layout.start = storage.offset ? evaluate_distance(*storage.offset, storage.has_byte_offset, array, c) : 0;
    Index first = layout.start;
    Index last = layout.start + storage.block_bytes - 1;
    for (int axis = 0; axis < layout.axes.rank(); ++axis) {
        Axis& dimension = layout.axes[axis];
        if (!storage.strides.empty()) {
            dimension.stride = evaluate_distance(storage.strides[axis], storage.has_byte_strides, array, c);
        }
        (dimension.stride < 0 ? first : last) += dimension.offset(dimension.extent - 1);
    }
    layout.size = storage.strides.empty() ? layout.start + layout.size : last + 1;
    layout.size = storage.size && last < max_elements ? evaluate_distance(*storage.size, false, array, c) : layout.size;
    if (first < 0 || (last >= layout.size && last < max_elements)) {
        throw InputError("{}: with the shape {}, its elements lie from {} to {}, in a buffer of {}", array.place,
                         format_shape(layout.shape()), first, last, layout.size);
    }
    layout.size = storage.is_image() ? round_to_image(clamp_size(layout.size), array, c) : layout.size;
    return layout;
}

// Elements overlap unless each stride exceeds the largest offset of the axes with smaller strides.
void require_no_overlap(const Array& array, const Layout& layout) {
    std::vector<Axis> axes(layout.axes.begin(), layout.axes.end());
    std::ranges::sort(axes, {}, [](const Axis& axis) { return std::abs(axis.stride); });
    Index max_offset = array.storage.block_bytes - 1;
    for (const Axis& axis : axes) {
        if (axis.extent > 1 && std::abs(axis.stride) <= max_offset) {
            throw array.storage.strides.front().make_error(
                format_text("elements overlap where the shape is {} and a stride is {}", format_shape(layout.shape()),
                            axis.stride));
        }
        max_offset += (axis.extent - 1) * std::abs(axis.stride);
    }
}

bool can_share_buffer(const Array& a, const Array& b, const Case& c) {
    if (a.is_absent(c) || b.is_absent(c)) {
        return false;
    }
    const Layout first = compute_layout(a, c);
    const Layout second = compute_layout(b, c);
    const Index first_bytes = get_traits(a.element.type(c)).bytes;
    const Index second_bytes = get_traits(b.element.type(c)).bytes;
    const bool has_equal_shapes = first.shape() == second.shape();
    const auto is_same_axis = [](const Axis& x, const Axis& y) {
        return x.extent == 1 || (x.stride == y.stride && x.block == y.block && x.lane_stride == y.lane_stride);
    };
    const bool has_equal_strides = has_equal_shapes && std::ranges::equal(first.axes, second.axes, is_same_axis);
    if (first.start * first_bytes != second.start * second_bytes) {
        return false;
    }
    if (!a.written && !b.written) {
        // One buffer holds both only if they are the same tensor.
        return has_equal_strides && a.element.type(c) == b.element.type(c);
    }
    return has_equal_strides || !has_equal_shapes || (a.storage.strides.empty() && b.storage.strides.empty());
}

void encode_operand(const Array& array, const Case& c, Operands& operands) {
    if (array.role != Role::code) {
        operands.emplace_back(pack_values(array, c, std::get<Reals>(operands[array.input])));
        return;
    }
    const Bytes& codes = std::get<Bytes>(operands[array.input]);
    const double origin = is_unsigned(array.element.fixed) ? power_of_two(array.storage.bits - 1) : 0;
    Reals values(codes.shape);
    std::ranges::transform(codes.values, values.values.begin(), [&](std::int8_t code) { return code + origin; });
    operands.emplace_back(pack_values(array, c, values));
    operands.emplace_back(std::move(values));
}

}  // namespace clvet::manifest
