#include "harness/contract/operator_definition.hpp"
#include "reference/selection.hpp"

namespace clvet {
namespace {

Operator mark_copy(Operator moving) {
    moving.is_copy = true;
    return moving;
}

Operator make_copy_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        return {{call.operand_shapes[0]}, reshape_output(call, call.operand_shapes[0])};
    };
    return make_operator("copy", {{"input", 0, Role::copied}}, infer_shapes,
                         []<class S>(OperatorInputs<S>& in) { return std::move(in.tensors[0]); });
}

Operator make_gather_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        Shape indices = call.operand_shapes[1];
        const int axis = get_axis(call);
        if (call.settings[1] > std::min(axis, indices.rank())) {
            throw InputError("batch_axes is {}, where axis is {} and 'indices' has {} axes", call.settings[1], axis,
                             indices.rank());
        }
        const auto batch_axis_count = static_cast<int>(call.settings[1]);
        if (x.rank() - 1 + indices.rank() - batch_axis_count > max_rank) {
            throw InputError("the result would have more than {} axes", max_rank);
        }
        for (int batch_axis = 0; batch_axis < batch_axis_count; ++batch_axis) {
            indices[batch_axis] = x[batch_axis];
        }
        return {.operands = {x, indices},
                .output = reshape_output(call, reference::get_gathered_shape(x, indices, axis, batch_axis_count)),
                .indexed_axis = axis};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::gather(in.tensors[0], in.tensors[1], in.shapes.indexed_axis,
                                 static_cast<int>(in.call.settings[1]));
    };
    return make_operator("gather",
                         {{"input", 0, Role::copied},
                          {.name = "indices", .rank = 0, .role = Role::copied, .kind = OperandKind::indices}},
                         infer_shapes, evaluate, {{"axis", 1, 0, -max_rank}, {"batch_axes", 1, 0, 0}});
}

template <bool IsMinimum>
Operator make_extreme_index_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const int axis = get_axis(call);
        const Shape others = reference::get_gathered_shape(x, {}, axis, 0);
        return {.operands = {x},
                .output = reshape_output(call, others.rank() > 0 ? others : Shape{1}),
                .indexed_axis = axis};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::rank_elements(in.tensors[0], in.shapes.indexed_axis, 1, IsMinimum).indices;
    };
    Operator extreme = make_operator(IsMinimum ? "argmin" : "argmax", {{"input", 0, Role::copied}}, infer_shapes,
                                     evaluate, {last_axis_setting});
    extreme.outputs = {{"output", OutputKind::ranked_indices}};
    return extreme;
}

Operator make_top_k_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const int axis = get_axis(call);
        Shape output = x;
        output[axis] = call.settings[1] > 0 ? call.settings[1] : call.output_shape[axis];
        if (output[axis] < 1 || output[axis] > x[axis]) {
            throw InputError("k is {}, where axis {} of 'input' has {} elements", output[axis], axis, x[axis]);
        }
        return {.operands = {x}, .output = output, .indexed_axis = axis};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        const int axis = in.shapes.indexed_axis;
        auto [indices, values] =
            reference::rank_elements(in.tensors[0], axis, in.shapes.output[axis], in.call.settings[2] != 0);
        return Results<S>{std::move(indices), std::move(values)};
    };
    Operator top_k = make_operator("top_k", {{"input", 0, Role::copied}}, infer_shapes, evaluate,
                                   {last_axis_setting, {"k", 1, 0, 0}, {"smallest", 1, 0, 0}});
    top_k.outputs = {{"output", OutputKind::ranked_indices}, {"values"}};
    return top_k;
}

}  // namespace

std::vector<Operator> list_selection_operators() {
    return {mark_copy(make_copy_operator()), mark_copy(make_gather_operator()), make_extreme_index_operator<false>(),
            make_extreme_index_operator<true>(), make_top_k_operator()};
}

}  // namespace clvet
