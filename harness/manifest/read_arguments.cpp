#include "harness/manifest/reading.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace {

using Keys = std::vector<std::string>;
using ArgumentKind = ArgumentSpec::Kind;

constexpr std::size_t max_arguments = 256;
constexpr Index max_member_count = 1 << 16;
constexpr int max_structure_depth = 8;

Keys join_keys(std::initializer_list<Keys> lists) {
    Keys keys;
    for (const Keys& list : lists) {
        keys.insert(keys.end(), list.begin(), list.end());
    }
    return keys;
}

Keys list_data_keys() { return {"range", "role", "special_values"}; }
Keys list_element_keys() { return join_keys({list_data_keys(), {"type", "distinct", "bits", "high_first"}}); }
Keys list_memory_keys() {
    return {"shape",   "layout",      "strides",      "byte_strides", "offset", "byte_offset", "size",
            "padding", "image_width", "image_height", "image_buffer", "pixel",  "null",        "placeholder"};
}

/// "ulong stride = 4 * n" stands for a scalar's table. The type and the value are optional.
toml::table expand_scalar(const std::string& text) {
    static const Regex form(R"(\s*(?:(\w+)\s+)?(\w+)\s*)");
    const std::string declaration = text.substr(0, text.find('='));
    const auto groups = declaration.size() > 1000 ? std::nullopt : form.match(declaration);
    if (!groups) {
        throw InputError(R"(must be a table, or a scalar such as "n" or "ulong stride = 4 * n")");
    }
    toml::table table{{"name", groups->at(2)}};
    if (!groups->at(1).empty()) {
        table.insert("type", groups->at(1));
    }
    if (declaration.size() < text.size()) {
        table.insert("value", text.substr(declaration.size() + 1));
    }
    return table;
}

std::vector<TomlTable> list_entries(const TomlTable& table, std::string_view key) {
    std::vector<TomlTable> entries = table.get_tables(key, expand_scalar);
    if (entries.empty() || entries.size() > max_arguments) {
        throw table.make_error(key, format_text("must list the {}, at most {}",
                                                key == "arguments" ? "kernel's arguments" : key, max_arguments));
    }
    return entries;
}

ElementType read_element_type(const TomlTable& table, const std::string& default_name) {
    const std::string name = table.get_string_or("type", default_name);
    return table.at("type", [&] { return parse_element_type(name); });
}

Index read_count(const TomlTable& table) {
    const Index count = table.has_key("count") ? table.get_integer("count") : 1;
    if (count < 1 || count > max_member_count) {
        throw table.make_error("count", format_text("must be from 1 to {}", max_member_count));
    }
    return count;
}

void define_values(const TomlTable& table, std::string_view key, int depth, Manifest& description) {
    if (depth > max_structure_depth) {
        throw table.make_error(key, format_text("structures may be nested {} deep", max_structure_depth));
    }
    for (const TomlTable& entry : list_entries(table, key)) {
        if (entry.has_key("members")) {
            define_values(entry, "members", depth + 1, description);
        } else if (const auto items = entry.get_items("value"); items.size() == 1) {
            const std::string name = entry.get_string("name");
            const Formula value = parse_formula(items.front(), description);
            description.definitions.emplace_back(name, value.expression.get_tree());
            const ElementType element = read_element_type(entry, "int");
            if (!element.is_integer() && is_identifier(name) && !Expression::is_reserved_name(name) &&
                !std::ranges::contains(description.fields, name, &FieldInfo::name)) {
                description.arrays.push_back({.name = name, .place = value.place, .element = element, .value = value});
            }
        }
    }
}

class ArgumentReader {
public:
    ArgumentReader(const TomlTable& table, Manifest& description, Formulas absence)
        : table_(table), description_(description), absence_(std::move(absence)) {
        table.require_known_keys(join_keys({list_element_keys(),
                                            list_memory_keys(),
                                            {"name", "declared", "when", "value", "local", "members", "fields", "count",
                                             "packed", "scratch", "may_alias", "addressing", "filter", "normalized"}}));
        spec_.name = table.get_string("name");
    }

