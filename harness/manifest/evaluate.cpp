#include "harness/manifest/evaluate.hpp"

#include "harness/manifest/operator_call.hpp"
#include "harness/manifest/step_evaluator.hpp"

namespace clvet::manifest {
namespace {

/// Larger inputs are read in place, and outputs are handed on in parts of this size.
constexpr Index max_copied_elements = 1 << 16;

/// Converts to an integer type. An inexact value may become any integer that its bound allows.
template <class S>
S convert_to_integer(const S& x, Type type) {
    const auto value = static_cast<double>(reference::get_real(x));
    if (!std::isfinite(value)) {
        return x;
    }
    S converted(wrap_integer(type, value));
    if constexpr (!std::is_same_v<S, double>) {
        const auto low = std::trunc(x.value - x.error);
        const auto high = std::trunc(x.value + x.error);
        if (low != high) {
            const bool is_in_range = low >= get_traits(type).lowest && high <= get_traits(type).largest;
            converted.error = is_in_range ? std::max(high - converted.value, converted.value - low) : HUGE_VAL;
        }
    }
    return converted;
}

/// Makes an index undefined if rounding, or a tie, lets another element of its line take its rank.
template <class S>
void drop_ambiguous_indices(const Tensor<S>& keys, int axis, Tensor<S>& indices) {
    const Layout dense = Layout::dense(keys.shape);
    const auto [key_count, stride, block, lane_stride] = dense.axes[axis];
    const Index rank_count = indices.size() / (keys.size() / key_count);
    for (Index position = 0; position < indices.size(); ++position) {
        const Index first = position / stride / rank_count * key_count * stride + position % stride;
        const S& chosen = keys[first + static_cast<Index>(indices[position].value) * stride];
        for (Index other = 0; other < key_count; ++other) {
            const S& rival = keys[first + other * stride];
            if (&rival != &chosen && std::abs(rival.value - chosen.value) <= rival.error + chosen.error) {
                indices[position] = reference::make_undefined<S>();
            }
        }
    }
}

template <class S>
class ReferenceEvaluator {
public:
    ReferenceEvaluator(const Manifest& description, const Case& c, const Evaluation<S>& in)
        : description_(description), case_(c), in_(in), results_(in.problem.outputs.size()) {
        arrays_.reserve(description.arrays.size());
        std::ranges::for_each(description.arrays, [&](const Array& array) { arrays_.push_back(load_array(array)); });
    }

    Results<S> evaluate_steps() && {
        for (const ReferenceStep& step : description_.steps) {
            if (!is_step_needed(description_, step, case_)) {
                continue;
            }
            Results<S> totals = step.used_operator != nullptr ? call_operator(step) : Results<S>(1);
            store_output(step, step.output, [&](const auto& emit) {
                StepEvaluator<S>(description_, step, case_, arrays_, in_).evaluate_step(std::move(totals[0]), emit);
            });
            for (std::size_t index = 0; index < step.further_outputs.size(); ++index) {
                store_output(step, step.further_outputs[index],
                             [&](const auto& emit) { std::ranges::for_each(totals[index + 1].values, emit); });
            }
        }
        return std::move(results_);
    }

private:
    static constexpr bool is_tracked = !std::is_same_v<S, double>;

    [[nodiscard]] ArrayValues<S> load_array(const Array& array) const {
        ArrayValues<S> values{.tensor = {}, .type = array.element.type(case_), .is_absent = array.is_absent(case_)};
        if (array.value) {
            const double value = (*array.value)(case_);
            values.tensor = Tensor<S>({1}, S(value == 0 ? value : round_to(values.type, value)));
        } else if (array.input >= 0) {
            values.operand = array.role == Role::code ? array.encoded + 1 : array.input;
            const auto& reals = std::get<Reals>(in_.operands.at(values.operand));
            if (is_tracked && reals.size() <= max_copied_elements) {
                values.tensor = in_.input(values.operand, values.type);
            } else {
                values.input = &reals;
                values.tensor.shape = reals.shape;
            }
        }
        return values;
    }

