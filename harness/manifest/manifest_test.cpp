// Reading manifests: what they draw, and how errors are reported. No kernel runs here.

#include "harness/manifest/manifest.hpp"

#include <gmock/gmock.h>

#include <regex>

#include "harness/contract/expression.hpp"
#include "harness/executor/case_generator.hpp"
#include "harness/manifest/reading.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::HasSubstr;
using testing::replace_first;

class Matmul : public ::testing::Test {
protected:
    [[nodiscard]] std::shared_ptr<const Contract> load_contract(const std::string& text) const {
        directory.write("matmul.cl", source);
        return make_manifest_contract(manifest::ManifestFile(directory.write("clvet.toml", text)).read_kernel(0));
    }

    [[nodiscard]] std::string get_load_error(const std::string& text) const {
        try {
            std::ignore = load_contract(text);
        } catch (const InputError& error) {
            return error.what();
        }
        return "accepted";
    }

    [[nodiscard]] static std::vector<Case> draw_cases(const Contract& contract, Domain domain = Domain::host) {
        std::vector<Case> drawn;
        drawn.reserve(300);
        const CaseGenerator generator{.domain = domain};
        for (Index index = 0; index < 300; ++index) {
            drawn.push_back(generator.draw_case(contract, {contract.variants(domain).front()}, index).value_or(Case{}));
        }
        return drawn;
    }

    [[nodiscard]] static Index count_matches(const Contract& contract, const std::vector<Case>& drawn,
                                             const std::string& condition) {
        const Expression holds(condition, contract.fields());
        return std::ranges::count_if(drawn, [&](const Case& c) { return holds(c) != 0; });
    }

    testing::TemporaryDirectory directory;
    std::string source = testing::read_project_file("examples/matmul/matmul.cl");
    std::string manifest = testing::read_project_file("examples/matmul/clvet.toml");
};

TEST_F(Matmul, EachErrorNamesItsLineKeyAndCause) {
    const std::string local = R"(local = ["tile", "tile"])";
    const std::string a = R"("a", shape = ["M", "K"])";
    const std::vector<std::array<std::string, 3>> invalid_edits{
        {"kernel =", "kernal =", ":2: kernal: unknown key; did you mean 'kernel'?"},
        {R"("matmul")", R"("matmull")", "has no kernel 'matmull'; did you mean 'matmul'?"},
        {"matmul.cl", "gone.cl", ":1: source: cannot read"},
        {"fp64", "fp46", ":3: precisions: unknown precision 'fp46'"},
        {"{tile}", "{M}", ":4: options: only parameters that list their values"},
        {"{tile}", "{tile", ":4: options:"},
        {local, R"(local = ["tile"])", ":6: local: must have as many sizes as 'global'"},
        {local, R"(local = ["tlie", 1])", ":6: local: unknown name 'tlie'; did you mean 'tile'?"},
        {local, R"(local = ["tile % 2", 1])", "write a remainder as mod(a, b)"},
        {R"(["N", "M"])", R"(["N / 4", "M"])", ":5: global: must be a whole number"},
        {local, R"(constraints = ["M > 2", "M > 40"])", ":6: constraints: no case of precision=fp32 tile=4 relu=0"},
        {local, R"(constraints = ["tile > 8"])", ":6: constraints: no combination of options"},
        {local, R"(constraints = ["M = 2"])", "write '==' to compare"},
        {a, a + R"(, type = "flaot")", ":12: type: unknown type 'flaot'; did you mean 'float'?"},
        {a, a + R"(, layout = "aB")", ":12: layout: must have each of the letters 'ab' once"},
        {a, a + R"(, strides = [1, 1])", ":12: strides: elements overlap"},
        {a, a + R"(, size = "M")", ":12: a: with the shape"},
        {a, a + R"(, range = [2, 1])", ":12: range: from 2 to 1 is empty"},
        {a, R"("a", shape = ["M * 2^40", "K * 2^40"])",
         ":12: a: no case of precision=fp32 tile=4 relu=0 was found, "
         "because it passes the limit of 2^27 elements"},
        {"K = { max = 100", "K = { max = 0", ":22: max: is below the minimum, 1"},
        {"K = { max = 100", "K = { multiple = 128, max = 100", ":22: multiple: no case"},
        {"[reference]", "[derived]\np = 'q'\nq = 'p'\n[reference]",
         ":25: p: depends on a value that depends on itself"},
        {"c(m, n)", "c(m)", ":27: term: unknown name 'n'"},
        {"c(m, n)", "cc(m, n)",
         ":25: output: the last step must compute an argument, and 'cc' is not one; did you mean 'c'?"},
        {"c(m, n)", "c(M, n)", ":25: output: 'M' already names something else"},
        {"b(k, n)", "b(k)", ":27: term: 'b' takes 2 in its brackets, not 1"},
        {"b(k, n)", "b(k + 1, n)", ":27: term: subscript 1 of b reaches"},
        {R"(: v")", ": exp(v)\"\nulps = 0.1", "ulps: must be from 0.5 to 65536"},
        {"max(v, 0)", std::regex_replace(std::string(101, '.'), std::regex("."), "v+") + "v",
         "more than 100 operations deep"},
        {"[reference]", "#" + std::string(1U << 20U, ' ') + "\n[reference]", "over the limit of 1 MiB"},
    };
    for (const auto& [from, to, message] : invalid_edits) {
        EXPECT_THAT(get_load_error(replace_first(manifest, from, to)), HasSubstr(message)) << to.substr(0, 100);
    }
}