    ArgumentSpec read_argument() && {
        common_keys_ = {"name", "declared", "when"};
        spec_.declared = table_.get_string_or("declared", "");
        if (const auto when = read_formula(table_, "when", description_)) {
            spec_.when = mark_as_variant_options(*when, description_);
            const TomlTable::Item item = table_.get_items("when").front();
            absence_.push_back(parse_formula({"(" + item.text + ") == 0", item.place}, description_));
        }
        if (table_.has_key("shape")) {
            read_memory();
        } else if (table_.has_key("local")) {
            require_applicable_keys({"type", "local"}, "local memory");
            spec_.kind = ArgumentKind::local;
            spec_.element = read_element_type(table_, "real");
            spec_.values = read_formulas(table_, "local", description_, 1, 1);
        } else if (table_.get_string_or("type", "") == "sampler_t") {
            read_sampler();
        } else {
            read_value();
        }
        return std::move(spec_);
    }

private:
    void require_applicable_keys(const Keys& allowed, std::string_view argument_kind) const {
        for (const std::string& key : table_.list_keys()) {
            if (!std::ranges::contains(allowed, key) && !std::ranges::contains(common_keys_, key)) {
                throw table_.make_error(key, format_text("does not apply to {}", argument_kind));
            }
        }
    }

    [[nodiscard]] Array make_array(Formulas shape) const {
        if (spec_.element.lanes > 1) {
            throw table_.make_error("type", "must be a scalar type here");
        }
        return {.name = spec_.name,
                .place = table_.format_location(spec_.name),
                .shape = std::move(shape),
                .element = spec_.element,
                .is_argument = true,
                .absence = absence_};
    }

    void add_data(Array array) {
        require_new_name(spec_.name, table_.format_location("name"), description_);
        array.range = read_formulas(table_, "range", description_, 2, 2);
        if (table_.has_key("role")) {
            array.role = static_cast<Role>(table_.get_choice_index("role", {"copied", "signal", "weight", "addend"}));
        }
        for (const auto& item : table_.get_items("special_values")) {
            const double value = item.is_number ? std::strtod(item.text.c_str(), nullptr) : 0;
            const TypeTraits& traits = get_traits(array.element.fixed);
            if (!item.is_number || (array.element.is_integer() &&
                                    (value != std::trunc(value) || value < traits.lowest || value > traits.largest))) {
                throw InputError("{}: must be numbers that the type holds, such as -inf for a real", item.place);
            }
            array.special_values.push_back(value);
        }
        array.is_distinct = table_.get_bool_or("distinct", false);
        if (array.is_distinct &&
            (!array.element.is_integer() || array.range.empty() || !array.special_values.empty())) {
            throw table_.make_error("distinct", "needs an integer type and a 'range', and no 'special_values'");
        }
        spec_.array = static_cast<int>(description_.arrays.size());
        description_.arrays.push_back(std::move(array));
    }

    void read_memory() {
        if (table_.is_bool("null")) {
            spec_.null = parse_formula({table_.get_bool_or("null", false) ? "1" : "0", ""}, description_);
        } else {
            spec_.null = read_formula(table_, "null", description_);
        }
        if (spec_.null) {
            absence_.push_back(*spec_.null);
        }
        const bool is_scratch = table_.get_bool_or("scratch", false);
        spec_.element = table_.has_key("fields") ? ElementType{Type::u8} : read_element_type(table_, "real");
        Array array = make_array(read_formulas(table_, "shape", description_));
        read_storage(table_, description_, array);
        if (spec_.null && array.storage.is_image()) {
            throw table_.make_error("null", "OpenCL has no null image");
        }
        if (table_.has_key("fields")) {
            require_applicable_keys(join_keys({list_memory_keys(), {"fields", "packed"}}), "a tensor of blocks");
            spec_.kind = ArgumentKind::blocks;
            read_members("fields", [&](ArgumentReader& field) { field.read_field(array.shape); });
            array.storage.block_bytes = spec_.byte_count;
            spec_.memory = std::move(array);
        } else if (is_scratch) {
            require_applicable_keys(join_keys({list_memory_keys(), {"type", "scratch"}}), "scratch memory");
            spec_.kind = ArgumentKind::scratch;
            spec_.memory = std::move(array);
        } else {
            require_applicable_keys(join_keys({list_memory_keys(), list_element_keys(), {"may_alias", "scratch"}}),
                                    "a tensor");
            spec_.kind = ArgumentKind::tensor;
            add_data(std::move(array));
        }
    }

