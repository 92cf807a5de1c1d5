#include "reference/softmax.hpp"

#include "reference/axes.hpp"
#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

/// Turns one line of scores into probabilities. The steps share their errors, so it works on intervals as a whole.
template <class S>
class SoftmaxLine {
public:
    using Real = RealOf<S>;

    /// With `rescales_terms`, a numerator may be rescaled as often as a term of the denominator.
    SoftmaxLine(Index length, bool rescales_terms, const BoundedMath<S>& math)
        : math_(math), rescales_terms_(rescales_terms), scores_(length), errors_(length), result_(length) {}

    void set_score(Index position, const S& x, const S& scale, const S& mask) {
        errors_[position] = 0;
        if (get_real(mask) == -HUGE_VAL || get_real(x) == -HUGE_VAL) {
            scores_[position] = -HUGE_VAL;
            return;
        }
        const bool is_scaled = get_real(scale) != 1;
        const S product = math_.apply_rounding(is_scaled ? math_.multiply_values(x, scale) : x);
        scores_[position] = get_real(product) + get_real(mask);
        if constexpr (is_tracked) {
            // One rounding adds the mask, and two fold log2(e) into the scale, for a kernel that calls exp2.
            const int rounding_count = (mask.value != 0) + 2 * is_scaled;
            errors_[position] = product.error + mask.error +
                                get_growth(rounding_count) * (std::abs(product.value) + std::abs(mask.value));
        }
    }

    const RowArray<S>& compute_probabilities() {
        const Real top = scores_.maxCoeff();
        if (!std::isfinite(top) || scores_.isNaN().any() || !errors_.isFinite().all()) {
            result_.setConstant(make_undefined<S>());
            return result_;
        }
        weights_ = (scores_ - top).unaryExpr([](Real difference) { return std::exp(difference); });
        weights_ /= weights_.sum();
        if constexpr (is_tracked) {
            bound_probabilities();
        } else {
            result_ = weights_;
        }
        return result_;
    }

private:
    static constexpr bool is_tracked = !std::is_same_v<S, double>;

    struct Range {
        Real low = 0;
        Real high = 0;
    };

    [[nodiscard]] Real get_growth(int rounding_count) const {
        return math_.arithmetic.template get_relative_error<Real>(rounding_count, math_.type);
    }

    void bound_probabilities() {
        const Arithmetic& arithmetic = math_.arithmetic;
        const S probe = math_.call_function(get_math_function("exp"), S(-0.25));
        const Real unit = get_growth(1);
        // The logarithm of the largest relative error of one call of exp and one multiplication.
        const Real step_error = -std::log1p(-std::fmin(probe.error / probe.value + unit, 1));
        const Real underflow = step_error / unit * arithmetic.get_min_positive(math_.type);
        // The subtraction of the maximum, the product with log2(e), and the relaxed exp's error.
        const Real argument_error = get_growth(arithmetic.unsafe_math ? 7 : 3);

        sorted_highs_.resize(scores_.size());
        Eigen::Map<RowArray<Real>>(sorted_highs_.data(), scores_.size()) = scores_ + errors_;
        std::ranges::sort(sorted_highs_);
        const Real top = sorted_highs_.back();
        const auto get_weight_range = [&](Index position, bool is_rescaled) {
            const Real low = scores_[position] - errors_[position] - top;
            const Real high = scores_[position] + errors_[position] - top;
            // The running maximum grows at most once for each larger score. exp(0) is exact.
            const Index larger_count =
                sorted_highs_.end() - std::ranges::upper_bound(sorted_highs_, scores_[position] - errors_[position]);
            const Real error = step_error * (1 + (is_rescaled ? larger_count : 1)) - argument_error * low;
            return Range{std::fmax(std::exp(low - error) - underflow, 0), std::exp(high + error) + underflow};
        };

        Range sum;
        int term_count = 0;
        for (Index position = 0; position < scores_.size(); ++position) {
            if (std::isfinite(scores_[position])) {
                const Range weight = get_weight_range(position, true);
                sum = {sum.low + weight.low, sum.high + weight.high};
                ++term_count;
            }
        }
        const Real growth = 1 + get_growth(term_count);
        sum = {sum.low * std::pow(1 - unit, term_count), sum.high * growth};
        for (Index position = 0; position < scores_.size(); ++position) {
            result_[position] =
                std::isfinite(scores_[position])
                    ? divide_ranges(weights_[position], get_weight_range(position, rescales_terms_), sum)
                    : S{};
        }
    }

