#include "properties/mnn/layers/window_layer.hpp"
#include "reference/sliding_window.hpp"

namespace clvet::mnn {
namespace {

class Pooling final : public ContractFor<Pooling, WindowLayer> {
public:
    Pooling(const HostPointer& host, bool is_global)
        : ContractFor(host, is_global ? "global_pooling" : "pooling", is_global ? 120 : 480), is_global_(is_global) {}

    /// Every window has an element of the input. Both of MNN's back ends count the leading pad twice in place of the
    /// trailing one, so only the full domain counts pads that differ.
    [[nodiscard]] bool admits(const Case& c, Domain domain) const override {
        return has_valid_windows(c) && (c[is_same_mode] == 0 || c[rounds_up_] == 0) &&
               std::ranges::all_of(axes, [&](const AxisFields& axis) {
                   if (c[axis.dilation] != 1 || (is_global_ && c[axis.taps] * c[axis.stride] != 1)) {
                       return false;
                   }
                   reference::Window extended = axis.get_window(c);
                   extended.pad_after += c[rounds_up_] * (extended.stride - 1);
                   return std::max(c[axis.pad_before], c[axis.pad_after]) < c[axis.taps] &&
                          reference::PoolAxis{c[axis.taps], axis.get_window(c), c[rounds_up_] != 0}.count_outputs(
                              c[axis.extent]) == extended.count_outputs(c[axis.extent], c[axis.taps]) &&
                          (get_kind(c) != Kind::padded_average || c[axis.pad_before] == c[axis.pad_after] ||
                           domain == Domain::full);
               });
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = shuffle_input(get_reference(c).make_problem(make_call(c), storage_type(c), get_accumulator(c)));
        if (get_kind(c) == Kind::indexed_max) {
            layer.outputs.push_back({"indices", layer.outputs[0].shape, Type::i32, {}});
            // The index of a tie is unspecified, which only bounds can say.
            layer.is_nonlinear = true;
        }
        return name_axes(layer);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Results<S> results = get_reference(c).evaluate(make_call(c), in);
        if (get_kind(c) == Kind::indexed_max) {
            results.push_back(
                reference::pool_argmax<S>(in.input(0), get_pool_axis(c, axes[0]), get_pool_axis(c, axes[1])));
        }
        return results;
    }

private:
    enum class Kind : std::uint8_t { max, indexed_max, average, padded_average };

    void draw_layer(Case& c, Draw& draw) const override {
        c[batch] = draw_batch(draw);
        c[channels] = draw_channels(draw);

        c[rounds_up_] = draw.one_in(3);
        for (const AxisFields& axis : axes) {
            c[axis.taps] = is_global_ ? 1 : draw.between(1, 4);
            c[axis.stride] = is_global_ ? 1 : draw.between(1, 3);
            c[axis.dilation] = 1;
            axis.draw_extent(c, draw, is_global_ ? 18 : 10);
        }
        draw_pad_mode(c, draw);
    }

    [[nodiscard]] Kind get_kind(const Case& c) const { return static_cast<Kind>(c[kind_]); }
    [[nodiscard]] reference::PoolAxis get_pool_axis(const Case& c, const AxisFields& axis) const {
        return {c[is_global_ ? axis.extent : axis.taps], axis.get_window(c), c[rounds_up_] != 0};
    }
    [[nodiscard]] const Operator& get_reference(const Case& c) const {
        return get_operator(get_kind(c) < Kind::average ? "max_pool" : "average_pool");
    }
    [[nodiscard]] OperatorCall make_call(const Case& c) const {
        auto settings = get_window_settings(c);
        settings["window"] = {get_pool_axis(c, axes[0]).size, get_pool_axis(c, axes[1]).size};
        settings["round_up"] = {c[rounds_up_]};
        if (get_kind(c) == Kind::padded_average) {
            settings["count_padding"] = {1};
        }
        return get_reference(c).make_call({get_input_shape(c)}, settings);
    }

