#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <vector>

#include "reference/bounded_math.hpp"
#include "reference/testing/any.hpp"

namespace clvet::reference {
namespace {

using Number = Tracked<double>;

TEST(Arithmetic, ASumIsExactUpToTheLastBitOfItsTypeAndNoFurther) {
    const Arithmetic device;
    EXPECT_EQ(device.apply_rounding(Number(2047) + Number(1) - Number(2047), Type::f16).error, 0);
    EXPECT_GT(device.apply_rounding(Number(2047) + Number(2) - Number(2047), Type::f16).error, 0);
    EXPECT_EQ(device.apply_rounding(Number(2047) + Number(2), Type::f32).error, 0);
    EXPECT_GT((Arithmetic{.exact_sums = false}.apply_rounding(Number(1) + Number(2), Type::f32).error), 0);
    EXPECT_EQ(device.divide_values(Number(3), Number(4), Type::f32).error, 0);
    EXPECT_GE(device.divide_values(Number(3), Number(3), Type::f32).error, 2.5 * 0x1p-23);
}

RC_GTEST_PROP(Arithmetic, BoundsAHalfSumInAnyOrderOnAnyDevice, ()) {
    Arithmetic device;
    const Rounding rounding = device.rounding[0] = {*rc::gen::arbitrary<bool>(), *rc::gen::arbitrary<bool>()};
    const bool fused = *rc::gen::arbitrary<bool>();
    const auto round_result = [&](double exact) {
        const double result = rounding.to_nearest ? round_to(Type::f16, exact) : truncate_to_half(exact);
        return rounding.subnormals || std::abs(result) >= 0x1p-14 ? result : 0;
    };
    const double unit = power_of_two(static_cast<int>(draw_integer(-24, -8)));
    Number sum;
    std::vector<double> partial_sums;
    for (Index term = draw_integer(1, 40); term > 0; --term) {
        const double x = static_cast<double>(draw_integer(-2047, 2047)) * unit;
        const double w = static_cast<double>(draw_integer(-2047, 2047)) * 0x1p-9;
        sum += device.load_value<double>(x, Type::f16) * Number(w);
        partial_sums.push_back(fused ? round_result(x) * w : round_result(round_result(x) * w));
    }
    while (partial_sums.size() > 1) {
        const double last = partial_sums.back();
        partial_sums.pop_back();
        double& other = partial_sums[draw_integer(0, std::ssize(partial_sums) - 1)];
        other = round_result(other + last);
    }
    RC_ASSERT(std::abs(round_result(partial_sums[0]) - sum.value) <= device.apply_rounding(sum, Type::f16).error);
}

/// A kernel's arithmetic in half or float, with correctly rounded functions.
struct SimulatedKernel {
    Type type;

    [[nodiscard]] double round_value(double exact) const { return round_to(type, exact); }

