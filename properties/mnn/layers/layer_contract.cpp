#include "properties/mnn/layers/layer_contract.hpp"

namespace clvet::mnn {

void LayerContract::generate(Case& c, Draw& draw) const {
    c[tuning] = draw.one_of({0, 1, 2, 3});
    c[converted_inputs_] = draw.one_of({0, 0, 1, 2, 3});
    c[consumer] = draw.one_of({0, 0, 1, 2, 2, 3});
    for (const auto& [flag, odds] : spelling_flags_) {
        c[flag] = draw.one_in(odds);
    }
    draw_layer(c, draw);
}

Field LayerContract::declare_spelling(std::string name, Index odds) {
    return spelling_flags_.emplace_back(declare_flag(std::move(name)), odds).first;
}

Shape LayerContract::ShapeFields::get_shape(const Case& c) const {
    Shape shape;
    for (Index axis = 0; axis < c[rank]; ++axis) {
        shape.push_back(c[extents.at(axis)]);
    }
    return shape;
}

int LayerContract::ShapeFields::draw_shape(Case& c, Draw& draw, Index long_extent) const {
    const auto long_axis = static_cast<int>(draw.between(0, c[rank] - 1));
    for (int axis = 0; const Field extent : extents) {
        const Index short_extent = axis < c[rank] && !draw.one_in(4) ? draw.between(2, c[rank] < 4 ? 9 : 5) : 1;
        c[extent] = axis++ == long_axis ? draw_channels(draw, draw.one_in(3) ? long_extent : 20) : short_extent;
    }
    return long_axis;
}

void LayerContract::ShapeFields::draw_inner_alignment(Case& c, Draw& draw, Index axis) const {
    if (const Index last_axis = c[rank] - 1; axis != last_axis && draw.one_in(2)) {
        c[extents[last_axis]] = round_up(c[extents[last_axis]], 4);
    }
}

int LayerContract::TensorFields::draw_tensor(Case& c, Draw& draw, Index long_extent) const {
    c[format] = draw.between(0, std::to_underlying(Format::nc4hw4));
    c[rank] = is_packed(c) ? 4 : draw.between(1, std::ssize(extents));
    const int long_axis = draw_shape(c, draw, long_extent);
    if (is_packed(c) && !draw.one_in(4)) {
        c[extents[long_axis]] = draw.between(1, 6);
        c[extents[1]] = draw_channels(draw);
    }
    return long_axis;
}

void LayerContract::TensorFields::draw_feature_map(Case& c, Draw& draw) const {
    c[format] = std::to_underlying(Format::nc4hw4);
    c[rank] = 4;
    c[extents[0]] = draw_batch(draw);
    c[extents[1]] = draw.one_in(3) ? 16 * draw.between(1, 2) : 15 + draw.around(4, 20);
    c[extents[2]] = draw.between(1, 3);
    c[extents[3]] = draw.around(4, 9);
}

LayerContract::ShapeFields LayerContract::declare_shape(Index min_rank, Index highest_rank) {
    ShapeFields shape{declare_parameter("rank", min_rank, highest_rank), {}};
    for (Index axis = 0; axis < highest_rank; ++axis) {
        shape.extents.push_back(declare_parameter("d" + std::to_string(axis), 1));
    }
    return shape;
}

LayerContract::TensorFields LayerContract::declare_tensor(Index highest_rank, Format last_format) {
    std::vector<std::string> formats{"nchw", "nhwc", "nc4hw4"};
    formats.resize(std::to_underlying(last_format) + 1);
    return {declare_shape(1, highest_rank), choice("format", formats)};
}

Input LayerContract::make_input(const Case& c, Index element_type, std::string_view name, const Shape& shape,
                                int large_bits) {
    if (element_type == 0) {
        return {name, shape, storage_type(c)};
    }
    const double limit = element_type == 1 ? 50 : power_of_two(large_bits) - 1;
    return {name, shape, Type::i32, Role::copied, false, ValueRange{-limit, limit}};
}

Index draw_channels(Draw& draw, Index high) { return draw.around(draw.one_of({4, 4, 8, 16}), high); }

Index draw_batch(Draw& draw) { return draw.one_of({1, 1, 2, 3}); }

Problem shuffle_input(Problem problem) {
    if (is_floating(problem.inputs[0].type)) {
        problem.inputs[0].role = Role::signal;
        problem.terms = std::max<Index>(problem.terms, 1);
    }
    return problem;
}

}  // namespace clvet::mnn
