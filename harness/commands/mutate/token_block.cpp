#include "harness/commands/mutate/token_block.hpp"

namespace clvet {

TokenBlock::TokenBlock(std::string_view text, std::span<const Token> tokens, std::vector<std::size_t> token_indices)
    : text_(text), tokens_(tokens), token_indices_(std::move(token_indices)), statement_starts_(token_indices_.size()) {
    find_statements();
    for (Index index = 0; index < size(); ++index) {
        first_occurrences_.try_emplace(get_text(index), index);
    }
}

std::string_view TokenBlock::get_macro_name() const {
    const bool is_macro = size() > 0 && get_token(0).context == Token::Context::macro_body;
    return is_macro ? tokens_[token_indices_.front() - 1].get_text(text_) : "";
}

std::string TokenBlock::join_tokens() const {
    std::string joined;
    for (Index index = 0; index < size(); ++index) {
        joined.append(get_text(index)).push_back(' ');
    }
    return joined;
}

bool TokenBlock::is_declaration(Index start) const {
    if (matches_token(start, Token::Kind::keyword)) {
        return !matches_token(start, {"if", "for", "while", "do", "switch", "return", "break", "continue", "goto"});
    }
    return is_identifier(start) && (is_identifier(start + 1) || matches_token(start + 1, Token::Kind::keyword) ||
                                    matches_token(start + 1, {"*"}));
}

bool TokenBlock::is_binary_operator(Index index) const {
    const bool after_operand = is_identifier(index - 1) || matches_token(index - 1, Token::Kind::literal) ||
                               matches_token(index - 1, {")", "]"});
    const bool in_type = matches_token(index + 1, {")", "", "const", "restrict"}) ||
                         matches_token(index - 2, Token::Kind::keyword) || statement_starts_[index] == index - 1;
    const bool declares_pointer = matches_token(index, {"*"}) && in_type && !matches_token(index - 2, {"return"});
    return after_operand && statement_starts_[index] != index && !declares_pointer;
}

Index TokenBlock::find_first_occurrence(std::string_view spelling) const {
    const auto occurrence = first_occurrences_.find(spelling);
    return occurrence == first_occurrences_.end() ? size() : occurrence->second;
}

Index TokenBlock::find_delimiter(Index index, Index step, Spellings delimiters) const {
    for (Index depth = 0; !get_text(index).empty() && (depth > 0 || !matches_token(index, delimiters)); index += step) {
        depth += step * (int{matches_token(index, {"(", "[", "{"})} - int{matches_token(index, {")", "]", "}"})});
        if (depth < 0) {
            break;
        }
    }
    return index;
}

void TokenBlock::find_statements() {
    Index start = 0;
    for (Index index = 0; index < size(); ++index) {
        const bool group =
            matches_token(index, {"(", "["}) || (matches_token(index, {"{"}) && matches_token(index - 1, {"="}));
        const Index last = group ? std::min(find_closing_bracket(index), size() - 1) : index;
        std::fill(statement_starts_.begin() + index, statement_starts_.begin() + last + 1, start);
        if (group ? matches_token(index - 1, {"if", "for", "while"})
                  : matches_token(index, {";", "{", "}", "else", "do"})) {
            start = last + 1;
        }
        index = last;
    }
}

std::vector<TokenBlock> split_into_blocks(std::string_view text, std::span<const Token> tokens) {
    std::map<std::uint32_t, std::vector<std::size_t>> macros;
    std::vector<std::vector<std::size_t>> blocks(1);
    std::vector<int> depth_at_if;
    int depth = 0;
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string_view spelling = tokens[index].get_text(text);
        if (tokens[index].context == Token::Context::macro_body) {
            macros[tokens[index].directive_number].push_back(index);
        } else if (tokens[index].context == Token::Context::code) {
            blocks.back().push_back(index);
            depth += int{spelling == "{"} - int{spelling == "}"};
            if (spelling == "}" && depth == 0) {
                blocks.emplace_back();
            }
        } else if (index > 0 && tokens[index - 1].get_text(text) == "#") {
            // The branches of an #if may each open the same brace.
            if (spelling.starts_with("if")) {
                depth_at_if.push_back(depth);
            } else if (spelling.starts_with("el") && !depth_at_if.empty()) {
                depth = depth_at_if.back();
            } else if (spelling == "endif" && !depth_at_if.empty()) {
                depth_at_if.pop_back();
            }
        }
    }
    std::vector<TokenBlock> token_blocks;
    token_blocks.reserve(blocks.size() + macros.size());
    for (auto& code : blocks) {
        token_blocks.emplace_back(text, tokens, std::move(code));
    }
    for (auto& [directive, body] : macros) {
        token_blocks.emplace_back(text, tokens, std::move(body));
    }
    return token_blocks;
}

}  // namespace clvet