    /// Adds in order, or in a random tree.
    [[nodiscard]] double sum_terms(std::vector<double> terms) const {
        const bool is_sequential = *rc::gen::arbitrary<bool>();
        std::uint64_t state = *rc::gen::arbitrary<std::uint64_t>();
        while (terms.size() > 1) {
            const double last = terms.back();
            terms.pop_back();
            state = state * 6364136223846793005U + 1;
            double& other = is_sequential ? terms.back() : terms[(state >> 33U) % terms.size()];
            other = round_value(other + last);
        }
        return terms[0];
    }
};

std::vector<double> draw_row(Type type) {
    const Index length = draw_integer(1, *rc::gen::element<Index>(8, 100, 1500));
    const double offset = *rc::gen::element(0.0, 0.5, -3.0, 20.0);
    const double spread = *rc::gen::element(0.01, 1.0, 4.0);
    const auto phase = static_cast<double>(draw_integer(0, 1000));
    std::vector<double> row(length);
    for (Index i = 0; i < length; ++i) {
        row[i] = round_to(type, offset + spread * std::sin(phase + static_cast<double>(i * i)));
    }
    return row;
}

const MathFunction& get_function(std::string_view name) { return *find_math_function(name); }

bool is_within_bound(double actual, const Number& expected) {
    return std::isinf(expected.error) || std::abs(actual - expected.value) <= expected.error;
}

RC_GTEST_PROP(BoundedMath, BoundsASoftmaxInAnyOrderOfSummation, ()) {
    const SimulatedKernel kernel{*rc::gen::element(Type::f16, Type::f32)};
    const Arithmetic arithmetic;
    const BoundedMath<Number> math{arithmetic, kernel.type};
    const std::vector<double> row = draw_row(kernel.type);
    const double maximum = std::ranges::max(row);
    std::vector<double> actual_terms;
    std::vector<Number> expected_terms;
    Number expected_total;
    for (const double x : row) {
        actual_terms.push_back(kernel.round_value(std::exp(kernel.round_value(x - maximum))));
        expected_total +=
            expected_terms.emplace_back(math.call_function(get_function("exp"), Number(x) - Number(maximum)));
    }
    const double actual_total = kernel.sum_terms(actual_terms);
    for (std::size_t i = 0; i < row.size(); i += 7) {
        const Number expected = math.divide_values(expected_terms[i], expected_total);
        RC_ASSERT(std::isfinite(expected.error));
        RC_ASSERT(is_within_bound(kernel.round_value(actual_terms[i] / actual_total), expected));
    }
}

RC_GTEST_PROP(BoundedMath, BoundsALayerNormInAnyOrderOfSummation, ()) {
    const SimulatedKernel kernel{*rc::gen::element(Type::f16, Type::f32)};
    const Arithmetic arithmetic;
    const BoundedMath<Number> math{arithmetic, kernel.type};
    const std::vector<double> row = draw_row(kernel.type);
    const auto length = static_cast<double>(row.size());
    Number sum;
    std::ranges::for_each(row, [&](double x) { sum += Number(x); });
    const Number expected_mean = math.divide_values(sum, Number(length));
    const double actual_mean = kernel.round_value(kernel.sum_terms(row) / length);
    Number square_sum;
    std::vector<double> squares;
    for (const double x : row) {
        square_sum += math.multiply_values(Number(x) - expected_mean, Number(x) - expected_mean);
        squares.push_back(kernel.round_value(std::pow(kernel.round_value(x - actual_mean), 2)));
    }
    const Number variance = math.assume_nonnegative(math.divide_values(square_sum, Number(length)));
    const Number expected_deviation = math.call_function(get_function("sqrt"), variance + Number(0x1p-10));
    const double actual_variance = kernel.round_value(kernel.sum_terms(squares) / length);
    const double actual_deviation = kernel.round_value(std::sqrt(kernel.round_value(actual_variance + 0x1p-10)));
    RC_ASSERT(is_within_bound(actual_deviation, expected_deviation));
    const Number expected = math.divide_values(Number(row[0]) - expected_mean, expected_deviation);
    RC_ASSERT(kernel.type == Type::f16 || std::isfinite(expected.error));
    RC_ASSERT(
        is_within_bound(kernel.round_value(kernel.round_value(row[0] - actual_mean) / actual_deviation), expected));
}

RC_GTEST_PROP(BoundedMath, BoundsEveryFunctionOverItsArgumentsErrors, ()) {
    const MathFunction& function = list_math_functions()[draw_integer(0, std::ssize(list_math_functions()) - 1)];
    const Arithmetic arithmetic;
    for (int trial = 0; trial < 20; ++trial) {
        const auto draw_argument = [] {
            Number x(static_cast<double>(draw_integer(-64, 64)) / 16);
            x.error = *rc::gen::element(0.0, 0x1p-6, 0.5);
            return std::pair(x, x.value + x.error * static_cast<double>(draw_integer(-4, 4)) / 4);
        };
        const auto [a, actual_a] = draw_argument();
        const auto [b, actual_b] = draw_argument();
        RC_LOG() << function.name << ' ' << a.value << ' ' << actual_a << ' ' << b.value << ' ' << actual_b << '\n';
        const Number expected = BoundedMath<Number>{arithmetic, Type::f32}.call_function(
            function, a, function.argument_count == 1 ? Number() : b);
        RC_ASSERT(is_within_bound(function.plain(actual_a, actual_b), expected));
    }
}

TEST(BoundedMath, ALongHalfSumOfPositiveTermsExcludesZero) {
    Number sum;
    for (int i = 0; i < 4096; ++i) {
        sum += Number(0.7001953125);
    }
    const Arithmetic arithmetic;
    const Number rounded = BoundedMath<Number>{arithmetic, Type::f16}.apply_rounding(sum);
    EXPECT_GT(rounded.value - rounded.error, 0);
    // A sequential sum stagnates at 2048.
    EXPECT_TRUE(is_within_bound(2048, rounded));
    EXPECT_TRUE(is_within_bound(sum.value, rounded));
}

TEST(BoundedMath, FunctionsFollowTheSpecificationsTables) {
    const auto get_ulps = [](const Arithmetic& arithmetic, Type type, std::string_view name, double x,
                             double declared_ulps = 0) {
        const Number result =
            BoundedMath<Number>{arithmetic, type, declared_ulps}.call_function(get_function(name), Number(x));
        return result.error / std::abs(result.value) * power_of_two(get_traits(type).digits - 1);
    };
    EXPECT_NEAR(get_ulps({}, Type::f32, "exp", 10), 3, 0.01);
    EXPECT_NEAR(get_ulps({}, Type::f16, "exp", 10), 2, 0.01);
    EXPECT_NEAR(get_ulps({}, Type::f32, "exp", 10, 8), 8, 0.01);
    EXPECT_NEAR(get_ulps({.embedded_profile = true}, Type::f32, "exp", 10), 4, 0.01);
    EXPECT_NEAR(get_ulps({.unsafe_math = true}, Type::f32, "exp", 10), 23, 0.01);
    EXPECT_NEAR(get_ulps({.correctly_rounded_sqrt = true}, Type::f32, "sqrt", 2), 0.5, 0.01);
    EXPECT_NEAR(get_ulps({.unsafe_math = true}, Type::f32, "sin", 1, 4), 4 + 0x1p12 / std::sin(1), 0.01);
}

TEST(BoundedMath, AResultThatMayBeNanHasNoBound) {
    const Arithmetic arithmetic;
    const BoundedMath<Number> math{arithmetic, Type::f32};
    Number near_zero(0.001);
    near_zero.error = 0.002;
    EXPECT_EQ(math.call_function(get_function("sqrt"), near_zero).error, HUGE_VAL);
    EXPECT_EQ(math.divide_values(Number(1), near_zero).error, HUGE_VAL);
    EXPECT_LT(math.call_function(get_function("sqrt"), math.assume_nonnegative(near_zero)).error, 0.1);
}

TEST(BoundedMath, SinglePrecisionConstantsRoundADoubleLiteralToFloat) {
    const Arithmetic narrowing{.single_precision_constants = true};
    const Arithmetic standard;
    EXPECT_EQ((BoundedMath<Number>{standard, Type::f64}.load_constant(0.1).error), 0);
    EXPECT_TRUE(is_within_bound(0.1F, BoundedMath<Number>{narrowing, Type::f64}.load_constant(0.1)));
}

}  // namespace
}  // namespace clvet::reference