    const Field kind_ = option(choice("function", {"maximum", "indexed_maximum", "average", "padded_average"}));
    bool is_global_;
    const Field rounds_up_ = declare_flag("round_up");
};

/// The base of the layers that sample a packed image or volume.
class SamplingLayer : public OperatorLayer {
public:
    using OperatorLayer::OperatorLayer;

protected:
    void draw_extents(Case& c, Draw& draw) const {
        c[shape.rank] = draw.between(4, 5);
        c[shape.extents[0]] = draw_batch(draw);
        c[shape.extents[1]] = draw_channels(draw, 10);
        for (int axis = 0; axis < 3; ++axis) {
            const Index extent = c[shape.extents[2 + axis]] = draw.between(1, c[shape.rank] == 4 ? 8 : 4);
            c[output_extents.at(axis)] = draw.one_in(3) ? 2 * extent : draw.between(1, c[shape.rank] == 4 ? 11 : 5);
        }
    }

    [[nodiscard]] Shape get_output_extents(const Case& c) const {
        return reference::slice_shape({c[output_extents[0]], c[output_extents[1]], c[output_extents[2]]}, 0,
                                      static_cast<int>(c[shape.rank]) - 2);
    }

    const ShapeFields shape = declare_shape(4, 5);
    const std::array<Field, 3> output_extents{declare_parameter("o2", 1), declare_parameter("o3", 1),
                                              declare_parameter("o4", 1)};
};

class Interpolation final : public SamplingLayer {
public:
    explicit Interpolation(const HostPointer& host) : SamplingLayer(host, "interpolation", 270) {}

    /// No back end of MNN interpolates a volume linearly, or rounds its coordinates.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[shape.rank] == 4 || c[method_] == 0;
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_extents(c, draw);
        c[method_] = c[shape.rank] == 4 ? draw.one_of({0, 1, 2, 2}) : 0;
        c[coordinates_] = draw.between(0, 2);
        // The planes of a volume are mostly square.
        c[output_extents[2]] = draw.one_in(4) ? c[output_extents[2]] : c[output_extents[1]];
    }
    [[nodiscard]] const Operator& get_reference(const Case& /*c*/) const override { return get_operator("resize"); }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const Shape input = shape.get_shape(c);
        OperatorCall call =
            get_reference(c).make_call({input}, {{"method", {c[method_]}}, {"coordinates", {c[coordinates_]}}});
        call.output_shape = reference::join_shapes({input[0], input[1]}, get_output_extents(c));
        return call;
    }

    const Field method_ = choice("method", {"nearest_below", "nearest", "linear"});
    const Field coordinates_ = choice("coordinates", {"asymmetric", "half_pixel", "align_corners"});
};

class GridSample final : public SamplingLayer {
public:
    explicit GridSample(const HostPointer& host) : SamplingLayer(host, "grid_sample", 270) {}

    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_extents(c, draw);
        c[is_linear_] = draw.between(0, 1);
        c[border_] = draw.one_of({0, 0, 1, 1, 2});
        c[aligns_corners_] = draw.between(0, 1);
    }
    [[nodiscard]] const Operator& get_reference(const Case& /*c*/) const override {
        return get_operator("grid_sample");
    }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const Shape input = shape.get_shape(c);
        const Shape grid =
            reference::join_shapes(reference::join_shapes({input[0]}, get_output_extents(c)), {input.rank() - 2});
        return get_reference(c).make_call(
            {input, grid},
            {{"linear", {c[is_linear_]}}, {"border", {c[border_]}}, {"align_corners", {c[aligns_corners_]}}});
    }

    const Field is_linear_ = choice_of("linear", {0, 1});
    const Field border_ = choice("border", {"zeros", "clamp", "reflection"});
    const Field aligns_corners_ = declare_flag("align_corners");
};

}  // namespace

Contracts list_sampling_layers(const HostPointer& host) {
    return {std::make_shared<Pooling>(host, false), std::make_shared<Pooling>(host, true),
            std::make_shared<Interpolation>(host), std::make_shared<GridSample>(host)};
}

}  // namespace clvet::mnn
