#pragma once

#include "harness/manifest/row_evaluator.hpp"

namespace clvet::manifest {

/// Evaluates one step of one case.
template <class S>
class StepEvaluator {
public:
    StepEvaluator(const Manifest& description, const ReferenceStep& step, const Case& c,
                  const std::vector<ArrayValues<S>>& arrays, const Evaluation<S>& in)
        : description_(description),
          step_(step),
          nodes_(description, step, c, arrays, in),
          output_shape_(description.arrays[step.output].get_shape(c)) {
        for (const Formula& extent : step.over) {
            reduction_shape_.push_back(extent.evaluate_integer(c));
        }
    }

    /// Calls `emit(element)` in row-major order. `totals` are the results of the step's operator, if it has one.
    template <class Emit>
    void evaluate_step(Tensor<S> totals, const Emit& emit) {
        const Shape& shape = output_shape_;
        std::vector<bool> has_term;
        if (step_.term && !step_.scatter.empty()) {
            totals = scatter_terms(*step_.term, shape, has_term);
        }
        for (Index index = 0, count = count_elements(shape); index < count; ++index) {
            if ((step_.where && nodes_.evaluate_plain(step_.where->expression.get_tree()) == 0) ||
                (!has_term.empty() && !has_term[index])) {
                emit(S(untouched));
            } else {
                nodes_.total = totals.values.empty() && step_.term ? reduce_terms(*step_.term) : totals[index];
                emit(finish_element());
            }
            nodes_.increment_indices(shape, max_fields, step_.indices);
        }
    }

private:
    /// A shorter row costs more than its elements one by one.
    static constexpr Index min_row_length = 4;
    static constexpr bool is_tracked = !std::is_same_v<S, double>;

    [[nodiscard]] Index count_terms() const {
        const bool is_empty = std::ranges::any_of(reduction_shape_, [](Index extent) { return extent < 1; });
        return is_empty ? 0 : count_elements(reduction_shape_);
    }

    [[nodiscard]] S add_term(const S& total, const S& term) const {
        return step_.extreme == nullptr ? total + term : math_.call_function(*step_.extreme, total, term);
    }

    /// Adds each term to the element that it addresses. A term that addresses none is dropped.
    Tensor<S> scatter_terms(const Formula& formula, const Shape& shape, std::vector<bool>& has_term) {
        Tensor<S> totals(shape);
        has_term.resize(totals.size());
        const Layout dense = Layout::dense(shape);
        Shape free_shape = shape;
        for (const auto& [axis, index] : step_.scatter) {
            free_shape[axis] = 1;
        }
        nodes_.current_formula = &formula;
        for (Index count = count_elements(free_shape) * count_terms(), done = 0; done < count;) {
            Shape target = shape;
            std::copy_n(&nodes_.variables[max_fields], shape.rank(), &target[0]);
            bool is_inside = true;
            for (const auto& [axis, index] : step_.scatter) {
                const double value = nodes_.evaluate_plain(index.expression.get_tree());
                is_inside = is_inside && value >= 0 && value < static_cast<double>(shape[axis]);
                target[axis] = is_inside ? static_cast<Index>(value) : 0;
            }
            if (is_inside) {
                const auto saved_variables = nodes_.variables;
                std::ranges::copy(target, &nodes_.variables[max_fields]);
                const Index offset = dense.offset(target);
                const S term = nodes_.evaluate_node(formula.expression.get_tree());
                totals[offset] = has_term[offset] ? add_term(totals[offset], term) : term;
                has_term[offset] = true;
                nodes_.variables = saved_variables;
            }
            nodes_.increment_indices(reduction_shape_, max_fields + step_.indices, reduction_shape_.rank());
            if (++done % count_terms() == 0) {
                nodes_.increment_indices(free_shape, max_fields, step_.indices);
            }
        }
        return totals;
    }

    S finish_element() {
        nodes_.current_formula = step_.then ? &*step_.then : nodes_.current_formula;
        const S result = step_.then ? nodes_.evaluate_node(step_.then->expression.get_tree()) : nodes_.total;
        if constexpr (is_tracked) {
            if (description_.copies) {
                return result;
            }
            const S rounded = step_.ulps_on_result ? math_.add_ulps(result) : math_.apply_rounding(result);
            return step_.is_nonnegative && !description_.arrays[step_.output].is_argument
                       ? math_.assume_nonnegative(rounded)
                       : rounded;
        } else {
            return std::isnan(result) ? HUGE_VAL : result;
        }
    }

    S reduce_terms(const Formula& term) {
        nodes_.current_formula = &term;
        const Index term_count = count_terms();
        if (term_count >= min_row_length) {
            return reduce_rows(get_rows(term, max_fields + step_.indices, reduction_shape_), term_count);
        }
        // With no sum, a row runs along the output's last axis. `where` may guard a subscript of the other elements.
        if (step_.over.empty() && !step_.where && step_.indices > 0 &&
            output_shape_[step_.indices - 1] >= min_row_length) {
            const int slot = max_fields + step_.indices - 1;
            RowEvaluator<S>& rows = get_rows(term, slot, {output_shape_[step_.indices - 1]});
            const Index column = nodes_.variables[slot];
            if (column == 0 || column == rows.get_end()) {
                rows.select_row(column);
                output_row_ = rows.evaluate_root();
            }
            return output_row_[column - rows.get_begin()];
        }
        S total{};
        for (Index index = 0; index < term_count; ++index) {
            const S next = nodes_.evaluate_node(term.expression.get_tree());
            total = index == 0 ? next : add_term(total, next);
            nodes_.increment_indices(reduction_shape_, max_fields + step_.indices, reduction_shape_.rank());
        }
        return total;
    }

    RowEvaluator<S>& get_rows(const Formula& term, int first_slot, const Shape& shape) {
        return rows_ ? *rows_ : rows_.emplace(nodes_, term.expression.get_tree(), first_slot, shape);
    }

    S reduce_rows(RowEvaluator<S>& rows, Index term_count) {
        S total{};
        for (Index begin = 0; begin < term_count; begin = rows.get_end()) {
            rows.select_row(begin);
            const Index length = rows.get_end() - begin;
            // The first term starts the sum, so that a sum of negative zeros keeps its sign.
            const Index start = begin == 0 ? 1 : 0;
            if (step_.extreme == nullptr && rows.is_product()) {
                const auto [a, b] = rows.evaluate_factors();
                total = begin == 0 ? math_.multiply_values(a[0], b[0]) : total;
                total = add_products(total, a.drop_front(start), b.drop_front(start), length - start, math_);
                continue;
            }
            const IndexedValues<S> terms = rows.evaluate_root();
            total = begin == 0 ? terms[0] : total;
            for (Index index = start; index < length; ++index) {
                total = add_term(total, terms[index]);
            }
        }
        return total;
    }

    const Manifest& description_;
    const ReferenceStep& step_;
    NodeEvaluator<S> nodes_;
    const BoundedMath<S>& math_ = nodes_.get_math();
    Shape output_shape_;
    Shape reduction_shape_;
    std::optional<RowEvaluator<S>> rows_;
    IndexedValues<S> output_row_;
};

}  // namespace clvet::manifest
