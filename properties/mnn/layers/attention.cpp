#include "properties/mnn/layers/transformer_layer.hpp"
#include "reference/softmax.hpp"

namespace clvet::mnn {
namespace {

/// Scores then have a spread of about 1, so that every key has some weight and no two have the same.
constexpr ValueRange query_range{-1.5, 1.5};

template <class S>
S compute_score_scale(Index depth, const BoundedMath<S>& math) {
    return math.load_constant(1 / std::sqrt(static_cast<double>(depth)));
}

/// Tensors are [batch, heads, tokens, depth] here, and MNN stores the heads inside the tokens.
class Attention final : public ContractFor<Attention, SequenceLayer> {
public:
    explicit Attention(const HostPointer& host) : ContractFor(host, "attention", 360) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        const bool has_one_step = count_tokens(c) == c[prefill];
        const bool is_packed = c[packs_value_] + c[packs_output_] > 0;
        return (c[has_cache_] != 0 || (has_one_step && get_mask(c) != Mask::scalar)) &&
               (c[erased_] == 0 ? c[kept_] == 0 : !has_one_step && c[erased_] + c[kept_] <= c[prefill]) &&
               (c[batch_] == 1 || (c[has_cache_] == 0 && !is_packed)) &&
               (c[has_sinks_] == 0 || get_mask(c) != Mask::none) &&
               (c[cross_keys_] == 0 || (c[has_cache_] == 0 && is_bidirectional(c)));
    }
    void derive(Case& c) const override {
        c[depth_remainder_] = c[depth_] % 4 != 0 ? 2 : c[depth_] % 8 / 4;
        c[has_single_token_step_] = c[prefill] == 1 || c[extension] == 1 || c[decodes] > 0;
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Index token_count = count_tokens(c);
        const Shape query{c[batch_], c[key_heads_] * c[group_], token_count, c[depth_]};
        const Shape key{c[batch_], c[key_heads_], count_keys(c), c[depth_]};
        const bool has_bias = get_mask(c) == Mask::additive || get_mask(c) == Mask::triangular;
        return make_problem(c,
                            {make_operand("query", query, query_range), make_operand("key", key, query_range),
                             make_operand("value", key, {-1, 2}),
                             make_operand("bias", has_bias ? Shape{token_count, key[2]} : Shape{}, {-2, 2}),
                             make_operand("sinks", c[has_sinks_] != 0 ? Shape{query[1]} : Shape{}, {-1, 2})},
                            {{"output", query, Type::f32, {"batch", "head", "token", "channel"}}}, 2 * key[2]);
    }

    [[nodiscard]] Launch launch(const Case& c) const override {
        Launch call = HostContract::launch(c);
        for (Argument& argument : call.arguments) {
            if (const Shape shape = argument.layout.shape(); shape.rank() == 4) {
                argument.layout = make_permuted_layout(shape, {0, 2, 1, 3});
            }
        }
        return call;
    }

    /// All steps are one attention over all tokens, in which a mask hides the keys that a step does not have. A sink
    /// is one more key, of zeros, whose score comes from the mask.
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Index token_count = count_tokens(c);
        const Tensor<S> query = load_operand(in, "query");
        const Tensor<S> bias = load_operand(in, "bias");
        const Tensor<S> sinks = load_operand(in, "sinks", -HUGE_VAL);
        const Index key_count = count_keys(c);
        Tensor<S> mask({query.shape[1], token_count, key_count + 1}, S(-HUGE_VAL));
        for (Index row = 0; row < query.shape[1] * token_count; ++row) {
            const Index token = row % token_count;
            for (Index key = 0; key < key_count; ++key) {
                if (c[cross_keys_] > 0 || is_visible(c, token, key)) {
                    mask[row * (key_count + 1) + key] = bias[(token * key_count + key) % bias.size()];
                }
            }
            mask[row * (key_count + 1) + key_count] = sinks[row / token_count % sinks.size()];
        }
        return only(reference::compute_attention<S>(
            {query, append_zero_token(load_operand(in, "key")), append_zero_token(load_operand(in, "value")), mask,
             compute_score_scale(c[depth_], in.get_math())},
            in.get_math()));
    }

private:
    /// A scalar means causal, as does no mask if there is a cache. The last two are causal planes of floats and ints.
    enum class Mask : std::uint8_t { none, scalar, additive, triangular, integer };

    void draw_layer(Case& c, Draw& draw) const override {
        draw_steps(c, draw, draw.one_in(5) ? 70 : 36);
        c[has_cache_] = !draw.one_in(3);
        c[mask_] = draw.one_of({0, 1, 1, 2, 3, 3, 4});
        c[batch_] = 1;
        c[key_heads_] = draw.between(1, 2);
        // Both are macros of the kernels.
        c[group_] = draw.one_of({1, 2, 2, 3});
        c[depth_] = draw.one_of({6, 8, 8, 12, 16, 32});
        c[has_sinks_] = get_mask(c) != Mask::none && draw.one_in(6);
        if (draw.one_in(2)) {
            // Only then does the tuner try the prefill that uses GEMM, which wins in about one case of five.
            c[prefill] = draw.between(17, 36);
            c[mask_] = std::to_underlying(draw.one_in(2) ? Mask::additive : Mask::triangular);
            c[tuning] = draw.between(1, 2);
            c[has_sinks_] = 0;
        }
        if (c[has_cache_] == 0) {
            c[extension] = c[decodes] = 0;
            c[batch_] = draw_batch(draw);
            if (draw.one_in(2)) {
                c[cross_keys_] = draw.around(4, 40);
                c[mask_] = std::to_underlying(get_mask(c) == Mask::none ? Mask::none : Mask::additive);
            }
        } else if (count_tokens(c) > c[prefill] && draw.one_in(3)) {
            c[erased_] = draw.between(1, c[prefill]);
            c[kept_] = draw.one_in(2) ? 0 : draw.between(0, c[prefill] - c[erased_]);
        }
        c[packs_value_] = c[batch_] == 1 && draw.one_in(4);
        c[packs_output_] = c[batch_] == 1 && draw.one_in(4);
    }

