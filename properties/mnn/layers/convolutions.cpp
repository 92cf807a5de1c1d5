#include "properties/mnn/layers/window_layer.hpp"
#include "reference/quantised.hpp"
#include "reference/sliding_window.hpp"
#include "reference/winograd.hpp"

namespace clvet::mnn {
namespace {

// The numbers of elements in a row of the output and in all of it, and of products, at which MNN changes kernels.
constexpr Index large_row_size = 1536;
constexpr Index large_output_size = 1 << 16;
constexpr Index min_gemm_work = 1 << 26;

enum class Grouping : std::uint8_t { none, any, depthwise };

/// The base of the layers with filters, a bias and a fused activation.
class FilterLayer : public WindowLayer {
public:
    FilterLayer(const HostPointer& host, std::string name, Index case_count, Grouping kind = Grouping::none)
        : WindowLayer(host, std::move(name), case_count), grouping(kind) {}

    void derive(Case& c) const override {
        c[dilated_] =
            std::ranges::any_of(axes, [&](const AxisFields& axis) { return c[axis.taps] > 1 && c[axis.dilation] > 1; });
        if (grouping == Grouping::depthwise) {
            c[groups] = c[outputs] = c[channels];
        } else if (grouping == Grouping::none) {
            c[groups] = 1;
        }
    }

protected:
    void draw_common_fields(Case& c, Draw& draw) const {
        c[batch] = draw_batch(draw);
        c[activation] = draw.one_of({0, 0, 1, 2});
        c[previous_batch] = draw.one_in(8) ? draw.between(1, 4) : 0;
    }

    [[nodiscard]] Problem add_activation(const Case& c, Problem problem) const {
        problem.clamp = reference::get_clamp_range(static_cast<reference::Activation>(c[activation]));
        return name_axes(std::move(problem));
    }
    template <class S>
    [[nodiscard]] Results<S> activate(const Case& c, Tensor<S> sums, const Evaluation<S>& in) const {
        return only(reference::apply_activation(std::move(sums), static_cast<reference::Activation>(c[activation]),
                                                in.problem.accumulator, in.arithmetic));
    }

    /// MNN's converter turns a layer with one channel in each of several groups into a depthwise one.
    [[nodiscard]] bool has_valid_groups(const Case& c) const {
        return c[channels] % c[groups] == 0 && c[outputs] % c[groups] == 0 &&
               (grouping != Grouping::any || c[groups] == 1 || c[groups] < std::max(c[channels], c[outputs]));
    }

    const Grouping grouping;
    const Field outputs = grouping == Grouping::depthwise ? quantity("oc") : declare_parameter("oc", 1);
    const Field groups = grouping == Grouping::any ? declare_parameter("groups", 1) : quantity("groups");
    const Field activation = choice("act", {"none", "relu", "relu6"});
    /// If not 0, the session is made for this batch size and then resized.
    const Field previous_batch = declare_parameter("previous_n", 0);

private:
    const Field dilated_ = feature("dilated");
};

/// The kinds of layer for which engines have different algorithms. Each convolution is of exactly one.
enum class ConvolutionKind : std::uint8_t { general, pointwise, winograd, grouped, depthwise };

Grouping get_grouping(ConvolutionKind kind) {
    if (kind == ConvolutionKind::depthwise) {
        return Grouping::depthwise;
    }
    return kind == ConvolutionKind::grouped ? Grouping::any : Grouping::none;
}

class FloatConvolution final : public ContractFor<FloatConvolution, FilterLayer> {
public:
    FloatConvolution(const HostPointer& host, std::string name, ConvolutionKind kind, Index case_count)
        : ContractFor(host, std::move(name), case_count, get_grouping(kind)), kind_(kind) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return has_valid_windows(c) && has_valid_groups(c) && classify(c) == kind_ &&
               (grouping != Grouping::any || c[filter_is_input_] == 0);
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        // Winograd's transforms are stored between kernels.
        const Type accumulator = may_use_winograd(c) ? storage_type(c) : get_accumulator(c);
        return add_activation(c, convolution_.make_problem(make_call(c), storage_type(c), accumulator));
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Tensor<S> sums = std::move(convolution_.evaluate(make_call(c), in)[0]);
        if constexpr (!std::is_same_v<S, double>) {
            if (may_use_winograd(c)) {
                const Tensor<S> other = reference::convolve_winograd(
                    in.input(0), in.input(1), in.input(2), axes[0].get_window(c), axes[1].get_window(c), in.get_math());
                for (Index index = 0; index < sums.size(); ++index) {
                    sums[index] = in.get_math().merge_branches(sums[index], other[index]);
                }
            }
        }
        return activate(c, std::move(sums), in);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        using enum ConvolutionKind;
        draw_common_fields(c, draw);
        c[filter_is_input_] = draw.one_in(8);
        // Wide layers get small images.
        const bool is_wide = kind_ == pointwise ? draw.one_in(3) : kind_ == winograd && !draw.one_in(3);
        const Index width = kind_ == pointwise ? draw.one_of({32, 64, 128}) : 32;
        c[groups] = kind_ == grouped ? draw.between(2, 4) : 1;
        // Real models mostly have whole blocks of channels.
        const bool has_whole_blocks = draw.one_in(5);
        const auto draw_width = [&] {
            if (has_whole_blocks) {
                return is_wide ? width : 16 * draw.between(1, 2);
            }
            return is_wide ? width - 1 + draw.around(8, 17) : draw_channels(draw, kind_ == grouped ? 9 : 36);
        };
        c[channels] = c[groups] * (kind_ == general && draw.one_in(4) ? draw.between(1, 4) : draw_width());
        c[outputs] = c[groups] * draw_width();
        draw_image(c, draw, is_wide);
        if (kind_ == pointwise && is_wide) {
            draw_wide_pointwise(c, draw);
        } else if (kind_ == depthwise) {
            draw_depthwise(c, draw);
        }
        if (!is_wide && !draw.tiny() && draw.one_in(kind_ == pointwise && !uses_images(c) ? 3 : 12)) {
            draw_large_image(c, draw);
        }
        draw_pad_mode(c, draw);
    }