    /// Lays the members out as C does. Each has its size in `byte_count`.
    template <class Read>
    void read_members(std::string_view key, const Read& read_member) {
        const bool is_packed = table_.get_bool_or("packed", false);
        for (const TomlTable& entry : list_entries(table_, key)) {
            ArgumentReader reader(entry, description_, absence_);
            read_member(reader);
            ArgumentSpec& member = spec_.members.emplace_back(std::move(reader.spec_));
            if (member.element.binding != ElementType::Binding::fixed) {
                throw entry.make_error("type", "must be the same in every precision, such as half or float");
            }
            const Index alignment = is_packed ? 1 : member.alignment;
            member.member_offset = round_up(spec_.byte_count, alignment);
            spec_.byte_count = member.member_offset + member.byte_count;
            spec_.alignment = std::max(spec_.alignment, alignment);
        }
        spec_.byte_count = round_up(spec_.byte_count, spec_.alignment);
    }

    void read_field(Formulas shape) {
        require_applicable_keys(join_keys({list_element_keys(), {"count"}}), "a field of a block");
        spec_.kind = ArgumentKind::tensor;
        spec_.element = read_element_type(table_, "uchar");
        const Index count = read_count(table_);
        if (table_.has_key("count")) {
            if (shape.size() == max_rank) {
                throw table_.make_error("count", format_text("with it, the field has more than {} axes", max_rank));
            }
            shape.push_back(parse_formula({std::to_string(count), table_.format_location("count")}, description_));
        }
        Array array = make_array(std::move(shape));
        read_packing(table_, array);
        if (array.storage.bits != 8 && !table_.has_key("count")) {
            throw table_.make_error("bits", "needs a 'count'");
        }
        array.uses_all_bits = true;
        spec_.alignment = get_traits(spec_.element.fixed).bytes;
        spec_.byte_count = ceil_div(count, 8 / array.storage.bits) * spec_.alignment;
        add_data(std::move(array));
    }

    void read_sampler() {
        require_applicable_keys({"type", "addressing", "filter", "normalized"}, "a sampler");
        spec_.kind = ArgumentKind::sampler;
        spec_.sampler = {static_cast<SamplerSettings::Addressing>(table_.get_choice_index(
                             "addressing", {"none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"})),
                         table_.get_choice_index("filter", {"nearest", "linear"}) == 1,
                         table_.get_bool_or("normalized", false)};
        if (spec_.sampler.addressing >= SamplerSettings::Addressing::repeat && !spec_.sampler.is_normalized) {
            throw table_.make_error("addressing", "this mode needs normalized = true");
        }
    }

    /// A scalar, a vector or a structure.
    void read_value() {
        if (table_.has_key("members")) {
            require_applicable_keys({"members", "packed"}, "a structure");
            spec_.kind = ArgumentKind::structure;
            read_members("members", [](ArgumentReader& member) {
                member.common_keys_.emplace_back("count");
                member.read_value();
            });
            return;
        }
        spec_.element = read_element_type(table_, "int");
        const Index count = read_count(table_);
        const auto value_count = static_cast<std::size_t>(count * spec_.element.lanes);
        spec_.alignment =
            Index{get_traits(spec_.element.fixed).bytes} * std::bit_ceil(static_cast<unsigned>(spec_.element.lanes));
        spec_.byte_count = count * spec_.alignment;
        if (table_.has_key("value") || (spec_.element.is_integer() && !table_.has_key("range")) || count > 1 ||
            std::ranges::contains(description_.fields, spec_.name, &FieldInfo::name)) {
            require_applicable_keys({"type", "value"}, "a scalar with a value; a tensor has a 'shape'");
            if (value_count > 1 && !table_.has_key("value")) {
                throw table_.make_error("value", "this key is missing");
            }
            spec_.values = table_.has_key("value")
                               ? read_formulas(table_, "value", description_, value_count, value_count)
                               : Formulas{parse_formula({spec_.name, table_.format_location("name")}, description_)};
        } else {
            require_applicable_keys(join_keys({list_data_keys(), {"type"}}), "a scalar; a tensor has a 'shape'");
            spec_.kind = ArgumentKind::scalar;
            add_data(make_array({}));
        }
    }

