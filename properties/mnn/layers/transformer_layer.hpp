#pragma once

#include "properties/mnn/layers/layer_contract.hpp"

namespace clvet::mnn {

/// A fused layer of a transformer. MNN has these in buffer mode only.
class TransformerLayer : public LayerContract {
public:
    using LayerContract::LayerContract;

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return LayerContract::offers(variant, domain) && !uses_images(variant) && has_feature(transformer_feature);
    }
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] bool is_transfer_kernel(std::string_view name) const final {
        return name.starts_with("buffer_") || name.starts_with("raster_");
    }

protected:
    static constexpr double epsilon = 0x1p-7;

    /// These layers store intermediate results, and so may round any step to the storage type.
    [[nodiscard]] static Problem make_problem(const Case& c, std::vector<Input> inputs, std::vector<Output> outputs,
                                              Index term_count) {
        std::erase_if(inputs, [](const Input& operand) { return operand.shape.rank() == 0; });
        for (Input& operand : inputs) {
            operand.type = storage_type(c);
        }
        for (Output& result : outputs) {
            result.type = storage_type(c);
        }
        return {.inputs = std::move(inputs),
                .outputs = std::move(outputs),
                .terms = term_count,
                .accumulator = storage_type(c),
                .is_nonlinear = true};
    }

    /// A shape of rank 0 omits the operand.
    [[nodiscard]] static Input make_operand(std::string_view name, const Shape& shape, ValueRange range) {
        return {name, shape, Type::f32, Role::copied, false, range};
    }

    /// The operand `name`, or one element with `fallback` if the case omits it.
    template <class S>
    [[nodiscard]] static Tensor<S> load_operand(const Evaluation<S>& in, std::string_view name, double fallback = 0) {
        const auto found = std::ranges::find(in.problem.inputs, name, &Input::name);
        return found == in.problem.inputs.end()
                   ? Tensor<S>({1}, S(fallback))
                   : Tensor<S>(in.input(static_cast<int>(found - in.problem.inputs.begin())));
    }
};

/// A layer with a state, which one case runs several times: on `prefill` tokens, then on `extension` more if that is
/// not 0, and then on one token at a time.
class SequenceLayer : public TransformerLayer {
public:
    using TransformerLayer::TransformerLayer;

    [[nodiscard]] bool has_state(const Case& c) const final { return count_tokens(c) > c[prefill]; }

protected:
    [[nodiscard]] Index count_tokens(const Case& c) const { return c[prefill] + c[extension] + c[decodes]; }

    /// The index after the last token of the step that has `token`.
    [[nodiscard]] Index find_step_end(const Case& c, Index token) const {
        return token < c[prefill] ? c[prefill] : std::max(token + 1, c[prefill] + c[extension]);
    }

    void draw_steps(Case& c, Draw& draw, Index max_prefill) const {
        c[prefill] = draw.one_in(6) ? 1 : draw.around(draw.one_of({4, 16}), max_prefill);
        c[extension] = draw.one_in(2) ? 0 : draw.sized(2, 18);
        c[decodes] = draw.between(0, 3);
    }

    const Field prefill = parameter("prefill", 1);
    const Field extension = parameter("extension", 0);
    const Field decodes = parameter("decodes", 0, 64);
};

/// The dense layout in which the axes of `shape` are stored in `order`, outermost first.
inline Layout make_permuted_layout(const Shape& shape, const Shape& order) {
    Layout layout = Layout::dense(shape);
    Index stride = 1;
    for (int position = order.rank() - 1; position >= 0; --position) {
        Axis& axis = layout.axes[static_cast<int>(order[position])];
        axis.stride = std::exchange(stride, stride * axis.extent);
    }
    return layout;
}

Contracts list_attention_layers(const HostPointer& host);
Contracts list_fused_layers(const HostPointer& host);
Contracts list_projection_layers(const HostPointer& host);
Contracts list_recurrent_layers(const HostPointer& host);

}  // namespace clvet::mnn
