#pragma once

#include <algorithm>
#include <map>

#include "harness/support/c_lexer.hpp"
#include "reference/tensor.hpp"

namespace clvet {

/// The tokens of one function or macro body, without the directives among them. An index outside the block matches
/// only the empty spelling.
class TokenBlock {
public:
    using Spellings = std::initializer_list<std::string_view>;

    TokenBlock(std::string_view text, std::span<const Token> tokens, std::vector<std::size_t> token_indices);

    [[nodiscard]] Index size() const { return std::ssize(token_indices_); }
    /// The token's index among all those of the source.
    [[nodiscard]] std::size_t get_source_index(Index index) const { return token_indices_[index]; }
    [[nodiscard]] const Token& get_token(Index index) const { return tokens_[token_indices_[index]]; }
    [[nodiscard]] std::string_view get_text(Index index) const {
        return index < 0 || index >= size() ? "" : get_token(index).get_text(text_);
    }
    /// From the start of `first` to the end of `last`, as written.
    [[nodiscard]] std::string_view get_source_text(Index first, Index last) const {
        return text_.substr(get_token(first).begin, get_token(last).end - get_token(first).begin);
    }
    /// Empty unless the block is the body of a macro. For a macro with parameters, it is their closing parenthesis.
    [[nodiscard]] std::string_view get_macro_name() const;
    [[nodiscard]] std::string join_tokens() const;

    [[nodiscard]] bool matches_token(Index index, Spellings spellings) const {
        return std::ranges::contains(spellings, get_text(index));
    }
    [[nodiscard]] bool matches_token(Index index, Token::Kind kind) const {
        return !get_text(index).empty() && get_token(index).kind == kind;
    }
    [[nodiscard]] bool is_identifier(Index index) const { return matches_token(index, Token::Kind::identifier); }
    [[nodiscard]] bool is_declaration(Index start) const;
    /// Whether the operator at `index` is between two operands, and is not a pointer declarator.
    [[nodiscard]] bool is_binary_operator(Index index) const;

    [[nodiscard]] Index get_statement_start(Index index) const { return statement_starts_[index]; }
    /// Returns `size()` if no token has this spelling.
    [[nodiscard]] Index find_first_occurrence(std::string_view spelling) const;
    /// Searches from `index` for one of `delimiters` at the same bracket depth. Stops at an unmatched bracket.
    [[nodiscard]] Index find_delimiter(Index index, Index step, Spellings delimiters) const;
    [[nodiscard]] Index find_closing_bracket(Index opening) const { return find_delimiter(opening + 1, 1, {}); }

private:
    void find_statements();

    std::string_view text_;
    std::span<const Token> tokens_;
    std::vector<std::size_t> token_indices_;
    std::vector<Index> statement_starts_;
    std::map<std::string_view, Index> first_occurrences_;
};

/// Splits a source into macro bodies, and code up to each brace that closes at file scope.
std::vector<TokenBlock> split_into_blocks(std::string_view text, std::span<const Token> tokens);

}  // namespace clvet
