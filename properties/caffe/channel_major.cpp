// The conjugate product on spectra whose channels are innermost, and the transposes that make them so.

#include "properties/caffe/family.hpp"
#include "properties/caffe/host.hpp"
#include "reference/spectra.hpp"

namespace clvet::caffe {
namespace {

struct ChannelMajorSpec {
    std::string_view name;
    std::string_view outputs_argument;  ///< Empty if the kernel has no outputs to run over.
    bool dot;                           ///< Otherwise it transposes.
};

constexpr std::array<ChannelMajorSpec, 3> channel_major_specs{{
    {"convert_data_to_channel_major", "", false},
    {"convert_weight_to_channel_major", "num_output", false},
    {"batchedCdotc", "out_gr", true},
}};

class ChannelMajorContract : public ContractFor<ChannelMajorContract, CaffeContract> {
public:
    ChannelMajorContract(const ChannelMajorSpec& spec, std::shared_ptr<const Source> source)
        : ContractFor(spec.name, std::move(source)), spec_(spec) {
        declare_local_size(is_batched() ? 2 : 1);
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        const Type type = storage_type(k);
        const Shape transposed{k[outputs], k[bins], k[channels], 2};
        if (!spec_.dot) {
            return {.inputs = {{"src", {k[outputs], k[channels], k[bins], 2}, type}},
                    .outputs = {{"dst", transposed, type, {"output", "bin", "channel", "part"}}}};
        }
        return {.inputs = {{"src1", {k[bins], k[channels], 2}, type, Role::signal},
                           {"src2", transposed, type, Role::weight}},
                .outputs = {{"dst", {k[outputs], k[bins], 2}, type, {"output", "bin", "part"}}},
                .terms = 2 * k[channels],
                .accumulator = type};
    }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Problem tensors = problem(k);
        std::vector<Argument> arguments{
            output("dst", 0, storage_type(k), Layout::dense(tensors.outputs[0].shape)).vectors_of(2)};
        for (int operand = 0; const Input& source : tensors.inputs) {
            arguments.push_back(input(source.name, operand++, source.type, Layout::dense(source.shape)).vectors_of(2));
        }
        arguments.insert(arguments.end(), {integer("size", k[bins]), integer("ch_gr", k[channels])});
        if (is_batched()) {
            arguments.push_back(integer(spec_.outputs_argument, k[outputs]));
        }
        return make_launch(k, std::move(arguments));
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*k*/, const Evaluation<S>& in) const {
        const auto compute_dot = [&](const auto& x, const auto& filters) {
            return reference::add_batched_dot(Tensor<S>(in.problem.outputs[0].shape), x, filters);
        };
        return only(spec_.dot ? in.visit_inputs(0, 1, compute_dot) : reference::to_channel_major<S>(in.input(0)));
    }

protected:
    void draw_shape(Case& k, Draw& draw, bool in_host_domain) const override {
        const Layer layer = draw_layer(draw);
        k[bins] = in_host_domain ? layer.count_bins() : draw.sized(1, 40);
        k[channels] = draw.model() ? layer.channels : draw.around(2, 9);
        k[outputs] = layer.outputs;
    }

    void derive_features(Case& k) const override {
        k[several_channels] = k[channels] > 1;
        k[odd_channels] = k[channels] % 2;
    }

    [[nodiscard]] bool is_in_host_domain(const Case& k) const override { return is_host_spectrum(k[bins]); }
    [[nodiscard]] Shape get_global_size(const Case& k) const override {
        return is_batched() ? Shape{k[bins], k[outputs]} : Shape{k[bins]};
    }

private:
    [[nodiscard]] bool is_batched() const { return !spec_.outputs_argument.empty(); }

    ChannelMajorSpec spec_;
    Field bins = parameter("bins", 1), channels = parameter("channels", 1, size_limit);
    Field outputs = declare_parameter_if(is_batched(), "outputs", 1);
    Field several_channels = feature("several_channels");
    Field odd_channels = declare_feature_if(spec_.dot, "odd_channels");  ///< One is left after the pairs of channels.
};

}  // namespace

Contracts make_channel_major_contracts(const std::shared_ptr<const Source>& source) {
    return make_table_contracts<ChannelMajorContract>(channel_major_specs, source);
}

}  // namespace clvet::caffe
