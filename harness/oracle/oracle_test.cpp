#include <gmock/gmock.h>

#include <cmath>
#include <vector>

#include "harness/contract/operator.hpp"
#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/oracle/staging.hpp"

namespace clvet {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::IsEmpty;
using ::testing::Le;

/// An output of three floats in a buffer of four, before and after a launch.
class Comparison : public ::testing::Test {
protected:
    static Region make_region(std::vector<float>& memory) { return {std::as_writable_bytes(std::span(memory))}; }

    OutputComparison compare_with(const ExpectedOutput& expected, std::vector<float> after) {
        return compare_values(argument, expected, make_region(before), make_region(after));
    }
    bool has_out_of_bounds_write(const ExpectedOutput& expected, std::vector<float> after) {
        std::vector<float> copy = before;
        accept_writes(argument, &expected, make_region(copy), make_region(after));
        return find_out_of_bounds_write(argument, make_region(copy), make_region(after)).has_value();
    }

    Argument argument = output("y", 0, Type::f32, Layout::dense({3}).allocated(4));
    std::vector<float> before{-7, -8, -9, -10};
};

TEST_F(Comparison, TellsWrongElementsFromUnwrittenOnes) {
    const OutputComparison comparison = compare_with({Reals({3}, {0, 2, 3}), {}}, {-0.0F, 5, -9, -10});
    EXPECT_THAT(comparison.wrong, ElementsAre(1));
    EXPECT_THAT(comparison.unwritten, ElementsAre(2));
    EXPECT_EQ(comparison.coverage.checked_elements, 3);
}

TEST_F(Comparison, NanAndInfinityFailUnderAnyBound) {
    const ExpectedOutput expected{Reals({3}, {1, 2, 3}), {HUGE_VAL, HUGE_VAL, 1e30}};
    EXPECT_THAT(compare_with(expected, {NAN, INFINITY, NAN, -10}).wrong, ElementsAre(0, 1, 2));
}

TEST_F(Comparison, NanAndInfinityAreOrdinaryExpectedValues) {
    const ExpectedOutput expected{Reals({3}, {NAN, HUGE_VAL, 3}), {}};
    EXPECT_FALSE(compare_with(expected, {NAN, INFINITY, 3, -10}).has_mismatch());
    EXPECT_THAT(compare_with(expected, {1, -INFINITY, 3, -10}).wrong, ElementsAre(0, 1));
}

TEST_F(Comparison, AnUnspecifiedElementAcceptsAnythingAndIsUnchecked) {
    ExpectedOutput expected{Reals({3}, {1, 0, 3}), {0, HUGE_VAL, 0}};
    expected.set_state(1, ElementState::unspecified);
    const OutputComparison comparison = compare_with(expected, {1, NAN, 3, -10});
    EXPECT_FALSE(comparison.has_mismatch());
    EXPECT_EQ(comparison.coverage.checked_elements, 2);
    EXPECT_EQ(comparison.coverage.unchecked_elements, 1);
}

TEST_F(Comparison, WritablePaddingExcludesPreservedElements) {
    ExpectedOutput expected{Reals({3}, {1, untouched, 3}), {}};
    expected.set_state(1, ElementState::preserved);
    EXPECT_FALSE(has_out_of_bounds_write(expected, {1, -8, 3, -10}));
    EXPECT_TRUE(has_out_of_bounds_write(expected, {1, -8, 3, 0}));
    argument.margin = Layout::dense({4});
    EXPECT_FALSE(has_out_of_bounds_write(expected, {1, -8, 3, 0}));
    EXPECT_TRUE(has_out_of_bounds_write(expected, {1, 2, 3, 0}));
}

TEST_F(Comparison, ACopyWithNoBoundsKeepsNegativeZero) {
    const ExpectedOutput expected{.value = Reals({3}, {-0.0, 0, NAN}), .bound = {}, .keeps_negative_zero = true};
    EXPECT_FALSE(compare_with(expected, {-0.0F, 0, NAN, -10}).has_mismatch());
    EXPECT_THAT(compare_with(expected, {0, 0, NAN, -10}).wrong, ElementsAre(0));
}

TEST(Half, ConvertsAsTheCompilersOwnTypeDoes) {
    for (unsigned bits = 0; bits <= 0xFFFFU; ++bits) {
        const auto half = std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
        const auto value = static_cast<double>(std::bit_cast<_Float16>(half));
        if (std::isnan(value)) {
            ASSERT_TRUE(std::isnan(static_cast<double>(Half(static_cast<double>(half))))) << bits;
            continue;
        }
        ASSERT_EQ(std::bit_cast<std::uint64_t>(static_cast<double>(half)), std::bit_cast<std::uint64_t>(value));
        for (const double factor : {1.0, 1 + 0x1p-11, 1 - 0x1p-12, 0.5, 1.7}) {
            ASSERT_EQ(Half(value * factor).bits, std::bit_cast<std::uint16_t>(static_cast<_Float16>(value * factor)));
        }
    }
}

TEST(Evaluation, AnInputIsInexactIfItIsInfiniteOrMayBeFlushed) {
    const Problem problem{.inputs = {{"x", {2}}}, .outputs = {}};
    Arithmetic arithmetic;
    const auto is_exact = [&](double value) {
        return is_read_exactly(problem, {Reals({2}, {0, value})}, arithmetic, 0);
    };
    EXPECT_TRUE(is_exact(0x1p-140));
    EXPECT_FALSE(is_exact(-HUGE_VAL));
    EXPECT_FALSE(is_exact(NAN));
    arithmetic.get_rounding(Type::f32).subnormals = false;
    EXPECT_FALSE(is_exact(-0x1p-140));
    EXPECT_TRUE(is_exact(0x1p-126));
}

TEST(Coverage, AnOutputThatAcceptsZerosIsUnchecked) {
    const ValueCoverage coverage = measure_coverage({Reals({3}, {1, -2, 0}), {1, 5, 0}}, 2);
    EXPECT_EQ(coverage.unchecked_elements, 3);
    EXPECT_EQ(coverage.checked_outputs, 0);
    EXPECT_EQ(measure_coverage({Reals({2}, {0, 0}), {0, 0}}, 2).checked_outputs, 4);
}

TEST(Coverage, AnElementNearZeroIsCheckedIfItsBoundIsBelowTheOutputsScale) {
    EXPECT_EQ(measure_coverage({Reals({3}, {6, 1e-9, 1}), {0.1, 0.1, 3}}, 0).checked_elements, 2);
}

TEST(Coverage, ANormwiseBoundMustRejectZerosAndNeverAcceptsNan) {
    const auto compare = [](double bound, double actual) {
        CaseResult result;
        compare_normwise({"y", {2}, Type::f32, {}}, Reals({2}, {3, 4}), bound, Reals({2}, {3, actual}), result);
        return result;
    };
    EXPECT_EQ(compare(1, 4.5).coverage.checked_outputs, 1);
    EXPECT_THAT(compare(1, 4.5).faults, IsEmpty());
    EXPECT_EQ(compare(5, 4.5).coverage.checked_outputs, 0);
    EXPECT_EQ(compare(HUGE_VAL, HUGE_VAL).faults.size(), 1);
}

TEST(Staging, OnlyTheElementsOfAWriteOnlyOutputStartAsNan) {
    std::vector<float> memory(3);
    const Region region{std::as_writable_bytes(std::span(memory))};
    const Layout layout = Layout::dense({2}).allocated(3);
    stage_argument(output("y", 0, Type::f32, layout), {}, region, {.canary = Canary::nan});
    EXPECT_THAT(memory, ElementsAre(::testing::IsNan(), ::testing::IsNan(), Le(-20000)));
    stage_argument(output("y", 0, Type::f32, layout).added_to(0), {Reals({2}, {1, 2})}, region,
                   {.canary = Canary::nan});
    EXPECT_THAT(memory, ElementsAre(1, 2, Le(-20000)));
}

TEST(Fills, AnInputStaysInItsRangeInEveryTypeAndFill) {
    for (std::size_t type = 0; type < type_traits.size(); ++type) {
        const Problem problem{.inputs = {{"x", {50}, static_cast<Type>(type), Role::signal, false, ValueRange{3, 100}}},
                              .outputs = {},
                              .terms = 50};
        for (const Fill fill : {Fill::exact, Fill::wide, Fill::bounded, Fill::large, Fill::small}) {
            const Reals values = std::get<Reals>(InputGenerator(problem, {fill, 1}).draw(0, 0)[0]);
            EXPECT_THAT(values.values, Each(AllOf(Ge(3), Le(100))));
            EXPECT_GT(std::ranges::max(values.values) - std::ranges::min(values.values), 50);
        }
    }
}

/// The operator `copy` on one element, in `mixed` precision.
class CopyContract : public ContractFor<CopyContract> {
public:
    CopyContract() : ContractFor("copy", std::make_shared<Source>()) {}

