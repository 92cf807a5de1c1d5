#include "harness/contract/launch.hpp"

namespace clvet {

Argument&& Argument::zero_in(const Layout& region) && {
    margin = region;
    return std::move(*this);
}

Argument&& Argument::may_write(const Layout& region) && { return std::move(*this).zero_in(region); }

Argument&& Argument::added_to(int old_content) && {
    operand = old_content;
    return std::move(*this);
}

Argument&& Argument::vectors_of(int count) && {
    lanes = count;
    return std::move(*this);
}

Argument&& Argument::as_image2d(Index pixels_per_row) && {
    kind = Kind::image2d;
    width = pixels_per_row;
    return std::move(*this);
}

Argument&& Argument::as_image1d() && {
    kind = Kind::image1d;
    width = bytes() / get_pixel_format().bytes();
    return std::move(*this);
}

Argument integer(std::string_view name, Index value) {
    return {.name = name, .constant = {static_cast<double>(value)}};
}

Argument integer2(std::string_view name, Index x, Index y) {
    return {.name = name, .lanes = 2, .constant = {static_cast<double>(x), static_cast<double>(y)}};
}

Argument scalar(std::string_view name, int operand, Type type) {
    return {.name = name, .type = type, .operand = operand};
}

Argument input(std::string_view name, int operand, Type type, const Layout& layout, Padding padding) {
    return {.name = name,
            .kind = Argument::Kind::buffer,
            .type = type,
            .operand = operand,
            .layout = layout,
            .padding = padding};
}

Argument output(std::string_view name, int result, Type type, const Layout& layout) {
    return {.name = name, .kind = Argument::Kind::buffer, .type = type, .result = result, .layout = layout};
}

Argument local_memory(std::string_view name, Type type, Index elements) {
    return {.name = name, .kind = Argument::Kind::local, .type = type, .layout = Layout::dense({elements})};
}

}  // namespace clvet
