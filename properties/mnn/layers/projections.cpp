#include "properties/mnn/layers/transformer_layer.hpp"
#include "reference/elementwise.hpp"
#include "reference/quantised.hpp"

namespace clvet::mnn {
namespace {

/// A layer with several quantised matrices for one input. The operands hold them one after another.
class ProjectionLayer : public TransformerLayer {
public:
    using TransformerLayer::TransformerLayer;

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return TransformerLayer::offers(variant, domain) && has_feature(low_memory_feature);
    }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[block] == 0 || c[channels] % c[block] == 0;
    }

protected:
    void draw_projection(Case& c, Draw& draw) const {
        c[is_gated] = draw.between(0, 1);
        c[bits] = draw.one_of({4, 4, 4, 8});
        c[is_asymmetric] = draw.between(0, 1);
        c[block] = draw.one_of({0, 32});
        c[channels] = c[block] == 0 && draw.one_in(2) ? draw_channels(draw, 40) : 32 * draw.between(1, 3);
        c[outputs] = draw.one_in(4) ? draw_channels(draw, 20) : 8 * draw.between(1, 3);
    }

    [[nodiscard]] Problem make_projection_problem(const Case& c, Index input_rows, Index weight_rows,
                                                  const Shape& output) const {
        const Shape table{weight_rows, c[block] == 0 ? 1 : c[channels] / c[block]};
        const OperatorCall call{{{input_rows, c[channels]},
                                 {weight_rows, c[channels]},
                                 table,
                                 c[is_asymmetric] != 0 ? table : Shape{},
                                 {weight_rows}}};
        Problem layer = get_operator("quantised_product")
                            .make_problem(call, storage_type(c), storage_type(c), static_cast<int>(c[bits]));
        layer.outputs[0].shape = output;
        layer.is_nonlinear = c[is_gated] != 0 || storage_type(c) == Type::f16;
        return layer;
    }

    /// The product of each input row with every matrix.
    template <class S>
    [[nodiscard]] Tensor<S> multiply_all(const Case& c, const Evaluation<S>& in) const {
        const Type type = storage_type(c);
        reference::Quantised<S> weights{.codes = in.codes(1),
                                        .bits = in.problem.code_bits,
                                        .scale = load_operand(in, "scale"),
                                        .offset = c[is_asymmetric] != 0 ? load_operand(in, "offset") : Tensor<S>(),
                                        .computed_in = type,
                                        .used_in = type};
        add_table_error(weights, in.arithmetic);
        return reference::multiply_quantised(load_operand(in, "input"), weights, load_operand(in, "bias"),
                                             in.arithmetic);
    }

    /// Returns `count` results for each row. A gated row has `count` gates, and then the values that they scale.
    template <class S, class GetElement>
    [[nodiscard]] Results<S> gather_results(const Case& c, const Evaluation<S>& in, Index count,
                                            const GetElement& get_element) const {
        std::array parts{Tensor<S>(in.problem.outputs[0].shape), Tensor<S>(in.problem.outputs[0].shape)};
        for (Index part = 0; part <= c[is_gated]; ++part) {
            for (Index index = 0; index < parts[0].size(); ++index) {
                parts.at(part)[index] = get_element(index / count, part * count + index % count);
            }
        }
        return only(c[is_gated] != 0 ? reference::apply_binary("gated_silu", parts[1], parts[0], in.get_math())
                                     : std::move(parts[0]));
    }

    const Field tokens = parameter("tokens", 1);
    const Field channels = parameter("ic", 1);
    const Field outputs = parameter("oc", 1);
    const Field is_gated = declare_flag("gated");
    const Field bits = choice_of("bits", {8, 4});
    const Field is_asymmetric = declare_flag("asymmetric");
    /// Input channels for each scale; 0 for all.
    const Field block = choice_of("block", {0, 32});
};

/// Projections of one input, whose results are concatenated. The first has `extra_oc` more outputs, as a query's has.
class FusedLinear final : public ContractFor<FusedLinear, ProjectionLayer> {
public:
    explicit FusedLinear(const HostPointer& host) : ContractFor(host, "fused_linear", 120) {}

    [[nodiscard]] bool admits(const Case& c, Domain domain) const override {
        return ProjectionLayer::admits(c, domain) && (c[is_gated] == 0 || (c[count_] == 2 && c[extra_outputs_] == 0));
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Index row_count = c[count_] * c[outputs] + c[extra_outputs_];
        return make_projection_problem(c, c[tokens], row_count, {c[tokens], c[is_gated] != 0 ? c[outputs] : row_count});
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> products = multiply_all(c, in);
        return gather_results(c, in, in.problem.outputs[0].shape[1],
                              [&](Index token, Index column) { return products[token * products.shape[1] + column]; });
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_projection(c, draw);
        // Only a single token has a fused kernel.
        c[tokens] = draw.one_in(4) ? draw.sized(2, 6) : 1;
        c[count_] = c[is_gated] != 0 ? 2 : draw.between(2, 5);
        c[extra_outputs_] = c[is_gated] != 0 ? 0 : 8 * draw.between(0, 2);
    }

    const Field count_ = parameter("projections", 2, 5);
    const Field extra_outputs_ = parameter("extra_oc", 0);
};

/// A mixture of experts: each token has `slots` indices, and each index selects a matrix.
class IndexedLinear final : public ContractFor<IndexedLinear, ProjectionLayer> {
public:
    explicit IndexedLinear(const HostPointer& host) : ContractFor(host, "indexed_linear", 120) {}

    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = make_projection_problem(c, c[tokens] * (c[has_slot_inputs_] != 0 ? c[slots_] : 1),
                                                c[experts_] * count_expert_rows(c), {c[tokens], c[slots_], c[outputs]});
        layer.inputs.push_back({"indices",
                                {c[tokens], c[slots_]},
                                Type::i32,
                                Role::copied,
                                false,
                                ValueRange{0, static_cast<double>(c[experts_] - 1)}});
        return layer;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> products = multiply_all(c, in);
        const Tensor<S> indices = load_operand(in, "indices");
        return gather_results(c, in, c[outputs], [&](Index slot, Index column) {
            const Index row = c[has_slot_inputs_] != 0 ? slot : slot / c[slots_];
            const auto expert = static_cast<Index>(reference::get_real(indices[slot]));
            return products[row * products.shape[1] + expert * count_expert_rows(c) + column];
        });
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_projection(c, draw);
        // The kernels change at 5 tokens, and at 8 slots for each expert.
        c[tokens] = draw.one_of({1, 4, 5, 9, 17, 25});
        c[experts_] = draw.between(2, 3);
        c[slots_] = draw.between(1, 2);
        c[has_slot_inputs_] = draw.between(0, 1);
    }

    [[nodiscard]] Index count_expert_rows(const Case& c) const { return c[outputs] * (1 + c[is_gated]); }

    const Field experts_ = parameter("experts", 1);
    const Field slots_ = parameter("slots", 1);
    const Field has_slot_inputs_ = declare_flag("slot_inputs");
};

}  // namespace

Contracts list_projection_layers(const HostPointer& host) {
    return {std::make_shared<FusedLinear>(host), std::make_shared<IndexedLinear>(host)};
}

}  // namespace clvet::mnn
