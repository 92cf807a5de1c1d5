#pragma once

#include <deque>
#include <filesystem>
#include <map>
#include <memory>

#include "harness/commands/exec/source_index.hpp"

namespace clvet {

/// The texts of the files that programs may have been made from, by path.
using SourceTexts = std::map<std::filesystem::path, std::string>;

/// A file, or a text that a program built and that matches no file.
struct SourceFile {
    SourceFile(std::string name, std::string text, bool is_given)
        : name(std::move(name)), index(std::move(text)), is_given(is_given) {}

    std::string name;
    SourceIndex index;
    bool is_given;  ///< It is one of the SourceTexts.
};

struct SourcePosition {
    const SourceFile* file = nullptr;
    int line = 0;

    [[nodiscard]] const SourceIndex::Line& get_line() const { return file->index.get_line(line); }
};

/// Finds files in the texts that a host gave to the compiler, and so turns the compiler's lines into those of the
/// files.
class SourceMatcher {
public:
    explicit SourceMatcher(SourceTexts files);

    /// `file` and `line` are as the compiler reports them for `program_text`, which must outlive this object. An empty
    /// `file` is the program's own text. The result always has a file.
    SourcePosition find_position(std::string_view program_text, const std::string& file, int line);
    /// Those that were given, then those that `find_position` made up.
    [[nodiscard]] const std::deque<SourceFile>& get_files() const { return files_; }

private:
    struct ProgramMap {
        explicit ProgramMap(std::string_view text) : index(std::string(text)) {}

        SourceIndex index;
        std::map<std::string, std::map<int, int>> physical_lines;  ///< By the compiler's file and line.
        std::map<int, SourcePosition> positions;                   ///< By physical line.
        std::map<std::string, const SourceFile*> unmatched_files;  ///< By the compiler's file.
    };

    ProgramMap& get_program_map(std::string_view program_text);
    const SourceFile& add_unmatched_file(ProgramMap& program, const std::string& file);

    std::deque<SourceFile> files_;
    std::vector<const SourceFile*> candidates_;  ///< Longest first, since one file may contain another.
    std::map<std::string_view, ProgramMap> programs_;
    std::map<const char*, ProgramMap*> programs_by_address_;  ///< Avoids comparing long texts for each position.
};

/// The OpenCL C files under a directory, or the one file at `path`. Throws InputError if there is none.
SourceTexts read_source_texts(const std::filesystem::path& path);

}  // namespace clvet
