#include "harness/support/c_lexer.hpp"

#include <gmock/gmock.h>

#include <random>

namespace clvet {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;

/// The spellings of the tokens that satisfy `predicate`, separated by spaces.
template <typename Predicate>
std::string join_spellings(std::string_view source, Predicate predicate) {
    std::string joined;
    for (const Token& token : tokenize_source(source)) {
        if (predicate(token)) {
            joined += (joined.empty() ? "" : " ") + token.get_spelling(source);
        }
    }
    return joined;
}

std::string join_spellings(std::string_view source) {
    return join_spellings(source, [](const Token&) { return true; });
}

TEST(CLexer, MatchesTheLongestToken) {
    EXPECT_EQ(join_spellings("a+++b<<=c->d...e"), "a ++ + b <<= c -> d ... e");
    EXPECT_EQ(join_spellings("1.5e-3f-.5+0x1p+2*v.s0-1"), "1.5e-3f - .5 + 0x1p+2 * v . s0 - 1");
}

TEST(CLexer, ClassifiesTokens) {
    const auto join_kind = [](Token::Kind kind) {
        return join_spellings("__global float4* p = 'a' + 2;", [&](const Token& token) { return token.kind == kind; });
    };
    EXPECT_EQ(join_kind(Token::Kind::keyword), "__global");
    EXPECT_EQ(join_kind(Token::Kind::identifier), "float4 p");
    EXPECT_EQ(join_kind(Token::Kind::literal), "'a' 2");
    EXPECT_EQ(join_kind(Token::Kind::punctuation), "* = + ;");
}

TEST(CLexer, DistinguishesCommentsFromLiterals) {
    EXPECT_EQ(join_spellings("a /* \" */ b // c \\\n d\ne /*/ f"), "a b e");
    EXPECT_EQ(join_spellings(R"("// \" /*" a '"' b)"), R"("// \" /*" a '"' b)");
    EXPECT_EQ(join_spellings("#error don't\na\n#include <b//c.h>"), "# error don 't a # include <b//c.h>");
}

TEST(CLexer, JoinsContinuedLines) {
    constexpr std::string_view source = "\xEF\xBB\xBFre\\\r\nturn\\ \n a +\\\n= b";
    EXPECT_EQ(join_spellings(source), "return a += b");
    const Token first = tokenize_source(source).front();
    EXPECT_EQ(first.get_text(source), "re\\\r\nturn");
    EXPECT_EQ(first.kind, Token::Kind::keyword);
}

TEST(CLexer, DelimitsDirectivesAndMacroBodies) {
    constexpr std::string_view source =
        "a # b\r\n/**/ #define F(x, y) (x) \\\n + /*\n*/ y\n#define G (z)\n%:undef F\nc";
    const auto join_context = [&](Token::Context context) {
        return join_spellings(source, [&](const Token& token) { return token.context == context; });
    };
    EXPECT_EQ(join_context(Token::Context::code), "a # b c");
    EXPECT_EQ(join_context(Token::Context::directive), "# define F ( x , y ) # define G %: undef F");
    EXPECT_EQ(join_context(Token::Context::macro_body), "( x ) + y ( z )");
    const std::vector<Token> tokens = tokenize_source(source);
    EXPECT_THAT(list_directives(tokens), ElementsAre(SizeIs(13), SizeIs(6), SizeIs(3)));
}

TEST(CLexer, ReturnsOrderedNonEmptyTokensForAnyInput) {
    constexpr std::string_view alphabet = "\\\n\r /*\"'#<.e1a";
    std::seed_seq seed{1};
    std::mt19937 generator(seed);
    for (int iteration = 0; iteration < 2000; ++iteration) {
        std::string source(12, ' ');
        std::ranges::generate(source, [&] { return alphabet[generator() % alphabet.size()]; });
        std::uint32_t previous_end = 0;
        for (const Token& token : tokenize_source(source)) {
            ASSERT_TRUE(previous_end <= token.begin && token.begin < token.end && token.end <= source.size()) << source;
            previous_end = token.end;
        }
    }
}

}  // namespace
}  // namespace clvet
