#include "properties/mnn/layers/layer_contract.hpp"

namespace clvet::mnn {
namespace {

class MatrixProduct final : public OperatorLayer {
public:
    explicit MatrixProduct(const HostPointer& host) : OperatorLayer(host, "matmul", 300) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[a_batch_] <= 1 || c[b_batch_] <= 1 || c[a_batch_] == c[b_batch_];
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        // Tiled kernels need whole tiles along every axis at once.
        const Index tile = draw.one_in(uses_images(c) ? 10 : 2) ? draw.one_of({32, 64, 128, 128}) : 0;
        c[m_] = tile > 0 ? tile : draw_channels(draw, 20);
        c[n_] = tile > 0 ? draw.one_of({tile, 128, 128}) : draw_channels(draw, 20);
        c[k_] = tile > 0 ? draw.one_of({8, 32, 32, 64}) : draw_channels(draw, 40);
        const Index batch = tile == 0 && draw.one_in(3) ? draw.between(2, 3) : 0;
        c[a_batch_] = draw.one_of({batch, batch, std::min<Index>(batch, 1)});
        c[b_batch_] = draw.one_of({batch, batch, std::min<Index>(batch, 1), 0});
        // The largest tiles are for one layout.
        const bool is_tile_layout = tile > 0 && draw.one_in(4);
        c[transpose_a_] = is_tile_layout || draw.one_in(2);
        c[transpose_b_] = !is_tile_layout && draw.one_in(2);
        c[has_bias_] = draw.between(0, 1);
    }

    [[nodiscard]] const Operator& get_reference(const Case& /*c*/) const override { return get_operator("matmul"); }

    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const auto get_shape = [&](Field batch, Field rows, Field columns, Field transposed) {
            return reference::join_shapes(c[batch] > 0 ? Shape{c[batch]} : Shape{},
                                          c[transposed] != 0 ? Shape{c[columns], c[rows]} : Shape{c[rows], c[columns]});
        };
        return get_reference(c).make_call(
            {get_shape(a_batch_, m_, k_, transpose_a_), get_shape(b_batch_, k_, n_, transpose_b_),
             c[has_bias_] != 0 ? Shape{c[n_]} : Shape{}},
            {{"transpose_a", {c[transpose_a_]}}, {"transpose_b", {c[transpose_b_]}}});
    }

    const Field m_ = declare_parameter("m", 1);
    const Field n_ = declare_parameter("n", 1);
    const Field k_ = declare_parameter("k", 1);
    /// 0 for an operand without a batch axis.
    const Field a_batch_ = declare_parameter("a_batch", 0);
    const Field b_batch_ = declare_parameter("b_batch", 0);
    const Field transpose_a_ = declare_flag("transpose_a");
    const Field transpose_b_ = declare_flag("transpose_b");
    const Field has_bias_ = declare_flag("bias");
    const Field constant_second_ = declare_spelling("constant_second", 3);
};

/// y = x * scale + bias, or PReLU, with a factor for each channel.
class ChannelScale final : public ContractFor<ChannelScale, LayerContract> {
public:
    ChannelScale(const HostPointer& host, bool is_prelu)
        : ContractFor(host, is_prelu ? "prelu" : "scale", is_prelu ? 90 : 60), is_prelu_(is_prelu) {}

    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape shape = shape_.get_shape(c);
        const Type type = storage_type(c);
        Problem layer{.inputs = {{"input", shape, type, Role::signal}, {"scale", {shape[1]}, type, Role::weight}},
                      .outputs = {{"output", shape, type, {"batch", "channel", "row", "column"}}},
                      .terms = 1,
                      .accumulator = get_accumulator(c)};
        if (!is_prelu_) {
            layer.inputs.push_back({"bias", {shape[1]}, type, Role::addend});
        }
        return layer;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Tensor<S> y = in.input(0);
        const Tensor<S>& scale = in.input(1);
        const Tensor<S> bias = is_prelu_ ? Tensor<S>(scale.shape) : Tensor<S>(in.input(2));
        const Index area = c[shape_.extents[2]] * c[shape_.extents[3]];
        for (Index index = 0; index < y.size(); ++index) {
            const Index channel = index / area % scale.size();
            if (!is_prelu_ || reference::get_real(y[index]) < 0) {
                y[index] = y[index] * scale[channel] + bias[channel];
            }
        }
        return only(std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[shape_.rank] = 4;
        shape_.draw_shape(c, draw, 20);
        c[shape_.extents[1]] = draw_channels(draw);
    }

    bool is_prelu_;
    const ShapeFields shape_ = declare_shape(4, 4);
};

}  // namespace

Contracts list_product_layers(const HostPointer& host) {
    return {std::make_shared<MatrixProduct>(host), std::make_shared<ChannelScale>(host, false),
            std::make_shared<ChannelScale>(host, true)};
}

}  // namespace clvet::mnn
