// The whole convolution of one image, with the kernels chained as Caffe's layer chains them.

#include "harness/contract/pipeline.hpp"
#include "harness/support/text.hpp"
#include "properties/caffe/family.hpp"
#include "properties/caffe/host.hpp"
#include "reference/fft.hpp"
#include "reference/fft_bound.hpp"

namespace clvet::caffe {
namespace {

/// `count` of the slices along a tensor's first axis.
Reals get_slices(const Reals& whole, Index first, Index count) {
    const Index slice = whole.size() / whole.shape[0];
    Shape shape = whole.shape;
    shape[0] = count;
    const auto begin = whole.values.begin() + first * slice;
    return {shape, std::vector(begin, begin + count * slice)};
}

void set_slices(Reals& whole, Index first, const Reals& part) {
    std::ranges::copy(part.values, whole.values.begin() + first * (whole.size() / whole.shape[0]));
}

/// One pass through the layer.
struct ConvolutionPass {
    const Contracts& kernels;
    Stages& stages;
    Index precision;
    Layer layer;
    Index image;
    bool quad_pad, quad_crop;

    [[nodiscard]] Reals run_forward(const Reals& x, const Reals& filters) const {
        const auto& [groups, channels, outputs, vertical, horizontal] = layer;
        const Reals weights = transform_filters(filters);
        const Reals spectra = reference::fft(run_copy("pad", quad_pad ? "left_top_in_2d" : "left_top_in_naive_2d", x,
                                                      x.shape, {{"ph", vertical.pad}, {"pw", horizontal.pad}}));
        Reals sums({groups * outputs, layer.count_bins(), 2});
        for (Index g = 0; g < groups; ++g) {
            set_slices(
                sums, g * outputs,
                run_stage(
                    "multiply", "complex_conjugate_multiplication_2d",
                    {{"pairs", layer.count_bins() / 2}, {"channels", channels}, {"outputs", outputs}, {"group", g}},
                    get_slices(spectra, g * channels, channels), get_slices(weights, g * outputs, outputs)));
        }
        return run_copy("crop", quad_crop ? "left_top_out_2d" : "left_top_out_naive_2d", invert_spectra(sums),
                        {groups * outputs, vertical.count_outputs(), horizontal.count_outputs()},
                        {{"sh", vertical.stride},
                         {"sw", horizontal.stride},
                         {"ch", vertical.get_centre()},
                         {"cw", horizontal.get_centre()}});
    }

    [[nodiscard]] Reals run_backward(const Reals& dy, const Reals& filters) const {
        const auto& [groups, channels, outputs, vertical, horizontal] = layer;
        const Reals weights = transform_filters(filters);
        const Reals spectra =
            reference::fft(run_copy("upsample", quad_pad ? "left_top_in_2d" : "left_top_in_naive_2d", dy, dy.shape,
                                    {{"sh", vertical.stride}, {"sw", horizontal.stride}}));
        Reals sums({groups * channels, layer.count_bins(), 2});
        for (Index p = 0; p < groups * outputs; ++p) {
            const Index g = p / outputs;
            set_slices(
                sums, g * channels,
                run_stage("multiply", "complex_multiplication_1d",
                          {{"pairs", layer.count_bins() / 2}, {"channels", channels}, {"group", g}, {"output", p}},
                          get_slices(spectra, p, 1), get_slices(weights, p, 1),
                          get_slices(sums, g * channels, channels)));
        }
        return run_copy("shift out", "cyclic_shift_out_2d", invert_spectra(sums),
                        {groups * channels, vertical.extent, horizontal.extent},
                        {{"ph", vertical.pad},
                         {"pw", horizontal.pad},
                         {"ch", vertical.get_centre()},
                         {"cw", horizontal.get_centre()}});
    }

private:
    using ParameterValues = std::vector<std::pair<std::string_view, Index>>;

    /// Runs a kernel, with the parameters that are not named at their simplest. A braced list would copy the inputs.
    template <class... Inputs>
    [[nodiscard]] Reals run_stage(std::string_view stage, std::string_view name,
                                  const ParameterValues& parameter_values, Inputs... tensors) const {
        const auto& kernel = *(*std::ranges::find(kernels, name, &Contract::name))->get_kernel();
        Case c;
        std::ranges::transform(kernel.fields(), c.values.begin(), &FieldInfo::simplest);
        c[Contract::precision] = precision;
        for (const auto& [parameter, value] : parameter_values) {
            c[kernel.field_named(parameter)] = value;
        }
        Operands inputs;
        (inputs.emplace_back(std::move(tensors)), ...);
        return stages.run(stage, kernel, c, std::move(inputs));
    }

