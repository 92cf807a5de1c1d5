// Each function adds one layer to a graph, as MNN's converter would, and returns the index of its first output.

#include <strings.h>

#include <map>

#include "properties/mnn/adapter/transformer.hpp"

namespace clvet::adapter {
namespace {

using namespace MNN;
using Tensor = adapter::Tensor;

constexpr MNN_DATA_FORMAT packed = MNN_DATA_FORMAT_NC4HW4;
constexpr float norm_epsilon = 0x1p-7F;

std::vector<float> copy_floats(const Call& call, const char* name) {
    return call.find_tensor(name) != nullptr ? call.get_tensor(name).copy_elements<float>() : std::vector<float>();
}

Integers get_integers(const Call& call, std::initializer_list<const char*> names) {
    Integers values;
    for (const char* name : names) {
        values.push_back(call.get_integer(name));
    }
    return values;
}

/// The fields PREFIX0, PREFIX1 and so on, one for each axis.
Integers get_axis_fields(const Call& call, const std::string& prefix) {
    Integers values;
    for (int axis = 0; axis < call.get_integer("rank"); ++axis) {
        values.push_back(call.get_integer(prefix + std::to_string(axis)));
    }
    return values;
}

/// The enumerator whose name is the label of the field `function`.
template <class Enumeration>
Enumeration find_function(const Call& call, const char* const* names) {
    const std::string label(call.get_label("function"));
    for (int index = 0; names[index] != nullptr; ++index) {
        if (strcasecmp(names[index], label.c_str()) == 0) {
            return static_cast<Enumeration>(index);
        }
    }
    throw_unsupported("this release has no function " + label);
}

int add_input(Graph& graph, const char* name = "input") { return graph.add_input(name, graph.get_format()); }

/// False for the mode SAME, which has no pads.
template <class Layer>
bool set_pads(const Call& call, Layer& layer) {
    const Integers pads = get_integers(call, {"pt", "pl", "pb", "pr"});
    if (call.get_integer("same_mode") != 0) {
        return false;
    }
    if (pads[0] == pads[2] && pads[1] == pads[3]) {
        layer.padY = pads[0];
        layer.padX = pads[1];
    } else {
        layer.pads = pads;
    }
    return true;
}

bool is_depthwise(const Call& call) { return std::string_view(call.operator_name).find("depthwise") == 0; }

/// The layer for one of `part_count` equal parts of the channels.
int add_convolution_part(const Call& call, Graph& graph, int input, int part, int part_count) {
    const bool is_transposed = call.find_parameter("extra_h") != nullptr;
    const bool is_quantised = call.find_tensor("codes") != nullptr;
    const auto copy_part = [&](const char* name) {
        const std::vector<float> all = copy_floats(call, name);
        const std::size_t size = all.size() / part_count;
        return std::vector(all.begin() + part * size, all.begin() + (part + 1) * size);
    };
    Convolution2DT layer;
    Convolution2DCommonT& common = *(layer.common = std::make_unique<Convolution2DCommonT>());
    common.kernelY = call.get_integer("kh");
    common.kernelX = call.get_integer("kw");
    common.strideY = call.get_integer("sh");
    common.strideX = call.get_integer("sw");
    common.dilateY = call.get_integer("dh");
    common.dilateX = call.get_integer("dw");
    common.padMode = set_pads(call, common) ? PadMode_CAFFE : PadMode_SAME;
    common.outPads = is_transposed ? get_integers(call, {"extra_h", "extra_w"}) : Integers();
    common.group = call.get_integer("groups") / part_count;
    common.inputCount = call.get_integer("ic") / part_count;
    common.outputCount = call.get_integer("oc") / part_count;
    common.relu = call.get_label("act") == "relu";
    common.relu6 = call.get_label("act") == "relu6";

    Integers inputs{input};
    if (!is_quantised && call.get_integer("filter_is_input") != 0) {
        inputs.push_back(add_input(graph, "filter"));
        inputs.push_back(add_input(graph, "bias"));
    } else {
        layer.weight = copy_part("filter");
        layer.bias = copy_part("bias");
        layer.quanParameter = is_quantised ? encode_weights(call, 0, common.outputCount) : nullptr;
    }

    const OpType forward = is_depthwise(call) ? OpType_ConvolutionDepthwise : OpType_Convolution;
    const OpType transposed = is_depthwise(call) ? OpType_DeconvolutionDepthwise : OpType_Deconvolution;
    return graph.add_op(is_transposed ? transposed : forward, std::move(layer), inputs);
}

/// The converter splits a grouped layer into one for each group.
int add_convolution(const Call& call, Graph& graph) {
    const int input = graph.add_input("input", packed);
    const int part_count = is_depthwise(call) ? 1 : call.get_integer("groups");
    if (part_count == 1) {
        return add_convolution_part(call, graph, input, 0, 1);
    }
    SliceT slice;
    slice.axis = 1;
    slice.sourceType = NetSource_CAFFE;
    for (int part = 1; part < part_count; ++part) {
        slice.slicePoints.push_back(part * call.get_integer("ic") / part_count);
    }
    const int first_part = graph.add_op(OpType_Slice, slice, {input}, part_count);
    Integers results;
    for (int part = 0; part < part_count; ++part) {
        results.push_back(add_convolution_part(call, graph, first_part + part, part, part_count));
    }
    AxisT channels;
    channels.axis = 1;
    return graph.add_op(OpType_Concat, channels, results);
}

int add_matmul(const Call& call, Graph& graph) {
    MatMulT layer;
    layer.transposeA = call.get_integer<bool>("transpose_a");
    layer.transposeB = call.get_integer<bool>("transpose_b");
    Integers inputs{add_input(graph, "a"), add_input(graph, "b")};
    if (call.find_tensor("bias") != nullptr) {
        inputs.push_back(add_input(graph, "bias"));
    }
    return graph.add_op(OpType_MatMul, layer, inputs);
}

int add_scale(const Call& call, Graph& graph) {
    ScaleT layer;
    layer.channels = call.get_integer("d1");
    layer.scaleData = copy_floats(call, "scale");
    layer.biasData = copy_floats(call, "bias");
    return graph.add_op(OpType_Scale, layer, {graph.add_input("input", packed)});
}

int add_prelu(const Call& call, Graph& graph) {
    PReluT layer;
    layer.slopeCount = call.get_integer("d1");
    layer.slope = copy_floats(call, "scale");
    return graph.add_op(OpType_PReLU, layer, {graph.add_input("input", packed)});
}

int add_pooling(const Call& call, Graph& graph) {
    const std::string_view function = call.get_label("function");
    PoolT layer;
    layer.type = function.find("maximum") != std::string_view::npos ? PoolType_MAXPOOL : PoolType_AVEPOOL;
    layer.countType =
        function == "padded_average" ? AvgPoolCountType_INCLUDE_PADDING : AvgPoolCountType_EXCLUDE_PADDING;
    layer.isGlobal = call.operator_name == std::string_view("global_pooling");
    layer.ceilModel = call.get_integer<bool>("round_up");
    layer.kernelY = call.get_integer("kh");
    layer.kernelX = call.get_integer("kw");
    layer.strideY = call.get_integer("sh");
    layer.strideX = call.get_integer("sw");
    layer.padType = set_pads(call, layer) ? PoolPadType_CAFFE : PoolPadType_SAME;
    const int output_count = function == "indexed_maximum" ? 2 : 1;
    const int output = graph.add_op(OpType_Pooling, layer, {graph.add_input("input", packed)}, output_count);
    if (output_count == 2) {
        graph.add_output("indices", output + 1);
    }
    return output;
}

int add_interpolation(const Call& call, Graph& graph) {
    constexpr int methods[] = {1, 4, 2};
    constexpr CoordinateTransformationMode coordinates[] = {CoordinateTransformationMode_Asymmetric,
                                                            CoordinateTransformationMode_HalfPixels,
                                                            CoordinateTransformationMode_AlignCorners};
    const Integers shape = call.get_tensor("output").get_shape();
    const bool is_volume = shape.size() == 5;
    InterpT layer;
    layer.resizeType = methods[call.get_integer("method")];
    layer.ctm = coordinates[call.get_integer("coordinates")];
    layer.outputDepth = is_volume ? shape[2] : 0;
    layer.outputHeight = shape[shape.size() - 2];
    layer.outputWidth = shape.back();
    return graph.add_op(OpType_Interp, layer, {graph.add_input("input", packed)});
}

int add_grid_sample(const Call& call, Graph& graph) {
    GridSampleT layer;
    layer.mode = call.get_integer("linear") != 0 ? SampleMode_BILINEAR : SampleMode_NEAREST;
    layer.paddingMode = call.get_integer<BorderMode>("border");
    layer.alignCorners = call.get_integer<bool>("align_corners");
    return graph.add_op(OpType_GridSample, layer, {graph.add_input("input", packed), add_input(graph, "grid")});
}

int spell_axis(const Call& call, int axis) {
    return axis - call.get_integer("negative_axis") * call.get_integer("rank");
}

AxisT get_axis(const Call& call) {
    AxisT axis;
    axis.axis = spell_axis(call, call.get_integer("axis"));
    return axis;
}

int add_softmax(const Call& call, Graph& graph) {
    return graph.add_op(OpType_Softmax, get_axis(call), {add_input(graph)});
}

int add_layer_norm(const Call& call, Graph& graph) {
    LayerNormT layer;
    for (int axis = call.get_integer("axis") - call.get_integer("rank"); axis < 0; ++axis) {
        layer.axis.push_back(axis);
    }
    layer.epsilon = norm_epsilon;
    layer.gamma = copy_floats(call, "weight");
    layer.beta = copy_floats(call, "bias");
    layer.useRMSNorm = call.get_integer<bool>("rms");
    if (graph.get_format() != packed) {
        return graph.add_op(OpType_LayerNorm, layer, {add_input(graph)});
    }
    const int input = graph.add_input("input", packed, {call.get_integer("d0"), call.get_integer("d1"), 1, 1});
    const int output = graph.add_op(OpType_LayerNorm, layer, {input});
    graph.get_last_op().defaultDimentionFormat = packed;
    return output;
}

int add_group_norm(const Call& call, Graph& graph) {
    GroupNormT layer;
    layer.axis = 1;
    layer.epsilon = norm_epsilon;
    layer.gamma = copy_floats(call, "weight");
    layer.beta = copy_floats(call, "bias");
    layer.group = call.get_integer("groups");
    layer.bSwish = call.get_integer("silu");
    Integers shape = get_integers(call, {"n", "group_size", "h", "w"});
    shape[1] *= layer.group;
    Integers inputs{graph.add_input("input", MNN_DATA_FORMAT_NCHW, shape)};
    if (call.find_tensor("addend") != nullptr) {
        inputs.push_back(graph.add_input("addend", MNN_DATA_FORMAT_NCHW, {shape[0], shape[1]}));
    }
    return graph.add_op(OpType_GroupNorm, layer, inputs);
}

int add_reduction(const Call& call, Graph& graph) {
    ReductionParamT layer;
    layer.operation = find_function<ReductionType>(call, EnumNamesReductionType());
    layer.keepDims = call.get_integer<bool>("keep_axes");
    for (int axis = 0; axis < call.get_integer("rank"); ++axis) {
        layer.dim.insert(layer.dim.end(), call.get_integer("axes") >> axis & 1, spell_axis(call, axis));
    }
    return graph.add_op(OpType_Reduction, layer, {add_input(graph)});
}

int add_cumulative_sum(const Call& call, Graph& graph) {
    CumSumT layer;
    layer.exclusive = call.get_integer<bool>("exclusive");
    layer.reverse = call.get_integer<bool>("reverse");
    return graph.add_op(OpType_CumSum, layer, {add_input(graph), graph.add_constant({get_axis(call).axis}, {})});
}

int add_argmax(const Call& call, Graph& graph) {
    ArgMaxT layer;
    layer.axis = get_axis(call).axis;
    layer.topK = 1;
    return graph.add_op(call.get_integer("smallest") != 0 ? OpType_ArgMin : OpType_ArgMax, layer, {add_input(graph)});
}

int add_top_k(const Call& call, Graph& graph) {
    TopKV2T layer;
    layer.sorted = true;
    layer.largest = call.get_integer("smallest") == 0;
    const int values =
        graph.add_op(OpType_TopKV2, layer, {add_input(graph), graph.add_constant({call.get_integer("k")}, {1})}, 2);
    graph.add_output("values", values);
    return values + 1;
}

int add_unary(const Call& call, Graph& graph) {
    const std::string_view function = call.get_label("function");
    const int input = add_input(graph);
    if (function == "relu6") {
        return graph.add_op(OpType_ReLU6, Relu6T(), {input});
    }
    if (function == "relu" || function == "leaky_relu") {
        ReluT layer;
        layer.slope = function == "relu" ? 0 : 0.125F;
        return graph.add_op(OpType_ReLU, layer, {input});
    }
    UnaryOpT layer;
    layer.opType = find_function<UnaryOpOperation>(call, EnumNamesUnaryOpOperation());
    layer.T = DataType_DT_FLOAT;
    return graph.add_op(OpType_UnaryOp, layer, {input});
}

int add_binary(const Call& call, Graph& graph) {
    BinaryOpT layer;
    layer.opType = find_function<BinaryOpOperation>(call, EnumNamesBinaryOpOperation());
    layer.activationType = call.get_integer("relu");
    return graph.add_op(OpType_BinaryOp, layer, {add_input(graph, "a"), add_input(graph, "b")});
}

int add_select(const Call& /*call*/, Graph& graph) {
    return graph.add_bare_op(OpType_Select,
                             {add_input(graph, "condition"), add_input(graph, "a"), add_input(graph, "b")});
}

int add_cast(const Call& call, Graph& graph) {
    constexpr DataType targets[] = {DataType_DT_INT32, DataType_DT_FLOAT, DataType_DT_BOOL};
    CastParamT layer;
    layer.dstT = targets[call.get_integer("conversion")];
    return graph.add_op(OpType_Cast, layer, {add_input(graph)});
}

int add_transpose(const Call& call, Graph& graph) {
    PermuteT layer;
    layer.dims = get_axis_fields(call, "source");
    return graph.add_op(OpType_Permute, layer, {add_input(graph)});
}

int add_slice(const Call& call, Graph& graph) {
    const Integers shape{call.get_integer("rank")};
    Integers begins = get_axis_fields(call, "before");
    Integers ends = get_axis_fields(call, "d");
    Integers steps = get_axis_fields(call, "step");
    for (int axis = 0; axis < shape[0]; ++axis) {
        const int extent = ends[axis];
        ends[axis] -= get_axis_fields(call, "after")[axis];
        if ((call.get_integer("reversed") >> axis & 1) != 0) {
            std::tie(begins[axis], ends[axis]) = std::pair(ends[axis] - 1, begins[axis] - 1);
            steps[axis] = -steps[axis];
        }
        // Only an end that counts from the back can lie before the first element.
        ends[axis] -= ends[axis] < 0 || (call.get_integer("negative_end") != 0 && ends[axis] < extent) ? extent : 0;
    }
    return graph.add_op(OpType_StridedSlice, StridedSliceParamT(),
                        {add_input(graph), graph.add_constant(begins, shape), graph.add_constant(ends, shape),
                         graph.add_constant(steps, shape)});
}

int add_pad(const Call& call, Graph& graph) {
    const int rank = call.get_integer("rank");
    Integers pads;
    for (int axis = 0; axis < rank; ++axis) {
        pads.insert(pads.end(), {get_axis_fields(call, "before")[axis], get_axis_fields(call, "after")[axis]});
    }
    return graph.add_op(OpType_Padding, PadParamT(), {add_input(graph), graph.add_constant(pads, {rank, 2})});
}

int add_concat(const Call& call, Graph& graph) {
    Integers inputs{add_input(graph), add_input(graph, "second")};
    if (call.find_tensor("third") != nullptr) {
        inputs.push_back(add_input(graph, "third"));
    }
    return graph.add_op(OpType_Concat, get_axis(call), inputs);
}

int add_gather(const Call& call, Graph& graph) {
    return graph.add_bare_op(OpType_GatherV2, {add_input(graph), add_input(graph, "indices"),
                                               graph.add_constant({get_axis(call).axis}, {})});
}

int add_identity(const Call& /*call*/, Graph& graph) {
    ReluT layer;
    layer.slope = 1;
    return graph.add_op(OpType_ReLU, layer, {add_input(graph)});
}

}  // namespace

void run_operator(const Call& call) {
    static const std::map<std::string_view, int (*)(const Call&, Graph&)> layers{
        {"argmax", add_argmax},
        {"binary", add_binary},
        {"cast", add_cast},
        {"concat", add_concat},
        {"convolution", add_convolution},
        {"cumulative_sum", add_cumulative_sum},
        {"deconvolution", add_convolution},
        {"depthwise_convolution", add_convolution},
        {"depthwise_deconvolution", add_convolution},
        {"gather", add_gather},
        {"global_pooling", add_pooling},
        {"grid_sample", add_grid_sample},
        {"group_norm", add_group_norm},
        {"grouped_convolution", add_convolution},
        {"integer_binary", add_binary},
        {"interpolation", add_interpolation},
        {"layer_norm", add_layer_norm},
        {"matmul", add_matmul},
        {"pad", add_pad},
        {"pointwise_convolution", add_convolution},
        {"pooling", add_pooling},
        {"prelu", add_prelu},
        {"quantised_convolution", add_convolution},
        {"quantised_linear", add_convolution},
        {"reduction", add_reduction},
        {"scale", add_scale},
        {"select", add_select},
        {"slice", add_slice},
        {"softmax", add_softmax},
        {"top_k", add_top_k},
        {"transfer", add_identity},
        {"transpose", add_transpose},
        {"unary", add_unary},
        {"winograd_convolution", add_convolution}};
    if (run_fused_layer(call) || run_sequence_layer(call)) {
        return;
    }
    const auto layer = layers.find(call.operator_name);
    if (layer == layers.end()) {
        throw_adapter_error("there is no operator " + std::string(call.operator_name));
    }
    Graph graph(call);
    graph.add_output("output", layer->second(call, graph));
    graph.run();
}

}  // namespace clvet::adapter
