#include "harness/contract/operator_definition.hpp"
#include "reference/resampling.hpp"
#include "reference/sliding_window.hpp"

namespace clvet {
namespace {

reference::Window get_window(const OperatorCall& call, std::size_t axis) {
    return {call.settings.at(axis), call.settings.at(2 + axis), call.settings.at(4 + 2 * axis),
            call.settings.at(5 + 2 * axis)};
}

/// The index of the first setting after those of the window.
constexpr std::size_t window_setting_count = 8;

std::vector<Operator::SettingSpec> list_window_settings(std::vector<Operator::SettingSpec> others) {
    others.insert(others.begin(), {{"stride", 2, 1, 1}, {"dilation", 2, 1, 1}, {"pad", 4, 0, any_integer}});
    return others;
}

Operator make_depthwise_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Shape& w = call.operand_shapes[1];
        return {
            {x, {x[1], w[1], w[2]}, {x[1]}},
            {x[0], x[1], get_window(call, 0).count_outputs(x[2], w[1]), get_window(call, 1).count_outputs(x[3], w[2])},
            w[1] * w[2]};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::convolve_depthwise(in.tensors[0], in.tensors[1], in.tensors[2], get_window(in.call, 0),
                                             get_window(in.call, 1));
    };
    return make_operator(
        "depthwise",
        {{"input", 4, Role::signal}, {"filter", 3, Role::weight, false, 2}, {"bias", 1, Role::addend, true}},
        infer_shapes, evaluate, list_window_settings({}));
}

Index get_group_count(const OperatorCall& call, Index channel_count, std::string_view operand) {
    const Index group_count = call.settings.at(window_setting_count);
    if (channel_count % group_count != 0) {
        throw InputError("{} groups do not divide the {} channels of '{}'", group_count, channel_count, operand);
    }
    return group_count;
}

Operator make_convolution_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Shape& w = call.operand_shapes[1];
        get_group_count(call, w[0], "filter");
        const Index group_inputs = x[1] / get_group_count(call, x[1], "input");
        return {
            {x, {w[0], group_inputs, w[2], w[3]}, {w[0]}},
            {x[0], w[0], get_window(call, 0).count_outputs(x[2], w[2]), get_window(call, 1).count_outputs(x[3], w[3])},
            group_inputs * w[2] * w[3]};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::convolve(in.tensors[0], in.tensors[1], in.tensors[2], get_window(in.call, 0),
                                   get_window(in.call, 1));
    };
    return make_operator(
        "convolution",
        {{"input", 4, Role::signal}, {"filter", 4, Role::weight, false, 3}, {"bias", 1, Role::addend, true}},
        infer_shapes, evaluate, list_window_settings({{"groups", 1, 1, 1}}));
}

Operator make_transposed_convolution_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = call.operand_shapes[0];
        const Shape& w = call.operand_shapes[1];
        const Index group_count = get_group_count(call, x[1], "input");
        return {{x, {x[1], w[1], w[2], w[3]}, {group_count * w[1]}},
                {x[0], group_count * w[1], reference::count_transposed_outputs(get_window(call, 0), x[2], w[2]),
                 reference::count_transposed_outputs(get_window(call, 1), x[3], w[3])},
                x[1] / group_count * w[2] * w[3]};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::convolve_transposed(in.tensors[0], in.tensors[1], in.tensors[2], get_window(in.call, 0),
                                              get_window(in.call, 1));
    };
    return make_operator("transposed_convolution",
                         {{"input", 4, Role::signal}, {"filter", 4, Role::weight}, {"bias", 1, Role::addend, true}},
                         infer_shapes, evaluate, list_window_settings({{"groups", 1, 1, 1}}));
}

reference::PoolAxis get_pool_axis(const OperatorCall& call, int axis) {
    const Index size = call.settings.at(window_setting_count + axis);
    return {size == 0 ? call.operand_shapes[0][2 + axis] : size, get_window(call, axis),
            call.settings.at(window_setting_count + 2) != 0};
}

OperatorShapes infer_pool_shapes(const OperatorCall& call) {
    const Shape& x = call.operand_shapes[0];
    return {{x}, {x[0], x[1], get_pool_axis(call, 0).count_outputs(x[2]), get_pool_axis(call, 1).count_outputs(x[3])}};
}