    void draw_image(Case& c, Draw& draw, bool is_wide) const {
        using enum ConvolutionKind;
        draw_windows(c, draw, 10);
        const Index taps = kind_ == pointwise ? 1 : draw.one_of({3, 3, uses_images(c) ? 5 : 3, 5});
        for (const AxisFields& axis : axes) {
            if (kind_ == pointwise || kind_ == winograd) {
                c[axis.taps] = taps;
                c[axis.stride] = kind_ == pointwise && draw.one_in(8) ? 2 : 1;
                c[axis.dilation] = 1;
                axis.draw_extent(c, draw, is_wide ? draw.one_of({1, 1, 3, 6}) : 10);
            }
        }
    }

    void draw_wide_pointwise(Case& c, Draw& draw) const {
        if (draw.one_in(3)) {
            // A classifier has many inputs and few outputs.
            c[channels] += draw.one_of({0, 128, 128});
            c[outputs] = draw_channels(draw, 20);
            c[axes[0].extent] = 1;
            c[axes[1].extent] = draw.between(1, 2);
        } else if (!uses_images(c) && c[outputs] > 64 && draw.one_in(4)) {
            // The session is made for a batch at which the host chooses GEMM, and which is too large to tune.
            const Index image_work = c[channels] * c[outputs] * axes[0].count_outputs(c) * axes[1].count_outputs(c);
            c[previous_batch] = ceil_div(min_gemm_work, image_work);
            c[tuning] = 0;
        }
    }

    void draw_depthwise(Case& c, Draw& draw) const {
        // Only the mode Wide tries more than the first kernel.
        c[tuning] = draw.one_in(2) ? 2 : c[tuning];
        if (draw.one_in(4)) {
            // Most depthwise layers of real models have this window, which has its own kernels.
            for (const AxisFields& axis : axes) {
                c[axis.taps] = 3;
                c[axis.stride] = c[axis.dilation] = c[axis.pad_before] = 1;
                c[axis.pad_after] = draw.one_of({1, 1, 1, 0, 2, 3});
            }
        }
    }

    /// The first layers of a model have large images, for which the host chooses larger tiles.
    void draw_large_image(Case& c, Draw& draw) const {
        c[outputs] = c[groups] * std::max(c[outputs] / c[groups], draw.between(16, 24));
        c[axes[1].extent] = c[axes[1].stride] * (large_row_size / c[outputs] + draw.between(1, 16));
        if (kind_ == ConvolutionKind::pointwise && draw.one_in(2)) {
            c[axes[0].extent] = large_output_size / large_row_size / c[batch] + draw.between(1, 2);
            c[channels] = draw_channels(draw, 9);
        }
    }

    [[nodiscard]] bool may_use_winograd(const Case& c) const {
        return kind_ != ConvolutionKind::depthwise && (is_dense_square(c, 3) || is_dense_square(c, 5));
    }

