#include "properties/mnn/layers/layer_contract.hpp"
#include "reference/elementwise.hpp"
#include "reference/reduction.hpp"

namespace clvet::mnn {
namespace {

/// Centres the first input on `mean`, unless that is 0. Data far from zero exposes overflow and cancellation.
Problem shift_input(Problem problem, Index mean) {
    if (mean != 0) {
        problem.inputs[0].range = ValueRange{static_cast<double>(mean) - 2, static_cast<double>(mean) + 2};
    }
    return problem;
}

Index draw_mean(Draw& draw) { return draw.one_in(4) ? draw.one_of({-100, 100}) : 0; }

class Softmax final : public OperatorLayer {
public:
    explicit Softmax(const HostPointer& host) : OperatorLayer(host, "softmax", 480) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return tensor_.admits(c) && c[axis_] < c[tensor_.rank];
    }
    [[nodiscard]] Problem problem(const Case& c) const override {
        return shift_input(OperatorLayer::problem(c), c[mean_]);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        const int long_axis = tensor_.draw_tensor(c, draw, 300);
        c[axis_] = draw.one_in(3) ? draw.between(0, c[tensor_.rank] - 1) : long_axis;
        // MNN leaves the first axis to its CPU.
        c[axis_] = c[axis_] == 0 && c[tensor_.rank] > 1 ? draw.between(0, c[tensor_.rank] - 1) : c[axis_];
        tensor_.draw_inner_alignment(c, draw, c[axis_]);
        c[mean_] = draw_mean(draw);
    }
    [[nodiscard]] const Operator& get_reference(const Case& /*c*/) const override { return get_operator("softmax"); }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        return get_reference(c).make_call({tensor_.get_shape(c)}, {{"axis", {c[axis_]}}});
    }

    const TensorFields tensor_ = declare_tensor(4, Format::nc4hw4);
    const Field axis_ = declare_parameter("axis", 0, 3);
    const Field mean_ = declare_parameter("mean", -1000, 1000);
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
};

/// The adapter gives every norm this epsilon, which is large enough to matter.
constexpr double norm_epsilon = 0x1p-7;

class LayerNorm final : public OperatorLayer {
public:
    explicit LayerNorm(const HostPointer& host) : OperatorLayer(host, "layer_norm", 300) {}

    /// A packed tensor is a matrix, whose rows are normalised.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[axis_] < c[tensor_.rank] && (!tensor_.is_packed(c) || (c[tensor_.rank] == 2 && c[axis_] == 1));
    }
    [[nodiscard]] Problem problem(const Case& c) const override {
        return shift_input(get_reference(c).make_problem(make_call(c), storage_type(c), Type::f32), c[mean_]);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[tensor_.format] = draw.one_of({0, 0, 0, 1, 2});
        c[tensor_.rank] = tensor_.is_packed(c) ? 2 : draw.one_of({1, 2, 3, 4, 4});
        const int long_axis = tensor_.draw_shape(c, draw, 300);
        std::swap(c[tensor_.extents[long_axis]], c[tensor_.extents[c[tensor_.rank] - 1]]);
        c[axis_] = draw.one_in(3) ? c[tensor_.rank] - 1 : draw.between(0, c[tensor_.rank] - 1);
        c[is_rms_] = draw.between(0, 1);
        c[is_affine_] = !draw.one_in(3);
        c[mean_] = draw_mean(draw);
    }
    [[nodiscard]] const Operator& get_reference(const Case& c) const override {
        return get_operator(c[is_rms_] != 0 ? "rms_norm" : "layer_norm");
    }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const Shape shape = tensor_.get_shape(c);
        const Shape affine =
            c[is_affine_] != 0 ? reference::slice_shape(shape, static_cast<int>(c[axis_]), shape.rank()) : Shape{};
        OperatorCall call = get_reference(c).make_call({shape, affine, affine}, {{"axis", {c[axis_]}}});
        call.constants["epsilon"] = norm_epsilon;
        return call;
    }

    const TensorFields tensor_ = declare_tensor(4, Format::nc4hw4);
    const Field axis_ = declare_parameter("axis", 0, 3);
    const Field is_rms_ = declare_flag("rms");
    const Field is_affine_ = declare_flag("affine");
    const Field mean_ = declare_parameter("mean", -1000, 1000);
};

/// Optionally adds a value for each channel of each image first, and applies SiLU last.
class GroupNorm final : public ContractFor<GroupNorm, LayerContract> {
public:
    explicit GroupNorm(const HostPointer& host) : ContractFor(host, "group_norm", 90) {}

