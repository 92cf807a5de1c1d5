#include "harness/oracle/expected_output.hpp"

#include <algorithm>
#include <limits>

#include "harness/oracle/rounding.hpp"
#include "reference/vectorised.hpp"

namespace clvet {
namespace {

constexpr int max_draw_attempts = 16;

/// The arithmetic of the conversion to output number `output_index`.
Arithmetic get_store_arithmetic(Arithmetic arithmetic, std::size_t output_index, Type type) {
    if (is_floating(type) && (arithmetic.image_outputs >> output_index & 1U) != 0) {
        // An image write may flush subnormals, and may convert to half toward zero.
        Rounding& rounding = arithmetic.get_rounding(type);
        rounding.subnormals = false;
        rounding.to_nearest = rounding.to_nearest && type != Type::f16;
    }
    return arithmetic;
}

/// Sets element `index` of `expected` to the result of storing the rounded value `x` as `type`.
template <class Real>
void store_element(const Tracked<Real>& x, Type type, const Arithmetic& arithmetic, ExpectedOutput& expected,
                   Index index) {
    double& value = expected.value[index];
    double& bound = expected.bound[index];
    const auto error = static_cast<double>(x.error);
    value = static_cast<double>(x.value);
    if (is_untouched(value)) {
        expected.set_state(index, ElementState::preserved);
        return;
    }
    bool is_specified = true;
    if (!is_floating(type)) {
        bound = error;
        is_specified = std::isfinite(value + error);
    } else if (x.error == 0 && (value == 0 || !std::isfinite(value))) {
        is_specified = value == 0 || !arithmetic.finite_math;
    } else if (x.error == 0 && arithmetic.get_rounding(type).to_nearest &&
               std::abs(value) >= arithmetic.get_min_positive(type)) {
        value = round_to(type, value);
        is_specified = std::isfinite(value) || !arithmetic.finite_math;
    } else {
        const Real stored_error = arithmetic.apply_conversion(x, type).error + std::abs(x.value - value);
        bound = static_cast<double>(stored_error) + (stored_error > 0 ? std::numeric_limits<double>::denorm_min() : 0);
        is_specified = std::isfinite(round_to(type, std::abs(value) + error));
    }
    if (!is_specified) {
        value = std::isnan(value) ? 0 : value;
        bound = HUGE_VAL;
        expected.set_state(index, ElementState::unspecified);
    }
}

/// Stores `elements` from index `first` on. With every call inlined and the arithmetic a copy, what depends only on the
/// types is computed once.
template <class Real>
[[gnu::flatten]] void store_elements(std::span<const Tracked<Real>> elements, const Problem& problem,
                                     std::size_t output, const Arithmetic arithmetic, ExpectedOutput& expected,
                                     Index first) {
    const auto store_as = [&](Type type, Type accumulator) {
        const Arithmetic store_arithmetic = get_store_arithmetic(arithmetic, output, type);
        for (const Tracked<Real>& x : elements) {
            const bool is_pending = is_floating(type) && x.count_roundings() > 0;
            store_element(is_pending ? arithmetic.apply_rounding(x, accumulator) : x, type, store_arithmetic, expected,
                          first++);
        }
    };
    const Type type = problem.outputs[output].type;
    type == Type::f32&& problem.accumulator == Type::f32 ? store_as(Type::f32, Type::f32)
                                                         : store_as(type, problem.accumulator);
}

bool must_keep_negative_zero(const Case& c, const Problem& problem, std::size_t output, const Arithmetic& arithmetic) {
    return c.data.fill == Fill::special && is_floating(problem.outputs.at(output).type) &&
           problem.keeps_signed_zeros.value_or(problem.terms == 0) && !arithmetic.no_signed_zeros;
}

template <class Real>
std::vector<ExpectedOutput> evaluate_tracked(const KernelContract& contract, const Case& c, const Problem& problem,
                                             const Operands& operands, const Arithmetic& arithmetic) {
    std::vector<ExpectedOutput> outputs(problem.outputs.size());
    std::vector<Index> stored_counts(outputs.size());
    const auto allocate_output = [&](std::size_t output, const Shape& shape) {
        outputs.at(output) = {.value = Reals(shape), .bound = std::vector<double>(count_elements(shape))};
        outputs[output].keeps_negative_zero = must_keep_negative_zero(c, problem, output, arithmetic);
    };
    const auto append_output = [&](std::size_t output, std::span<const Tracked<Real>> elements) {
        if (outputs[output].bound.empty()) {
            allocate_output(output, problem.outputs[output].shape);
        }
        store_elements(elements, problem, output, arithmetic, outputs[output], stored_counts[output]);
        stored_counts[output] += std::ssize(elements);
    };
    const Evaluation<Tracked<Real>> in{problem, operands, arithmetic, append_output};
    for (std::size_t output = 0; const Tensor<Tracked<Real>>& result : contract.evaluate(c, in)) {
        if (stored_counts.at(output) == 0) {
            allocate_output(output, result.shape);
            append_output(output, result.values);
        }
        ++output;
    }
    return outputs;
}

std::vector<ExpectedOutput> evaluate_bounds(const KernelContract& contract, const Case& c, const Problem& problem,
                                            const Operands& operands, Arithmetic arithmetic, bool forbids_overflow) {
    arithmetic.forbids_overflow = forbids_overflow;
    return Contract::precision_of(c) == Precision::fp64
               ? evaluate_tracked<long double>(contract, c, problem, operands, arithmetic)
               : evaluate_tracked<double>(contract, c, problem, operands, arithmetic);
}

std::vector<ExpectedOutput> evaluate_plain(const KernelContract& contract, const Case& c,
                                           const Evaluation<double>& in) {
    std::vector<ExpectedOutput> outputs;
    for (Reals& result : contract.evaluate(c, in)) {
        const std::size_t output = outputs.size();
        ExpectedOutput& expected = outputs.emplace_back(std::move(result), std::vector<double>());
        expected.keeps_negative_zero = must_keep_negative_zero(c, in.problem, output, in.arithmetic);
        const std::span<double> values = expected.value.values;
        const Index nan_count = round_values(values, in.problem.outputs.at(output).type);
        if (nan_count > 0) {
            expected.state.resize(values.size());
            call_vectorised([values, states = expected.state.data()] {
                std::ranges::transform(values, states, [](double value) {
                    return is_untouched(value) ? ElementState::preserved : ElementState::checked;
                });
            });
        }
        expected.may_have_checked_nan = nan_count != expected.count_state(ElementState::preserved);
    }
    return outputs;
}

/// Whether a quarter of the written elements would change if a term changed.
bool is_sensitive_to_terms(const std::vector<ExpectedOutput>& outputs, reference::Clamp clamp) {
    Index sensitive_count = 0;
    Index written_count = 0;
    for (const ExpectedOutput& output : outputs) {
        sensitive_count += call_vectorised([&output, clamp] {
            Index count = 0;
            for (const double value : output.value.values) {
                count += Index{value > clamp.low} * Index{value < clamp.high} * Index{value != 0};
            }
            return count;
        });
        written_count += output.value.size() - output.count_state(ElementState::preserved);
    }
    return 4 * sensitive_count >= written_count;
}

bool is_exact_fill(const Problem& problem, Data data) {
    const auto has_special_values = [](const Input& input) { return !input.special_values.empty(); };
    const bool is_copy = problem.terms == 0 && !problem.is_nonlinear;
    return (data.exact() || problem.terms == 0) && (is_copy || !data.has_edge_values()) &&
           std::ranges::none_of(problem.inputs, has_special_values);
}

/// Replaces the old content of each output by NaN, if no result then changes.
void poison_unread_content(const KernelContract& contract, const Case& c, const Problem& problem, Operands& operands) {
    const auto evaluate_bits = [&] {
        std::vector<std::uint64_t> bits;
        for (const Reals& result : contract.evaluate(c, Evaluation<double>{problem, operands, Arithmetic{}})) {
            std::ranges::transform(result.values, std::back_inserter(bits), std::bit_cast<std::uint64_t, double>);
        }
        return bits;
    };
    for (std::size_t index = 0; index < problem.inputs.size(); ++index) {
        if (const Input& input = problem.inputs[index]; input.is_old_content && is_floating(input.type)) {
            const std::vector<std::uint64_t> original_bits = evaluate_bits();
            Operand drawn = std::exchange(operands[index], Reals(input.shape, NAN));
            if (evaluate_bits() != original_bits) {
                operands[index] = std::move(drawn);
            }
        }
    }
}

}  // namespace

bool needs_bounds(const Problem& problem, Data data) {
    const auto has_real_range = [](const Input& input) { return input.range && is_floating(input.type); };
    return !is_exact_fill(problem, data) || problem.is_nonlinear ||
           (problem.terms > 0 && std::ranges::any_of(problem.inputs, has_real_range));
}

std::vector<ExpectedOutput> compute_expected_outputs(const KernelContract& contract, const Case& c,
                                                     const Problem& problem, const Operands& operands,
                                                     const Arithmetic& arithmetic) {
    return evaluate_bounds(contract, c, problem, operands, arithmetic, problem.forbids_overflow);
}

TestVector make_test_vector(const KernelContract& contract, const Case& c, const Problem& problem, Operands inputs,
                            const Arithmetic& arithmetic) {
    TestVector vector{
        .operands = std::move(inputs), .expected = {}, .proven = problem.terms > 0 || problem.is_nonlinear};
    contract.prepare(c, vector.operands);
    vector.expected = vector.proven ? compute_expected_outputs(contract, c, problem, vector.operands, arithmetic)
                                    : evaluate_plain(contract, c, {problem, vector.operands, arithmetic});
    return vector;
}

TestVector draw_test_vector(const KernelContract& contract, const Case& c, const Problem& problem,
                            const InputGenerator& input_generator, Index round, const Arithmetic& arithmetic) {
    // The choice of attempt is part of fill version 1, in which an overflow is always unspecified.
    const bool can_redraw = problem.terms > 0 && c.data.fill <= Fill::bounded;
    TestVector drawn{.operands = {}, .expected = {}, .proven = !is_exact_fill(problem, c.data)};
    for (int attempt = 0; attempt < max_draw_attempts; ++attempt) {
        drawn.expected.clear();
        drawn.operands = input_generator.draw(round, attempt);
        contract.prepare(c, drawn.operands);
        if (c.data.has_edge_values()) {
            poison_unread_content(contract, c, problem, drawn.operands);
        }
        drawn.expected = drawn.proven ? evaluate_bounds(contract, c, problem, drawn.operands, arithmetic,
                                                        problem.forbids_overflow && !can_redraw)
                                      : evaluate_plain(contract, c, {problem, drawn.operands, arithmetic});
        if (!can_redraw || is_sensitive_to_terms(drawn.expected, problem.clamp)) {
            break;
        }
    }
    const auto has_unspecified = [](const ExpectedOutput& output) {
        return output.count_state(ElementState::unspecified) > 0;
    };
    if (drawn.proven ? problem.forbids_overflow && can_redraw && std::ranges::any_of(drawn.expected, has_unspecified)
                     : needs_bounds(problem, c.data)) {
        drawn.expected.clear();
        drawn.expected = compute_expected_outputs(contract, c, problem, drawn.operands, arithmetic);
        drawn.proven = true;
    }
    return drawn;
}

}  // namespace clvet
