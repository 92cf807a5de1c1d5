#pragma once

#include <functional>
#include <span>
#include <type_traits>

#include "harness/contract/problem.hpp"
#include "reference/bounded_math.hpp"

namespace clvet {

template <class S>
struct Evaluation;

template <class Real>
Tensor<Tracked<Real>> load_tracked_input(const Evaluation<Tracked<Real>>& in, int operand, Type type);

/// Whether each element of a logical input is finite, and is not a subnormal that the device may flush.
bool is_read_exactly(const Problem& problem, const Operands& operands, const Arithmetic& arithmetic, int operand);

/// The inputs of a reference, on the scalar `S`.
template <class S>
struct Evaluation {
    const Problem& problem;
    const Operands& operands;
    const Arithmetic& arithmetic;
    /// If set, a reference may pass an output to this in consecutive parts, and return an empty tensor for it.
    std::function<void(std::size_t output, std::span<const S> elements)> append_output{};

    /// One element of an operand that the kernel reads as `type`.
    [[nodiscard]] S load_element(int operand, double value, Type type) const {
        if constexpr (std::is_same_v<S, double>) {
            return value;
        } else {
            S x = arithmetic.load_value<decltype(S::value)>(value, type);
            // A fill may overflow a type that is narrower than the others, and no host sends that.
            if (std::isinf(value) && std::cmp_less(operand, problem.inputs.size()) &&
                problem.inputs[operand].special_values.empty() && !problem.carries_non_finite(operand)) {
                x.error = HUGE_VAL;
            }
            return x;
        }
    }

    /// A logical input.
    [[nodiscard]] decltype(auto) input(int operand) const { return input(operand, problem.inputs.at(operand).type); }

    /// An operand that the kernel reads as `type`.
    [[nodiscard]] decltype(auto) input(int operand, Type type) const {
        if constexpr (std::is_same_v<S, double>) {
            return std::get<Reals>(operands.at(operand));
        } else {
            return load_tracked_input(*this, operand, type);
        }
    }

    /// Returns `function(first input, second input)`. If the kernel reads both exactly, they are passed as `Reals`,
    /// which take a sixth of the memory.
    template <class Function>
    [[nodiscard]] auto visit_inputs(int first, int second, const Function& function) const {
        if (std::is_same_v<S, double> || (is_read_exactly(problem, operands, arithmetic, first) &&
                                          is_read_exactly(problem, operands, arithmetic, second))) {
            return function(std::get<Reals>(operands.at(first)), std::get<Reals>(operands.at(second)));
        }
        return function(input(first), input(second));
    }

    /// Division and functions such as `exp`, done in the accumulator's type.
    [[nodiscard]] BoundedMath<S> get_math() const { return {arithmetic, problem.accumulator}; }

    [[nodiscard]] const Bytes& codes(int operand) const { return std::get<Bytes>(operands.at(operand)); }
};

/// A reference's outputs, before they are stored in the output's type. Steps that are not yet rounded count as done
/// in the problem's accumulator.
template <class S>
using Results = std::vector<Tensor<S>>;

template <class S>
Results<S> only(Tensor<S> result) {
    Results<S> results;
    results.push_back(std::move(result));
    return results;
}

}  // namespace clvet