    const TomlTable& table_;
    Manifest& description_;
    Formulas absence_;
    Keys common_keys_{"name"};
    ArgumentSpec spec_;
};

/// The index of the buffer that `item` names, which is not argument `own_index`.
int find_buffer(const TomlTable::Item& item, std::size_t own_index, const Manifest& description) {
    Keys names;
    for (std::size_t index = 0; index < description.arguments.size(); ++index) {
        const ArgumentSpec& other = description.arguments[index];
        const Array* const memory = description.find_memory(other);
        if (index != own_index && memory != nullptr && !memory->storage.is_image() &&
            names.emplace_back(other.name) == item.text) {
            return static_cast<int>(index);
        }
    }
    throw InputError("{}: '{}' is no other buffer{}", item.place, item.text, suggest_name(item.text, names));
}

void read_sharing(const TomlTable& table, std::size_t index, Manifest& description) {
    ArgumentSpec& spec = description.arguments[index];
    if (table.has_key("placeholder")) {
        spec.placeholder =
            find_buffer({table.get_string("placeholder"), table.format_location("placeholder")}, index, description);
        if (!spec.null || !description.find_memory(description.arguments[spec.placeholder])->absence.empty()) {
            throw table.make_error("placeholder", "needs 'null', and must name a buffer that every case has");
        }
    }
    FieldInfo field{.name = spec.name + "_alias", .values = {0}, .fallback = 0};
    for (const auto& item : table.get_items("may_alias")) {
        spec.aliases.push_back(find_buffer(item, index, description));
        if (description.arguments[spec.aliases.back()].kind != ArgumentKind::tensor ||
            description.arrays[spec.array].storage.is_image()) {
            throw table.make_error("may_alias", "applies to plain tensors in buffers");
        }
        field.values.push_back(++field.high);
    }
    if (!spec.aliases.empty()) {
        spec.alias_slot = static_cast<int>(description.fields.size());
        add_field(std::move(field), table.format_location("may_alias"), description);
    }
}

}  // namespace

ElementType parse_element_type(const std::string& name) {
    using enum ElementType::Binding;
    std::vector<std::pair<std::string_view, ElementType>> scalars{{"real", {Type::f32, storage}},
                                                                  {"compute", {Type::f32, compute}}};
    for (std::size_t index = 0; index < type_traits.size(); ++index) {
        scalars.emplace_back(type_traits[index].name, ElementType{static_cast<Type>(index)});
    }
    std::vector<std::string> names;
    for (auto [scalar_name, element] : scalars) {
        for (const int lanes : {1, 2, 3, 4, 8, 16}) {
            element.lanes = lanes;
            if (names.emplace_back(std::string(scalar_name) + (lanes > 1 ? std::to_string(lanes) : "")) == name) {
                return element;
            }
        }
    }
    throw InputError("unknown type '{}'{}", name, suggest_name(name, names));
}

void read_definitions(const TomlTable& top, Manifest& description) { define_values(top, "arguments", 0, description); }

void read_arguments(const TomlTable& top, Manifest& description) {
    const std::vector<TomlTable> tables = list_entries(top, "arguments");
    for (const TomlTable& table : tables) {
        description.arguments.push_back(ArgumentReader(table, description, {}).read_argument());
    }
    for (std::size_t index = 0; index < tables.size(); ++index) {
        read_sharing(tables[index], index, description);
    }
}

}  // namespace clvet::manifest