    [[nodiscard]] ConvolutionKind classify(const Case& c) const {
        using enum ConvolutionKind;
        if (grouping == Grouping::depthwise) {
            return depthwise;
        }
        if (c[groups] > 1) {
            return grouped;
        }
        if (c[axes[0].taps] * c[axes[1].taps] == 1) {
            return pointwise;
        }
        return may_use_winograd(c) ? winograd : general;
    }

    [[nodiscard]] OperatorCall make_call(const Case& c) const {
        auto settings = get_window_settings(c);
        settings["groups"] = {c[groups]};
        return convolution_.make_call(
            {get_input_shape(c), {c[outputs], c[channels] / c[groups], c[axes[0].taps], c[axes[1].taps]}, {c[outputs]}},
            settings);
    }

    const Operator& convolution_ = get_operator("convolution");
    ConvolutionKind kind_;
    /// The filter and the bias are tensors of the graph, and not constants of the layer.
    const Field filter_is_input_ = declare_flag("filter_is_input");
};

class Deconvolution final : public ContractFor<Deconvolution, FilterLayer> {
public:
    using ContractFor::ContractFor;

    void derive(Case& c) const override {
        FilterLayer::derive(c);
        c[buffer_leftover_] = !uses_images(c) && c[channels] / c[groups] % 4 != 0;
    }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return has_valid_groups(c) && c[is_same_mode] == 0 &&
               (grouping != Grouping::any || c[groups] == 1 || c[filter_is_input_] == 0) &&
               c[extra_[0]] < c[axes[0].stride] && c[extra_[1]] < c[axes[1].stride] &&
               count_elements(transposed_.infer_shapes(make_call(c)).output) > 0;
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        return add_activation(c, transposed_.make_problem(make_call(c), storage_type(c), get_accumulator(c)));
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return activate(c, transposed_.evaluate(make_call(c), in)[0], in);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_common_fields(c, draw);
        draw_windows(c, draw, 5);
        c[filter_is_input_] = draw.one_in(grouping == Grouping::depthwise ? 2 : 6);
        c[groups] = draw.one_in(6) ? 2 : 1;
        c[channels] = c[groups] * draw_channels(draw, 10);
        c[outputs] = c[groups] * draw_channels(draw, 10);
        for (const int axis : {0, 1}) {
            c[axes.at(axis).extent] = draw.between(1, 6);
            c[extra_.at(axis)] = draw.one_in(3) ? draw.between(0, c[axes.at(axis).stride] - 1) : 0;
        }
    }

    [[nodiscard]] OperatorCall make_call(const Case& c) const {
        auto settings = get_window_settings(c);
        settings["groups"] = {c[groups]};
        settings["pad"][1] -= c[extra_[0]];
        settings["pad"][3] -= c[extra_[1]];
        return transposed_.make_call(
            {get_input_shape(c), {c[channels], c[outputs] / c[groups], c[axes[0].taps], c[axes[1].taps]}, {c[outputs]}},
            settings);
    }

    const Operator& transposed_ = get_operator("transposed_convolution");

    const Field filter_is_input_ = declare_flag("filter_is_input");
    /// Rows and columns that are added after the output.
    const std::array<Field, 2> extra_{declare_parameter("extra_h", 0), declare_parameter("extra_w", 0)};
    /// The last block of 4 input channels is not full, and no sampler guards the reads beyond it.
    const Field buffer_leftover_ = feature("buffer_leftover");
};

