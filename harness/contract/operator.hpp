#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "harness/contract/evaluation.hpp"

namespace clvet {

/// One use of an operator.
struct OperatorCall {
    std::vector<Shape> operand_shapes;  ///< Of rank 0 where an optional operand is omitted. A scalar has the shape {1}.
    Shape output_shape{};               ///< Needed only where the operands do not determine it.
    std::vector<Index> settings{};      ///< The values of each of the operator's settings, concatenated.
    std::map<std::string_view, double> constants{};  ///< By name, values of omitted operands in place of the defaults.
    double ulps = 0;                                 ///< See `BoundedMath::ulps`.
};

/// The shapes that an operator requires, given the extents that it takes from the call.
struct OperatorShapes {
    std::vector<Shape> operands;
    Shape output;          ///< Of every output.
    Index term_count = 0;  ///< Terms for each element of the output. 0 for an operator that only selects or copies.
    int indexed_axis = 0;  ///< The axis of the first operand to which an operand or output of indices refers.
    bool can_mask = true;  ///< Whether `OperandSpec::masked_axis_count` holds for this call.
};

/// The operands of an operator on the scalar `S`.
template <class S>
struct OperatorInputs {
    const OperatorCall& call;
    const Evaluation<S>& evaluation;
    OperatorShapes shapes{};
    std::vector<Tensor<S>> tensors{};  ///< A constant for an omitted operand. Unused for the codes.
    const Bytes* codes = nullptr;

    [[nodiscard]] BoundedMath<S> get_math() const {
        return {evaluation.arithmetic, evaluation.problem.accumulator, call.ulps};
    }

    [[nodiscard]] bool has_operand(std::size_t operand, std::string_view name) const {
        return call.operand_shapes[operand].rank() > 0 || call.constants.contains(name);
    }
};

enum class OperandKind : std::uint8_t {
    reals,
    integers,
    indices,  ///< Integers that select along `OperatorShapes::indexed_axis`.
};

enum class OutputKind : std::uint8_t {
    reals,
    integers,
    /// Indices along `OperatorShapes::indexed_axis`, in the order of the elements' values. The reference puts the first
    /// of equal elements first, and any other order of them is right too.
    ranked_indices,
};

/// A reference with the description from which its inputs are generated.
struct Operator {
    struct OperandSpec {
        std::string_view name;
        int rank;  ///< 0 for any.
        Role role;
        bool is_optional = false;
        int masked_axis_count = 0;  ///< Its last axes that run over the terms of a sum.
        double default_value = 0;   ///< Of every element, if it is omitted.
        OperandKind kind = OperandKind::reals;
        std::optional<ValueRange> range{};  ///< Its values where the caller declares none.
    };
    struct SettingSpec {
        std::string_view name;
        std::size_t value_count;
        Index default_value;
        Index min_value;
    };
    struct OutputSpec {
        std::string_view name;
        OutputKind kind = OutputKind::reals;
    };
    template <class S>
    using Reference = Results<S> (*)(OperatorInputs<S>&);

    std::string_view name;
    std::vector<OperandSpec> operands;
    std::vector<SettingSpec> settings;
    /// Throws `InputError`, whose message does not name the operator, if no shapes fit the call.
    OperatorShapes (*infer_shapes)(const OperatorCall&);
    std::tuple<Reference<double>, Reference<Tracked<double>>, Reference<Tracked<long double>>> references;
    std::vector<OutputSpec> outputs{{"output"}};
    bool is_nonlinear = false;  ///< See `Problem::is_nonlinear`.
    bool is_copy = false;       ///< It moves the elements of its first operand, and compares none.

    /// A call with the operands in their order, and the defaults of the settings that are not named.
    [[nodiscard]] OperatorCall make_call(std::vector<Shape> operand_shapes,
                                         const std::map<std::string_view, std::vector<Index>>& values = {}) const;

    /// The values of an operand where the caller declares none.
    [[nodiscard]] std::optional<ValueRange> get_default_range(const OperatorShapes& shapes, std::size_t operand) const;

    /// The problem of a contract that only calls this operator. Its inputs are the operands that are not omitted.
    [[nodiscard]] Problem make_problem(const OperatorCall& call, Type storage, Type accumulator,
                                       int code_bits = 0) const;

    /// A tensor for each of `outputs`, with sums not yet rounded. Operand i is `load_operand(i)`, or `codes` if its
    /// role is that.
    template <class S, class LoadOperand>
    [[nodiscard]] Results<S> evaluate_outputs(const OperatorCall& call, const Evaluation<S>& in,
                                              const LoadOperand& load_operand, const Bytes* codes) const {
        OperatorInputs<S> inputs{.call = call, .evaluation = in, .shapes = infer_shapes(call), .codes = codes};
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const Shape& shape = inputs.shapes.operands[i];
            if (call.operand_shapes.at(i).rank() == 0) {
                const auto constant = call.constants.find(operands[i].name);
                const double value = constant == call.constants.end() ? operands[i].default_value : constant->second;
                inputs.tensors.emplace_back(shape, inputs.get_math().load_constant(value));
            } else if (operands[i].role == Role::code) {
                inputs.tensors.emplace_back();
            } else {
                inputs.tensors.emplace_back(shape, Tensor<S>(load_operand(i)).values);
            }
        }
        Results<S> results = std::get<Reference<S>>(references)(inputs);
        for (Tensor<S>& result : results) {
            result = Tensor<S>(inputs.shapes.output, std::move(result.values));
        }
        return results;
    }

    /// The first of `evaluate_outputs`.
    template <class S, class LoadOperand>
    [[nodiscard]] Tensor<S> evaluate(const OperatorCall& call, const Evaluation<S>& in, const LoadOperand& load_operand,
                                     const Bytes* codes) const {
        return std::move(evaluate_outputs(call, in, load_operand, codes).front());
    }

    /// The reference of a contract whose problem is `make_problem(call, ...)`.
    template <class S>
    [[nodiscard]] Results<S> evaluate(const OperatorCall& call, const Evaluation<S>& in) const {
        const auto get_input_index = [&](std::size_t operand) {
            return static_cast<int>(std::ranges::find(in.problem.inputs, operands[operand].name, &Input::name) -
                                    in.problem.inputs.begin());
        };
        const auto codes = std::ranges::find(operands, Role::code, &OperandSpec::role);
        return evaluate_outputs(
            call, in, [&](std::size_t operand) { return in.input(get_input_index(operand)); },
            codes == operands.end() ? nullptr : &in.codes(get_input_index(codes - operands.begin())));
    }
};

std::span<const Operator> list_operators();

/// Throws `std::logic_error` if there is none of this name.
const Operator& get_operator(std::string_view name);

}  // namespace clvet
