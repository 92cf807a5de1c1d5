#include "reference/softmax.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "reference/axes.hpp"
#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Softmax, MatchesANaiveLoop, ()) {
    const Reals x = draw_tensor({2, 3, 4});
    const Reals mask = draw_tensor(draw_broadcast_shape({3, 4}));
    const auto axis = static_cast<int>(draw_integer(0, 2));
    const Reals y = compute_softmax(x, Reals({1}, 0.5), mask, axis, plain_math);
    const auto get_weight = [&](const Shape& i) { return std::exp(get_element(x, i) / 2 + get_element(mask, i)); };
    for_each_coordinate(x.shape, [&](const Shape& i) {
        double sum = 0;
        Shape other = i;
        for (other[axis] = 0; other[axis] < x.shape[axis]; ++other[axis]) {
            sum += get_weight(other);
        }
        RC_ASSERT(std::abs(get_element(y, i) - get_weight(i) / sum) < 1e-12);
    });
}

TEST(Softmax, GivesAMaskedElementExactlyZeroAndLeavesAMaskedLineUndefined) {
    const Tensor<Bounded> y =
        compute_softmax(track_errors(Reals({2, 2}, {1, 2, -HUGE_VAL, 4})), track_errors(Reals({1}, 1)),
                        track_errors(Reals({2}, {0, -HUGE_VAL})), 1, {ieee_arithmetic, Type::f32});
    EXPECT_EQ(y[0].value, 1);
    EXPECT_TRUE(y[1].is_exact_zero());
    EXPECT_EQ(y[2].error, HUGE_VAL);
    EXPECT_EQ(y[3].error, HUGE_VAL);
}

RC_GTEST_PROP(Attention, MatchesANaiveLoop, ()) {
    const Index group_size = draw_integer(1, 2);
    const bool is_causal = draw_integer(0, 1) == 1;
    const Reals query = draw_tensor({2, 2 * group_size, 2, 2});
    const Reals key = draw_tensor({2, 2, 3, 2});
    const Reals value = draw_tensor({2, 2, 3, 4});
    const Reals mask = draw_tensor(draw_broadcast_shape({2, 1, 2, 3}));
    const Reals y = compute_attention<double>({query, key, value, mask, 0.0625, is_causal}, plain_math);
    RC_ASSERT(y.shape == (Shape{2, 2 * group_size, 2, 4}));
    for_each_coordinate(y.shape, [&](const Shape& i) {
        double sum = 0;
        double weighted = 0;
        for (Index j = 0; j < (is_causal ? i[2] + 2 : 3); ++j) {
            double score = get_element(mask, {i[0], i[1], i[2], j});
            for (Index d = 0; d < 2; ++d) {
                score += get_element(query, {i[0], i[1], i[2], d}) * get_element(key, {i[0], i[1] / group_size, j, d}) *
                         0.0625;
            }
            sum += std::exp(score);
            weighted += std::exp(score) * get_element(value, {i[0], i[1] / group_size, j, i[3]});
        }
        RC_ASSERT(std::abs(get_element(y, i) - weighted / sum) < 1e-12);
    });
}

/// Online softmax, and flash attention with one query and keys of one element, rounded in `type`.
struct OnlineSoftmax {
    Type type;
    double largest = -HUGE_VAL;
    double sum = 0;
    double weighted = 0;

    [[nodiscard]] double get_weight(double score) const {
        return round_to(type, std::exp(round_to(type, score - std::max(largest, score))));
    }

    void add_term(double score, double value) {
        const double previous = std::exchange(largest, std::max(largest, score));
        sum = round_to(type, round_to(type, sum * get_weight(previous)) + get_weight(score));
        weighted =
            round_to(type, round_to(type, weighted * get_weight(previous)) + round_to(type, get_weight(score) * value));
    }
};

TEST(Softmax, BoundsAcceptTheOnlineAlgorithmAndRejectADroppedTerm) {
    for (const auto& [type, length] : {std::pair{Type::f32, 500}, std::pair{Type::f16, 12}}) {
        // Ascending scores make every step rescale.
        Reals scores = make_uniform({length, 1}, 0, 1, type, 1);
        std::ranges::sort(scores.values);
        const Reals values = make_uniform({length, 1}, 1, 2, type, 2);
        const BoundedMath<Bounded> math{ieee_arithmetic, type};
        const Tensor<Bounded> one({1, 1}, Bounded(1));
        const Tensor<Bounded> zero({1});
        const Tensor<Bounded> probabilities = compute_softmax(track_errors(scores), one, zero, 0, math);
        const Tensor<Bounded> attended =
            compute_attention<Bounded>({one, track_errors(scores), track_errors(values), zero, Bounded(1)}, math);

        OnlineSoftmax online{type};
        for (Index j = 0; j < length; ++j) {
            online.add_term(scores[j], values[j]);
        }
        for (const int dropped_count : {0, 1}) {
            const double sum = online.sum - dropped_count;
            Reals actual = scores;
            std::ranges::transform(scores.values, actual.values.begin(),
                                   [&](double score) { return round_to(type, online.get_weight(score) / sum); });
            EXPECT_EQ(count_violations(probabilities, actual, type), dropped_count * length);
            EXPECT_EQ(count_violations(attended, Reals({1}, round_to(type, online.weighted / sum)), type),
                      dropped_count);
        }
    }
}

}  // namespace
}  // namespace clvet::reference
