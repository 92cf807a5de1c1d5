#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/contract/launch.hpp"
#include "harness/contract/source.hpp"

namespace clvet {

/// The top-level structure of one build of a source. Positions are byte offsets.
struct SourceOutline {
    struct ByteRange {
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
    };
    struct Definition {
        std::string name;
        std::uint32_t begin = 0;
        bool is_macro = false;
    };

    std::vector<ByteRange> skipped_ranges;  ///< Excluded by conditional directives.
    std::vector<Definition> definitions;    ///< Macros and file-scope declarations.
};

/// Loads libclang, whose LLVM may conflict with a driver's, so call it in a child process. Throws InputError.
SourceOutline parse_outline(const Source& source, const Program& program);

/// The arguments with which Clang reads a program as a driver would, except for the preamble.
std::vector<std::string> make_clang_arguments(const Program& program);

}  // namespace clvet
