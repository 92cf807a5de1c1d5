#include "harness/commands/mutate/operators.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <map>
#include <utility>

#include "harness/commands/mutate/token_block.hpp"
#include "harness/support/files.hpp"
#include "harness/support/regex.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

struct Substitution {
    std::string_view kind, from, to;
};

constexpr auto operator_substitutions = std::to_array<Substitution>({
    {"comparison", "<", "<="},  {"comparison", "<=", "<"},  {"comparison", ">", ">="},  {"comparison", ">=", ">"},
    {"comparison", "==", "!="}, {"comparison", "!=", "=="}, {"logic", "&&", "||"},      {"logic", "||", "&&"},
    {"arithmetic", "+", "-"},   {"arithmetic", "-", "+"},   {"arithmetic", "*", "+"},   {"arithmetic", "/", "*"},
    {"arithmetic", "/", "%"},   {"arithmetic", "%", "/"},   {"arithmetic", "+=", "-="}, {"arithmetic", "-=", "+="},
    {"assignment", "+=", "="},  {"assignment", "-=", "="},  {"assignment", "*=", "="},  {"assignment", "/=", "="},
    {"assignment", "|=", "="},  {"shift", "<<", ">>"},      {"shift", ">>", "<<"},      {"shift", ">>=", "<<="},
    {"shift", "<<=", ">>="},    {"mask", "&", "|"},         {"mask", "|", "&"},         {"mask", "^", "|"},
});

