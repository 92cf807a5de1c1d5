#pragma once

#include <toml++/toml.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "harness/support/error.hpp"

namespace clvet {

/// A table of a TOML file. Each error in it is an InputError with the file, line and key.
class TomlTable {
public:
    TomlTable(const toml::table& table, std::string file) : layers_{&table}, file_(std::move(file)) {}

    /// Reads a file of at most 1 MiB.
    static toml::table parse(const std::filesystem::path& path);

    /// Throws InputError for any other key, and suggests the nearest valid one.
    void require_known_keys(const std::vector<std::string>& keys) const;
    [[nodiscard]] bool has_key(std::string_view key) const { return find_node(key) != nullptr; }
    [[nodiscard]] std::string get_string(std::string_view key) const;
    [[nodiscard]] std::string get_string_or(std::string_view key, std::string_view default_value) const;
    /// One string, or an array that is not empty.
    [[nodiscard]] std::vector<std::string> get_strings(std::string_view key) const;
    [[nodiscard]] std::int64_t get_integer(std::string_view key) const;
    /// An array of tables; empty if the key is absent. With `expand_string`, a string may stand for a table.
    [[nodiscard]] std::vector<TomlTable> get_tables(
        std::string_view key, const std::function<toml::table(const std::string&)>& expand_string = {}) const;

    /// A table with the keys of both. Where both have a key, this table's value is the one that is read.
    [[nodiscard]] TomlTable inherit_keys(const TomlTable& base) const;
    /// Like `get_table`, but with what this table and those that it inherits from have under `key`.
    [[nodiscard]] TomlTable get_merged_table(std::string_view key) const;

    /// A table; empty if the key is absent.
    [[nodiscard]] TomlTable get_table(std::string_view key) const;
    /// In the file's order.
    [[nodiscard]] std::vector<std::string> list_keys() const;
    [[nodiscard]] bool is_table(std::string_view key) const { return get_node(key).is_table(); }
    [[nodiscard]] bool is_bool(std::string_view key) const { return has_key(key) && get_node(key).is_boolean(); }
    [[nodiscard]] bool get_bool_or(std::string_view key, bool default_value) const;
    [[nodiscard]] double get_number(std::string_view key) const;

    /// A string or number as text, with its "file:line: key".
    struct Item {
        std::string text;
        std::string place;
        bool is_number = false;
    };
    /// One string or number, or an array of them; empty if the key is absent.
    [[nodiscard]] std::vector<Item> get_items(std::string_view key) const;
    [[nodiscard]] std::vector<Item> get_merged_items(std::string_view key) const;
    /// The index in `names` of the key's string; 0 if the key is absent.
    [[nodiscard]] std::size_t get_choice_index(std::string_view key, const std::vector<std::string>& names) const;

    /// "file:line: key".
    [[nodiscard]] std::string format_location(std::string_view key) const;
    [[nodiscard]] InputError make_error(std::string_view key, std::string_view cause) const;

    /// Runs `read`, and prefixes any InputError from it with the location of `key`.
    template <class Read>
    auto at(std::string_view key, const Read& read) const {  // NOLINT(modernize-use-nodiscard): `read` may only check
        try {
            return read();
        } catch (const InputError& error) {
            throw make_error(key, error.what());
        }
    }

private:
    [[nodiscard]] const toml::node& get_node(std::string_view key) const;

    /// Null if the key is absent.
    [[nodiscard]] const toml::node* find_node(std::string_view key) const;
    [[nodiscard]] std::string format_location(const toml::node& node, std::string_view key) const;

    std::vector<const toml::table*> layers_;  ///< Each inherits from those in front of it.
    std::shared_ptr<const toml::table> expanded_table_;
    toml::source_index expanded_line_ = 0;  ///< Of the string that `expanded_table_` stands for.
    std::string file_;
};

/// Quotes `get_string` as a TOML basic string.
std::string quote_toml_string(std::string_view text);

}  // namespace clvet
