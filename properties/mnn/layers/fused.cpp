#include "properties/mnn/layers/transformer_layer.hpp"
#include "reference/elementwise.hpp"
#include "reference/normalisation.hpp"

namespace clvet::mnn {
namespace {

constexpr ValueRange activation_range{-3, 3};
constexpr ValueRange gain_range{0.5, 2};

/// Rotates the query and the key by tables of cosines and sines, after an optional RMS norm of each head.
class Rope final : public ContractFor<Rope, TransformerLayer> {
public:
    explicit Rope(const HostPointer& host) : ContractFor(host, "rope", 75) {}

    /// Its outputs are not packed, so nothing converts them.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return 2 * c[pairs_] <= c[depth_] && c[field_named("consumer")] == 0;
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape query{c[tokens_], c[heads_], c[depth_]};
        const Shape key{c[tokens_], c[key_heads_], c[depth_]};
        const auto get_gain_shape = [&](Field norm) { return c[norm] == 2 ? Shape{c[depth_]} : Shape{}; };
        return make_problem(c,
                            {make_operand("query", query, activation_range), make_operand("key", key, activation_range),
                             make_operand("cosines", {c[tokens_], c[pairs_]}, {-1, 1}),
                             make_operand("sines", {c[tokens_], c[pairs_]}, {-1, 1}),
                             make_operand("query_gain", get_gain_shape(query_norm_), gain_range),
                             make_operand("key_gain", get_gain_shape(key_norm_), gain_range)},
                            {{"rotated_query", query, Type::f32, {"token", "head", "channel"}},
                             {"rotated_key", key, Type::f32, {"token", "head", "channel"}}},
                            2);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return {rotate_heads(c, in, "query", c[query_norm_] != 0), rotate_heads(c, in, "key", c[key_norm_] != 0)};
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[field_named("consumer")] = 0;
        c[tokens_] = draw.sized(1, 6);
        c[heads_] = draw.between(1, 3);
        c[key_heads_] = draw.between(1, 2);
        c[depth_] = 2 * draw.around(2, 20);
        c[pairs_] = draw.one_in(2) ? c[depth_] / 2 : draw.between(1, c[depth_] / 2);
        c[is_interleaved_] = draw.between(0, 1);
        c[query_norm_] = draw.one_of({0, 0, 1, 2, 2});
        c[key_norm_] = draw.one_in(4) ? draw.between(0, 2) : c[query_norm_];
    }

    template <class S>
    [[nodiscard]] Tensor<S> rotate_heads(const Case& c, const Evaluation<S>& in, const std::string& name,
                                         bool has_norm) const {
        Tensor<S> x = load_operand(in, name);
        if (has_norm) {
            x = reference::normalise<S>({x, load_operand(in, name + "_gain", 1), Tensor<S>({1}), S(epsilon), 2, false},
                                        in.get_math());
        }
        const Tensor<S> cosines = load_operand(in, "cosines");
        const Tensor<S> sines = load_operand(in, "sines");
        Tensor<S> y = x;
        for (Index row = 0; row < x.size() / c[depth_]; ++row) {
            for (Index pair = 0; pair < c[pairs_]; ++pair) {
                const Index angle = row / x.shape[1] * c[pairs_] + pair;
                const Index first = row * c[depth_] + (c[is_interleaved_] != 0 ? 2 * pair : pair);
                const Index second = first + (c[is_interleaved_] != 0 ? 1 : c[pairs_]);
                y[first] = x[first] * cosines[angle] - x[second] * sines[angle];
                y[second] = x[first] * sines[angle] + x[second] * cosines[angle];
            }
        }
        return y;
    }

    const Field tokens_ = parameter("tokens", 1);
    const Field heads_ = parameter("heads", 1);
    const Field key_heads_ = parameter("kv_heads", 1);
    const Field depth_ = parameter("depth", 2);
    const Field pairs_ = parameter("pairs", 1);
    const Field is_interleaved_ = declare_flag("interleaved");
    const Field query_norm_ = choice("query_norm", {"none", "plain", "gain"});
    const Field key_norm_ = choice("key_norm", {"none", "plain", "gain"});
};

/// Each row has two halves, and gives `first * gelu(second)`.
class SplitGelu final : public ContractFor<SplitGelu, TransformerLayer> {
public:
    explicit SplitGelu(const HostPointer& host) : ContractFor(host, "split_gelu", 45) {}

