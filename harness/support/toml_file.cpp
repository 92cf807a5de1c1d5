#include "harness/support/toml_file.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>

#include "harness/support/files.hpp"
#include "harness/support/text.hpp"

namespace clvet {

toml::table TomlTable::parse(const std::filesystem::path& path) {
    try {
        return toml::parse(read_text(path, std::size_t{1} << 20U));
    } catch (const toml::parse_error& error) {
        throw InputError("{}:{}: {}", path.string(), error.source().begin.line, error.description());
    }
}

const toml::node* TomlTable::find_node(std::string_view key) const {
    for (const toml::table* const layer : std::views::reverse(layers_)) {
        if (const toml::node* const node = layer->get(key)) {
            return node;
        }
    }
    return nullptr;
}

std::string TomlTable::format_location(const toml::node& node, std::string_view key) const {
    return format_text("{}:{}: {}", file_, expanded_table_ ? expanded_line_ : node.source().begin.line, key);
}

std::string TomlTable::format_location(std::string_view key) const {
    return format_location(has_key(key) ? get_node(key) : *layers_.back(), key);
}

InputError TomlTable::make_error(std::string_view key, std::string_view cause) const {
    return InputError("{}: {}", format_location(key), cause);
}

void TomlTable::require_known_keys(const std::vector<std::string>& keys) const {
    for (const std::string& key : list_keys()) {
        if (!std::ranges::contains(keys, key)) {
            throw make_error(key, "unknown key" + suggest_name(key, keys));
        }
    }
}

const toml::node& TomlTable::get_node(std::string_view key) const {
    const toml::node* const node = find_node(key);
    if (node == nullptr) {
        throw make_error(key, "this key is missing");
    }
    return *node;
}

std::string TomlTable::get_string(std::string_view key) const {
    if (const auto* value = get_node(key).as_string()) {
        return value->get();
    }
    throw make_error(key, "must be a string");
}

std::string TomlTable::get_string_or(std::string_view key, std::string_view default_value) const {
    return has_key(key) ? get_string(key) : std::string(default_value);
}

std::vector<std::string> TomlTable::get_strings(std::string_view key) const {
    if (get_node(key).is_string()) {
        return {get_string(key)};
    }
    const toml::array* const array = get_node(key).as_array();
    if (array == nullptr || !array->is_homogeneous(toml::node_type::string)) {
        throw make_error(key, "must be a string, or an array of one or more strings");
    }
    std::vector<std::string> strings;
    for (const toml::node& item : *array) {
        strings.push_back(item.as_string()->get());
    }
    return strings;
}

std::int64_t TomlTable::get_integer(std::string_view key) const {
    if (const auto* value = get_node(key).as_integer()) {
        return value->get();
    }
    throw make_error(key, "must be a whole number");
}

std::vector<TomlTable> TomlTable::get_tables(
    std::string_view key, const std::function<toml::table(const std::string&)>& expand_string) const {
    std::vector<TomlTable> found;
    if (!has_key(key)) {
        return found;
    }
    const toml::array* const array = get_node(key).as_array();
    const auto is_valid = [&](const toml::node& item) {
        return item.is_table() || (item.is_string() && expand_string);
    };
    if (array == nullptr || array->empty() || !std::ranges::all_of(*array, is_valid)) {
        throw make_error(key, format_text("must be written as [[{}]]", key));
    }
    for (const toml::node& item : *array) {
        if (item.is_table()) {
            found.emplace_back(*item.as_table(), file_);
            continue;
        }
        try {
            const auto expanded = std::make_shared<const toml::table>(expand_string(item.as_string()->get()));
            found.emplace_back(*expanded, file_).expanded_table_ = expanded;
            found.back().expanded_line_ = item.source().begin.line;
        } catch (const InputError& error) {
            throw InputError("{}: {}", format_location(item, key), std::string_view(error.what()));
        }
    }
    return found;
}

TomlTable TomlTable::inherit_keys(const TomlTable& base) const {
    TomlTable merged = *this;
    merged.layers_.insert(merged.layers_.begin(), base.layers_.begin(), base.layers_.end());
    return merged;
}

TomlTable TomlTable::get_merged_table(std::string_view key) const {
    TomlTable merged = TomlTable(*layers_.front(), file_).get_table(key);
    for (const toml::table* const layer : layers_ | std::views::drop(1)) {
        merged = layer->contains(key) ? TomlTable(*layer, file_).get_table(key).inherit_keys(merged) : merged;
    }
    return merged;
}

std::vector<TomlTable::Item> TomlTable::get_merged_items(std::string_view key) const {
    std::vector<Item> items;
    for (const toml::table* const layer : layers_) {
        std::ranges::move(TomlTable(*layer, file_).get_items(key), std::back_inserter(items));
    }
    return items;
}

TomlTable TomlTable::get_table(std::string_view key) const {
    static const toml::table empty;
    if (has_key(key) && !is_table(key)) {
        throw make_error(key, "must be a table");
    }
    return {has_key(key) ? *get_node(key).as_table() : empty, file_};
}

std::vector<std::string> TomlTable::list_keys() const {
    std::vector<std::pair<toml::source_position, std::string>> located_keys;
    for (const toml::table* const layer : layers_) {
        for (const auto& [key, value] : *layer) {
            if (find_node(key.str()) == &value) {
                located_keys.emplace_back(key.source().begin, key.str());
            }
        }
    }
    std::ranges::sort(located_keys, [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<std::string> names;
    names.reserve(located_keys.size());
    for (auto& [position, name] : located_keys) {
        names.push_back(std::move(name));
    }
    return names;
}

bool TomlTable::get_bool_or(std::string_view key, bool default_value) const {
    if (has_key(key) && !get_node(key).is_boolean()) {
        throw make_error(key, "must be true or false");
    }
    return has_key(key) ? get_node(key).value_or(default_value) : default_value;
}

double TomlTable::get_number(std::string_view key) const {
    if (const auto value = get_node(key).value<double>()) {
        return *value;
    }
    throw make_error(key, "must be a number");
}

std::vector<TomlTable::Item> TomlTable::get_items(std::string_view key) const {
    std::vector<Item> found;
    const auto add_item = [&](const toml::node& node) {
        const std::string location = format_location(node, key);
        if (const auto* text = node.as_string()) {
            found.push_back({text->get(), location});
        } else if (const auto* integer_node = node.as_integer()) {
            found.push_back({std::to_string(integer_node->get()), location, true});
        } else if (const auto* float_node = node.as_floating_point()) {
            found.push_back({format_text("{}", float_node->get()), location, true});
        } else {
            throw InputError("{}: must be a string, a number, or an array of them", location);
        }
    };
    if (const toml::array* const array = has_key(key) ? get_node(key).as_array() : nullptr) {
        for (const toml::node& item : *array) {
            add_item(item);
        }
    } else if (has_key(key)) {
        add_item(get_node(key));
    }
    return found;
}

std::size_t TomlTable::get_choice_index(std::string_view key, const std::vector<std::string>& names) const {
    const std::string value = get_string_or(key, names.front());
    const auto found = std::ranges::find(names, value);
    if (found == names.end()) {
        throw make_error(key, format_text("unknown value '{}'{}", value, suggest_name(value, names)));
    }
    return found - names.begin();
}

std::string quote_toml_string(std::string_view text) {
    std::ostringstream quoted;
    quoted << toml::toml_formatter(toml::value<std::string>(std::string(text)),
                                   toml::format_flags::allow_unicode_strings);
    return quoted.str();
}

}  // namespace clvet