    /// Neither image mode nor MNN's CPU back end has this layer.
    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return LayerContract::offers(variant, domain) && !uses_images(variant) && has_feature(transformer_feature);
    }
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = norm_.make_problem(make_call(c), storage_type(c), Type::f32);
        if (c[has_addend_] != 0) {
            layer.inputs.push_back(
                {"addend", {c[batch_], c[groups_], c[group_size_], 1}, storage_type(c), Role::signal});
        }
        return layer;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Tensor<S> x = in.input(0);
        if (c[has_addend_] != 0) {
            const Tensor<S>& addend = in.input(3);
            for (Index index = 0; index < x.size(); ++index) {
                x[index] += reference::get_broadcast(addend, x.shape, index);
            }
        }
        const auto load_operand = [&](std::size_t index) { return index == 0 ? x : in.input(static_cast<int>(index)); };
        Tensor<S> y = norm_.evaluate(make_call(c), in, load_operand, nullptr);
        return only(c[has_silu_] != 0 ? reference::apply_unary("silu", y, in.get_math()) : std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[batch_] = draw_batch(draw);
        c[groups_] = draw.between(1, 4);
        c[group_size_] = draw.sized(1, 6);
        c[height_] = draw.around(4, 8);
        c[width_] = draw.around(4, 8);
        c[has_addend_] = draw.one_in(3);
        c[has_silu_] = draw.between(0, 1);
    }
    [[nodiscard]] OperatorCall make_call(const Case& c) const {
        const Shape affine{c[groups_], c[group_size_], 1};
        OperatorCall call = norm_.make_call(
            {{c[batch_], c[groups_], c[group_size_], c[height_] * c[width_]}, affine, affine}, {{"axis", {2}}});
        call.constants["epsilon"] = norm_epsilon;
        return call;
    }

    const Operator& norm_ = get_operator("layer_norm");
    const Field batch_ = declare_parameter("n", 1);
    const Field groups_ = declare_parameter("groups", 1);
    const Field group_size_ = declare_parameter("group_size", 1);
    const Field height_ = declare_parameter("h", 1);
    const Field width_ = declare_parameter("w", 1);
    const Field has_addend_ = declare_flag("addend");
    const Field has_silu_ = declare_flag("silu");
};

class Reduction final : public ContractFor<Reduction, LayerContract> {
public:
    explicit Reduction(const HostPointer& host) : ContractFor(host, "reduction", 420) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        using enum reference::Reduction;
        return c[axes_] < Index{1} << c[tensor_.rank] &&
               (c[type_] == 0 || (get_kind(c) != mean && get_kind(c) != product));
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        using enum reference::Reduction;
        const Shape shape = tensor_.get_shape(c);
        const Shape reduced = reference::get_reduced_shape(shape, get_axes(c));
        const Index term_count = count_elements(shape) / count_elements(reduced);
        const bool is_sum = get_kind(c) == sum;
        Input input = make_input(c, c[type_], "input", shape,
                                 is_sum ? 31 - std::bit_width(static_cast<std::uint64_t>(term_count)) : 31);
        input.range = get_kind(c) == product ? ValueRange{0.75, 1.25} : input.range;
        // The result of one axis is stored before the next is reduced.
        const Type accumulator = get_axes(c).count() > 1 ? storage_type(c) : get_accumulator(c);
        const bool is_real = c[type_] == 0;
        return shuffle_input({.inputs = {input},
                              .outputs = {{"output", reduced, input.type, {}}},
                              .terms = is_real ? term_count : 0,
                              .accumulator = is_real ? accumulator : Type::f64,
                              .is_nonlinear = get_kind(c) == mean});
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return only(reference::reduce_axes<S>(in.input(0), get_axes(c), get_kind(c), in.get_math()));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        const int long_axis = tensor_.draw_tensor(c, draw, 300);
        c[axes_] = draw.one_in(2) ? Index{1} << long_axis : draw.between(1, (Index{1} << c[tensor_.rank]) - 1);
        c[kind_] = draw.between(0, 4);
        c[type_] = draw.one_of({0, 0, 0, 1, 2});
        c[keeps_axes_] = draw.between(0, 1);
    }
    [[nodiscard]] reference::AxisSet get_axes(const Case& c) const { return static_cast<std::uint64_t>(c[axes_]); }
    [[nodiscard]] reference::Reduction get_kind(const Case& c) const {
        return static_cast<reference::Reduction>(c[kind_]);
    }

    const TensorFields tensor_ = declare_tensor(4, Format::nhwc);
    const Field kind_ = choice("function", {"sum", "mean", "maximum", "minimum", "prod"});
    const Field type_ = declare_element_type();
    /// Bit i is set if axis i is reduced.
    const Field axes_ = declare_parameter("axes", 1, 15);
    const Field keeps_axes_ = declare_flag("keep_axes");
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
};