TEST_F(Matmul, ReadsTheSameAsWindowsSavesIt) {
    const auto clean = load_contract(manifest);
    const std::string windows = replace_first(manifest, R"("matmul.cl")", R"('.\matmul.cl')");
    const auto saved = load_contract("\xEF\xBB\xBF" + std::regex_replace(windows, std::regex("\n"), "\r\n"));
    EXPECT_EQ(draw_cases(*saved), draw_cases(*clean));
    EXPECT_EQ(saved->program(saved->variants(Domain::host).back()).options, "-DREAL=double -DTILE=8 -DRELU=1");
}

TEST_F(Matmul, DrawsCasesThatSatisfyUnlikelyConstraints) {
    const auto contract = load_contract("constraints = ['mod(M, 13) == 0', 'N == M + 1', 'K == 97']\n" + manifest);
    EXPECT_EQ(count_matches(*contract, draw_cases(*contract), "mod(M, 13) == 0 && N == M + 1 && K == 97"), 300);
}

TEST_F(Matmul, HostConstraintsNarrowOnlyTheHostDomain) {
    const auto contract = load_contract("host_constraints = ['M == 1', 'tile == 8']\n" + manifest);
    EXPECT_EQ(count_matches(*contract, draw_cases(*contract), "M == 1 && tile == 8"), 300);
    EXPECT_GT(count_matches(*contract, draw_cases(*contract, Domain::full), "M > 1 && tile == 4"), 200);
}

TEST_F(Matmul, WideRangesGiveCheapCasesThatAreLongOnEachAxis) {
    const auto contract = load_contract(std::regex_replace(manifest, std::regex("max = \\d+"), "max = 4096"));
    const auto drawn = draw_cases(*contract);
    EXPECT_EQ(count_matches(*contract, drawn, "M * N * K > 2^23"), 0);
    for (const char* condition : {"M > 500", "N > 500", "K > 500", "min(M, N, K) > tile"}) {
        EXPECT_GT(count_matches(*contract, drawn, condition), 5) << condition;
    }
}

TEST_F(Matmul, SplicesIncludesOnceAndKeepsLineNumbers) {
    directory.write("lib/a.h", "#pragma once\n#include \"b.h\"\nint a;\n");
    directory.write("lib/b.h", "#include \"a.h\"\nint b;\n");
    source = "R\"(\n#include \"a.h\"\n#include <lib/a.h>\n#include \"absent.h\"\nmatmul\n)\"\n";
    EXPECT_EQ(load_contract("include = 'lib'\n" + manifest)->source().text,
              "\n#line 1 \"a.h\"\n\n#line 1 \"b.h\"\n\nint b;\n#line 2 \"a.h\"\n\nint a;\n#line 2 \"matmul.cl\"\n\n\n"
              "#include \"absent.h\"\nmatmul\n\n");
}

TEST(ExpressionTree, KeepsTheMeaningOfTheText) {
    const std::vector<FieldInfo> fields{{.name = "x"}, {.name = "act", .labels = {"none", "relu"}}};
    const Case c{.values = {7, 1}, .data = {}};
    const std::vector<std::pair<std::string, double>> values{{"1 + 2 * x - 3", 12},
                                                             {"-x^2 + 2^3", -41},
                                                             {"+x / 2", 3.5},
                                                             {"div(-x, 2) + mod(-x, 4)", -3},
                                                             {"ceil_div(x, 4) * round_up(x, 4)", 16},
                                                             {"act == relu && x >= 7 || 0", 1},
                                                             {"x < 5 ? 1 : x < 8 ? 2 : 3", 2},
                                                             {"min(9, x, 8) + avg(1, 2, 6) + sum(1, 2)", 13},
                                                             {"floor(_pi) + sqrt(x + 2)", 6}};
    for (const auto& [text, value] : values) {
        EXPECT_EQ(Expression(text, fields)(c), value) << text;
    }
}

}  // namespace
}  // namespace clvet