    [[nodiscard]] Mask get_mask(const Case& c) const { return static_cast<Mask>(c[mask_]); }

    [[nodiscard]] Index count_keys(const Case& c) const {
        return c[cross_keys_] > 0 ? c[cross_keys_] : count_tokens(c);
    }

    [[nodiscard]] bool is_bidirectional(const Case& c) const {
        return get_mask(c) == Mask::additive || (get_mask(c) == Mask::none && c[has_cache_] == 0);
    }

    [[nodiscard]] bool is_visible(const Case& c, Index token, Index key) const {
        const Index erased_end = c[prefill] - c[kept_];
        const bool is_erased = token >= c[prefill] && key >= erased_end - c[erased_] && key < erased_end;
        return !is_erased && key < (is_bidirectional(c) ? find_step_end(c, token) : token + 1);
    }

    template <class S>
    [[nodiscard]] static Tensor<S> append_zero_token(const Tensor<S>& tensor) {
        Shape shape = tensor.shape;
        const Index plane_size = shape[2]++ * shape[3];
        Tensor<S> extended(shape);
        for (Index index = 0; index < tensor.size(); ++index) {
            extended[index + index / plane_size * shape[3]] = tensor[index];
        }
        return extended;
    }

    const Field has_cache_ = choice_of("cache", {1, 0});
    const Field mask_ = choice("mask", {"none", "scalar", "additive", "triangular", "integer"});
    const Field batch_ = parameter("n", 1);
    const Field key_heads_ = parameter("kv_heads", 1);
    const Field group_ = parameter("group", 1);
    const Field depth_ = parameter("depth", 1);
    /// After the first step, this many tokens leave the cache, and `kept` tokens after them stay.
    const Field erased_ = parameter("erased", 0);
    const Field kept_ = parameter("kept", 0);
    const Field has_sinks_ = declare_flag("sinks");
    const Field packs_value_ = declare_flag("packed_value");
    const Field packs_output_ = declare_flag("packed_output");
    /// Of cross-attention, the number of keys. With 0 there is one for each token.
    const Field cross_keys_ = declare_parameter("cross_keys", 0);
    /// 0 for a multiple of 8, 1 for another multiple of 4, and otherwise 2.
    const Field depth_remainder_ = feature("depth_remainder", 2);
    const Field has_single_token_step_ = feature("single_token");
};

/// FmhaV2. Its one input interleaves the query, key and value of each head.
class SelfAttention final : public ContractFor<SelfAttention, TransformerLayer> {
public:
    explicit SelfAttention(const HostPointer& host) : ContractFor(host, "self_attention", 60) {}

    void derive(Case& c) const override {
        c[has_token_remainder_] = c[tokens_] % 4 != 0;
        c[has_depth_remainder_] = c[depth_] % 4 != 0;
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape shape{c[batch_], c[heads_], c[tokens_], c[depth_]};
        return make_problem(c, {make_operand("input", reference::join_shapes({3}, shape), {-1, 1.5})},
                            {{"output", shape, Type::f32, {"batch", "head", "token", "channel"}}}, 2 * c[tokens_]);
    }

    [[nodiscard]] Launch launch(const Case& c) const override {
        Launch call = HostContract::launch(c);
        call.arguments[0].layout = make_permuted_layout(call.arguments[0].layout.shape(), {1, 3, 2, 0, 4});
        call.arguments[1].layout = make_permuted_layout(call.arguments[1].layout.shape(), {0, 2, 1, 3});
        return call;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> input = load_operand(in, "input");
        const auto get_third = [&, size = input.size() / 3](Index index) {
            const auto first = input.values.begin() + index * size;
            return Tensor<S>(in.problem.outputs[0].shape, std::vector(first, first + size));
        };
        return only(reference::compute_attention<S>(
            {get_third(0), get_third(1), get_third(2), Tensor<S>({1}), compute_score_scale(c[depth_], in.get_math())},
            in.get_math()));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[batch_] = draw.between(1, 2);
        c[heads_] = draw.between(1, 2);
        c[tokens_] = draw.around(draw.one_of({4, 32}), 40);
        c[depth_] = draw.around(draw.one_of({4, 8}), 36);
    }

    const Field batch_ = parameter("n", 1);
    const Field heads_ = parameter("heads", 1);
    const Field tokens_ = parameter("tokens", 1);
    const Field depth_ = parameter("depth", 1);
    const Field has_token_remainder_ = feature("token_remainder");
    const Field has_depth_remainder_ = feature("depth_remainder");
};

}  // namespace

Contracts list_attention_layers(const HostPointer& host) {
    return {std::make_shared<Attention>(host), std::make_shared<SelfAttention>(host)};
}

}  // namespace clvet::mnn
