#include "harness/run/baseline_file.hpp"

#include <algorithm>

#include "harness/source/files.hpp"

namespace clvet {
namespace {

constexpr int baseline_format = 1;

bool is_not_printable_ascii(unsigned char character) { return character < ' ' || character > '~'; }

}  // namespace

std::vector<TomlTable> list_defect_tables(const toml::table& document, const std::filesystem::path& path) {
    const TomlTable top(document, path.string());
    if (top.has_key("format") && top.get_integer("format") != baseline_format) {
        throw top.make_error("format", format_text("this clvet reads format {} only", baseline_format));
    }
    top.require_known_keys({"format", "defect"});
    return top.get_tables("defect");
}

std::vector<Kind> read_kinds(const TomlTable& table, const char* key) {
    const std::vector<std::string> names(kind_names.begin(), kind_names.end());
    std::vector<Kind> kinds;
    for (const std::string& name : table.get_strings(key)) {
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) {
            throw table.make_error(key, format_text("unknown kind '{}'{}", name, suggest_name(name, names)));
        }
        kinds.push_back(static_cast<Kind>(found - names.begin()));
    }
    return kinds;
}

std::optional<std::filesystem::path> find_initial_baseline(
    const std::filesystem::path& path, const std::optional<std::filesystem::path>& active_baseline) {
    if (is_stream(path)) {
        throw InputError("--write-baseline reads its file back, so it needs a regular file, not {}", path.string());
    }
    return std::filesystem::is_regular_file(path) ? path : active_baseline;
}

std::string read_draft_text(const std::optional<std::filesystem::path>& initial_path, std::string_view command) {
    std::string text = initial_path ? read_text(*initial_path, max_source_bytes) : "";
    if (!initial_path || text.empty()) {
        return format_text(
            "# Known defects, drafted by 'clvet {} --write-baseline'. Read each, and give its real reason.\nformat = "
            "{}\n",
            command, baseline_format);
    }
    text += text.ends_with('\n') ? "" : "\n";
    try {
        std::ignore = toml::parse(text + "[[defect]]\n");
    } catch (const toml::parse_error&) {
        throw InputError("cannot add to the baseline in {}: write its entries as [[defect]]", initial_path->string());
    }
    return text;
}

std::string format_toml_array(const std::set<std::string>& texts) {
    std::vector<std::string> items;
    std::ranges::transform(texts, std::back_inserter(items), quote_toml_string);
    return "[" + join_strings(items, ", ") + "]";
}

std::string take_printable_prefix(std::string_view text) {
    return {text.begin(), std::ranges::find_if(text, is_not_printable_ascii)};
}

std::string make_drafted_reason(const std::string& message) {
    std::string reason = "drafted: " + message;
    std::ranges::replace_if(reason, is_not_printable_ascii, '?');
    return reason;
}

}  // namespace clvet
