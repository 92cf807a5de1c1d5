#include "harness/commands/exec/source_matcher.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "harness/simulator/source_map.hpp"
#include "harness/source/catalog.hpp"
#include "harness/source/files.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

/// A #line directive may name any number, and a listing has a line for each before it.
constexpr int max_listed_line = 1'000'000;

/// The offset in `code` of each piece, in order and from `offset` on. Empty unless all occur.
std::vector<std::size_t> find_pieces(std::string_view code, std::size_t offset,
                                     const std::vector<std::string_view>& pieces) {
    std::vector<std::size_t> offsets;
    for (const std::string_view piece : pieces) {
        // Unlike std::string_view::find, this takes linear time on texts that start alike.
        const void* match = memmem(code.data() + offset, code.size() - offset, piece.data(), piece.size());
        if (match == nullptr) {
            return {};
        }
        offsets.push_back(static_cast<const char*>(match) - code.data());
        offset = offsets.back() + piece.size();
    }
    return offsets;
}

/// Assigns the lines of each copy of `file` in `program`, unless they have a position already.
void match_file(const SourceFile& file, const SourceIndex& program, std::map<int, SourcePosition>& positions) {
    const std::vector<std::string_view> pieces = file.index.list_pieces();
    std::vector<std::size_t> offsets;
    for (std::size_t start = 0; !(offsets = find_pieces(program.get_code(), start, pieces)).empty();) {
        for (const auto& [piece, offset] : std::views::zip(pieces, offsets)) {
            start = offset + piece.size();
            const std::size_t file_offset = piece.data() - file.index.get_code().data();
            for (int line = program.find_line(offset), last = program.find_line(start - 1); line <= last; ++line) {
                const std::size_t line_offset = std::max(program.get_line(line).offset, offset);
                positions.try_emplace(line, &file, file.index.find_line(file_offset + line_offset - offset));
            }
        }
    }
}

std::map<std::string, std::map<int, int>> map_physical_lines(const SourceIndex& program) {
    std::map<std::string, std::map<int, int>> physical_lines;
    std::string file;
    Index line = 1;
    auto marker = program.get_markers().begin();
    for (int physical_line = 1; physical_line <= program.get_line_count(); ++physical_line, ++line) {
        if (marker != program.get_markers().end() && marker->physical_line == physical_line) {
            file = marker->file.empty() ? file : marker->file;
            file = file == simulator::source_file_name ? "" : file;
            line = marker++->line;
        }
        const std::string& code = program.get_line(physical_line).identity.code;
        if (!code.starts_with("#line")) {
            // Of the lines with one number, the compiler can only mean one with code.
            int& known_line = physical_lines[file][static_cast<int>(line)];
            known_line = program.get_line(known_line).identity.code.empty() ? physical_line : known_line;
        }
    }
    return physical_lines;
}

}  // namespace

SourceMatcher::SourceMatcher(SourceTexts files) {
    for (auto& [path, text] : files) {
        candidates_.push_back(&files_.emplace_back(path.lexically_normal(), std::move(text), true));
    }
    std::ranges::stable_sort(candidates_, std::greater{},
                             [](const SourceFile* file) { return file->index.get_code().size(); });
}

SourceMatcher::ProgramMap& SourceMatcher::get_program_map(std::string_view program_text) {
    ProgramMap*& known = programs_by_address_[program_text.data()];
    if (known != nullptr) {
        return *known;
    }
    const auto [entry, is_new] = programs_.try_emplace(program_text, program_text);
    known = &entry->second;
    if (is_new) {
        known->physical_lines = map_physical_lines(known->index);
        for (const SourceFile* file : candidates_) {
            match_file(*file, known->index, known->positions);
        }
    }
    return *known;
}

const SourceFile& SourceMatcher::add_unmatched_file(ProgramMap& program, const std::string& file) {
    std::vector<std::string_view> program_lines;
    for (const auto line : program.index.get_text() | std::views::split('\n')) {
        program_lines.emplace_back(line);
    }
    std::vector<std::string_view> lines;
    for (const auto& [line, physical_line] : program.physical_lines[file]) {
        if (line >= 1 && line <= max_listed_line) {
            lines.resize(line);
            lines.back() = program_lines[physical_line - 1];
        }
    }
    std::string text = join_strings(lines, "\n");
    std::string name = file.empty() ? "" : std::filesystem::path(file).lexically_normal().string();
    const auto find_file = [&] { return std::ranges::find(files_, name, &SourceFile::name); };
    if (name.empty() || (find_file() != files_.end() && find_file()->index.get_text() != text)) {
        name = format_text("{}-{:08x}.cl", name.empty() ? "program" : name, hash_bytes(text) >> 32U);
    }
    return find_file() != files_.end() ? *find_file() : files_.emplace_back(name, std::move(text), false);
}

SourcePosition SourceMatcher::find_position(std::string_view program_text, const std::string& file, int line) {
    ProgramMap& program = get_program_map(program_text);
    const std::map<int, int>& physical_lines = program.physical_lines[file];
    if (const auto physical_line = physical_lines.find(line);
        physical_line != physical_lines.end() && program.positions.contains(physical_line->second)) {
        return program.positions.at(physical_line->second);
    }
    const SourceFile*& unmatched = program.unmatched_files[file];
    unmatched = unmatched != nullptr ? unmatched : &add_unmatched_file(program, file);
    return {unmatched, line};
}

SourceTexts read_source_texts(const std::filesystem::path& path) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
        return {{path, read_text(path, max_source_bytes)}};
    }
    SourceTexts files = read_kernel_files(path, {".cl", ".opencl"});
    if (files.empty()) {
        throw InputError("the directory {} has no .cl or .opencl file", path.string());
    }
    return files;
}

}  // namespace clvet
