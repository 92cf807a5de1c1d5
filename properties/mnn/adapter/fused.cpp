// The fused layers of transformers that have no state.
#include <map>
#include <numeric>

#include "properties/mnn/adapter/transformer.hpp"

namespace clvet::adapter {
namespace {

constexpr auto packed_format = MNN::MNN_DATA_FORMAT_NC4HW4;
constexpr auto plain_format = MNN::MNN_DATA_FORMAT_NCHW;

MNN::LayerNormT make_norm(const Call& call, const char* weight_name, bool is_rms) {
    MNN::LayerNormT norm;
    norm.axis = {-1};
    norm.epsilon = 0x1p-7F;
    norm.useRMSNorm = is_rms;
    if (const Tensor* const weight = call.find_tensor(weight_name)) {
        const Tensor* const bias = call.find_tensor("bias");
        norm.gamma = weight->copy_elements<float>();
        norm.beta = bias != nullptr ? bias->copy_elements<float>() : std::vector<float>(norm.gamma.size());
    }
    return norm;
}

/// Adds an input as MNN's exporters pack a matrix.
int add_packed_rows(const Call& call, Graph& graph, const char* name, int row_count) {
    const auto element_count = static_cast<int>(call.get_tensor(name).byte_count / sizeof(float));
    return graph.add_input(name, packed_format, {row_count, element_count / row_count, 1, 1});
}

/// The call has one column for each pair of channels, and MNN takes one for each channel.
int add_angle_table(const Call& call, Graph& graph, const char* name) {
    const int pair_count = call.get_integer("pairs");
    MNN::BlobT table;
    table.dims = {1, call.get_integer("tokens"), 2 * pair_count};
    table.dataFormat = plain_format;
    for (int index = 0; index < table.dims[1] * table.dims[2]; ++index) {
        const int channel = index % table.dims[2];
        const int pair = call.get_integer<bool>("interleaved") ? channel / 2 : channel % pair_count;
        table.float32s.push_back(
            call.get_tensor(name).get_elements<float>()[index / table.dims[2] * pair_count + pair]);
    }
    return graph.add_op(MNN::OpType_Const, std::move(table), {});
}

void add_rope(const Call& call, Graph& graph) {
    MNN::RoPEParamT rope;
    rope.rope_cut_head_dim = 2 * call.get_integer("pairs");
    rope.num_head = call.get_integer("heads");
    rope.kv_num_head = call.get_integer("kv_heads");
    rope.head_dim = call.get_integer("depth");
#ifdef CLVET_MNN_HAS_POLICIES
    rope.interleaved = call.get_integer<bool>("interleaved");
#else
    if (call.get_integer<bool>("interleaved")) {
        throw_unsupported("this release of MNN has no interleaved RoPE");
    }
#endif
    if (call.get_integer<bool>("query_norm")) {
        rope.q_norm = std::make_unique<MNN::LayerNormT>(make_norm(call, "query_gain", true));
    }
    if (call.get_integer<bool>("key_norm")) {
        rope.k_norm = std::make_unique<MNN::LayerNormT>(make_norm(call, "key_gain", true));
    }
    const int token_count = call.get_integer("tokens");
    const int output = graph.add_op(
        MNN::OpType_RoPE, std::move(rope),
        {add_packed_rows(call, graph, "query", token_count), add_packed_rows(call, graph, "key", token_count),
         add_angle_table(call, graph, "cosines"), add_angle_table(call, graph, "sines")},
        2);
    graph.add_output("rotated_query", output);
    graph.add_output("rotated_key", output + 1);
}

void add_split_gelu(const Call& call, Graph& graph) {
    Integers inputs{graph.add_input("input", plain_format)};
    if (call.find_tensor("bias") != nullptr) {
        inputs.push_back(graph.add_input("bias", plain_format));
    }
    graph.add_output("output", graph.add_bare_op(MNN::OpType_SplitGeLU, inputs));
}

void add_self_attention(const Call& call, Graph& graph) {
    MNN::FmhaV2ParamT attention;
    attention.heads = call.get_integer("heads");
    const Integers shape{call.get_integer("n"), call.get_integer("tokens"),
                         3 * attention.heads * call.get_integer("depth")};
    graph.add_output("output",
                     graph.add_op(MNN::OpType_FmhaV2, attention, {graph.add_input("input", packed_format, shape)}));
}

void add_residual_norm(const Call& call, Graph& graph) {
    const int row_count = call.get_integer("tokens");
    const int output = graph.add_op(
        MNN::OpType_LayerNorm, make_norm(call, "weight", call.get_integer<bool>("rms")),
        {add_packed_rows(call, graph, "input", row_count), add_packed_rows(call, graph, "other", row_count)}, 2);
    graph.get_last_op().defaultDimentionFormat = packed_format;
    graph.add_output("sum", output);
    graph.add_output("output", output + 1);
}

void add_gated_norm(const Call& call, Graph& graph) {
    const int token_count = call.get_integer("tokens");
    const int output = graph.add_op(MNN::OpType_GatedRMSNorm, make_norm(call, "weight", true),
                                    {add_packed_rows(call, graph, "input", token_count * call.get_integer("heads")),
                                     add_packed_rows(call, graph, "other", token_count)});
    graph.get_last_op().defaultDimentionFormat = packed_format;
    graph.add_output("output", output);
}

std::unique_ptr<MNN::Convolution2DT> make_projection(const Call& call, int first_row, int row_count) {
    auto projection = std::make_unique<MNN::Convolution2DT>();
    projection->common = std::make_unique<MNN::Convolution2DCommonT>();
    projection->common->inputCount = call.get_integer("ic");
    projection->common->outputCount = row_count;
    const float* const bias = call.get_tensor("bias").get_elements<float>() + first_row;
    projection->bias.assign(bias, bias + row_count);
    projection->quanParameter = encode_weights(call, first_row, row_count);
    return projection;
}

void add_fused_linear(const Call& call, Graph& graph) {
    MNN::FusedLinearParamT layer;
    layer.act_silu_mul = call.get_integer<bool>("gated");
    for (int index = 0, first_row = 0; index < call.get_integer("projections"); ++index) {
        const int row_count = call.get_integer("oc") + (index == 0 ? call.get_integer("extra_oc") : 0);
        layer.convs.push_back(make_projection(call, first_row, row_count));
        first_row += row_count;
    }
    Integers results(layer.act_silu_mul ? 1 : layer.convs.size());
    const int input = add_packed_rows(call, graph, "input", call.get_integer("tokens"));
    std::iota(results.begin(), results.end(),
              graph.add_op(MNN::OpType_FusedLinear, std::move(layer), {input}, static_cast<int>(results.size())));
    graph.get_last_op().defaultDimentionFormat = packed_format;
    MNN::AxisT channels;
    channels.axis = 1;
    graph.add_output("output", results.size() > 1 ? graph.add_op(MNN::OpType_Concat, channels, results) : results[0]);
}

void add_indexed_linear(const Call& call, Graph& graph) {
    const bool is_gated = call.get_integer<bool>("gated");
    const int row_count = call.get_integer("oc") * (is_gated ? 2 : 1);
    MNN::IndexedLinearParamT layer;
    layer.inputMode = call.get_integer("slot_inputs");
    layer.fusedActivation = is_gated ? MNN::UnaryOpOperation_SILU : -1;
    for (int expert = 0; expert < call.get_integer("experts"); ++expert) {
        layer.linears.push_back(make_projection(call, expert * row_count, row_count));
    }
    const Integers slot_shape{call.get_integer("tokens"), call.get_integer("slots"), call.get_integer("ic")};
    const int input = graph.add_input("input", plain_format, layer.inputMode != 0 ? slot_shape : Integers());
    graph.add_output("output", graph.add_op(MNN::OpType_IndexedLinear, std::move(layer),
                                            {input, graph.add_input("indices", plain_format)}));
}

}  // namespace

bool run_fused_layer(const Call& call) {
    static const std::map<std::string_view, void (*)(const Call&, Graph&)> layers{
        {"fused_linear", add_fused_linear},
        {"gated_norm", add_gated_norm},
        {"indexed_linear", add_indexed_linear},
        {"residual_norm", add_residual_norm},
        {"rope", add_rope},
        {"self_attention", add_self_attention},
        {"split_gelu", add_split_gelu}};
    const auto layer = layers.find(call.operator_name);
    if (layer == layers.end()) {
        return false;
    }
    Graph graph(call);
    layer->second(call, graph);
    graph.run();
    return true;
}

}  // namespace clvet::adapter
