#include "harness/support/c_lexer.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_set>

namespace clvet {
namespace {

/// The keywords of OpenCL C 1.2. As in Clang, types such as `uint` and `float4` are identifiers.
bool is_keyword(std::string_view spelling) {
    static const auto keywords = [] {
        constexpr std::string_view list =
            "auto bool break case char const continue default do double else enum extern false float for goto half if "
            "inline int long register restrict return short signed sizeof static struct switch true typedef union "
            "unsigned vec_step void volatile while _Alignas _Alignof _Bool _Generic _Static_assert __attribute__ "
            "__inline __inline__ __restrict __restrict__ __typeof__ constant global kernel local private read_only "
            "read_write write_only __constant __global __kernel __local __private __read_only __read_write "
            "__write_only image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t "
            "image2d_array_depth_t image3d_t";
        std::unordered_set<std::string_view> set;
        for (const auto keyword : std::views::split(list, ' ')) {
            set.emplace(keyword);
        }
        return set;
    }();
    return keywords.contains(spelling);
}

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_line_break(char character) { return character == '\n' || character == '\r'; }

bool is_identifier_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') || is_digit(character) ||
           character == '_' || character == '$' || static_cast<unsigned char>(character) >= 0x80;
}

/// Iterates over the characters of a source, and skips line continuations.
class CharacterCursor {
public:
    CharacterCursor(std::string_view source, std::size_t offset) : source_(source), offset_(offset) {
        skip_continuations();
    }

    [[nodiscard]] bool is_at_end() const { return offset_ >= source_.size(); }
    [[nodiscard]] bool is_at_line_end() const { return is_at_end() || is_line_break(peek()); }
    [[nodiscard]] char peek() const { return is_at_end() ? '\0' : source_[offset_]; }
    [[nodiscard]] std::uint32_t get_offset() const { return static_cast<std::uint32_t>(offset_); }
    /// The offset after the last consumed character.
    [[nodiscard]] std::uint32_t get_consumed_end() const { return static_cast<std::uint32_t>(consumed_end_); }

    char consume_character() {
        const char character = peek();
        if (!is_at_end()) {
            consumed_end_ = ++offset_;
            skip_continuations();
        }
        return character;
    }

    /// Consumes `prefix` if the input starts with it.
    bool consume_prefix(std::string_view prefix) {
        CharacterCursor lookahead = *this;
        for (const char expected : prefix) {
            if (lookahead.consume_character() != expected) {
                return false;
            }
        }
        *this = lookahead;
        return true;
    }

private:
    /// Compilers accept white space between the backslash and the line break.
    void skip_continuations() {
        while (peek() == '\\') {
            const std::size_t next = source_.find_first_not_of(" \t", offset_ + 1);
            if (next == std::string_view::npos || !is_line_break(source_[next])) {
                return;
            }
            offset_ = next + (source_.substr(next).starts_with("\r\n") ? 2 : 1);
        }
    }

