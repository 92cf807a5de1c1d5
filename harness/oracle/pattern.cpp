#include "harness/oracle/pattern.hpp"

#include "harness/support/text.hpp"

namespace clvet {
namespace {

std::string get_axis_name(const Output& output, int axis) {
    return axis < output.axes.rank() ? std::string(output.axes[axis]) : format_text("index{}", axis);
}

/// Empty where the indices are uninformative: all of them, or no regular subset.
std::string describe_indices(const std::string& name, const std::vector<bool>& has_mismatch) {
    std::vector<Index> indices;
    for (Index i = 0; i < std::ssize(has_mismatch); ++i) {
        if (has_mismatch[i]) {
            indices.push_back(i);
        }
    }
    if (indices.size() == has_mismatch.size()) {
        return {};
    }
    if (indices.size() == 1) {
        return has_mismatch.back() ? "the last " + name : format_text("{} {}", name, indices[0]);
    }
    const Index step = indices[1] - indices[0];
    if (std::ranges::adjacent_find(indices, [step](Index a, Index b) { return b - a != step; }) != indices.end()) {
        return {};
    }
    return format_text("{} {} to {}{}", name, indices.front(), indices.back(),
                       step == 1 ? "" : format_text(" in steps of {}", step));
}

}  // namespace

std::string describe_position(const Output& output, Index position) {
    const Shape coordinates = get_coordinates(output.shape, position);
    std::string text;
    for (int axis = 0; axis < coordinates.rank(); ++axis) {
        text += format_text("{}{} {}", axis == 0 ? "" : ", ", get_axis_name(output, axis), coordinates[axis]);
    }
    return format_text("{}[{}]", output.name, text);
}

std::string describe_pattern(const Output& output, std::span<const Index> positions) {
    if (std::ssize(positions) == count_elements(output.shape)) {
        return "everywhere";
    }
    std::string text;
    Index stride = count_elements(output.shape);
    for (int axis = 0; axis < output.shape.rank(); ++axis) {
        stride /= output.shape[axis];
        std::vector<bool> has_mismatch(output.shape[axis]);
        for (const Index position : positions) {
            has_mismatch[position / stride % output.shape[axis]] = true;
        }
        if (const std::string part = describe_indices(get_axis_name(output, axis), has_mismatch); !part.empty()) {
            text += (text.empty() ? "only " : " and ") + part;
        }
    }
    return text.empty() ? "scattered" : text;
}

std::string draw_picture(const Output& output, std::span<const Index> positions) {
    constexpr Index max_side = 64;
    const Index columns = output.shape[output.shape.rank() - 1];
    const Index rows = count_elements(output.shape) / columns;
    const Index width = std::min(columns, max_side);
    const Index height = std::min(rows, max_side);
    std::string picture;
    for (Index row = 0; row < height; ++row) {
        picture += std::string(width, '.') + '\n';
    }
    for (const Index position : positions) {
        picture[position / columns * height / rows * (width + 1) + position % columns * width / columns] = '#';
    }
    return picture;
}

}  // namespace clvet
