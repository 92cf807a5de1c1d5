#include "harness/commands/exec/source_index.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <ranges>

#include "harness/support/c_lexer.hpp"

namespace clvet {
namespace {

/// Follows the tokens outside directives, without evaluating conditionals.
class FunctionTracker {
public:
    void add_token(const std::string& spelling) {
        if (spelling == "kernel" || spelling == "__kernel") {
            // The branches of a conditional may leave braces unbalanced.
            brace_depth_ = parenthesis_depth_ = 0;
        }
        if (spelling == "(" && brace_depth_ == 0 && parenthesis_depth_ == 0 && previous_ != "__attribute__" &&
            previous_ != ")") {
            name_ = previous_;
        }
        parenthesis_depth_ = std::max(parenthesis_depth_ + int{spelling == "("} - int{spelling == ")"}, 0);
        brace_depth_ = std::max(brace_depth_ + int{spelling == "{"} - int{spelling == "}"}, 0);
        if (brace_depth_ == 0 && (previous_ == "}" || previous_ == ";")) {
            name_.clear();
        }
        previous_ = spelling;
    }

    [[nodiscard]] const std::string& get_name() const { return name_; }
    [[nodiscard]] bool is_in_body() const { return brace_depth_ > 0 && !name_.empty(); }

private:
    std::string previous_;
    std::string name_;
    int brace_depth_ = 0;
    int parenthesis_depth_ = 0;
};

/// Some projects wrap a file in a C++ raw string literal, with each delimiter on a line of its own.
bool is_raw_string_delimiter(std::string_view code) {
    return (code.starts_with("R\"") && code.contains('(')) ||
           (code.starts_with(')') && (code.contains("\"") && code.find_first_of("(,") == std::string_view::npos));
}

bool joins_files(std::string_view code) {
    return code.starts_with("#include") || code.starts_with("#line") || code == "#pragmaonce" ||
           is_raw_string_delimiter(code);
}

}  // namespace

SourceIndex::SourceIndex(std::string text) : text_(std::move(text)) {
    const std::vector<Token> tokens = tokenize_source(text_);
    auto token = tokens.begin();
    FunctionTracker functions;
    std::map<std::pair<std::string, std::string>, int> occurrence_counts;
    for (const auto line_text : text_ | std::views::split('\n')) {
        const auto end = static_cast<std::size_t>(line_text.end() - text_.begin());
        const std::span line_tokens(
            token, std::find_if(token, tokens.end(), [&](const Token& next) { return next.begin >= end; }));
        token += std::ssize(line_tokens);
        Line& line = lines_.emplace_back();
        line.offset = code_.size();
        if (line_tokens.empty()) {
            continue;
        }
        LineIdentity& identity = line.identity;
        for (const Token& line_token : line_tokens) {
            const std::string spelling = line_token.get_spelling(text_);
            identity.code += spelling;
            if (line_token.context == Token::Context::code) {
                functions.add_token(spelling);
                line.is_statement |= spelling == ";" && functions.is_in_body();
            }
        }
        line.text = std::string_view(text_).substr(line_tokens.front().begin,
                                                   line_tokens.back().end - line_tokens.front().begin);
        identity.function = functions.get_name();
        identity.occurrence = ++occurrence_counts[{identity.function, identity.code}];
        if (!joins_files(identity.code)) {
            code_ += identity.code;
            continue;
        }
        piece_ends_.push_back(code_.size());
        if (identity.code.starts_with("#line") && line_tokens.size() > 2) {
            LineMarker& marker = markers_.emplace_back(get_line_count() + 1);
            const std::string_view number = line_tokens[2].get_text(text_);
            std::from_chars(number.begin(), number.end(), marker.line);
            const std::string_view literal = line_tokens.size() > 3 ? line_tokens[3].get_text(text_) : "\"\"";
            marker.file = literal.substr(1, literal.size() - 2);
        }
    }
    piece_ends_.push_back(code_.size());
}

std::vector<std::string_view> SourceIndex::list_pieces() const {
    std::vector<std::string_view> pieces;
    for (std::size_t begin = 0; const std::size_t end : piece_ends_) {
        if (end > begin) {
            pieces.push_back(std::string_view(code_).substr(begin, end - begin));
        }
        begin = end;
    }
    return pieces;
}

const SourceIndex::Line& SourceIndex::get_line(int number) const {
    static const Line empty_line;
    return number >= 1 && number <= get_line_count() ? lines_[number - 1] : empty_line;
}

int SourceIndex::find_line(std::size_t offset) const {
    return static_cast<int>(std::ranges::upper_bound(lines_, offset, {}, &Line::offset) - lines_.begin());
}

}  // namespace clvet