    /// Copies between the FFT planes and dense planes of this shape.
    [[nodiscard]] Reals run_copy(std::string_view stage, std::string_view kernel, Reals input, const Shape& dense,
                                 ParameterValues parameter_values) const {
        parameter_values.insert(parameter_values.begin(), {{"n", dense[0]},
                                                           {"h", dense[1]},
                                                           {"w", dense[2]},
                                                           {"image", image},
                                                           {"fh", layer.vertical.get_fft_size()},
                                                           {"fw", layer.horizontal.get_fft_size()}});
        return run_stage(stage, format_text("copy2buffer_{}", kernel), parameter_values, std::move(input));
    }

    [[nodiscard]] Reals transform_filters(const Reals& filters) const {
        const Shape& shape = filters.shape;
        const Reals shifted =
            run_copy("shift in", "cyclic_shift_in", {{shape[0] * shape[1], shape[2], shape[3]}, filters.values},
                     {shape[0], shape[2], shape[3]},
                     {{"channels", shape[1]},
                      {"ch", layer.vertical.get_centre()},
                      {"cw", layer.horizontal.get_centre()},
                      {"row_gap", in_place_gap}});
        Reals spectra = reference::fft(shifted);
        spectra.shape = {shape[0], shape[1], layer.count_bins(), 2};
        return spectra;
    }

    [[nodiscard]] Reals invert_spectra(const Reals& spectra) const {
        return reference::inverse_fft(spectra, layer.vertical.get_fft_size(), layer.horizontal.get_fft_size());
    }
};

class ConvolutionPipeline : public Pipeline {
public:
    /// The host pads and crops in quads wherever a plane is wide enough. Without `quads`, it is done naively at every
    /// width.
    ConvolutionPipeline(std::shared_ptr<const Source> source, Contracts kernels, bool quads)
        : Pipeline(quads ? "fft_convolution_host" : "fft_convolution_naive", std::move(source)),
          kernels_(std::move(kernels)),
          quads_(quads) {}

    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return offers_precision(variant, domain);
    }
    [[nodiscard]] Program program(const Case& variant) const override { return kernels_.front()->program(variant); }

    void generate(Case& k, Draw& draw) const override {
        Layer layer = draw_layer(draw);
        if (quads_ && should_draw_regular_shape(draw)) {
            const Index width = layer.horizontal.extent;
            layer.horizontal = {.extent = round_up(width, quad), .taps = 1};
            if (draw.one_in(2)) {
                layer.horizontal.extent = draw.between(1, quad - 1);
                layer.horizontal.pad = draw.between(0, 2);
                layer.horizontal.taps = 2 * layer.horizontal.pad + 1;
                layer.horizontal.stride = draw.between(1, 2);
            }
        }
        k[direction] = draw.one_in(2);
        k[groups] = layer.groups;
        k[channels] = layer.channels;
        k[outputs] = layer.outputs;
        vertical.set_axis(k, layer.vertical);
        horizontal.set_axis(k, layer.horizontal);
        k[image] = draw.one_in(2) ? 0 : draw.between(1, 3);
    }

    void derive(Case& k) const override {
        k[oh] = vertical.get_axis(k).count_outputs();
        k[ow] = horizontal.get_axis(k).count_outputs();
        const Index padded_width = is_backward(k) ? k[ow] : k[w];
        k[quad_pad] = quads_ && padded_width >= quad;
        k[quad_crop] = quads_ && !is_backward(k) && k[ow] >= quad;
        k[ragged] = (k[quad_pad] && padded_width % quad != 0) || (k[quad_crop] && k[ow] % quad != 0);
        k[strided] = k[sh] > 1 || k[sw] > 1;
        k[indented] =
            (k[quad_pad] && !is_backward(k) && k[pw] > 0) || (k[quad_crop] && horizontal.get_axis(k).get_centre() > 0);
    }

