#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/support/c_lexer.hpp"

namespace clvet {

/// Replaces a byte range of a source. Line breaks are preserved, so that later lines keep their numbers.
struct Edit {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::string replacement;

    [[nodiscard]] std::string apply_to(std::string text) const;
};

/// One fault that can be injected.
struct Mutation {
    /// A hash of the change and of the enclosing function or macro. It is independent of comments, whitespace and
    /// edits elsewhere.
    std::string id;
    std::string_view kind;
    std::size_t first_token = 0;  ///< Index of the first token that changes.
    Edit edit;
    Edit probe;  ///< A coverage probe: applied instead of `edit`, it makes the mutated statement fail when executed.
};

/// Every mutation of a source, in its macro bodies and in all its conditional branches.
std::vector<Mutation> list_mutations(std::string_view text, std::span<const Token> tokens);

}  // namespace clvet
