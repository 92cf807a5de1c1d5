#pragma once

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "harness/manifest/analysis.hpp"
#include "reference/scalar.hpp"

namespace clvet::manifest {

/// The elements of one array in one case.
template <class S>
struct ArrayValues {
    Tensor<S> tensor;  ///< Has no values if `input` is set.
    /// An input that is read in place, since a copy with bounds is six times as large.
    const Reals* input = nullptr;
    int operand = 0;
    Type type = Type::f32;
    bool is_absent = false;

    [[nodiscard]] S load_element(Index index, const Evaluation<S>& in) const {
        return input != nullptr ? in.load_element(operand, (*input)[index], type) : tensor[index];
    }
    [[nodiscard]] double get_value(Index index) const {
        return input != nullptr ? (*input)[index] : static_cast<double>(reference::get_real(tensor[index]));
    }
};

/// Whether an expression without data is integer arithmetic on indices and parameters, which does not round.
inline bool is_integer_expression(const Node& node) {
    using Op = Node::Op;
    if (node.op == Op::call && node.function->name != "^") {
        return node.function->is_exact();
    }
    return node.op != Op::divide && node.constant == std::trunc(node.constant) &&
           std::ranges::all_of(node.operands, is_integer_expression);
}

/// Evaluates the expressions of one step of one case, at the current values of the indices.
template <class S>
class NodeEvaluator {
public:
    NodeEvaluator(const Manifest& description, const ReferenceStep& step, const Case& c,
                  const std::vector<ArrayValues<S>>& arrays, const Evaluation<S>& in)
        : description_(description), step_(step), arrays_(arrays), in_(in) {
        std::ranges::copy(c.values, variables.begin());
    }

    [[nodiscard]] double evaluate_plain(const Node& node) const {
        return node.compute_value(variables.data(), [this](const Node& leaf) {
            return leaf.index == step_.total ? static_cast<double>(reference::get_real(total))
                                             : arrays_[leaf.index].get_value(find_element(leaf));
        });
    }

    [[nodiscard]] S evaluate_node(const Node& node) const {
        if constexpr (is_tracked) {
            if (node.reads_data) {
                return evaluate_tracked(node, math_);
            }
            // The host, the compiler or the kernel may compute what needs no data, in float at least.
            const BoundedMath<S> math{in_.arithmetic, std::max(math_.type, Type::f32), step_.ulps};
            const S constant = math.apply_rounding(evaluate_constant(node, math));
            return math.type == math_.type
                       ? constant
                       : math_.apply_rounding(in_.arithmetic.apply_conversion(constant, math_.type));
        } else {
            return evaluate_plain(node);
        }
    }

    /// A kernel extracts bits as integers, whatever its floating-point type holds.
    [[nodiscard]] bool extracts_bits(const Node& call) const {
        return call.function->continuity == MathFunction::Continuity::bitwise && !reads_inexact_values(call);
    }
    static S load_bits(double bits) { return std::isnan(bits) ? reference::make_undefined<S>() : S(bits); }

    /// -1 unless `value` is a whole number from 0 to below `extent`.
    static Index to_subscript(double value, Index extent) {
        const Index index = value >= 0 && value < static_cast<double>(extent) ? static_cast<Index>(value) : -1;
        return static_cast<double>(index) == value ? index : -1;
    }

    /// Counts through the indices from `first` in row-major order, and back to zeros.
    void increment_indices(const Shape& extents, int first, int count) {
        for (int axis = count - 1; axis >= 0 && ++variables[first + axis] == extents[axis]; --axis) {
            variables[first + axis] = 0;
        }
    }

    [[nodiscard]] const BoundedMath<S>& get_math() const { return math_; }
    [[nodiscard]] const ArrayValues<S>& get_array(int index) const { return arrays_[index]; }
    [[nodiscard]] S load_element(int array, Index index) const { return arrays_[array].load_element(index, in_); }

    std::array<Index, max_fields + max_indices> variables{};  ///< The fields of the case, then the indices.
    S total{};                                                ///< The value of `v`.
    const Formula* current_formula = nullptr;                 ///< For error messages.

private:
    using Op = Node::Op;
    static constexpr bool is_tracked = !std::is_same_v<S, double>;