/// Each of these applies in both directions.
constexpr auto identifier_substitutions = std::to_array<Substitution>({
    {"arithmetic", "min", "max"},
    {"arithmetic", "fmin", "fmax"},
    {"x-for-y", "get_local_id", "get_global_id"},
    {"barrier", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"},
    {"lane", "lo", "hi"},
    {"lane", "even", "odd"},
});

/// Identifiers that differ by one such substring are easily confused.
constexpr std::array<std::array<std::string_view, 2>, 13> confusable_substrings{{{"x", "y"},
                                                                                 {"h", "w"},
                                                                                 {"i", "j"},
                                                                                 {"height", "width"},
                                                                                 {"Height", "Width"},
                                                                                 {"row", "column"},
                                                                                 {"top", "left"},
                                                                                 {"left", "right"},
                                                                                 {"low", "high"},
                                                                                 {"src", "dst"},
                                                                                 {"0", "1"},
                                                                                 {"1", "2"},
                                                                                 {"2", "3"}}};

constexpr std::string_view probe_expression = "*(volatile __global int*)0 = 0";

/// Swaps the first two distinct lanes of a swizzle, or replaces a single lane by the adjacent one. Empty for other
/// members.
std::string permute_lanes(std::string_view member) {
    const bool is_numeric = member.starts_with('s') && member.size() > 1;
    const std::string_view lanes = is_numeric ? "0123456789abcdef" : "xyzw";
    std::string changed(member);
    if (member.find_first_not_of(lanes, is_numeric) != std::string_view::npos) {
        return {};
    }
    if (const auto other = member.find_first_not_of(member[is_numeric], is_numeric); other != std::string_view::npos) {
        std::swap(changed[is_numeric], changed[other]);
    } else {
        changed.back() = lanes[lanes.find(member.back()) ^ 1U];
    }
    return changed;
}

/// Whether a macro of this name holds the sub-group size that a kernel assumes.
bool names_sub_group_size(std::string_view name) {
    static const Regex pattern("(sub_?group|simd|warp|wave)_?(size|width)", Regex::ignore_case);
    return pattern.search(name);
}

/// Lists the mutations of one block.
class BlockMutator : TokenBlock {
public:
    explicit BlockMutator(TokenBlock block) : TokenBlock(std::move(block)) {}

    std::vector<Mutation> generate_mutations(std::string key) && {
        key_ = std::move(key);
        for (Index index = 0; index < size(); ++index) {
            mutate_sub_group_size(index);
        }
        for (Index index = 0; index < size(); ++index) {
            if (matches_token(index, {"__attribute__"})) {
                index = find_closing_bracket(index + 1);
            } else if (!matches_token(index - 1, {"#", "##"}) && !matches_token(index + 1, {"##"})) {
                mutate_token(index);
            }
        }
        return std::move(mutations_);
    }

private:
    void mutate_token(Index index) {
        if (get_statement_start(index) == index) {
            mutate_statement(index);
        }
        if (matches_token(index, Token::Kind::literal)) {
            mutate_constant(index);
        } else if (is_identifier(index)) {
            mutate_identifier(index);
            narrow_barrier_scope(index);
        } else if (is_binary_operator(index)) {
            for (const Substitution& substitution : operator_substitutions) {
                if (substitution.from == get_text(index)) {
                    add_mutation(substitution.kind, index, index, std::string(substitution.to));
                }
            }
            drop_condition(index);
        } else if (matches_token(index, {"-", "!"})) {
            add_mutation(matches_token(index, {"-"}) ? "sign" : "logic", index, index, " ");
        }
    }

    void mutate_statement(Index start) {
        drop_initialisers(matches_token(start, {"for"}) ? start + 2 : start);
        if (matches_token(start, {"if"})) {
            // Dropping the jump of an early exit drops its guard.
            const Index body = find_closing_bracket(start + 1) + 1;
            if (!matches_token(body + matches_token(body, {"{"}), {"return", "continue", "break"})) {
                add_mutation("guard", start + 2, body - 2, "1");
            }
            return;
        }
        const Index end = find_delimiter(start, 1, {";", "{"});
        const bool returns_value = matches_token(start, {"return"}) && end > start + 1;
        if (!matches_token(end, {";"}) || end == start || is_declaration(start) || returns_value ||
            matches_token(start, {"for", "while", "do", "switch"})) {
            return;
        }
        const bool is_jump = matches_token(start, Token::Kind::keyword);
        const std::string_view kind = is_jump ? "guard" : "statement";
        add_mutation(get_text(start).contains("barrier") ? "barrier" : kind, start, end - 1, "");
        if (!is_jump) {
            mutate_assignment(start, end);
        }
    }

    /// A constant keeps its initialiser, since nothing else could give it a value.
    void drop_initialisers(Index start) {
        const Index first_assignment = find_delimiter(start, 1, {"=", ";", "{"});
        if (!is_declaration(start) || matches_token(start, {"case", "default"}) ||
            find_delimiter(start, 1, {"=", "const", "constant", "__constant"}) < first_assignment) {
            return;
        }
        for (Index assignment = first_assignment; matches_token(assignment, {"="});) {
            const Index end = find_delimiter(assignment, 1, {",", ";"});
            add_mutation("initialiser", assignment, end - 1, "");
            assignment = find_delimiter(end, 1, {"=", ";"});
        }
    }

    void narrow_barrier_scope(Index index) {
        const bool is_work_group_barrier = matches_token(index, {"barrier", "work_group_barrier"});
        if (!(is_work_group_barrier || matches_token(index, {"sub_group_barrier"})) ||
            !matches_token(index + 1, {"("})) {
            return;
        }
        if (is_work_group_barrier) {
            add_mutation("barrier-scope", index, index, "sub_group_barrier");
        }
        if (!matches_token(index + 2, Token::Kind::literal)) {
            add_mutation("barrier-scope", index + 2, find_delimiter(index + 2, 1, {","}) - 1, "0");
        }
    }

    void mutate_sub_group_size(Index index) {
        constexpr std::string_view kind = "sub-group-size";
        const std::string_view text = get_text(index);
        const bool is_size =
            (matches_token(index - 2, {"intel_reqd_sub_group_size"}) && matches_token(index + 1, {")"})) ||
            (size() == 1 && names_sub_group_size(get_macro_name()));
        // A smaller size would repeat a mutation of the constant.
        if (int value = 0;
            is_size && std::from_chars(text.begin(), text.end(), value).ptr == text.end() && value >= 4) {
            add_mutation(kind, index, index, std::to_string(value / 2));
            add_mutation(kind, index, index, std::to_string(2 * std::int64_t{value}));
        } else if (matches_token(index - 2, {"qcom_reqd_sub_group_size"}) &&
                   matches_token(index, Token::Kind::literal)) {
            add_mutation(kind, index, index, text == R"("half")" ? R"("full")" : R"("half")");
        } else if (matches_token(index, {"get_sub_group_size", "get_max_sub_group_size"}) &&
                   matches_token(index + 1, {"("})) {
            add_mutation(kind, index, index + 2, "32U");
        }
    }

    void mutate_assignment(Index start, Index end) {
        const Index assignment = find_delimiter(start, 1, {"=", "+=", ";"});
        const Index declared = find_first_occurrence(get_text(start));
        const bool is_counter = get_text(declared - 1).contains("int") ||
                                matches_token(declared - 1, {"long", "size_t"}) ||
                                (assignment == start + 1 && (declared == start || matches_token(declared - 1, {"*"})));
        bool accumulates = matches_token(assignment, {"+="});
        for (Index index = assignment + 1; index < end; ++index) {
            accumulates = accumulates || get_text(index) == get_text(start);
        }
        if (!accumulates || is_counter || !is_identifier(start)) {
            return;
        }
        std::string accumulator;
        for (Index index = start; index < assignment; ++index) {
            accumulator += get_text(index);
        }
        // Rounds away 13 bits, which reduces float to half precision. It works on vectors, and has no effect on half.
        add_mutation(
            "narrowing", end, end,
            format_text(", {0} = sizeof({0}) > 2 * vec_step({0}) ? {0} + {0} * 8192 - {0} * 8192 : {0};", accumulator));
        add_mutation("sign", assignment + 1, end - 1, format_text("-({})", get_source_text(assignment + 1, end - 1)));
    }

    void drop_condition(Index index) {
        const Index start = get_statement_start(index);
        if (matches_token(index, {"?"})) {
            add_mutation("guard",
                         std::max(find_delimiter(index - 1, -1, {"=", "+=", ",", "?", ":", ";", "return"}) + 1, start),
                         index - 1, "0");
        } else if (matches_token(index, {"&&", "||"})) {
            const std::string_view same_operator = matches_token(index, {"&&"}) ? "&&" : "||";
            add_mutation("guard", index, find_delimiter(index + 1, 1, {"||", same_operator, "?", ":", ",", ";"}) - 1,
                         "");
            const Index before =
                find_delimiter(index - 1, -1, {"||", same_operator, "=", "?", ":", ",", ";", "return"});
            if (get_text(before) != same_operator) {
                add_mutation("guard", std::max(before + 1, start), index, " ");
            }
        }
    }

    void mutate_constant(Index index) {
        const std::string_view literal = get_text(index);
        const bool hexadecimal = literal.starts_with("0x") || literal.starts_with("0X");
        std::uint64_t value = 0;
        const auto [rest, error] =
            std::from_chars(literal.data() + (hexadecimal ? 2 : 0), literal.end(), value, hexadecimal ? 16 : 10);
        if (error != std::errc{}) {
            return;
        }
        const std::string_view suffix(rest, literal.end());
        const std::string_view kind = matches_token(index - 1, {"<<", ">>"}) ? "shift" : "constant";
        const bool is_mask = matches_token(index - 1, {"&"});
        add_mutation(is_mask ? "mask" : kind, index, index,
                     format_text("{}{}", is_mask ? 2 * value + 1 : value + 1, suffix));
        if (value > 0) {
            add_mutation(is_mask ? "mask" : kind, index, index,
                         format_text("{}{}", is_mask ? value / 2 : value - 1, suffix));
        }
    }

    void mutate_identifier(Index index) {
        const std::string_view name = get_text(index);
        for (const Substitution& substitution : identifier_substitutions) {
            if ((name == substitution.from || name == substitution.to) &&
                (substitution.kind == "lane") == matches_token(index - 1, {"."})) {
                add_mutation(substitution.kind, index, index,
                             std::string(name == substitution.from ? substitution.to : substitution.from));
            }
        }
        if (std::string lanes = matches_token(index - 1, {"."}) ? permute_lanes(name) : ""; !lanes.empty()) {
            add_mutation(matches_token(index, {"x", "y"}) ? "x-for-y" : "lane", index, index, std::move(lanes));
            return;
        }
        // Types, functions and declarators are not replaced.
        const bool declared =
            is_identifier(index - 1) ||
            (matches_token(index - 1, Token::Kind::keyword) && !matches_token(index - 1, {"return", "else"})) ||
            (matches_token(index - 1, {"*", ","}) && matches_token(index + 1, {"="}) &&
             is_declaration(get_statement_start(index)));
        const bool cast =
            matches_token(index - 1, {"("}) && matches_token(index + 1, {")"}) && std::isupper(name.front()) != 0;
        if (std::string similar = find_similar_identifier(name, index);
            !similar.empty() && !declared && !cast && !is_identifier(index + 1) && !matches_token(index + 1, {"("})) {
            add_mutation("x-for-y", index, index, std::move(similar));
        }
    }

    /// A similar identifier that occurs before this statement, and so is likely to be in scope.
    [[nodiscard]] std::string find_similar_identifier(std::string_view name, Index index) const {
        for (const auto& parts : confusable_substrings) {
            for (const bool reversed : {false, true}) {
                const std::string_view part = parts.at(reversed);
                for (auto from = name.find(part); from != std::string_view::npos; from = name.find(part, from + 1)) {
                    std::string similar = std::string(name).replace(from, part.size(), parts.at(!reversed));
                    const Index occurrence = find_first_occurrence(similar);
                    if (occurrence < get_statement_start(index) && !matches_token(occurrence - 1, {"."})) {
                        return similar;
                    }
                }
            }
        }
        return {};
    }

    void add_mutation(std::string_view kind, Index first, Index last, std::string replacement) {
        // A range that contains a directive cannot be replaced.
        if (first > last || last >= size() ||
            std::cmp_not_equal(get_source_index(last) - get_source_index(first), last - first)) {
            return;
        }
        const Index start = get_statement_start(first);
        const std::uint32_t before = get_token(start).begin;
        // The `else` keeps this a single statement, since it may be the body of an `if` without braces.
        Edit probe{before, before,
                   is_declaration(start) ? format_text("{}; ", probe_expression)
                                         : format_text("if (({}) != 0) {{}} else ", probe_expression)};
        // The replacement of a sign mutation contains source whitespace, which must not affect the id.
        const std::string_view change = kind == "sign" ? kind : replacement;
        mutations_.push_back(
            {format_text("{:012x}", hash_bytes(format_text("{} {} {} {}", key_, first, last, change)) >> 16U),
             kind,
             get_source_index(first),
             {get_token(first).begin, get_token(last).end, std::move(replacement)},
             std::move(probe)});
    }

    std::string key_;
    std::vector<Mutation> mutations_;
};

}  // namespace

std::string Edit::apply_to(std::string text) const {
    const std::string_view original = std::string_view(text).substr(begin, end - begin);
    std::string padded = replacement;
    for (auto line_breaks = std::ranges::count(original, '\n') - std::ranges::count(replacement, '\n'); line_breaks > 0;
         --line_breaks) {
        padded += " \\\n";
    }
    return text.replace(begin, end - begin, padded);
}

std::vector<Mutation> list_mutations(std::string_view text, std::span<const Token> tokens) {
    std::vector<Mutation> mutations;
    std::map<std::uint64_t, int> duplicate_counts;
    for (TokenBlock& block : split_into_blocks(text, tokens)) {
        const std::uint64_t hash = hash_bytes(block.join_tokens());
        std::ranges::move(
            BlockMutator(std::move(block)).generate_mutations(format_text("{} {}", hash, duplicate_counts[hash]++)),
            std::back_inserter(mutations));
    }
    return mutations;
}

}  // namespace clvet