std::vector<Operator::SettingSpec> list_pool_settings() {
    return list_window_settings({{"window", 2, 0, 0}, {"round_up", 1, 0, 0}});
}

Operator make_max_pool_operator() {
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::pool_max(in.tensors[0], get_pool_axis(in.call, 0), get_pool_axis(in.call, 1));
    };
    return make_operator("max_pool", {{"input", 4, Role::copied}}, infer_pool_shapes, evaluate, list_pool_settings());
}

Operator make_average_pool_operator() {
    const auto infer_shapes = [](const OperatorCall& call) {
        OperatorShapes shapes = infer_pool_shapes(call);
        shapes.term_count = get_pool_axis(call, 0).size * get_pool_axis(call, 1).size;
        return shapes;
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::pool_average(in.tensors[0], get_pool_axis(in.call, 0), get_pool_axis(in.call, 1),
                                       in.call.settings.back() != 0, in.get_math());
    };
    Operator pool =
        make_operator("average_pool", {{"input", 4, Role::signal}}, infer_shapes, evaluate, list_pool_settings());
    pool.settings.push_back({"count_padding", 1, 0, 0});
    return mark_nonlinear(pool);
}

void require_one_of_three(const OperatorCall& call, std::size_t index, std::string_view name) {
    if (call.settings.at(index) > 2) {
        throw InputError("{} is {}, and must be 0, 1 or 2", name, call.settings[index]);
    }
}

const Shape& get_sampled_shape(const OperatorCall& call) {
    const Shape& x = call.operand_shapes[0];
    if (x.rank() < 3) {
        throw InputError("'input' has {} axes, and needs one after the batch and the channels", x.rank());
    }
    return x;
}

Operator make_resize_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = get_sampled_shape(call);
        const Shape extents =
            reference::slice_shape(call.output_shape.rank() == x.rank() ? call.output_shape : x, 2, x.rank());
        require_one_of_three(call, 0, "method");
        require_one_of_three(call, 1, "coordinates");
        return {{x}, reference::join_shapes({x[0], x[1]}, extents), 1};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        return reference::resize(in.tensors[0], in.shapes.output,
                                 static_cast<reference::Interpolation>(in.call.settings[0]),
                                 static_cast<reference::Coordinates>(in.call.settings[1]), in.get_math());
    };
    return mark_nonlinear(make_operator("resize", {{"input", 0, Role::signal}}, infer_shapes, evaluate,
                                        {{"method", 1, 2, 0}, {"coordinates", 1, 1, 0}}));
}

Operator make_grid_sample_operator() {
    const auto infer_shapes = [](const OperatorCall& call) -> OperatorShapes {
        const Shape& x = get_sampled_shape(call);
        const Shape& grid = call.operand_shapes[1];
        if (grid.rank() != x.rank()) {
            throw InputError("'grid' has {} axes and 'input' {}", grid.rank(), x.rank());
        }
        require_one_of_three(call, 1, "border");
        const Shape extents = reference::slice_shape(grid, 1, x.rank() - 1);
        return {{x, reference::join_shapes(reference::join_shapes({x[0]}, extents), {extents.rank()})},
                reference::join_shapes({x[0], x[1]}, extents),
                1};
    };
    const auto evaluate = []<class S>(OperatorInputs<S>& in) {
        using enum reference::Interpolation;
        const std::vector<Index>& settings = in.call.settings;
        return reference::sample_grid(
            in.tensors[0], in.tensors[1],
            {settings[0] != 0 ? linear : nearest, static_cast<reference::Border>(settings[1]), settings[2] != 0},
            in.get_math());
    };
    return mark_nonlinear(make_operator(
        "grid_sample",
        {{"input", 0, Role::signal}, {.name = "grid", .rank = 0, .role = Role::copied, .range = ValueRange{-1.5, 1.5}}},
        infer_shapes, evaluate, {{"linear", 1, 1, 0}, {"border", 1, 0, 0}, {"align_corners", 1, 0, 0}}));
}

}  // namespace

std::vector<Operator> list_window_operators() {
    return {make_convolution_operator(), make_depthwise_operator(),    make_transposed_convolution_operator(),
            make_max_pool_operator(),    make_average_pool_operator(), make_resize_operator(),
            make_grid_sample_operator()};
}

}  // namespace clvet
