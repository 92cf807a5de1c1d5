#include "harness/manifest/reading.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace {

/// A tag such as "Bacd4b": the axes from the outermost, in capitals where blocked, then their blocks.
std::vector<TagAxis> parse_layout_tag(const std::string& text, int rank) {
    static const Regex form(R"([a-fA-F]{1,6}([1-9]\d{0,3}[a-f]){0,6})");
    static const Regex part(R"((\d*)(\D))");
    std::vector<TagAxis> tag;
    std::string outer;
    std::string capitals;
    std::string blocked;
    for (const Regex::Groups& groups : part.find_all(form.match(text) ? text : "")) {
        const char given = groups[2][0];
        const auto character = static_cast<char>(std::tolower(given));
        tag.push_back({character - 'a', groups[1].empty() ? 0 : std::stol(groups[1])});
        (tag.back().block == 0 ? outer : blocked) += character;
        capitals += given == character ? "" : std::string(1, character);
    }
    const std::string letters = std::string("abcdef").substr(0, rank);
    if (!std::ranges::is_permutation(outer, letters) || !std::ranges::is_permutation(blocked, capitals)) {
        throw InputError("must have each of the letters '{}' once, and one block for each capital, as in 'aBcd4b'",
                         letters);
    }
    return tag;
}

void require_at_most_one(const TomlTable& table, std::initializer_list<std::string_view> keys) {
    std::string_view given;
    for (const std::string_view key : keys) {
        if (table.has_key(key) && !given.empty()) {
            throw table.make_error(key, format_text("give either '{}' or '{}'", given, key));
        }
        given = table.has_key(key) ? key : given;
    }
}

void read_image(const TomlTable& table, const Manifest& description, Array& array) {
    TensorStorage& storage = array.storage;
    require_at_most_one(table, {"image_width", "image_buffer"});
    storage.image_width = read_formula(table, "image_width", description);
    storage.image_height = read_formula(table, "image_height", description);
    storage.is_image_buffer = table.get_bool_or("image_buffer", false);
    if (storage.image_height && !storage.image_width) {
        throw table.make_error("image_height", "a 3-D image also needs 'image_width'");
    }
    if (!storage.is_image()) {
        if (table.has_key("pixel")) {
            throw table.make_error("pixel", "applies only to an image");
        }
        return;
    }
    storage.pixel = {array.element.fixed, array.element.binding, 4};
    if (table.has_key("pixel")) {
        const std::string name = table.get_string("pixel");
        storage.pixel = table.at("pixel", [&] { return parse_element_type(name); });
    }
    if (const int lanes = storage.pixel->lanes; lanes == 3 || lanes > 4 || get_traits(storage.pixel->fixed).bytes > 4) {
        throw table.make_error(table.has_key("pixel") ? "pixel" : "type",
                               "a pixel has 1, 2 or 4 channels of at most 32 bits");
    }
}

}  // namespace

void read_packing(const TomlTable& table, Array& array) {
    if (table.has_key("bits")) {
        const Index bits = table.get_integer("bits");
        if (get_traits(array.element.fixed).bytes != 1 || (bits != 2 && bits != 4 && bits != 8)) {
            throw table.make_error("bits", "must be 2, 4 or 8, with the type char or uchar");
        }
        array.storage.bits = static_cast<int>(bits);
    }
    array.storage.high_first = table.get_bool_or("high_first", false);
}

void read_storage(const TomlTable& table, const Manifest& description, Array& array) {
    const std::size_t rank = array.shape.size();
    TensorStorage& storage = array.storage;
    require_at_most_one(table, {"layout", "strides", "byte_strides"});
    require_at_most_one(table, {"offset", "byte_offset"});
    const std::string tag = table.get_string_or("layout", std::string("abcdef").substr(0, rank));
    storage.tag = table.at("layout", [&] { return parse_layout_tag(tag, static_cast<int>(rank)); });
    storage.has_byte_strides = table.has_key("byte_strides");
    storage.strides =
        read_formulas(table, storage.has_byte_strides ? "byte_strides" : "strides", description, rank, rank);
    storage.has_byte_offset = table.has_key("byte_offset");
    storage.offset = read_formula(table, storage.has_byte_offset ? "byte_offset" : "offset", description);
    storage.size = read_formula(table, "size", description);
    read_image(table, description, array);
    const std::size_t padding = table.get_choice_index("padding", {"poison", "finite", "zero", "writable"});
    storage.writable_padding = padding == 3;
    storage.padding = storage.writable_padding ? Padding::poison : static_cast<Padding>(padding);
    read_packing(table, array);
}

}  // namespace clvet::manifest
