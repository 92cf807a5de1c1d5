#include "harness/contract/operator.hpp"

#include <stdexcept>
#include <utility>

#include "harness/contract/operator_definition.hpp"
#include "harness/support/text.hpp"

namespace clvet {

int get_axis(const OperatorCall& call) {
    const int rank = call.operand_shapes[0].rank();
    const Index axis = call.settings.at(0);
    if (axis < -rank || axis >= rank) {
        throw InputError("axis is {}, where 'input' has {} axes", axis, rank);
    }
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shape broadcast_operands(const Shape& a, const Shape& b, std::string_view operands) {
    const std::optional<Shape> shape = reference::broadcast_shapes(a, b);
    if (!shape) {
        throw InputError("{} do not broadcast to one shape", operands);
    }
    return *shape;
}

Shape get_broadcast_operand(const OperatorCall& call, std::size_t operand, const Shape& target, std::string_view name) {
    const Shape& shape = call.operand_shapes.at(operand);
    const std::optional<Shape> common = reference::broadcast_shapes(shape, target);
    if (!common || count_elements(*common) != count_elements(target)) {
        throw InputError("'{}' does not broadcast: counted from the last axis, each of its extents must be 1 or match",
                         name);
    }
    return shape.rank() > 0 ? shape : Shape{1};
}

Shape reshape_output(const OperatorCall& call, const Shape& shape) {
    const bool fits = call.output_shape.rank() > 0 && count_elements(shape) == count_elements(call.output_shape);
    return fits ? call.output_shape : shape;
}

OperatorCall Operator::make_call(std::vector<Shape> operand_shapes,
                                 const std::map<std::string_view, std::vector<Index>>& values) const {
    OperatorCall call{.operand_shapes = std::move(operand_shapes)};
    call.operand_shapes.resize(operands.size());
    std::size_t used_count = 0;
    for (const SettingSpec& setting : settings) {
        const auto found = values.find(setting.name);
        if (found != values.end() && found->second.size() == setting.value_count) {
            call.settings.insert(call.settings.end(), found->second.begin(), found->second.end());
            ++used_count;
        } else {
            call.settings.insert(call.settings.end(), setting.value_count, setting.default_value);
        }
    }
    if (used_count != values.size()) {
        throw std::logic_error(
            format_text("a setting of '{}' has an unknown name or the wrong number of values", name));
    }
    return call;
}

std::optional<ValueRange> Operator::get_default_range(const OperatorShapes& shapes, std::size_t operand) const {
    if (operands[operand].kind == OperandKind::indices) {
        return ValueRange{0, static_cast<double>(shapes.operands[0][shapes.indexed_axis] - 1)};
    }
    return operands[operand].range;
}

Problem Operator::make_problem(const OperatorCall& call, Type storage, Type accumulator, int code_bits) const {
    const OperatorShapes shapes = infer_shapes(call);
    Problem problem{.inputs = {},
                    .outputs = {},
                    .terms = shapes.term_count,
                    .accumulator = accumulator,
                    .code_bits = code_bits,
                    .is_nonlinear = is_nonlinear,
                    .keeps_signed_zeros = is_copy};
    for (std::size_t i = 0; i < operands.size(); ++i) {
        const OperandSpec& operand = operands[i];
        const Type type = operand.kind == OperandKind::reals ? storage : Type::i32;
        if (call.operand_shapes.at(i).rank() > 0) {
            problem.inputs.push_back({operand.name, shapes.operands[i], operand.role == Role::code ? Type::i8 : type,
                                      operand.role, shapes.can_mask && operand.masked_axis_count > 0,
                                      get_default_range(shapes, i)});
        }
    }
    for (const OutputSpec& output : outputs) {
        problem.outputs.push_back(
            {output.name, shapes.output, output.kind == OutputKind::reals ? storage : Type::i32, {}});
        if (output.kind == OutputKind::ranked_indices) {
            problem.outputs.back().ranking = {.input = 0, .axis = shapes.indexed_axis};
        }
    }
    return problem;
}

std::span<const Operator> list_operators() {
    static const std::vector operators = [] {
        std::vector<Operator> all;
        for (const auto list_family :
             {list_selection_operators, list_product_operators, list_window_operators, list_normalisation_operators}) {
            std::ranges::move(list_family(), std::back_inserter(all));
        }
        return all;
    }();
    return operators;
}

const Operator& get_operator(std::string_view name) {
    const auto found = std::ranges::find(list_operators(), name, &Operator::name);
    if (found == list_operators().end()) {
        throw std::logic_error(format_text("there is no operator '{}'", name));
    }
    return *found;
}

}  // namespace clvet