    [[nodiscard]] bool offers(const Case& /*variant*/, Domain /*domain*/) const override { return true; }
    void generate(Case& /*c*/, Draw& /*draw*/) const override {}
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& /*c*/) const override {
        return get_operator("copy").make_problem(call_, Type::f16, Type::f32);
    }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {}; }
    [[nodiscard]] Launch launch(const Case& /*c*/) const override { return {}; }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        return get_operator("copy").evaluate(call_, in);
    }

private:
    OperatorCall call_{{{1}}};
};

ExpectedOutput compute_copy(double value, const Argument& argument, const std::string& options = "") {
    const CopyContract contract;
    const Arithmetic arithmetic = get_case_arithmetic({}, {"k", options, ""}, {{argument}, {}, {}});
    return compute_expected_outputs(contract, {}, contract.problem({}), {Reals({1}, value)}, arithmetic)[0];
}

TEST(CaseArithmetic, ImagesMayFlushSubnormalsAndTruncateHalves) {
    const Argument x = input("x", 0, Type::f16, Layout::dense({4}));
    const Argument y = output("y", 0, Type::f16, Layout::dense({4}));
    EXPECT_FALSE(compute_copy(0x1p-20, y).accepts(0, 0));
    EXPECT_TRUE(compute_copy(0x1p-20, Argument(x).as_image2d(1)).accepts(0, 0));
    EXPECT_TRUE(compute_copy(0x1p-20, Argument(y).as_image2d(1)).accepts(0, 0));
    EXPECT_FALSE(compute_copy(1.0009, y).accepts(0, 1));
    EXPECT_TRUE(compute_copy(1.0009, Argument(y).as_image2d(1)).accepts(0, 1));
    EXPECT_EQ(compute_copy(1.5, Argument(y).as_image2d(1)).bound[0], 0);
}

