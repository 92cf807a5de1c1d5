// A program's source, and positions in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clvet::simulator {

// The name of a unit's own text in build logs and #line directives.
inline constexpr std::string_view source_file_name = "input.cl";

// A translation unit. A program has several only if it was linked.
struct SourceUnit {
    std::string text;  // With each included file inlined between #line directives.
    std::string options;

    void serialize(auto& archive) { archive(text, options); }
};

struct SourceLocation {
    std::string file;  // Empty for the unit's own text, unless #line names it.
    std::uint32_t line = 0;
    std::uint32_t unit_index = 0;

    auto operator<=>(const SourceLocation&) const = default;
    void serialize(auto& archive) { archive(file, line, unit_index); }
};

// "line 3", or "line 3 of util.h".
inline std::string format_location(const SourceLocation& location) {
    return "line " + std::to_string(location.line) + (location.file.empty() ? "" : " of " + location.file);
}

// What a coverage counter counts: the executions of a basic block with code on a line, or one outcome of a branch.
struct CoveragePoint {
    SourceLocation location;
    std::uint32_t counter_index = 0;
    std::uint32_t function_index = 0;
    bool is_branch = false;
    std::uint32_t branch_index = 0;  // Among the function's branches on that line.
    std::uint32_t outcome_index = 0;

    void serialize(auto& archive) {
        archive(location, counter_index, function_index, is_branch, branch_index, outcome_index);
    }
};

}  // namespace clvet::simulator
