#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace clvet {

/// What identifies a line of code wherever edits elsewhere move it.
struct LineIdentity {
    std::string function;  ///< Whose definition contains it; empty outside one.
    std::string code;      ///< Its tokens, with nothing between them.
    int occurrence = 0;    ///< Among the equal lines of the function, from 1.

    auto operator<=>(const LineIdentity&) const = default;
};

/// A text of OpenCL C, reduced to its tokens. Hosts that embed a file drop comments and white space, and join lines.
class SourceIndex {
public:
    struct Line {
        LineIdentity identity;
        std::string_view text;      ///< From its first token to its last.
        std::size_t offset = 0;     ///< Of its first token in `get_code`, or of the next token.
        bool is_statement = false;  ///< It is in a function's body, and has a semicolon.
    };
    /// A #line directive.
    struct LineMarker {
        int physical_line = 0;  ///< Of the line that follows it.
        int line = 0;
        std::string file;  ///< Empty if it names none.
    };

    explicit SourceIndex(std::string text);
    SourceIndex(const SourceIndex&) = delete;
    SourceIndex& operator=(const SourceIndex&) = delete;
    ~SourceIndex() = default;

    [[nodiscard]] const std::string& get_text() const { return text_; }
    /// All tokens with nothing between them, except those that only include or embed files.
    [[nodiscard]] const std::string& get_code() const { return code_; }
    /// The parts of `get_code` between which a program may have the code of other files.
    [[nodiscard]] std::vector<std::string_view> list_pieces() const;
    [[nodiscard]] const std::vector<LineMarker>& get_markers() const { return markers_; }
    [[nodiscard]] int get_line_count() const { return static_cast<int>(lines_.size()); }
    /// `number` counts from 1. A line outside the text is empty.
    [[nodiscard]] const Line& get_line(int number) const;
    /// The number of the line that has this offset of `get_code`.
    [[nodiscard]] int find_line(std::size_t offset) const;

private:
    std::string text_;
    std::string code_;
    std::vector<std::size_t> piece_ends_;
    std::vector<Line> lines_;
    std::vector<LineMarker> markers_;
};

}  // namespace clvet
