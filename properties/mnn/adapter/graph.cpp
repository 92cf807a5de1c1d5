#include "properties/mnn/adapter/graph.hpp"

#include <MNN/Tensor.hpp>
#include <algorithm>

namespace clvet::adapter {
namespace {

bool is_integer(const Tensor& tensor) { return std::string_view(tensor.type_name) == "int"; }

/// Skips a command whose tensors are in host memory, which is one of the CPU back end, and stops there.
void run_on_device(MNN::Interpreter& interpreter, MNN::Session* session) {
    bool is_on_device = true;
    const auto accept_command = [](const std::vector<MNN::Tensor*>& inputs, const MNN::OperatorInfo* command) {
        return inputs.empty() || inputs[0]->host<void>() == nullptr || inputs[0]->deviceId() != 0 ||
               command->type() == "Copy";
    };
    const auto inspect_outputs = [&](const std::vector<MNN::Tensor*>& outputs, const MNN::OperatorInfo*) {
        is_on_device = is_on_device && std::all_of(outputs.begin(), outputs.end(),
                                                   [](const MNN::Tensor* output) { return output->deviceId() != 0; });
        return is_on_device;
    };
    const MNN::ErrorCode code = interpreter.runSessionWithCallBackInfo(session, accept_command, inspect_outputs);
    if (!is_on_device) {
        throw_cpu_fallback();
    }
    if (code != MNN::NO_ERROR) {
        throw_engine_error("runSession returns error " + std::to_string(code));
    }
}

}  // namespace

Schedule::Schedule(const Call& call) {
    const std::string_view precision = call.get_label("precision");
    backend.precision = precision == "fp32"    ? MNN::BackendConfig::Precision_High
                        : precision == "mixed" ? MNN::BackendConfig::Precision_Normal
                                               : MNN::BackendConfig::Precision_Low;
    backend.memory =
        call.find_tensor("codes") != nullptr ? MNN::BackendConfig::Memory_Low : MNN::BackendConfig::Memory_Normal;
    constexpr int tuning_modes[] = {MNN_GPU_TUNING_NONE, MNN_GPU_TUNING_FAST, MNN_GPU_TUNING_WIDE, MNN_GPU_TUNING_WIDE};
    config.type = MNN_FORWARD_OPENCL;
    config.mode = tuning_modes[call.get_integer("tuning")] |
                  (call.get_label("memory") == "image" ? MNN_GPU_MEMORY_IMAGE : MNN_GPU_MEMORY_BUFFER);
    config.backendConfig = &backend;
}

MNN::MNN_DATA_FORMAT Graph::get_format(MNN::MNN_DATA_FORMAT fallback) const {
    // The contracts list the formats in the order of MNN's schema.
    return call_.find_parameter("format") != nullptr ? call_.get_integer<MNN::MNN_DATA_FORMAT>("format") : fallback;
}

int Graph::get_setting(std::string_view name) const {
    return call_.find_parameter(name) != nullptr ? call_.get_integer(name) : 0;
}

int Graph::add_bare_op(MNN::OpType type, const Integers& inputs, int output_count) {
    MNN::OpT& op = *net_.oplists.emplace_back(std::make_unique<MNN::OpT>());
    const auto first_output = static_cast<int>(net_.tensorName.size());
    op.type = type;
    op.name = std::to_string(first_output);
    op.inputIndexes = inputs;
    op.defaultDimentionFormat =
        get_format() == MNN::MNN_DATA_FORMAT_NHWC ? MNN::MNN_DATA_FORMAT_NHWC : MNN::MNN_DATA_FORMAT_NCHW;
    for (int index = first_output; index < first_output + output_count; ++index) {
        op.outputIndexes.push_back(index);
        net_.tensorName.push_back(std::to_string(index));
    }
    return first_output;
}

int Graph::add_conversion(int input, MNN::MNN_DATA_FORMAT source, MNN::MNN_DATA_FORMAT target) {
    MNN::TensorConvertInfoT conversion;
    conversion.source = source;
    conversion.dest = target;
    return add_op(MNN::OpType_ConvertTensor, conversion, {input});
}

int Graph::add_input(const char* name, MNN::MNN_DATA_FORMAT format, Integers shape) {
    const Tensor& tensor = call_.get_tensor(name);
    const bool is_packed = format == MNN::MNN_DATA_FORMAT_NC4HW4;
    if (inputs_.size() == 1 && !is_packed && get_setting("constant_second") != 0) {
        MNN::BlobT blob;
        blob.dims = tensor.get_shape() == Integers{1} ? Integers() : tensor.get_shape();
        blob.dataFormat = format;
        blob.dataType = is_integer(tensor) ? MNN::DataType_DT_INT32 : MNN::DataType_DT_FLOAT;
        blob.int32s = is_integer(tensor) ? tensor.copy_elements<int>() : Integers();
        blob.float32s = is_integer(tensor) ? std::vector<float>() : tensor.copy_elements<float>();
        return add_op(MNN::OpType_Const, std::move(blob), {});
    }
    const bool is_converted = is_packed && (get_setting("converted_inputs") >> inputs_.size() & 1) != 0;
    is_packed_ = is_packed_ || is_packed;
    MNN::InputT input;
    input.dims = shape = shape.empty() ? tensor.get_shape() : shape;
    input.dims[0] = inputs_.empty() && get_setting("previous_n") > 0 ? get_setting("previous_n") : shape[0];
    input.dtype = is_integer(tensor) ? MNN::DataType_DT_INT32 : MNN::DataType_DT_FLOAT;
    input.dformat = is_converted ? MNN::MNN_DATA_FORMAT_NCHW : format;
    const int index = add_op(MNN::OpType_Input, input, {});
    inputs_.push_back({&tensor, index, shape});
    return is_converted ? add_conversion(index, MNN::MNN_DATA_FORMAT_NCHW, format) : index;
}

int Graph::add_constant(const Integers& values, const Integers& shape) {
    MNN::BlobT blob;
    blob.dims = shape;
    blob.dataFormat = MNN::MNN_DATA_FORMAT_NCHW;
    blob.dataType = MNN::DataType_DT_INT32;
    blob.int32s = values;
    return add_op(MNN::OpType_Const, std::move(blob), {});
}

void Graph::add_output(const char* name, int index) {
    const Tensor& tensor = call_.get_tensor(name);
    const int consumer = is_packed_ ? get_setting("consumer") : 0;
    if (consumer == 1) {
        index = add_conversion(index, MNN::MNN_DATA_FORMAT_NC4HW4, MNN::MNN_DATA_FORMAT_NCHW);
    } else if (consumer >= 2 && !is_integer(tensor) && tensor.rank == 4) {
        MNN::PoolT identity;
        identity.type = MNN::PoolType_AVEPOOL;
        identity.kernelX = identity.kernelY = identity.strideX = identity.strideY = 1;
        const int average = add_op(MNN::OpType_Pooling, identity, {index});
        net_.outputName.insert(net_.outputName.end(), consumer == 3, std::to_string(average));
        index = consumer == 3 ? index : average;
    }
    net_.outputName.push_back(std::to_string(index));
    outputs_.push_back({&tensor, index, {}});
}

std::vector<std::uint8_t> Graph::serialise() const {
    flatbuffers::FlatBufferBuilder builder;
    builder.Finish(MNN::Net::Pack(builder, &net_));
    return {builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize()};
}

std::unique_ptr<MNN::Tensor> Graph::wrap_tensor(const Tensor& tensor, const MNN::Tensor& device_tensor) const {
    constexpr MNN::Tensor::DimensionType types[] = {MNN::Tensor::CAFFE, MNN::Tensor::TENSORFLOW, MNN::Tensor::CAFFE_C4};
    const char* const caller_format = tensor.is_output ? "output_format" : "input_format";
    const MNN::Tensor::DimensionType type = call_.find_parameter(caller_format) != nullptr
                                                ? types[call_.get_integer(caller_format)]
                                                : device_tensor.getDimensionType();
    auto wrapper = std::make_unique<MNN::Tensor>(&device_tensor, type, false);
    if (static_cast<std::size_t>(wrapper->size()) != tensor.byte_count ||
        (wrapper->getType().code == halide_type_int) != is_integer(tensor)) {
        throw_engine_error("the session gives " + std::string(tensor.name) + " another type or size: " +
                           std::to_string(wrapper->size()) + " bytes, expected " + std::to_string(tensor.byte_count));
    }
    wrapper->buffer().host = tensor.get_elements<std::uint8_t>();
    return wrapper;
}

void Graph::run() const {
    const std::vector<std::uint8_t> model = serialise();
    const std::unique_ptr<MNN::Interpreter> interpreter(MNN::Interpreter::createFromBuffer(model.data(), model.size()));
    const Schedule schedule(call_);
    MNN::Session* const session = interpreter ? interpreter->createSession(schedule.config) : nullptr;
    if (session == nullptr) {
        throw_engine_error("createSession fails");
    }
    const auto get_input = [&](const Binding& input) {
        return interpreter->getSessionInput(session, std::to_string(input.index).c_str());
    };
    if (get_setting("previous_n") > 0) {
        interpreter->resizeTensor(get_input(inputs_[0]), inputs_[0].shape);
        interpreter->resizeSession(session);
    }
    if (get_setting("tuning") == 3) {
        interpreter->resizeSession(session, 1);
    }
    for (const Binding& input : inputs_) {
        if (!get_input(input)->copyFromHostTensor(wrap_tensor(*input.tensor, *get_input(input)).get())) {
            throw_engine_error("copyFromHostTensor fails");
        }
    }
    run_on_device(*interpreter, session);
    for (const Binding& output : outputs_) {
        const MNN::Tensor& result = *interpreter->getSessionOutput(session, std::to_string(output.index).c_str());
        if (!result.copyToHostTensor(wrap_tensor(*output.tensor, result).get())) {
            throw_engine_error("copyToHostTensor fails");
        }
    }
}

}  // namespace clvet::adapter
