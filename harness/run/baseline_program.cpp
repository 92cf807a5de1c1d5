#include "harness/run/baseline_program.hpp"

#include <algorithm>

#include "harness/run/baseline_file.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/c_lexer.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace {

/// Makes lines equal that differ only in white space and comments. A baseline is UTF-8, which a source need not be.
std::string normalize_line(std::string_view line) {
    std::string code;
    for (const Token& token : tokenize_source(line)) {
        code += token.get_spelling(line);
    }
    return take_printable_prefix(code);
}

ProgramBaselineEntry read_program_entry(const TomlTable& table) {
    table.require_known_keys(
        {"kernel", "kinds", "argument", "function", "line", "occurrence", "call", "message", "device", "reason"});
    ProgramBaselineEntry entry{table.get_strings("kernel"), read_kinds(table, "kinds")};
    entry.arguments = table.has_key("argument") ? table.get_strings("argument") : std::vector<std::string>{};
    entry.function = table.get_string_or("function", "");
    entry.line = table.get_string_or("line", "");
    if (table.has_key("line") && normalize_line(entry.line).empty()) {
        throw table.make_error("line", "needs the code of a source line");
    }
    if (table.has_key("occurrence")) {
        entry.occurrence = static_cast<int>(table.get_integer("occurrence"));
        if (entry.occurrence < 1 || entry.line.empty()) {
            throw table.make_error("occurrence", "needs a number from 1, and the key 'line'");
        }
    }
    entry.call = table.get_string_or("call", "");
    entry.message = table.get_string_or("message", "");
    entry.device = table.get_string_or("device", "");
    entry.reason = table.get_string("reason");
    return entry;
}

std::string format_program_entry(const ProgramBaselineEntry& entry) {
    std::string text = format_text("\n[[defect]]\nkernel = {}\nkinds = [\"{}\"]\n",
                                   quote_toml_string(entry.kernel_globs.front()), get_kind_name(entry.kinds.front()));
    if (!entry.arguments.empty()) {
        text += format_text("argument = {}\n", format_toml_array({entry.arguments.begin(), entry.arguments.end()}));
    }
    const auto add_key = [&](std::string_view key, const std::string& value) {
        text += value.empty() ? "" : format_text("{} = {}\n", key, quote_toml_string(value));
    };
    add_key("function", entry.function);
    add_key("line", entry.line);
    text += entry.occurrence > 1 ? format_text("occurrence = {}\n", entry.occurrence) : "";
    add_key("call", entry.call);
    add_key("message", entry.message);
    add_key("reason", entry.reason);
    return text;
}

/// Whether `entry` matches all that `draft` does.
bool covers_draft(const ProgramBaselineEntry& entry, const ProgramBaselineEntry& draft) {
    ProgramFault fault{
        draft.kernel_globs.front(), draft.kinds.front(), "", draft.message, "", draft.function, draft.line,
        draft.occurrence,           draft.call,          ""};
    return entry.matches_fault(fault) && std::ranges::all_of(draft.arguments, [&](const std::string& argument) {
               fault.argument = argument;
               return entry.matches_fault(fault);
           });
}

}  // namespace

ProgramBaselineEntry ProgramBaselineEntry::make_draft(const ProgramFault& fault, std::vector<std::string> arguments) {
    std::erase(arguments, "");
    std::string line = fault.line;
    std::ranges::replace(line, '\t', ' ');
    return {.kernel_globs = {fault.kernel},
            .kinds = {fault.kind},
            .arguments = std::move(arguments),
            .function = fault.function,
            .line = take_printable_prefix(line),
            .occurrence = fault.occurrence,
            .call = fault.call,
            .message = take_printable_prefix(fault.diagnostic),
            .reason = make_drafted_reason(fault.message)};
}

bool ProgramBaselineEntry::matches_fault(const ProgramFault& fault) const {
    return std::ranges::contains(kinds, fault.kind) &&
           std::ranges::any_of(kernel_globs,
                               [&](const std::string& glob) { return matches_glob(glob, fault.kernel); }) &&
           (arguments.empty() || fault.argument.empty() || std::ranges::contains(arguments, fault.argument)) &&
           (function.empty() || function == fault.function) && (call.empty() || call == fault.call) &&
           (line.empty() || (occurrence == fault.occurrence && normalize_line(line) == normalize_line(fault.line))) &&
           fault.message.contains(message) && fault.device.contains(device);
}

std::vector<ProgramBaselineEntry> load_program_baseline(const std::filesystem::path& path) {
    const toml::table document = TomlTable::parse(path);
    std::vector<ProgramBaselineEntry> entries;
    for (const TomlTable& table : list_defect_tables(document, path)) {
        if (!table.has_key("witness")) {
            entries.push_back(read_program_entry(table));
        }
    }
    return entries;
}

ProgramBaselineDraft::ProgramBaselineDraft(std::filesystem::path path,
                                           const std::optional<std::filesystem::path>& active_baseline)
    : path_(std::move(path)) {
    const std::optional<std::filesystem::path> initial_path = find_initial_baseline(path_, active_baseline);
    entries_ = initial_path ? load_program_baseline(*initial_path) : entries_;
    text_ = read_draft_text(initial_path, "exec");
}

std::string ProgramBaselineDraft::write_entries(const std::vector<ProgramBaselineEntry>& entries) {
    const std::size_t initial_count = entries_.size();
    for (const ProgramBaselineEntry& draft : entries) {
        if (std::ranges::none_of(entries_,
                                 [&](const ProgramBaselineEntry& entry) { return covers_draft(entry, draft); })) {
            text_ += format_program_entry(entries_.emplace_back(draft));
        }
    }
    write_file(path_, text_);
    return format_text("{} has {} new and {} earlier entries; use it with --baseline", path_.string(),
                       entries_.size() - initial_count, initial_count);
}

}  // namespace clvet