    [[nodiscard]] Results<S> call_operator(const ReferenceStep& step) const {
        const auto codes = std::ranges::find(description_.arrays, Role::code, &Array::role);
        const auto load_operand = [&](std::size_t operand) -> Tensor<S> {
            const ArrayValues<S>& values = arrays_[step.operands[operand]];
            return values.input != nullptr ? in_.input(values.operand, values.type) : values.tensor;
        };
        const auto [call, shapes] = make_operator_call(description_, step, case_);
        Results<S> outputs = step.used_operator->evaluate_outputs(
            call, in_, load_operand, codes == description_.arrays.end() ? nullptr : &in_.codes(codes->input));
        if constexpr (is_tracked) {
            // The oracle accepts any order of ties only among the elements of an input.
            if (step.used_operator->outputs[0].kind == OutputKind::ranked_indices &&
                description_.arrays[step.operands[0]].written) {
                drop_ambiguous_indices(load_operand(0), shapes.indexed_axis, outputs[0]);
            }
        }
        return outputs;
    }

    /// Keeps what `produce(emit)` emits for the later steps and the results that need it.
    template <class Produce>
    void store_output(const ReferenceStep& step, int array_index, const Produce& produce) {
        if (array_index < 0 || arrays_[array_index].is_absent) {
            return;
        }
        const Array& array = description_.arrays[array_index];
        const Type type = arrays_[array_index].type;
        const int result = description_.get_result_index(array, case_);
        // Integer arithmetic does not round as the accumulator's type would.
        const bool uses_plain_result = is_tracked && result >= 0 && !is_floating(type) && !step.reads_reals;
        Tensor<S> kept;
        kept.shape = array.get_shape(case_);
        kept.values.reserve(array.is_read_later ? count_elements(kept.shape) : 0);
        if (result >= 0) {
            results_[result].shape = kept.shape;
            results_[result].values.reserve(
                std::min(count_elements(kept.shape), in_.append_output ? max_copied_elements : max_elements));
        }
        if (!uses_plain_result || array.is_read_later) {
            produce([&](const S& x) {
                if (array.is_read_later) {
                    kept.values.push_back(result >= 0 && is_floating(type) ? round_to_storage(x, type) : x);
                }
                if (result >= 0 && !uses_plain_result) {
                    append_result(result, is_floating(type) ? x : convert_to_integer(x, type));
                }
            });
        }
        if (uses_plain_result) {
            if (!plain_results_) {
                plain_results_ =
                    evaluate_reference<double>(description_, case_, {in_.problem, in_.operands, in_.arithmetic});
            }
            std::ranges::for_each((*plain_results_)[result].values, [&](double x) { append_result(result, S(x)); });
        }
        if (result >= 0) {
            flush_result(result);
        }
        arrays_[array_index] = {.tensor = std::move(kept), .type = type};
    }

    /// What a later step reads back from an output.
    [[nodiscard]] S round_to_storage(const S& x, Type type) const {
        if (type == in_.problem.accumulator) {
            return x;
        }
        Arithmetic arithmetic = in_.arithmetic;
        arithmetic.forbids_overflow = false;
        return BoundedMath<S>{arithmetic, type}.apply_rounding(arithmetic.apply_conversion(x, type));
    }

    void append_result(int result, const S& x) {
        results_[result].values.push_back(x);
        if (results_[result].size() == max_copied_elements) {
            flush_result(result);
        }
    }

    void flush_result(int result) {
        if (in_.append_output) {
            in_.append_output(result, results_[result].values);
            results_[result].values.clear();
        }
    }

    const Manifest& description_;
    const Case& case_;
    const Evaluation<S>& in_;
    std::vector<ArrayValues<S>> arrays_;
    Results<S> results_;
    std::optional<Results<double>> plain_results_;
};

}  // namespace

template <class S>
Results<S> evaluate_reference(const Manifest& description, const Case& c, const Evaluation<S>& in) {
    return ReferenceEvaluator<S>(description, c, in).evaluate_steps();
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define CLVET_INSTANTIATE(S) template Results<S> evaluate_reference(const Manifest&, const Case&, const Evaluation<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::manifest
