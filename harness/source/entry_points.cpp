#include "harness/source/entry_points.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>

#include "harness/support/c_lexer.hpp"

namespace clvet {
namespace {

/// The number of tokens up to and including the parenthesis that closes the first one.
std::size_t count_parenthesized_tokens(std::string_view source, std::span<const Token> tokens) {
    int depth = 0;
    const auto closing = std::ranges::find_if(tokens, [&](const Token& token) {
        depth += static_cast<int>(token.get_text(source) == "(") - static_cast<int>(token.get_text(source) == ")");
        return depth == 0 && token.get_text(source) == ")";
    });
    return std::min<std::size_t>(closing - tokens.begin() + 1, tokens.size());
}

/// The token that names the kernel whose qualifier is `tokens[0]`, or null.
const Token* find_kernel_name(std::string_view source, std::span<const Token> tokens) {
    bool has_return_type = false;
    for (std::size_t index = 1; index + 1 < tokens.size(); ++index) {
        const std::string_view text = tokens[index].get_text(source);
        if (text == ";" || text == "{" ||
            (tokens[0].directive_number != 0 && tokens[index].directive_number != tokens[0].directive_number)) {
            break;
        }
        if (tokens[index].directive_number != tokens[0].directive_number) {
            continue;
        }
        has_return_type = has_return_type || text == "void";
        if (tokens[index + 1].get_text(source) == "(") {
            const std::size_t end = index + count_parenthesized_tokens(source, tokens.subspan(index));
            if (has_return_type && text != "__attribute__") {
                const bool is_macro_call = end < tokens.size() && tokens[end].get_text(source) == "(";
                return &tokens[is_macro_call ? index + 2 : index];
            }
            index = end - 1;
        }
    }
    return nullptr;
}

}  // namespace

std::set<std::string> list_entry_points(std::string_view source) {
    const std::vector<Token> tokens = tokenize_source(source);
    const auto directives = list_directives(tokens);
    std::set<std::string> names;
    // For each macro that defines a kernel, whether its first parameter is the kernel's name.
    std::map<std::string_view, bool> defining_macros;
    for (std::span<const Token> rest = tokens; !rest.empty(); rest = rest.subspan(1)) {
        const std::string_view text = rest[0].get_text(source);
        const Token* name = text == "kernel" || text == "__kernel" ? find_kernel_name(source, rest) : nullptr;
        if (name != nullptr && name->context == Token::Context::macro_body) {
            const auto definition = directives[name->directive_number - 1];
            const bool is_pasted = std::prev(name)->get_text(source) == "##";
            defining_macros[definition[2].get_text(source)] = !is_pasted &&
                                                              definition[4].context == Token::Context::directive &&
                                                              definition[4].get_text(source) == name->get_text(source);
        } else if (name != nullptr && name->context == Token::Context::code) {
            names.insert(name->get_spelling(source));
        } else if (rest[0].context == Token::Context::code && defining_macros.contains(text)) {
            const bool has_arguments = rest.size() > 2 && rest[1].get_text(source) == "(";
            const auto call = rest.first(has_arguments ? count_parenthesized_tokens(source, rest) : 1);
            std::string spelling;
            for (const Token& token : has_arguments&& defining_macros[text] ? rest.subspan(2, 1) : call) {
                spelling += token.get_spelling(source);
            }
            names.insert(spelling);
        }
    }
    return names;
}

std::set<std::string> list_identifiers(std::string_view source) {
    std::set<std::string> identifiers;
    for (const Token& token : tokenize_source(source)) {
        if (token.kind == Token::Kind::identifier) {
            identifiers.insert(token.get_spelling(source));
        }
    }
    return identifiers;
}

}  // namespace clvet
