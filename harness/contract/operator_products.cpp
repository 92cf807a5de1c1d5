#include "harness/contract/operator_definition.hpp"
#include "reference/matmul.hpp"
#include "reference/quantised.hpp"
#include "reference/spectra.hpp"

namespace clvet {
namespace {

/// As in NumPy, a vector is one row of `a` or one column of `b`, and the result lacks that axis.
Shape get_matrix_shape(const OperatorCall& call, std::size_t operand) {
    const Shape& shape = call.operand_shapes[operand];
    const bool is_row = (operand == 0) != (call.settings.at(operand) != 0);
    if (shape.rank() > 1) {
        return shape;
    }
    return is_row ? Shape{1, shape[0]} : Shape{shape[0], 1};
}

OperatorShapes infer_matmul_shapes(const OperatorCall& call) {
    using reference::get_trailing_extent;
    const Shape a = get_matrix_shape(call, 0);
    const Shape b = get_matrix_shape(call, 1);
    const int a_sum_axis = call.settings[0] != 0 ? 2 : 1;
    const int b_sum_axis = call.settings[1] != 0 ? 1 : 2;
    const Index term_count = get_trailing_extent(a, a_sum_axis);
    if (get_trailing_extent(b, b_sum_axis) != term_count) {
        throw InputError("the sum runs over {} elements of 'a' and {} of 'b'", term_count,
                         get_trailing_extent(b, b_sum_axis));
    }
    Shape output = broadcast_operands(reference::slice_shape(a, 0, a.rank() - 2),
                                      reference::slice_shape(b, 0, b.rank() - 2), "the batch axes of 'a' and 'b'");
    if (call.operand_shapes[0].rank() > 1) {
        output.push_back(get_trailing_extent(a, 3 - a_sum_axis));
    }
    if (call.operand_shapes[1].rank() > 1 || output.rank() == 0) {
        output.push_back(get_trailing_extent(b, 3 - b_sum_axis));
    }
    return {
        .operands = {call.operand_shapes[0], call.operand_shapes[1], get_broadcast_operand(call, 2, output, "bias")},
        .output = output,
        .term_count = term_count,
        .can_mask = a_sum_axis == 1};
}

Operator make_matmul_operator() {
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        in.tensors[0].shape = get_matrix_shape(in.call, 0);
        in.tensors[1].shape = get_matrix_shape(in.call, 1);
        Tensor<S> y = reference::multiply_matrices(in.tensors[0], in.tensors[1], in.call.settings[0] != 0,
                                                   in.call.settings[1] != 0);
        for (Index index = 0; index < y.size(); ++index) {
            y[index] += reference::get_broadcast(in.tensors[2], in.shapes.output, index);
        }
        return y;
    };
    return make_operator("matmul",
                         {{"a", 0, Role::signal, false, 1}, {"b", 0, Role::weight}, {"bias", 0, Role::addend, true}},
                         infer_matmul_shapes, evaluate, {{"transpose_a", 1, 0, 0}, {"transpose_b", 1, 0, 0}});
}

Operator make_quantised_product_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Index output_count = call.operand_shapes[1][0];
        const Index block_count = call.operand_shapes[2][1];
        const Shape table{output_count, x[1] % block_count == 0 ? block_count : 1};
        return {{x, {output_count, x[1]}, table, table, {output_count}}, {x[0], output_count}, x[1]};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        const Problem& problem = in.evaluation.problem;
        const reference::Quantised<S> weights{.codes = *in.codes,
                                              .bits = problem.code_bits,
                                              .scale = std::move(in.tensors[2]),
                                              .offset = std::move(in.tensors[3]),
                                              .computed_in = problem.accumulator,
                                              .used_in = problem.accumulator};
        return reference::multiply_quantised(in.tensors[0], weights, in.tensors[4], in.evaluation.arithmetic);
    };
    return make_operator("quantised_product",
                         {{"input", 2, Role::signal, false, 1},
                          {"codes", 2, Role::code},
                          {"scale", 2, Role::scale},
                          {"offset", 2, Role::offset, true},
                          {"bias", 1, Role::addend, true}},
                         infer_shapes, evaluate);
}

std::vector<Operator::OperandSpec> list_spectrum_operands() {
    return {{"input", 3, Role::signal}, {"filter", 4, Role::weight}, {"added_to", 3, Role::addend, true}};
}

Operator make_conjugate_products_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Shape sums{call.operand_shapes[1][0], x[1], 2};
        return {{{x[0], x[1], 2}, {sums[0], x[0], x[1], 2}, sums}, sums, 2 * x[0]};
    };
    return make_operator(
        "conjugate_products", list_spectrum_operands(), infer_shapes, []<class S>(OperatorInputs<S>& in) {
            return reference::add_conjugate_products(std::move(in.tensors[2]), in.tensors[0], in.tensors[1]);
        });
}

Operator make_complex_products_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Index group_size = call.operand_shapes[1][1];
        const Index group_count = std::max<Index>(call.output_shape[0] / group_size, 1);
        const Shape sums{x[0] % group_count == 0 ? group_count * group_size : group_size, x[1], 2};
        return {{{x[0], x[1], 2}, {x[0], group_size, x[1], 2}, sums}, sums, 2 * x[0] / group_count};
    };
    return make_operator("complex_products", list_spectrum_operands(), infer_shapes,
                         []<class S>(OperatorInputs<S>& in) {
                             return reference::add_products(std::move(in.tensors[2]), in.tensors[0], in.tensors[1]);
                         });
}

Operator make_conjugate_dot_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Index output_count = call.operand_shapes[1][0];
        return {{{x[0], x[1], 2}, {output_count, x[0], x[1], 2}}, {output_count, x[0], 2}, 2 * x[1]};
    };
    return make_operator(
        "conjugate_dot", {{"input", 3, Role::signal}, {"filter", 4, Role::weight}}, infer_shapes,
        []<class S>(OperatorInputs<S>& in) { return reference::compute_batched_dot(in.tensors[0], in.tensors[1]); });
}

}  // namespace

std::vector<Operator> list_product_operators() {
    return {make_matmul_operator(), make_quantised_product_operator(), make_conjugate_products_operator(),
            make_complex_products_operator(), make_conjugate_dot_operator()};
}

}  // namespace clvet