    [[nodiscard]] Problem problem(const Case& c) const override {
        return make_problem(c,
                            {make_operand("input", {c[batch_], c[tokens_], 2 * c[width_]}, activation_range),
                             make_operand("bias", c[has_bias_] != 0 ? Shape{2 * c[width_]} : Shape{}, {-1, 1})},
                            {{"output", {c[batch_], c[tokens_], c[width_]}, Type::f32, {"batch", "token", "channel"}}},
                            1);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> x =
            reference::apply_binary("+", load_operand(in, "input"), load_operand(in, "bias"), in.get_math());
        std::array halves{Tensor<S>(in.problem.outputs[0].shape), Tensor<S>(in.problem.outputs[0].shape)};
        for (Index index = 0; index < x.size(); ++index) {
            halves.at(index / c[width_] % 2)[index / (2 * c[width_]) * c[width_] + index % c[width_]] = x[index];
        }
        return only(reference::apply_binary("*", halves[0], reference::apply_unary("gelu", halves[1], in.get_math()),
                                            in.get_math()));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[batch_] = draw_batch(draw);
        c[tokens_] = draw.sized(1, 6);
        c[width_] = draw.one_in(3) ? 16 * draw.between(1, 3) : draw_channels(draw);
        c[has_bias_] = draw.between(0, 1);
    }

    const Field batch_ = parameter("n", 1);
    const Field tokens_ = parameter("tokens", 1);
    const Field width_ = parameter("width", 1);
    const Field has_bias_ = declare_flag("bias");
};

/// A norm of packed rows, fused with an operation on a second input of the same shape.
class FusedNorm : public TransformerLayer {
public:
    using TransformerLayer::TransformerLayer;

protected:
    [[nodiscard]] Problem make_norm_problem(const Case& c, Index row_count,
                                            std::initializer_list<std::string_view> output_names) const {
        const Shape shape{row_count, c[width]};
        const Shape affine = c[is_affine] != 0 ? Shape{c[width]} : Shape{};
        std::vector<Output> outputs;
        for (const std::string_view name : output_names) {
            outputs.push_back({name, shape, Type::f32, {"row", "channel"}});
        }
        Problem layer =
            make_problem(c,
                         {make_operand("input", shape, activation_range), make_operand("other", shape, {-2, 3}),
                          make_operand("weight", affine, gain_range), make_operand("bias", affine, {-1, 1})},
                         std::move(outputs), 1);
        // MNN's norms sum in float in every precision.
        layer.accumulator = Type::f32;
        return layer;
    }

    template <class S>
    [[nodiscard]] static Tensor<S> normalise_rows(const Tensor<S>& x, const Evaluation<S>& in, bool subtracts_mean) {
        return reference::normalise<S>(
            {x, load_operand(in, "weight", 1), load_operand(in, "bias"), S(epsilon), 1, subtracts_mean}, in.get_math());
    }

    void draw_norm(Case& c, Draw& draw) const {
        c[tokens] = draw.one_in(6) ? draw.sized(1, 40) : draw.sized(1, 5);
        c[width] = draw_channels(draw, draw.one_in(3) ? 200 : 40);
        c[is_affine] = !draw.one_in(3);
    }

    const Field tokens = parameter("tokens", 1);
    const Field width = parameter("width", 1);
    const Field is_affine = declare_flag("affine");
};

/// `sum = input + other` and `output = norm(sum)`.
class ResidualNorm final : public ContractFor<ResidualNorm, FusedNorm> {
public:
    explicit ResidualNorm(const HostPointer& host) : ContractFor(host, "residual_norm", 60) {}

    [[nodiscard]] Problem problem(const Case& c) const override {
        return make_norm_problem(c, c[tokens], {"sum", "output"});
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> sum =
            reference::apply_binary("+", load_operand(in, "input"), load_operand(in, "other"), in.get_math());
        Tensor<S> stored = sum;
        for (S& value : stored.values) {
            value = in.arithmetic.apply_conversion(in.get_math().apply_rounding(value), storage_type(c));
        }
        return {sum, normalise_rows(stored, in, c[is_rms_] == 0)};
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_norm(c, draw);
        c[is_rms_] = !draw.one_in(3);
    }

    const Field is_rms_ = declare_flag("rms");
};

/// `rms_norm(input) * silu(other)`, with a row for each head of each token.
class GatedNorm final : public ContractFor<GatedNorm, FusedNorm> {
public:
    explicit GatedNorm(const HostPointer& host) : ContractFor(host, "gated_norm", 75) {}

    /// MNN's shape inference requires a weight.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return c[is_affine] != 0; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        return make_norm_problem(c, c[tokens] * c[heads_], {"output"});
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        return only(reference::apply_binary("gated_silu", normalise_rows(load_operand(in, "input"), in, false),
                                            load_operand(in, "other"), in.get_math()));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_norm(c, draw);
        c[is_affine] = 1;
        c[heads_] = draw.between(1, 3);
    }

    const Field heads_ = parameter("heads", 1);
};

}  // namespace

Contracts list_fused_layers(const HostPointer& host) {
    return {std::make_shared<Rope>(host), std::make_shared<SplitGelu>(host), std::make_shared<ResidualNorm>(host),
            std::make_shared<GatedNorm>(host)};
}

}  // namespace clvet::mnn