class CumulativeSum final : public ContractFor<CumulativeSum, LayerContract> {
public:
    explicit CumulativeSum(const HostPointer& host) : ContractFor(host, "cumulative_sum", 60) {}

    /// A session has no memory for an input on which nothing depends.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[axis_] < c[shape_.rank] && c[shape_.extents[c[axis_]]] > c[is_exclusive_];
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape shape = shape_.get_shape(c);
        const Type type = storage_type(c);
        return {{{"input", shape, type, Role::signal}},
                {{"output", shape, type, {}}},
                c[shape_.extents[c[axis_]]],
                get_accumulator(c)};
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return only(reference::accumulate_axis<S>(in.input(0), static_cast<int>(c[axis_]), c[is_exclusive_] != 0,
                                                  c[is_reversed_] != 0));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[shape_.rank] = draw.between(1, 4);
        c[axis_] = shape_.draw_shape(c, draw, 40);
        c[is_exclusive_] = draw.one_in(3);
        c[is_reversed_] = draw.one_in(3);
    }

    const ShapeFields shape_ = declare_shape(1, 4);
    const Field axis_ = declare_parameter("axis", 0, 3);
    const Field is_exclusive_ = declare_flag("exclusive");
    const Field is_reversed_ = declare_flag("reverse");
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
};

/// Arg-max and arg-min along any axis, or top-k along the last.
class Ranking final : public OperatorLayer {
public:
    Ranking(const HostPointer& host, bool is_top_k)
        : OperatorLayer(host, is_top_k ? "top_k" : "argmax", 180), is_top_k_(is_top_k) {}

    void derive(Case& c) const override { c[length_] = c[shape_.extents[get_axis(c)]]; }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return is_top_k_ ? c[k_or_axis_] <= c[length_] : c[k_or_axis_] < c[shape_.rank];
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = OperatorLayer::problem(c);
        layer.inputs[0] = make_input(c, c[type_], "input", layer.inputs[0].shape, 31);
        if (is_top_k_) {
            layer.outputs[1].type = layer.inputs[0].type;
        }
        return shuffle_input(layer);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[shape_.rank] = draw.between(1, is_top_k_ ? 3 : 4);
        const int long_axis = shape_.draw_shape(c, draw, 300);
        c[is_smallest_] = draw.one_in(3);
        c[type_] = draw.one_of({0, 0, 0, 1, 2});
        c[k_or_axis_] = draw.one_in(3) ? draw.between(0, c[shape_.rank] - 1) : long_axis;
        if (is_top_k_) {
            // From the experts of a router to the proposals of a detector.
            const Index length = c[shape_.extents[get_axis(c)]] = draw.around(16, draw.one_of({20, 300, 3000}));
            for (Index axis = 0; axis < get_axis(c); ++axis) {
                c[shape_.extents[axis]] = draw.between(1, 3);
            }
            c[k_or_axis_] = draw.between(1, draw.one_in(2) ? std::min<Index>(length, 10) : length);
        } else {
            shape_.draw_inner_alignment(c, draw, c[k_or_axis_]);
        }
    }
    [[nodiscard]] Index get_axis(const Case& c) const { return is_top_k_ ? c[shape_.rank] - 1 : c[k_or_axis_]; }
    [[nodiscard]] const Operator& get_reference(const Case& c) const override {
        const std::string_view extreme = c[is_smallest_] != 0 ? "argmin" : "argmax";
        return get_operator(is_top_k_ ? "top_k" : extreme);
    }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const Shape shape = shape_.get_shape(c);
        return is_top_k_
                   ? get_reference(c).make_call({shape}, {{"k", {c[k_or_axis_]}}, {"smallest", {c[is_smallest_]}}})
                   : get_reference(c).make_call({shape}, {{"axis", {c[k_or_axis_]}}});
    }

    bool is_top_k_;
    const ShapeFields shape_ = declare_shape(1, 4);
    const Field k_or_axis_ = is_top_k_ ? declare_parameter("k", 1) : declare_parameter("axis", 0, 3);
    const Field is_smallest_ = declare_flag("smallest");
    const Field type_ = declare_element_type();
    const Field length_ = quantity("length");
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
};

}  // namespace

Contracts list_reduction_layers(const HostPointer& host) {
    return {std::make_shared<Softmax>(host),       std::make_shared<LayerNorm>(host),
            std::make_shared<GroupNorm>(host),     std::make_shared<Reduction>(host),
            std::make_shared<CumulativeSum>(host), std::make_shared<Ranking>(host, false),
            std::make_shared<Ranking>(host, true)};
}

}  // namespace clvet::mnn
