#include "reference/quantised.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "harness/support/text.hpp"
#include "harness/testing/any.hpp"
#include "reference/packing.hpp"

namespace clvet::reference {
namespace {

using Reals = Tensor<double>;
using Codes = Tensor<std::int8_t>;
using Number = Tracked<double>;
using testing::draw_integer;
using testing::draw_tensor;
using ::testing::ElementsAre;

/// One tile in hexadecimal, with codes that count along the outputs and step along the inputs.
std::string pack_example_tile(int bits, Index outputs) {
    Codes codes({outputs, 4});
    const Index origin = get_stored_origin(bits);
    for (Index at = 0; at < codes.size(); ++at) {
        const Index o = at / 4;
        const Index k = at % 4;
        codes[at] = static_cast<std::int8_t>(bits == 8 ? 16 * k + o - 4 : (o + 3 * k) % (2 * origin) - origin);
    }
    std::string text;
    for (const std::int8_t byte : pack(codes, {bits, outputs, outputs == 8}, 0).values) {
        text += format_text("{}{:02X}", text.empty() ? "" : " ", static_cast<std::uint8_t>(byte));
    }
    return text;
}

TEST(Packing, MatchesTheWorkedExamples) {
    EXPECT_EQ(pack_example_tile(2, 8), "1B 1B C6 C6 B1 B1 6C 6C");
    EXPECT_EQ(pack_example_tile(3, 8), "1B 1B C6 C6 B1 B1 6C 6C 0F 78 C3 1E");
    EXPECT_EQ(pack_example_tile(4, 8), "01 23 45 67 34 56 78 9A 67 89 AB CD 9A BC DE F0");
    EXPECT_EQ(pack_example_tile(4, 4), "01 23 34 56 67 89 9A BC");
    EXPECT_EQ(pack_example_tile(8, 8),
              "FC FD FE FF 00 01 02 03 0C 0D 0E 0F 10 11 12 13 1C 1D 1E 1F 20 21 22 23 2C 2D 2E 2F 30 31 32 33");
    EXPECT_EQ(pack_example_tile(8, 4), "FC FD FE FF 0C 0D 0E 0F 1C 1D 1E 1F 2C 2D 2E 2F");
}

TEST(Packing, OrdersTilesEitherWayAndPadsThem) {
    Codes codes({5, 5});
    codes[4] = 1;   // Output 0, input 4.
    codes[20] = 2;  // Output 4, input 0.
    const Codes by_output = pack(codes, {8, 4, true}, 9);
    const Codes by_input = pack(codes, {8, 4, false}, 9);
    EXPECT_THAT((std::array{by_output[16], by_output[32], by_input[16], by_input[32], by_input[63]}),
                ElementsAre(1, 2, 2, 1, 9));
}

RC_GTEST_PROP(Packing, RoundTrips, ()) {
    const Packing packing{*rc::gen::element(2, 3, 4, 8), *rc::gen::element<Index>(4, 8), *rc::gen::arbitrary<bool>()};
    const Index half = 1U << static_cast<unsigned>(packing.bits - 1);
    const Codes codes = draw_tensor<std::int8_t>({draw_integer(1, 18), draw_integer(1, 10)}, -half, half - 1);
    RC_ASSERT(unpack(pack(codes, packing, *rc::gen::arbitrary<std::uint8_t>()), codes.shape, packing).values ==
              codes.values);
}

TEST(Quantised, DequantisesEachBlockWithItsOwnScaleAndOffset) {
    const Codes codes({2, 4}, {-8, 7, 1, 0, 1, 2, 3, 4});
    Quantised<double> weights{codes, 4, Reals({2, 2}, {1, 2, 0.5, -1})};
    EXPECT_THAT(dequantise(weights, {}).values, ElementsAre(-8, 7, 2, 0, 0.5, 1, -3, -4));
    weights.offset = Reals({2, 2}, {10, 20, 30, 40});
    EXPECT_THAT(dequantise(weights, {}).values, ElementsAre(2, 17, 22, 20, 30.5, 31, 37, 36));
    weights.offset = Reals({2, 2}, {10 - 8, 20 - 16, 30 - 4, 40 + 8});
    weights.folded = true;
    EXPECT_THAT(dequantise(weights, {}).values, ElementsAre(2, 17, 22, 20, 30.5, 31, 37, 36));
}

TEST(Quantised, MultipliesEachRowAndAddsTheBias) {
    const Codes codes({2, 2}, {1, 2, 3, -4});
    const Quantised<double> weights{codes, 8, Reals({2, 1}, {1, 10})};
    EXPECT_THAT(multiply_quantised(Reals({2, 2}, {1, 1, 5, 0}), weights, Reals({2}, {0.5, 7}), {}).values,
                ElementsAre(3.5, -3, 5.5, 157));
}

TEST(Quantised, SizesTheErrorByWhatCancelsNotByTheWeight) {
    const auto half = [](double value) { return Tensor<Number>({1, 1}, Number(round_to(Type::f16, value))); };
    const Codes ones({1, 16}, 1);
    const Number weight = dequantise<Number>({ones, 4, half(0.3), half(-9 * 0.3), true, Type::f16, Type::f16}, {})[0];
    EXPECT_LT(std::abs(weight.value), 0.01);
    EXPECT_GT(weight.error, 9 * 0.3 * 0x1p-11);
}

}  // namespace
}  // namespace clvet::reference
