#include "reference/elementwise.hpp"

#include <gtest/gtest.h>

#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

TEST(Elementwise, UnaryFormulasMatchTheirDefinitions) {
    const std::vector<std::tuple<std::string_view, double, double>> examples{{"round", -2.5, -3},
                                                                             {"rsqrt", 4, 0.5},
                                                                             {"log1p", 0.5, std::log1p(0.5)},
                                                                             {"expm1", 0.5, std::expm1(0.5)},
                                                                             {"erfc", 0.5, std::erfc(0.5)},
                                                                             {"leaky_relu", -2, -0.25},
                                                                             {"relu6", 7, 6},
                                                                             {"silu", -2, -2 / (1 + std::exp(2))},
                                                                             {"softplus", 2, std::log1p(std::exp(2))},
                                                                             {"hardswish", 1.5, 1.125},
                                                                             {"gelu", 1, 0.8413447},
                                                                             {"gelu_tanh", 1, 0.8411920},
                                                                             {"cos", 1, std::cos(1)}};
    for (const auto& [name, x, expected] : examples) {
        EXPECT_NEAR(apply_unary(name, Reals({1}, x), plain_math)[0], expected, 1e-7) << name;
    }
}

TEST(Elementwise, BinaryFormulasBroadcast) {
    const auto apply = [](std::string_view name) {
        return apply_binary(name, Reals({2, 1}, {7, -7}), Reals({2}, {2, -4}), plain_math).values;
    };
    EXPECT_EQ(apply("div"), (std::vector<double>{3, -2, -4, 1}));
    EXPECT_EQ(apply("mod"), (std::vector<double>{1, -1, 1, -3}));
    EXPECT_EQ(apply("squared_difference"), (std::vector<double>{25, 121, 81, 9}));
    EXPECT_EQ(apply("<"), (std::vector<double>{0, 0, 1, 1}));
}

}  // namespace
}  // namespace clvet::reference
