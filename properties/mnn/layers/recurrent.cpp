#include <numeric>
#include <span>

#include "properties/mnn/layers/transformer_layer.hpp"
#include "reference/elementwise.hpp"

namespace clvet::mnn {
namespace {

/// The two kinds of MNN's LinearAttention. Both start with a causal convolution of each channel over the tokens.
class RecurrentLayer : public SequenceLayer {
public:
    using SequenceLayer::SequenceLayer;

    /// Packed tensors have no axis for the batch.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return c[is_packed] == 0 || c[batch] == 1;
    }

protected:
    void draw_recurrence(Case& c, Draw& draw) const {
        draw_steps(c, draw, 36);
        c[is_packed] = draw.between(0, 1);
        c[batch] = c[is_packed] != 0 ? 1 : draw.between(1, 2);
        c[taps] = draw.one_of({1, 2, 3, 4, 4});
    }

    /// Convolves `x`, which is [batch, tokens, channels], with the operand "filter". Earlier tokens count as zeros.
    template <class S>
    [[nodiscard]] Tensor<S> convolve_tokens(const Case& c, const Evaluation<S>& in, const Tensor<S>& x) const {
        const Tensor<S> filter = load_operand(in, "filter");
        const Index channel_count = x.shape[2];
        Tensor<S> y(x.shape);
        for (Index index = 0; index < x.size(); ++index) {
            const Index token = index / channel_count % x.shape[1];
            for (Index delay = 0; delay < std::min(c[taps], token + 1); ++delay) {
                y[index] +=
                    x[index - delay * channel_count] * filter[(index % channel_count + 1) * c[taps] - 1 - delay];
            }
            y[index] = in.get_math().apply_rounding(y[index]);
        }
        return y;
    }

    const Field batch = parameter("n", 1);
    const Field taps = parameter("taps", 1);
    const Field is_packed = declare_flag("packed");
};

/// Each token has three parts b, c and x, and gives `c * convolve(b * x)`.
class ShortConvolution final : public ContractFor<ShortConvolution, RecurrentLayer> {
public:
    explicit ShortConvolution(const HostPointer& host) : ContractFor(host, "short_convolution", 45) {}

    [[nodiscard]] Problem problem(const Case& c) const override {
        return make_problem(
            c,
            {make_operand("input", {c[batch], count_tokens(c), 3 * c[width_]}, {-2, 2}),
             make_operand("filter", {c[width_], 1, c[taps]}, {-1, 1})},
            {{"output", {c[batch], count_tokens(c), c[width_]}, Type::f32, {"batch", "token", "channel"}}}, c[taps]);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Tensor<S> input = load_operand(in, "input");
        const auto get_part = [&](Index part, Index index) {
            return input[(index / c[width_] * 3 + part) * c[width_] + index % c[width_]];
        };
        Tensor<S> y(in.problem.outputs[0].shape);
        for (Index index = 0; index < y.size(); ++index) {
            y[index] = get_part(0, index) * get_part(2, index);
        }
        y = convolve_tokens(c, in, y);
        for (Index index = 0; index < y.size(); ++index) {
            y[index] = y[index] * get_part(1, index);
        }
        return only(std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_recurrence(c, draw);
        c[width_] = draw_channels(draw, 20);
        if (count_tokens(c) <= 8 && draw.one_in(4)) {
            // A real model's width, at which arrays of one element for each channel exceed the local memory.
            c[width_] = 2048;
        }
    }

    const Field width_ = parameter("width", 1);
};

/// The gated delta rule. With q, k and v from `silu(convolve(input))`, each token of each head does
/// `state *= exp(gate); state += k * beta * (v - state * k); output = state * q / sqrt(key_depth)`.
class GatedDelta final : public ContractFor<GatedDelta, RecurrentLayer> {
public:
    explicit GatedDelta(const HostPointer& host) : ContractFor(host, "gated_delta", 150) {}

