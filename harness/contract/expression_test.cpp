#include "harness/contract/expression.hpp"

#include <gmock/gmock.h>

#include <numbers>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

Expression parse_expression(const std::string& text) {
    return {text,
            {{.name = "x"}, {.name = "act", .labels = {"none", "relu", "max"}}},
            {.indices = {"i"}, .tensors = {{"matrix", 2}, {"scale", 0}}}};
}

/// With x = 7 and act = relu.
void expect_values(const std::vector<std::pair<std::string, double>>& expected_values) {
    for (const auto& [text, expected] : expected_values) {
        EXPECT_EQ(parse_expression(text)({.values = {7, 1}, .data = {}}), expected) << text;
    }
}

std::string repeat_text(std::string_view text, int count) {
    std::string repeated;
    for (int i = 0; i < count; ++i) {
        repeated += text;
    }
    return repeated;
}

TEST(Expression, FollowsPrecedenceAndAssociativity) {
    expect_values({{"1 + 2 * x - 3", 12},
                   {"x - 2 - 1", 4},
                   {"x / 2 / 2", 1.75},
                   {"2^3^2", 512},
                   {"-x^2", -49},
                   {"(-x)^2", 49},
                   {"2^-1 * 4", 2},
                   {"2^-1^2", 0.5},
                   {"8 / -2 * 2", -8},
                   {"x - -1", 8},
                   {"+x", 7},
                   {"3 > 2 > 1", 0},
                   {"0 == 1 < 2", 1},
                   {"x <= 7", 1},
                   {"x >= 7", 1},
                   {"x != 7", 0},
                   {"1 || 0 && 0", 1},
                   {"2 && 3", 1},
                   {"1 ? 2 : 0 ? 3 : 4", 2},
                   {"1 ? 0 ? 2 : 3 : 4", 3},
                   {"1 ? 2 : 3 + 4", 2},
                   {"0 || 1 ? 2 : 3", 2}});
}

TEST(Expression, ReadsNumbersLabelsAndWhitespace) {
    expect_values({{"1.", 1},
                   {".5", 0.5},
                   {"010", 10},
                   {"1.e2", 100},
                   {"25E-2", 0.25},
                   {"1e+2-1", 99},
                   {"1e-999", 0},
                   {"act == relu", 1},
                   {"max(none, max)", 2},
                   {"\t x\r\n+ abs (1) ", 8}});
}

TEST(Expression, HasConstantsInFullPrecision) {
    expect_values({{"_pi", std::numbers::pi}, {"_e", std::numbers::e}});
    EXPECT_TRUE(Expression::is_reserved_name("_pi"));
}

TEST(Expression, HasBitOperatorsThatBindMoreTightlyThanComparisons) {
    expect_values({{"0xF0 >> 2 + 2 & x", 7},
                   {"1 << 4 | x & 3", 19},
                   {"x & 4 == 4", 1},
                   {"x & 1 && 2 | 4", 1},
                   {"-x >> 1", -4},
                   {"~x & 0xff", 248},
                   {"bit_xor(x, 9)", 14},
                   {"1 << 2 <= 4", 1}});
}

TEST(Expression, CallsFunctions) {
    expect_values({{"div(-x, 2)", -4},
                   {"mod(-x, 4)", 1},
                   {"ceil_div(x, 4)", 2},
                   {"round_up(x, 4)", 8},
                   {"min(9, x, 8)", 7},
                   {"max(x)", 7},
                   {"avg(1, 2, 6)", 3},
                   {"sum(1, 1e30, -1e30)", 1},
                   {"min(x > 1 ? 2 : 3, max(4, 5))", 2},
                   {"sqrt(x + 2)", 3}});
}

TEST(Expression, ResolvesTensorsAndIndices) {
    const Expression expression = parse_expression("matrix(i, x)^2 * scale");
    const Node& root = expression.get_tree();
    EXPECT_TRUE(root.reads_data);
    EXPECT_EQ(root.operands.at(0).op, Node::Op::square);
    const Node& element = root.operands.at(0).operands.at(0);
    EXPECT_EQ(element.op, Node::Op::element);
    EXPECT_EQ(element.operands.at(0).index, max_fields);
    EXPECT_FALSE(element.operands.at(1).reads_data);
    EXPECT_EQ(root.operands.at(1).op, Node::Op::element);
    EXPECT_EQ(root.operands.at(1).index, 1);
}

TEST(Expression, AcceptsTheMaximumDepth) {
    expect_values({{repeat_text("1^(", 99) + "x" + repeat_text(")", 99), 1}, {repeat_text("x+", 99) + "x", 700}});
}

TEST(Expression, NamesTheCauseOfAnError) {
    const std::vector<std::pair<std::string, std::string>> expected_messages{
        {"", "expected an operand at the end"},
        {"x + * 2", "expected an operand before '* 2'"},
        {"--x", "expected an operand before '-x'"},
        {"2 x", "expected an operator before 'x'"},
        {"x $ 1", "expected an operator before '$ 1'"},
        {"x $" + std::string(38, '.') + "µm", ".µ'"},
        {"X", "did you mean 'x'?"},
        {"(x + 1", "expected an operator or ')' at the end"},
        {"x ? 1", "expected an operator or ':' at the end"},
        {"min(x % 2, 1)", "write a remainder as mod(a, b)"},
        {"x = 2", "write '==' to compare"},
        {"x > 1, x < 9", "join conditions with '&&'"},
        {"rleu", "unknown name 'rleu'; did you mean 'relu'?"},
        {"sqr(x)", "unknown name 'sqr'; did you mean 'sqrt'?"},
        {"matrix + 1", "'matrix' needs brackets"},
        {"x(1)", "'x' takes no brackets"},
        {"matrix(i)", "'matrix' takes 2 in its brackets, not 1"},
        {"sum()", "'sum' takes at least 1 in its brackets, not 0"},
        {"1e999", "1e999 is out of range"},
        {repeat_text("x+", 100) + "x", "more than 100 operations deep"},
        {repeat_text("(", 100000), "nested more than 100 levels deep"},
        {repeat_text("x^", 100000), "nested more than 100 levels deep"},
        {repeat_text("x?1:", 100000), "nested more than 100 levels deep"}};
    for (const auto& [text, message] : expected_messages) {
        EXPECT_THAT([&] { parse_expression(text); },
                    ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(message)));
    }
    EXPECT_THROW(Expression("tile == 4", {{.name = "tile", .labels = {"4"}}}), InputError);
}

}  // namespace
}  // namespace clvet