    [[nodiscard]] bool admits(const Case& k, Domain /*domain*/) const override {
        const Index weights = count_elements({k[groups], k[outputs], k[channels], get_layer(k).count_bins(), 2});
        return k[oh] >= 1 && k[ow] >= 1 && weights <= max_weights;
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        const Type type = storage_type(k);
        const Shape bottom{k[groups] * k[channels], k[h], k[w]};
        const Shape top{k[groups] * k[outputs], k[oh], k[ow]};
        const Input filters{"weight", {top[0], k[channels], k[kh], k[kw]}, type, Role::weight};
        const Index taps = k[kh] * k[kw];
        if (is_backward(k)) {
            return {{{"top_diff", top, type, Role::signal}, filters},
                    {{"bottom_diff", bottom, type, {"channel", "row", "column"}}},
                    k[outputs] * taps,
                    type};
        }
        return {{{"bottom", bottom, type, Role::signal}, filters},
                {{"top", top, type, {"output", "row", "column"}}},
                k[channels] * taps,
                type};
    }

    [[nodiscard]] Reals chain(const Case& k, const Operands& inputs, Stages& stages) const override {
        const ConvolutionPass pass{kernels_, stages,           k[precision],     get_layer(k),
                                   k[image], k[quad_pad] != 0, k[quad_crop] != 0};
        const auto& signal = std::get<Reals>(inputs[0]);
        const auto& filters = std::get<Reals>(inputs[1]);
        return is_backward(k) ? pass.run_backward(signal, filters) : pass.run_forward(signal, filters);
    }

    [[nodiscard]] NormwiseResult reference(const Case& k, const Operands& inputs,
                                           const Arithmetic& arithmetic) const override {
        const reference::Convolution direct{k[groups], vertical.get_axis(k).get_window(),
                                            horizontal.get_axis(k).get_window(), storage_type(k) == Type::f64};
        const reference::FftConvolution method{direct, is_backward(k), vertical.get_axis(k).get_fft_size(),
                                               horizontal.get_axis(k).get_fft_size(), storage_type(k)};
        const auto& signal = std::get<Reals>(inputs[0]);
        const auto& filters = std::get<Reals>(inputs[1]);
        return {is_backward(k) ? direct.backward_data(signal, filters, k[h], k[w]) : direct.forward(signal, filters),
                method.compute_bound(signal, filters, arithmetic)};
    }

private:
    /// Elements of the filters' spectra. They are much larger than the layer's own tensors, to which a run's size limit
    /// applies.
    static constexpr Index max_weights = Index{1} << 24U;

    /// The parameters along the rows, or the columns.
    struct AxisFields {
        Field extent, taps, pad, stride;

        [[nodiscard]] LayerAxis get_axis(const Case& k) const { return {k[extent], k[taps], k[pad], k[stride]}; }
        void set_axis(Case& k, const LayerAxis& axis) const {
            k[extent] = axis.extent;
            k[taps] = axis.taps;
            k[pad] = axis.pad;
            k[stride] = axis.stride;
        }
    };

    [[nodiscard]] bool is_backward(const Case& k) const { return k[direction] == 1; }
    [[nodiscard]] Layer get_layer(const Case& k) const {
        return {k[groups], k[channels], k[outputs], vertical.get_axis(k), horizontal.get_axis(k)};
    }

    Contracts kernels_;
    bool quads_;
    Field direction = choice("direction", {"forward", "backward"});
    Field groups = parameter("groups", 1, 8), channels = parameter("channels", 1, 512),
          outputs = parameter("outputs", 1, 512);
    Field h = parameter("h", 1, 1024), w = parameter("w", 1, 1024);
    Field kh = parameter("kh", 1, 256), kw = parameter("kw", 1, 256);
    Field ph = parameter("ph", 0, 256), pw = parameter("pw", 0, 256);
    Field sh = parameter("sh", 1, 256), sw = parameter("sw", 1, 256);
    Field image = parameter("image", 0, 64);  ///< Which image of its batch.
    Field oh = quantity("oh"), ow = quantity("ow");
    Field quad_pad = feature("quad_pad"), quad_crop = feature("quad_crop");  ///< That stage moves quads.
    Field ragged = feature("ragged");      ///< The rows that such a stage moves are not whole quads.
    Field indented = feature("indented");  ///< They do not start in the FFT plane's first column.
    Field strided = feature("strided");
    AxisFields vertical{h, kh, ph, sh};
    AxisFields horizontal{w, kw, pw, sw};
};

}  // namespace

Contracts make_convolution_contracts(const std::shared_ptr<const Source>& source, const Contracts& kernels) {
    return {std::make_shared<ConvolutionPipeline>(source, kernels, true),
            std::make_shared<ConvolutionPipeline>(source, kernels, false)};
}

}  // namespace clvet::caffe