    void derive(Case& c) const override {
        c[is_chunked_] = c[key_depth_] == c[value_depth_] && c[prefill] + c[extension] > 1;
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape heads{c[batch], count_tokens(c), c[key_heads_] * c[group_]};
        const Index channel_count = 2 * c[key_heads_] * c[key_depth_] + heads[2] * c[value_depth_];
        // In these ranges the state contracts, and so does its bound.
        return make_problem(c,
                            {make_operand("input", {heads[0], heads[1], channel_count}, {-1, 1}),
                             make_operand("filter", {channel_count, 1, c[taps]}, {-1, 1}),
                             make_operand("gate", heads, {-1, -0.125}), make_operand("beta", heads, {0.125, 0.875})},
                            {{"output",
                              reference::join_shapes(heads, {c[value_depth_]}),
                              Type::f32,
                              {"batch", "token", "head", "channel"}}},
                            4 * c[key_depth_]);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const BoundedMath<S> math = in.get_math();
        const Tensor<S> x = reference::apply_unary("silu", convolve_tokens(c, in, load_operand(in, "input")), math);
        const Tensor<S> decays = reference::apply_unary("exp", load_operand(in, "gate"), math);
        const Tensor<S> betas = load_operand(in, "beta");
        const S scale = math.load_constant(1 / std::sqrt(static_cast<double>(c[key_depth_])));
        const Index head_count = decays.shape[2];
        const Index key_width = c[key_heads_] * c[key_depth_];
        Tensor<S> y(in.problem.outputs[0].shape);
        Tensor<S> states({c[batch] * head_count, c[value_depth_], c[key_depth_]});
        for (Index step = 0; step < decays.size(); ++step) {
            const Index head = step % head_count;
            const S* const token = &x[step / head_count * x.shape[2]];
            const std::vector<S> query = load_head(c, token + head / c[group_] * c[key_depth_], math);
            const std::vector<S> key = load_head(c, token + key_width + head / c[group_] * c[key_depth_], math);
            const Index state_index = step / (head_count * x.shape[1]) * head_count + head;
            for (Index channel = 0; channel < c[value_depth_]; ++channel) {
                const std::span state(&states[(state_index * c[value_depth_] + channel) * c[key_depth_]], key.size());
                update_state(state, key, token[2 * key_width + head * c[value_depth_] + channel], decays[step],
                             betas[step], in);
                y[step * c[value_depth_] + channel] = compute_dot<S>(state, query) * scale;
            }
        }
        return only(std::move(y));
    }

private:
    static constexpr int chunk_size = 16;

    void draw_layer(Case& c, Draw& draw) const override {
        draw_recurrence(c, draw);
        c[key_heads_] = draw.between(1, 2);
        c[group_] = draw.between(1, 2);
        c[value_depth_] = draw.one_of({4, 8, 8, 12});
        c[key_depth_] = draw.one_in(3) ? draw.one_of({4, 6, 16}) : c[value_depth_];
        c[has_norm_] = !draw.one_in(4);
    }

    template <class S>
    [[nodiscard]] static S compute_dot(std::span<const S> a, std::span<const S> b) {
        return std::inner_product(a.begin(), a.end(), b.begin(), S{});
    }

    template <class S>
    [[nodiscard]] std::vector<S> load_head(const Case& c, const S* first, const BoundedMath<S>& math) const {
        std::vector<S> head(first, first + c[key_depth_]);
        if (c[has_norm_] != 0) {
            const S squares = math.assume_nonnegative(compute_dot<S>(head, head)) + math.load_constant(1e-6);
            const S factor =
                math.divide_values(S(1), math.call_function(reference::get_math_function("sqrt"), squares));
            for (S& value : head) {
                value = math.apply_rounding(math.multiply_values(value, factor));
            }
        }
        return head;
    }

    /// The chunked algorithm adds the same products in another order, in float. For each token, a product then passes
    /// through one sum over the depth and two over a chunk, and its decay is a difference of two sums of up to a chunk
    /// of gates, each at most 1.
    template <class S>
    static void update_state(std::span<S> state, const std::vector<S>& key, const S& value, const S& decay,
                             const S& beta, const Evaluation<S>& in) {
        const int chunked_roundings = static_cast<int>(key.size()) + 2 * chunk_size + chunk_size * chunk_size;
        for (S& element : state) {
            element = element * decay;
        }
        const S delta = beta * (value - compute_dot<S>(state, key));
        for (std::size_t index = 0; S& element : state) {
            element = reference::add_roundings(in.get_math().apply_rounding(element + key[index++] * delta),
                                               chunked_roundings, BoundedMath<S>{in.arithmetic, Type::f32});
        }
    }

    const Field key_heads_ = parameter("key_heads", 1);
    const Field group_ = parameter("group", 1);
    const Field key_depth_ = parameter("key_depth", 1);
    const Field value_depth_ = parameter("value_depth", 1);
    const Field has_norm_ = declare_flag("l2_norm");
    const Field is_chunked_ = feature("chunked");
};

}  // namespace

Contracts list_recurrent_layers(const HostPointer& host) {
    return {std::make_shared<ShortConvolution>(host), std::make_shared<GatedDelta>(host)};
}

}  // namespace clvet::mnn