    std::string_view source_;
    std::size_t offset_;
    std::size_t consumed_end_ = 0;
};

/// Skips white space and comments. Returns whether it passed a line break outside a block comment.
bool skip_separators(CharacterCursor& cursor) {
    bool has_line_break = false;
    while (!cursor.is_at_end()) {
        if (std::string_view(" \t\v\f\r\n").contains(cursor.peek())) {
            has_line_break = is_line_break(cursor.consume_character()) || has_line_break;
        } else if (cursor.consume_prefix("//")) {
            while (!cursor.is_at_line_end()) {
                cursor.consume_character();
            }
        } else if (cursor.consume_prefix("/*")) {
            while (!cursor.is_at_end() && !cursor.consume_prefix("*/")) {
                cursor.consume_character();
            }
        } else {
            break;
        }
    }
    return has_line_break;
}

void consume_quoted(CharacterCursor& cursor, bool has_escapes) {
    const char opening = cursor.consume_character();
    const char closing = opening == '<' ? '>' : opening;
    while (!cursor.is_at_line_end()) {
        const char character = cursor.consume_character();
        if (character == closing) {
            return;
        }
        if (has_escapes && character == '\\' && !cursor.is_at_line_end()) {
            cursor.consume_character();
        }
    }
}

void consume_number(CharacterCursor& cursor) {
    char previous = '\0';
    while (is_identifier_character(cursor.peek()) || cursor.peek() == '.' ||
           ((cursor.peek() == '+' || cursor.peek() == '-') && std::string_view("eEpP").contains(previous))) {
        previous = cursor.consume_character();
    }
}

Token::Kind consume_token(CharacterCursor& cursor, bool is_header_name) {
    CharacterCursor lookahead = cursor;
    const char first = lookahead.consume_character();
    if (first == '"' || first == '\'' || (first == '<' && is_header_name)) {
        consume_quoted(cursor, !is_header_name);
        return Token::Kind::literal;
    }
    if (is_digit(first) || (first == '.' && is_digit(lookahead.peek()))) {
        consume_number(cursor);
        return Token::Kind::literal;
    }
    if (is_identifier_character(first)) {
        while (is_identifier_character(cursor.peek())) {
            cursor.consume_character();
        }
        return Token::Kind::identifier;
    }
    // Longer punctuators precede their prefixes.
    static constexpr auto punctuators = std::to_array<std::string_view>(
        {"%:%:", "<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
         "+=",   "-=",  "*=",  "/=",  "%=", "&=", "|=", "^=", "##", "<:", ":>", "<%", "%>", "%:"});
    if (std::ranges::none_of(punctuators,
                             [&](std::string_view text) { return text[0] == first && cursor.consume_prefix(text); })) {
        cursor.consume_character();
    }
    return Token::Kind::punctuation;
}

/// The context of `token`, which follows the tokens `preceding` within one directive.
Token::Context classify_directive_token(std::string_view source, std::span<const Token> preceding, const Token& token) {
    constexpr std::size_t name_index = 2;
    if (preceding.size() <= name_index || preceding[1].get_spelling(source) != "define") {
        return Token::Context::directive;
    }
    const Token& previous = preceding.back();
    const bool is_in_parameters =
        preceding.size() == name_index + 1
            ? token.get_text(source) == "(" && CharacterCursor(source, previous.end).get_offset() == token.begin
            : previous.context == Token::Context::directive && previous.get_text(source) != ")";
    return is_in_parameters ? Token::Context::directive : Token::Context::macro_body;
}

}  // namespace

std::string Token::get_spelling(std::string_view source) const {
    std::string spelling;
    for (CharacterCursor cursor(get_text(source), 0); !cursor.is_at_end();) {
        spelling += cursor.consume_character();
    }
    return spelling;
}

std::vector<Token> tokenize_source(std::string_view source) {
    std::vector<Token> tokens;
    CharacterCursor cursor(source, 0);
    cursor.consume_prefix("\xEF\xBB\xBF");
    std::uint32_t directive_count = 0;
    std::size_t line_start = 0;  // The index of the first token of the current logical line.
    while (true) {
        line_start = skip_separators(cursor) ? tokens.size() : line_start;
        if (cursor.is_at_end()) {
            return tokens;
        }
        const auto line = std::span<const Token>(tokens).subspan(line_start);
        Token token{.begin = cursor.get_offset(), .directive_number = line.empty() ? 0 : line[0].directive_number};
        token.kind = consume_token(
            cursor, token.directive_number != 0 && line.size() == 2 && line[1].get_spelling(source) == "include");
        token.end = cursor.get_consumed_end();
        const std::string_view text = token.get_text(source);
        if (token.kind == Token::Kind::identifier &&
            (text.contains('\\') ? is_keyword(token.get_spelling(source)) : is_keyword(text))) {
            token.kind = Token::Kind::keyword;
        }
        if (line.empty() && (text == "#" || text == "%:")) {
            token.directive_number = ++directive_count;
        }
        if (token.directive_number != 0) {
            token.context = classify_directive_token(source, line, token);
        }
        tokens.push_back(token);
    }
}

std::vector<std::span<const Token>> list_directives(std::span<const Token> tokens) {
    std::vector<std::span<const Token>> directives;
    const auto have_same_number = [](const Token& a, const Token& b) {
        return a.directive_number == b.directive_number;
    };
    for (const auto run : std::views::chunk_by(tokens, have_same_number)) {
        if (run.front().directive_number != 0) {
            directives.emplace_back(run);
        }
    }
    return directives;
}

}  // namespace clvet
