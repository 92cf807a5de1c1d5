#include "reference/reduction.hpp"

#include "reference/axes.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

template <class S>
S combine_terms(const S& total, const S& term, Reduction kind) {
    if (kind == Reduction::sum || kind == Reduction::mean) {
        return total + term;
    }
    if (kind == Reduction::product) {
        return total * term;
    }
    if (std::isnan(get_real(total)) || std::isnan(get_real(term))) {
        return std::isnan(get_real(total)) ? total : term;
    }
    const bool is_replaced = (get_real(term) > get_real(total)) == (kind == Reduction::max);
    S extreme = is_replaced ? term : total;
    cover_rival(extreme, is_replaced ? total : term);
    return extreme;
}

}  // namespace

template <class S>
Tensor<S> reduce_axes(const Tensor<S>& x, AxisSet axes, Reduction kind, const BoundedMath<S>& math) {
    Tensor<S> y(get_reduced_shape(x.shape, axes));
    std::vector<bool> has_term(y.size());
    for (Index index = 0; index < x.size(); ++index) {
        const Index result = get_broadcast_index(y.shape, x.shape, index);
        y[result] = has_term[result] ? combine_terms(y[result], x[index], kind) : x[index];
        has_term[result] = true;
    }
    for (S& total : y.values) {
        for (int axis = 0; axis < x.shape.rank() && kind == Reduction::mean; ++axis) {
            // After one division the terms are inexact, so the sums of the other axes round.
            const bool is_staged = axes.count() > 1;
            total = axes[axis] ? divide_by_count(add_roundings(total, is_staged, math), x.shape[axis], math) : total;
        }
        total = std::isnan(get_real(total)) ? make_undefined<S>() : total;
    }
    return y;
}

template <class S>
Tensor<S> accumulate_axis(const Tensor<S>& x, int axis, bool is_exclusive, bool is_reversed) {
    const AxisLines lines(x.shape, axis);
    Tensor<S> y(x.shape);
    for (Index line = 0; line < lines.count; ++line) {
        S sum{};
        for (Index step = 0; step < lines.length; ++step) {
            const Index index = lines.get_index(line, is_reversed ? lines.length - 1 - step : step);
            y[index] = is_exclusive ? sum : sum + x[index];
            sum += x[index];
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                                                     \
    template Tensor<S> reduce_axes(const Tensor<S>&, AxisSet, Reduction, const BoundedMath<S>&); \
    template Tensor<S> accumulate_axis(const Tensor<S>&, int, bool, bool);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
