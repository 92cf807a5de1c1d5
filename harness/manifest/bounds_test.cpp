// The bounds of non-linear references: how much they check, and how tightly. No kernel runs here.

#include <gmock/gmock.h>

#include "harness/contract/case_line.hpp"
#include "harness/manifest/manifest.hpp"
#include "harness/manifest/reading.hpp"
#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

constexpr std::string_view softmax =
    R"toml([{output = "top(z)", shape = [1], over = "i", reduce = "max", term = "x(i)"},
    {output = "total(z)", shape = [1], over = "i", term = "exp(x(i) - top(0))"},
    {output = "y(i)", term = "exp(x(i) - top(0)) / total(0)"}])toml";
constexpr std::string_view layer_norm =
    R"toml([{output = "mean(z)", shape = [1], over = "i", term = "x(i)", then = "v / n"},
    {output = "variance(z)", shape = [1], over = "i", term = "(x(i) - mean(0)) * (x(i) - mean(0))", then = "v / n"},
    {output = "y(i)", term = "(x(i) - mean(0)) / sqrt(variance(0) + 0.0001)"}])toml";
constexpr std::string_view rms_norm = R"toml([{output = "squares(z)", shape = [1], over = "i", term = "x(i)^2"},
    {output = "y(i)", term = "x(i) / sqrt(squares(0) / n)"}])toml";

ExpectedOutput draw_expected_output(std::string_view reference, std::string_view range, std::string_view settings,
                                    std::string_view options = "") {
    const testing::TemporaryDirectory directory;
    directory.write("k.cl", "kernel void k() {}");
    const auto contract = make_manifest_contract(
        manifest::ManifestFile(directory.write("clvet.toml", format_text(R"(
        source = "k.cl"
        kernel = "k"
        precisions = ["fp32", "fp16", "fp64"]
        options = "{}"
        global = [1]
        arguments = [{{name = "x", shape = ["n"], range = [{}]}}, {{name = "y", shape = ["n"]}}]
        parameters = {{n = {{max = 4096}}}}
        reference = {})",
                                                                         options, range, reference)))
            .read_kernel(0));
    const KernelContract& kernel = *contract->get_kernel();
    const Case c = parse_case(kernel, format_text("k {} data=bounded.1:1", settings));
    const Problem problem = kernel.problem(c);
    return draw_test_vector(kernel, c, problem, InputGenerator(problem, c.data), 0, get_case_arithmetic({}, kernel, c))
        .expected[0];
}

/// Whether a kernel fails whose results are all too large by `relative_error`.
bool rejects_relative_error(const ExpectedOutput& expected, double relative_error) {
    for (Index i = 0; i < expected.value.size(); ++i) {
        if (!expected.accepts(i, expected.value[i] * (1 + relative_error))) {
            return true;
        }
    }
    return false;
}

TEST(ManifestBounds, RowsGiveTheValuesAndBoundsOfSingleTerms) {
    // A condition on the row's index makes the evaluator take one term at a time.
    for (const std::string_view term :
         {"x(i) * x(j)", "(x(i) - x(j)) * (x(j) + 0.1 * i)", "-x(mod(i + j, n))^2 / n", "x(div(i, 2)) * (i >> 1 & 3)",
          "(n > 6 ? x(i) : exp(x(j))) * 1e37", "x(min(floor(abs(x(i))), n - 1)) - x(j)"}) {
        for (const std::string_view indices :
             {R"toml(output = "y(j)", over = "i < n")toml", R"toml(output = "y(j)", over = ["k < 900", "i < n"])toml",
              R"toml(output = "y(j)", over = "i < n", reduce = "max")toml",
              R"toml(output = "t(j, i)", shape = ["n", "n"])toml"}) {
            for (const std::string_view settings : {"precision=fp32 n=7", "precision=fp64 n=5", "precision=fp16 n=6"}) {
                const auto evaluate_term = [&](std::string_view text) {
                    const std::string_view last_step =
                        indices.contains("t(j") ? R"toml(, {output = "y(j)", term = "t(j, n - 1 - j)"})toml" : "";
                    return draw_expected_output(format_text(R"([{{{}, term = "{}"}}{}])", indices, text, last_step),
                                                "-4, 4", settings);
                };
                SCOPED_TRACE(format_text("{}; {}; {}", term, indices, settings));
                const ExpectedOutput by_rows = evaluate_term(term);
                const ExpectedOutput by_terms = evaluate_term(format_text("i >= 0 ? {} : 0", term));
                EXPECT_EQ(by_rows.value.values, by_terms.value.values);
                EXPECT_EQ(by_rows.bound, by_terms.bound);
            }
        }
    }
}

TEST(ManifestBounds, NormalisationsRejectSmallRelativeErrors) {
    for (const std::string_view reference : {softmax, layer_norm, rms_norm}) {
        EXPECT_TRUE(rejects_relative_error(draw_expected_output(reference, "-4, 4", "precision=fp32 n=64"), 1e-5))
            << reference;
        EXPECT_TRUE(rejects_relative_error(draw_expected_output(reference, "-4, 4", "precision=fp16 n=16"), 0.03))
            << reference;
    }
}

TEST(ManifestBounds, ALargeMeanLeavesALayerNormChecked) {
    const ExpectedOutput expected = draw_expected_output(layer_norm, "1000, 1001", "precision=fp32 n=200");
    EXPECT_EQ(measure_coverage(expected, 0).checked_elements, 200);
    EXPECT_TRUE(rejects_relative_error(expected, 0.2));
}

TEST(ManifestBounds, ALongHalfSumLeavesAnRmsNormChecked) {
    EXPECT_EQ(measure_coverage(draw_expected_output(rms_norm, "0.5, 1", "precision=fp16 n=4096"), 0).checked_elements,
              4096);
}

TEST(ManifestBounds, AnIllConditionedLayerNormIsUncheckedButRejectsNan) {
    const ExpectedOutput expected = draw_expected_output(layer_norm, "100, 101", "precision=fp16 n=50");
    EXPECT_EQ(measure_coverage(expected, 0).checked_outputs, 0);
    EXPECT_FALSE(expected.accepts(0, NAN));
}

TEST(ManifestBounds, RelaxedMathWidensTheBoundOfSin) {
    constexpr std::string_view sine = R"toml({output = "y(i)", term = "sin(x(i))", ulps = 4})toml";
    EXPECT_LT(draw_expected_output(sine, "-3, 3", "precision=fp32 n=1").bound[0], 1e-6);
    EXPECT_NEAR(draw_expected_output(sine, "-3, 3", "precision=fp32 n=1", "-cl-fast-relaxed-math").bound[0], 0x1p-11,
                1e-6);
}

TEST(ManifestBounds, AFunctionOfParametersHasItsBuiltInsError) {
    constexpr std::string_view scale = R"toml({output = "y(i)", term = "x(i) * exp(1 / n)"})toml";
    const ExpectedOutput expected = draw_expected_output(scale, "1, 2", "precision=fp64 n=3");
    EXPECT_FALSE(rejects_relative_error(expected, 3 * 0x1p-52));
    EXPECT_TRUE(rejects_relative_error(expected, 8 * 0x1p-52));
}

}  // namespace
}  // namespace clvet
