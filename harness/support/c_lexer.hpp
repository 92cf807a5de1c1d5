#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clvet {

/// A preprocessing token of OpenCL C: macros are not expanded, and conditionals are not evaluated.
struct Token {
    enum class Kind : std::uint8_t { punctuation, keyword, identifier, literal };
    /// `macro_body` is the replacement list of a #define; `directive` is any other part of a directive.
    enum class Context : std::uint8_t { code, directive, macro_body };

    std::uint32_t begin = 0;  ///< Byte offsets in the source.
    std::uint32_t end = 0;
    std::uint32_t directive_number = 0;  ///< Counts the directives from 1. It is 0 outside a directive.
    Kind kind = Kind::punctuation;
    Context context = Context::code;

    /// The token as written, with any line continuation inside it.
    [[nodiscard]] std::string_view get_text(std::string_view source) const { return source.substr(begin, end - begin); }
    /// The token as the compiler sees it, without line continuations.
    [[nodiscard]] std::string get_spelling(std::string_view source) const;
};

/// Splits `source` into tokens, without comments. Accepts any bytes: an unterminated literal ends with its line, and an
/// unknown character is punctuation. The header name of an #include is one literal. Trigraphs are not replaced.
std::vector<Token> tokenize_source(std::string_view source);

/// The tokens of each directive, starting with its `#`.
std::vector<std::span<const Token>> list_directives(std::span<const Token> tokens);

}  // namespace clvet