    /// A wide interval is given by its midpoint, so that it still excludes zero.
    [[nodiscard]] S divide_ranges(Real exact, Range weight, Range sum) const {
        const auto get_error = [&](Real quotient) {
            return math_.arithmetic.get_division_error(quotient, math_.type) + get_growth(2) * quotient;
        };
        Range range{weight.low / sum.high, std::fmin(weight.high / sum.low, 1)};
        range = {std::fmax(range.low - get_error(range.low), 0), range.high + get_error(range.high)};
        const Real centre = 16 * (range.high - range.low) > exact ? (range.low + range.high) / 2 : exact;
        S probability(static_cast<double>(centre));
        probability.value = centre;
        probability.error = std::max(centre - range.low, range.high - centre);
        return probability;
    }

    const BoundedMath<S>& math_;
    bool rescales_terms_;
    RowArray<Real> scores_;
    RowArray<Real> errors_;
    RowArray<Real> weights_;
    std::vector<Real> sorted_highs_;
    RowArray<S> result_;
};

}  // namespace

template <class S>
Tensor<S> compute_softmax(const Tensor<S>& x, const Tensor<S>& scale, const Tensor<S>& mask, int axis,
                          const BoundedMath<S>& math) {
    const AxisLines lines(x.shape, axis);
    SoftmaxLine<S> softmax(lines.length, false, math);
    Tensor<S> y(x.shape);
    for (Index line = 0; line < lines.count; ++line) {
        for (Index position = 0; position < lines.length; ++position) {
            const Index index = lines.get_index(line, position);
            softmax.set_score(position, x[index], get_broadcast(scale, x.shape, index),
                              get_broadcast(mask, x.shape, index));
        }
        const RowArray<S>& probabilities = softmax.compute_probabilities();
        for (Index position = 0; position < lines.length; ++position) {
            y[lines.get_index(line, position)] = probabilities[position];
        }
    }
    return y;
}

template <class S>
Tensor<S> compute_attention(const Attention<S>& operands, const BoundedMath<S>& math) {
    const auto get_batch = [](const Tensor<S>& x) { return slice_shape(x.shape, 0, x.shape.rank() - 2); };
    const Shape batch = get_batch(operands.query);
    const Index query_count = get_trailing_extent(operands.query.shape, 2);
    const Index key_count = get_trailing_extent(operands.key.shape, 2);
    const Shape scores = join_shapes(batch, {query_count, key_count});
    Tensor<S> y(join_shapes(batch, {query_count, get_trailing_extent(operands.value.shape, 1)}));
    SoftmaxLine<S> softmax(key_count, true, math);
    for (Index head = 0; head < count_elements(batch); ++head) {
        const auto keys = map_plane(operands.key, get_broadcast_index(get_batch(operands.key), batch, head));
        const auto values = map_plane(operands.value, get_broadcast_index(get_batch(operands.value), batch, head));
        auto out = map_plane(y, head);
        for (Index i = 0; i < query_count; ++i) {
            const RowArray<S> query = map_plane(operands.query, head).row(i);
            for (Index j = 0; j < key_count; ++j) {
                const bool is_hidden = operands.is_causal && j > i + key_count - query_count;
                softmax.set_score(j, is_hidden ? S(-HUGE_VAL) : (keys.row(j) * query).sum(), operands.scale,
                                  get_broadcast(operands.mask, scores, (head * query_count + i) * key_count + j));
            }
            const RowArray<S>& probabilities = softmax.compute_probabilities();
            for (Index j = 0; j < key_count; ++j) {
                out.row(i) += values.row(j) * probabilities[j];
            }
            if constexpr (!std::is_same_v<S, double>) {
                if (!std::isfinite(probabilities[0].error)) {
                    out.row(i).setConstant(make_undefined<S>());
                }
            }
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                                                      \
    template Tensor<S> compute_softmax(const Tensor<S>&, const Tensor<S>&, const Tensor<S>&, int, \
                                       const BoundedMath<S>&);                                    \
    template Tensor<S> compute_attention(const Attention<S>&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