    /// The row-major index of the element that `node` reads.
    [[nodiscard]] Index find_element(const Node& node) const {
        if (arrays_[node.index].is_absent) {
            throw current_formula->make_error(format_text("it reads {} in a case without it; guard it with '? :'",
                                                          description_.arrays[node.index].name));
        }
        const Tensor<S>& tensor = arrays_[node.index].tensor;
        Index flat = 0;
        for (int axis = 0; const Node& subscript : node.operands) {
            const double value = subscript.op == Op::variable ? static_cast<double>(variables[subscript.index])
                                                              : evaluate_plain(subscript);
            const Index extent = tensor.shape[axis++];
            const Index index = to_subscript(value, extent);
            if (index < 0) {
                throw_subscript_error(node, axis, value);
            }
            flat = flat * extent + index;
        }
        return flat;
    }

    [[noreturn]] void throw_subscript_error(const Node& node, int subscript, double value) const {
        throw current_formula->make_error(
            format_text("subscript {} of {} reaches {} where its shape is {}; guard it with '? :'", subscript,
                        description_.arrays[node.index].name, value, format_shape(arrays_[node.index].tensor.shape)));
    }

    [[nodiscard]] S evaluate_constant(const Node& node, const BoundedMath<S>& math) const {
        return node.operands.empty() || is_integer_expression(node) ? math.load_constant(evaluate_plain(node))
                                                                    : evaluate_tracked(node, math);
    }

    [[nodiscard]] S evaluate_tracked(const Node& node, const BoundedMath<S>& math) const {
        const auto evaluate_operand = [&](std::size_t index) {
            return node.reads_data ? evaluate_node(node.operands[index])
                                   : evaluate_constant(node.operands[index], math);
        };
        const auto evaluate_argument = [&](std::size_t index) {
            const S x = math.apply_rounding(evaluate_operand(index));
            return x.value < x.error && x.value >= 0 && is_nonnegative(description_, step_, node.operands[index])
                       ? math.assume_nonnegative(x)
                       : x;
        };
        switch (node.op) {
            case Op::element:
                return node.index == step_.total ? total : load_element(node.index, find_element(node));
            case Op::negate:
                return -evaluate_operand(0);
            case Op::add:
                return evaluate_operand(0) + evaluate_operand(1);
            case Op::subtract:
                return evaluate_operand(0) - evaluate_operand(1);
            case Op::multiply:
                return math.multiply_values(evaluate_operand(0), evaluate_operand(1));
            case Op::square: {
                const S base = evaluate_operand(0);
                return math.multiply_values(base, base);
            }
            case Op::divide:
                return math.divide_values(evaluate_argument(0), evaluate_argument(1));
            case Op::choose: {
                const S condition =
                    node.operands[0].reads_data ? evaluate_argument(0) : S(evaluate_plain(node.operands[0]));
                const std::size_t branch = condition.value != 0 ? 1 : 2;
                const bool is_certain = condition.error == 0 || std::abs(condition.value) > condition.error;
                return is_certain ? evaluate_operand(branch)
                                  : math.merge_branches(evaluate_operand(branch), evaluate_operand(3 - branch));
            }
            default:
                if (extracts_bits(node)) {
                    return load_bits(evaluate_plain(node));
                }
                return math.call_function(*node.function, evaluate_argument(0),
                                          node.operands.size() > 1 ? evaluate_argument(1) : S{});
        }
    }

    [[nodiscard]] bool reads_inexact_values(const Node& node) const {
        if (node.op != Op::element) {
            return node.reads_data && std::ranges::any_of(node.operands, [this](const Node& operand) {
                       return reads_inexact_values(operand);
                   });
        }
        return node.index == step_.total ? step_.reads_reals : description_.arrays[node.index].holds_reals;
    }

    const Manifest& description_;
    const ReferenceStep& step_;
    const std::vector<ArrayValues<S>>& arrays_;
    const Evaluation<S>& in_;
    BoundedMath<S> math_{in_.arithmetic, in_.problem.accumulator, step_.ulps};
};

}  // namespace clvet::manifest
