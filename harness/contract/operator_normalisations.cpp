#include "harness/contract/operator_definition.hpp"
#include "reference/normalisation.hpp"
#include "reference/rotary.hpp"
#include "reference/softmax.hpp"

namespace clvet {
namespace {

Operator make_softmax_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        get_axis(call);
        return {{x, get_broadcast_operand(call, 1, x, "scale"), get_broadcast_operand(call, 2, x, "mask")}, x, 1};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::compute_softmax(in.tensors[0], in.tensors[1], in.tensors[2], get_axis(in.call),
                                          in.get_math());
    };
    return mark_nonlinear(make_operator(
        "softmax",
        {{"input", 0, Role::signal}, make_parameter("scale", 1, {0.0625, 1}), {"mask", 0, Role::addend, true}},
        infer_shapes, evaluate, {last_axis_setting}));
}

template <bool SubtractsMean>
Operator make_norm_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        get_axis(call);
        return {{x, get_broadcast_operand(call, 1, x, "weight"), get_broadcast_operand(call, 2, x, "bias"), {1}}, x, 1};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::normalise<S>(
            {in.tensors[0], in.tensors[1], in.tensors[2], in.tensors[3][0], get_axis(in.call), SubtractsMean},
            in.get_math());
    };
    return mark_nonlinear(
        make_operator(SubtractsMean ? "layer_norm" : "rms_norm",
                      {{"input", 0, Role::signal},
                       {.name = "weight", .rank = 0, .role = Role::weight, .is_optional = true, .default_value = 1},
                       {"bias", 0, Role::addend, true},
                       make_parameter("epsilon", 1e-5, {1e-6, 0.125})},
                      infer_shapes, evaluate, {last_axis_setting}));
}

Operator make_rotary_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Index width = reference::get_trailing_extent(x, 1);
        const Index rotated = call.settings[0] > 0 ? call.settings[0] : width;
        if (rotated % 2 != 0 || rotated > width) {
            throw InputError("cannot rotate {} of {} elements in pairs", rotated, width);
        }
        const Shape rows = x.rank() > 1 ? reference::slice_shape(x, 0, x.rank() - 1) : Shape{1};
        return {{x, get_broadcast_operand(call, 1, rows, "positions"), {rotated / 2}, {1}, {1}}, x, 2};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::rotate_pairs<S>(
            {in.tensors[0], in.tensors[1], in.tensors[2], in.tensors[3][0], in.tensors[4][0], in.call.settings[1] != 0},
            in.get_math());
    };
    return mark_nonlinear(make_operator("rotary",
                                        {{"input", 0, Role::signal},
                                         {.name = "positions",
                                          .rank = 0,
                                          .role = Role::copied,
                                          .kind = OperandKind::integers,
                                          .range = ValueRange{0, 1000}},
                                         make_parameter("factors", 1, {1, 8}),
                                         make_parameter("base", 10000, {100, 50000}),
                                         make_parameter("scale", 1, {0.125, 1})},
                                        infer_shapes, evaluate, {{"dimensions", 1, 0, 0}, {"half_split", 1, 0, 0}}));
}

OperatorShapes infer_attention_shapes(const OperatorCall& call) {
    using reference::get_trailing_extent;
    const Shape& query = call.operand_shapes[0];
    Shape key = call.operand_shapes[1];
    Shape value = call.operand_shapes[2];
    for (const Shape& shape : {query, key, value}) {
        if (shape.rank() < 2 || shape.rank() > query.rank()) {
            throw InputError("'query', 'key' and 'value' need at least 2 axes, and at most those of 'query'");
        }
        for (int distance = 3; distance <= shape.rank(); ++distance) {
            if (get_trailing_extent(query, distance) % get_trailing_extent(shape, distance) != 0) {
                throw InputError("{} heads or batches of 'key' or 'value' do not divide the {} of 'query'",
                                 get_trailing_extent(shape, distance), get_trailing_extent(query, distance));
            }
        }
    }
    const Index key_count = get_trailing_extent(key, 2);
    const Index depth = key[key.rank() - 1] = get_trailing_extent(query, 1);
    const Index width = get_trailing_extent(value, 1);
    value[value.rank() - 2] = key_count;
    const Shape rows = reference::slice_shape(query, 0, query.rank() - 1);
    return {{query, key, value, get_broadcast_operand(call, 3, reference::join_shapes(rows, {key_count}), "mask"), {1}},
            reference::join_shapes(rows, {width}),
            key_count * (1 + ceil_div(depth, width))};
}

Operator make_attention_operator() {
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        const BoundedMath<S> math = in.get_math();
        const S depth(static_cast<double>(reference::get_trailing_extent(in.tensors[0].shape, 1)));
        const S scale = in.has_operand(4, "scale")
                            ? in.tensors[4][0]
                            : math.divide_values(S(1), math.call_function(reference::get_math_function("sqrt"), depth));
        return reference::compute_attention<S>(
            {in.tensors[0], in.tensors[1], in.tensors[2], in.tensors[3], scale, in.call.settings[0] != 0}, math);
    };
    // The keys are a signal too, so that the scores do not shrink as their number grows.
    return mark_nonlinear(make_operator("attention",
                                        {{"query", 0, Role::signal},
                                         {"key", 0, Role::signal},
                                         {"value", 0, Role::weight},
                                         {"mask", 0, Role::addend, true},
                                         make_parameter("scale", 1, {0.0625, 0.5})},
                                        infer_attention_shapes, evaluate, {{"causal", 1, 0, 0}}));
}

}  // namespace

std::vector<Operator> list_normalisation_operators() {
    return {make_softmax_operator(), make_norm_operator<true>(), make_norm_operator<false>(), make_rotary_operator(),
            make_attention_operator()};
}

}  // namespace clvet