TEST(CaseArithmetic, FiniteMathLeavesAnInfiniteResultUnspecified) {
    EXPECT_EQ(compute_copy(HUGE_VAL, {}).get_state(0), ElementState::checked);
    EXPECT_EQ(compute_copy(NAN, {}).get_state(0), ElementState::checked);
    EXPECT_EQ(compute_copy(HUGE_VAL, {}, "-cl-finite-math-only").get_state(0), ElementState::unspecified);
}

TEST(CaseArithmetic, FollowsWholeBuildOptions) {
    const auto apply_options = [](const std::string& options, const Arithmetic& device = {}) {
        return get_case_arithmetic(device, {"k", options, ""}, {});
    };
    EXPECT_EQ(apply_options("-cl-mad-enable -DX=-cl-denorms-are-zero"), Arithmetic{});
    EXPECT_EQ(apply_options("-cl-no-signed-zeros"), Arithmetic{.no_signed_zeros = true});
    EXPECT_FALSE(apply_options("-w\t-cl-denorms-are-zero").get_rounding(Type::f32).subnormals);
    EXPECT_TRUE(apply_options("-cl-denorms-are-zero").get_rounding(Type::f16).subnormals);
    const Arithmetic fast = apply_options("-cl-fast-relaxed-math");
    EXPECT_TRUE(fast.unsafe_math && fast.finite_math && !fast.exact_division &&
                !fast.get_rounding(Type::f32).subnormals);
    EXPECT_EQ(apply_options("-cl-fp32-correctly-rounded-divide-sqrt").get_rounding(Type::f32).division_ulps, 0.5);
    EXPECT_FALSE(apply_options("-cl-mad-enable", {.embedded_profile = true}).get_rounding(Type::f32).to_nearest);
}

}  // namespace
}  // namespace clvet
