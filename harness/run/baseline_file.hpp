#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "harness/contract/case_result.hpp"
#include "harness/support/toml_file.hpp"

// What the baseline entries of contracts and those of programs share.
namespace clvet {

/// The [[defect]] tables of `document`, which was parsed from `path`. Throws InputError.
std::vector<TomlTable> list_defect_tables(const toml::table& document, const std::filesystem::path& path);
std::vector<Kind> read_kinds(const TomlTable& table, const char* key);

/// The file that a draft at `path` starts from: itself if it exists, or else `active_baseline`. Throws InputError.
std::optional<std::filesystem::path> find_initial_baseline(const std::filesystem::path& path,
                                                           const std::optional<std::filesystem::path>& active_baseline);
/// The text of `initial_path`, or a heading, to which entries can be appended. Throws InputError.
std::string read_draft_text(const std::optional<std::filesystem::path>& initial_path, std::string_view command);

std::string format_toml_array(const std::set<std::string>& texts);
/// The start of `text` that is printable ASCII. A source or a driver's message need not be UTF-8.
std::string take_printable_prefix(std::string_view text);
std::string make_drafted_reason(const std::string& message);

}  // namespace clvet