/// A convolution whose weights stay quantised on the device. The linear layer of a language model is one with a
/// 1×1 filter and a row for each token.
class QuantisedConvolution final : public ContractFor<QuantisedConvolution, FilterLayer> {
public:
    QuantisedConvolution(const HostPointer& host, std::string name, bool is_linear, Index case_count)
        : ContractFor(host, std::move(name), case_count), is_linear_(is_linear) {}

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return FilterLayer::offers(variant, domain) && has_feature(low_memory_feature);
    }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        const bool is_unpadded = std::ranges::all_of(
            axes, [&](const AxisFields& axis) { return c[axis.pad_before] + c[axis.pad_after] == 0; });
        return has_valid_windows(c) && (is_dense_square(c, 1) && is_unpadded) == is_linear_ &&
               (c[block_] == 0 || c[channels] % c[block_] == 0) &&
               (c[bits_] >= 4 || has_feature(narrow_weights_feature));
    }
    void derive(Case& c) const override {
        FilterLayer::derive(c);
        c[rows_] = c[batch] * axes[0].count_outputs(c) * axes[1].count_outputs(c);
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Type type = storage_type(c);
        const Index term_count = c[channels] * c[axes[0].taps] * c[axes[1].taps];
        const Shape input = get_input_shape(c);
        const Shape table{c[outputs], count_blocks(c)};
        Problem layer{.inputs = {{"input", input, type, Role::signal,
                                  count_elements(input) == c[batch] * term_count && is_linear_},
                                 {"codes", {c[outputs], term_count}, Type::i8, Role::code},
                                 {"scale", table, type, Role::scale},
                                 {"bias", {c[outputs]}, type, Role::addend}},
                      .outputs = {{"output",
                                   {c[batch], c[outputs], axes[0].count_outputs(c), axes[1].count_outputs(c)},
                                   type,
                                   {}}},
                      .terms = term_count,
                      .accumulator = get_accumulator(c),
                      .code_bits = static_cast<int>(c[bits_]),
                      .is_nonlinear = type == Type::f16};
        if (c[asymmetric_] != 0) {
            layer.inputs.push_back({"offset", table, type, Role::offset});
        }
        return add_activation(c, layer);
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const Type type = storage_type(c);
        reference::Quantised<S> weights{.codes = in.codes(1),
                                        .bits = in.problem.code_bits,
                                        .scale = in.input(2),
                                        .offset = c[asymmetric_] != 0 ? Tensor<S>(in.input(4)) : Tensor<S>(),
                                        .computed_in = in.problem.accumulator,
                                        .used_in = type};
        add_table_error(weights, in.arithmetic);
        const Tensor<S> filter({c[outputs], c[channels], c[axes[0].taps], c[axes[1].taps]},
                               reference::dequantise(weights, in.arithmetic).values);
        return activate(
            c, reference::convolve<S>(in.input(0), filter, in.input(3), axes[0].get_window(c), axes[1].get_window(c)),
            in);
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_common_fields(c, draw);
        c[bits_] = draw.one_in(is_linear_ ? 4 : 30) ? draw.between(2, 3) : draw.one_of({4, 8});
        c[bits_] = draw.one_in(12) ? draw.between(5, 7) : c[bits_];
        c[asymmetric_] = draw.between(0, 1);
        c[block_] = draw.one_in(2) ? 0 : draw.one_of({2, 8, 16, 16, is_linear_ ? 32 : 4, is_linear_ ? 64 : 4});
        c[channels] = c[block_] > 0 ? c[block_] * draw.between(1, 3) : draw_channels(draw, is_linear_ ? 70 : 12);
        c[outputs] = draw_channels(draw, is_linear_ ? 40 : 18);
        draw_windows(c, draw, 6);
        draw_pad_mode(c, draw);
        if (is_linear_) {
            const bool is_image = draw.one_in(5);
            for (const AxisFields& axis : axes) {
                c[axis.taps] = c[axis.stride] = c[axis.dilation] = 1;
                c[axis.pad_before] = c[axis.pad_after] = 0;
                c[axis.extent] = is_image ? draw.between(1, 5) : 1;
            }
            // One token is decoded, or a prompt is read.
            c[batch] = is_image || draw.one_in(2) ? draw.one_of({1, 1, 1, 2}) : draw.around(draw.one_of({4, 16}), 66);
        }
    }

    [[nodiscard]] Index count_blocks(const Case& c) const { return c[block_] == 0 ? 1 : c[channels] / c[block_]; }

    bool is_linear_;
    const Field bits_ = choice_of("bits", {8, 4, 3, 2, 7, 6, 5});
    const Field asymmetric_ = choice_of("asymmetric", {0, 1});
    /// Input channels for each scale; 0 for all.
    const Field block_ = choice_of("block", {0, 2, 4, 8, 16, 32, 64});
    const Field rows_ = quantity("rows");
};

}  // namespace

Contracts list_convolution_layers(const HostPointer& host) {
    using enum ConvolutionKind;
    return {std::make_shared<FloatConvolution>(host, "convolution", general, 780),
            std::make_shared<FloatConvolution>(host, "pointwise_convolution", pointwise, 840),
            std::make_shared<FloatConvolution>(host, "winograd_convolution", winograd, 240),
            std::make_shared<FloatConvolution>(host, "grouped_convolution", grouped, 60),
            std::make_shared<FloatConvolution>(host, "depthwise_convolution", depthwise, 1080),
            std::make_shared<Deconvolution>(host, "deconvolution", 300, Grouping::any),
            std::make_shared<Deconvolution>(host, "depthwise_deconvolution", 240, Grouping::depthwise),
            std::make_shared<QuantisedConvolution>(host, "quantised_convolution", false, 360),
            std::make_shared<QuantisedConvolution>(host, "quantised_linear", true, 780)};
}

}  // namespace clvet::mnn
