// The layers with a state, which only MNN's Module API keeps from one step to the next.
#include <MNN/expr/ExecutorScope.hpp>
#include <MNN/expr/ExprCreator.hpp>
#include <MNN/expr/Module.hpp>
#include <algorithm>
#include <limits>
#include <numeric>

#include "properties/mnn/adapter/transformer.hpp"

#ifdef CLVET_MNN_HAS_POLICIES
#include "../express/RuntimeAttr.hpp"
#include "core/StatePolicies.hpp"
#else
#include "core/KVMeta.hpp"
#endif

namespace clvet::adapter {
namespace {

namespace express = MNN::Express;
using express::VARP;
using Floats = std::vector<float>;

/// The tokens from `begin` up to `end`, of all that a call has.
struct Step {
    int begin;
    int end;

    [[nodiscard]] int get_length() const { return end - begin; }
};

std::vector<Step> list_steps(const Call& call) {
    std::vector<Step> steps{{0, call.get_integer("prefill")}};
    if (call.get_integer("extension") > 0) {
        steps.push_back({steps.back().end, steps.back().end + call.get_integer("extension")});
    }
    for (int index = 0; index < call.get_integer("decodes"); ++index) {
        steps.push_back({steps.back().end, steps.back().end + 1});
    }
    return steps;
}

/// A module of one layer, with a runtime of its own.
class SequenceModule {
public:
    SequenceModule(const Call& call, const MNN::OpT& layer, std::size_t input_count, bool has_state)
        : call_(call), schedule_(call) {
        std::vector<VARP> inputs;
        std::vector<std::string> names;
        for (std::size_t index = 0; index < input_count; ++index) {
            inputs.push_back(express::_Input());
            inputs.back()->setName(names.emplace_back("input" + std::to_string(index)));
        }
        const std::vector<std::int8_t> model =
            express::Variable::save({express::Variable::create(express::Expr::create(&layer, inputs))});
        const auto* const bytes = reinterpret_cast<const std::uint8_t*>(model.data());
        runtime_.reset(express::Executor::RuntimeManager::createRuntimeManager(schedule_.config));
#ifdef CLVET_MNN_HAS_POLICIES
        module_.reset(runtime_->getInside()->loadModule(names, {}, {bytes, model.size()}, runtime_, nullptr,
                                                        has_state ? context_ : nullptr));
#else
        if (has_state) {
            runtime_->setHintPtr(MNN::Interpreter::KVCACHE_INFO, &state_);
        }
        module_.reset(express::Module::load(names, {}, bytes, model.size(), runtime_));
#endif
        if (module_ == nullptr) {
            throw_engine_error("Module::load fails");
        }
    }

    /// Before the next step, removes `erased_count` tokens from the state, and keeps the `kept_count` after them.
    void erase_tokens(int erased_count, int kept_count) {
#ifdef CLVET_MNN_HAS_POLICIES
        state_.erase(state_.currentLength - kept_count - erased_count, erased_count);
#else
        state_.remove = erased_count + kept_count;
        state_.reserveHost = {erased_count, kept_count};
        state_.reserve = state_.reserveHost.data();
        state_.n_reserve = kept_count > 0 ? 1 : 0;
#endif
    }

    /// Runs one step, and writes its tokens of the call's output.
    void run_step(Step step, const std::vector<VARP>& inputs) {
#ifdef CLVET_MNN_HAS_POLICIES
        state_.setAppend(step.get_length());
#else
        state_.add = step.get_length();
#endif
        const std::vector<VARP> outputs = module_->onForward(inputs);
        if (outputs.empty() || outputs[0]->getInfo() == nullptr) {
            throw_engine_error("onForward fails at token " + std::to_string(step.begin));
        }
        VARP output = outputs[0];
        if (output->getInfo()->order == express::NC4HW4) {
            output = express::_Convert(output, express::NCHW);
        }
        const auto* values = output->readMap<float>();
        const Tensor& target = call_.get_tensor("output");
        if (values == nullptr ||
            output->getInfo()->size != call_.get_integer<std::size_t>("n") * step.get_length() * get_width(target)) {
            throw_engine_error("the output at token " + std::to_string(step.begin) + " is missing or has another size");
        }
        visit_rows(target, step, [&](float* first, std::size_t count) {
            std::copy_n(values, count, first);
            values += count;
        });
        state_.sync();
    }

    /// The step's tokens of a tensor that is stored as [batch, tokens, width].
    [[nodiscard]] Floats copy_tokens(const char* name, Step step) const {
        Floats values;
        visit_rows(call_.get_tensor(name), step,
                   [&](const float* first, std::size_t count) { values.insert(values.end(), first, first + count); });
        return values;
    }

private:
    [[nodiscard]] std::size_t get_width(const Tensor& tensor) const {
        return tensor.byte_count / sizeof(float) / call_.get_integer("n") / token_count_;
    }

    template <class Visit>
    void visit_rows(const Tensor& tensor, Step step, const Visit& visit) const {
        for (int batch = 0; batch < call_.get_integer("n"); ++batch) {
            visit(tensor.get_elements<float>() + (batch * token_count_ + step.begin) * get_width(tensor),
                  step.get_length() * get_width(tensor));
        }
    }

    const Call& call_;
    int token_count_ = list_steps(call_).back().end;
    Schedule schedule_;
    /// An executor keeps its runtimes, with their tuning results and memory pools.
    express::ExecutorScope scope_{express::Executor::newExecutor(MNN_FORWARD_CPU, MNN::BackendConfig(), 1)};
#ifdef CLVET_MNN_HAS_POLICIES
    std::shared_ptr<MNN::ModuleContext> context_ = MNN::makeSequenceContext();
    MNN::SequenceStatePolicy& state_ = *context_->get<MNN::SequenceStatePolicy>();
#else
    MNN::KVMeta state_;
#endif
    std::shared_ptr<express::Executor::RuntimeManager> runtime_;
    std::unique_ptr<express::Module> module_;
};

template <class Element>
VARP make_input(const std::vector<Element>& values, const Integers& shape) {
    VARP input = express::_Input(shape, express::NCHW, halide_type_of<Element>());
    std::copy(values.begin(), values.end(), input->writeMap<Element>());
    return input;
}

VARP make_packed_input(const Floats& values, int row_count) {
    return express::_Convert(make_input(values, {row_count, static_cast<int>(values.size()) / row_count, 1, 1}),
                             express::NC4HW4);
}

/// The mask of a step whose cache holds the tokens `keys`, its own included.
VARP make_attention_mask(const Call& call, Step step, const Integers& keys) {
    const std::string_view kind = call.get_label("mask");
    if (kind == "scalar") {
        return make_input(Floats{0}, {});
    }
    const Tensor* const bias = call.find_tensor("bias");
    Integers flags;
    Floats addends;
    for (int token = step.begin; token < step.end; ++token) {
        for (const int key : keys) {
            flags.push_back(key <= token || kind == "additive" ? 1 : 0);
            addends.push_back(bias != nullptr && flags.back() != 0
                                  ? bias->get_elements<float>()[token * bias->extents[1] + key]
                                  : std::numeric_limits<float>::lowest());
        }
    }
    const Integers shape{1, 1, step.get_length(), static_cast<int>(keys.size())};
    return kind == "integer" ? make_input(flags, shape) : make_input(addends, shape);
}

void run_attention(const Call& call) {
    const Tensor* const sinks = call.find_tensor("sinks");
#ifndef CLVET_MNN_HAS_POLICIES
    if (sinks != nullptr) {
        throw_unsupported("this release of MNN has no attention sinks");
    }
#endif
    MNN::AttentionParamT attention;
    attention.kv_cache = call.get_integer<bool>("cache");
    attention.output_c4 = call.get_integer<bool>("packed_output");
    MNN::OpT layer;
    layer.type = MNN::OpType_Attention;
    layer.main.Set(std::move(attention));
    const bool has_mask = call.get_label("mask") != "none";
    SequenceModule module(call, layer, 3 + has_mask + (sinks != nullptr), call.get_integer<bool>("cache"));
    Integers keys;
    for (const Step step : list_steps(call)) {
        if (const int erased_count = call.get_integer("erased");
            erased_count > 0 && step.begin == call.get_integer("prefill")) {
            const auto erased_end = keys.end() - call.get_integer("kept");
            keys.erase(erased_end - erased_count, erased_end);
            module.erase_tokens(erased_count, call.get_integer("kept"));
        }
        const int cross_key_count = call.get_integer("cross_keys");
        const int key_count = cross_key_count > 0 ? cross_key_count : step.get_length();
        keys.resize(keys.size() + key_count);
        std::iota(keys.end() - key_count, keys.end(), step.begin);
        std::vector<VARP> inputs;
        for (const char* name : {"query", "key", "value"}) {
            const Integers shape = call.get_tensor(name).get_shape();
            const int length = inputs.empty() ? step.get_length() : key_count;
            const Floats values =
                cross_key_count > 0 ? call.get_tensor(name).copy_elements<float>() : module.copy_tokens(name, step);
            inputs.push_back(inputs.size() == 2 && call.get_integer<bool>("packed_value")
                                 ? make_packed_input(values, length)
                                 : make_input(values, {shape[0], length, shape[1], shape[3]}));
        }
        if (has_mask) {
            inputs.push_back(make_attention_mask(call, step, keys));
        }
        if (sinks != nullptr) {
            inputs.push_back(make_input(sinks->copy_elements<float>(), sinks->get_shape()));
        }
        module.run_step(step, inputs);
    }
}

void run_linear_attention(const Call& call, bool is_short_convolution) {
    MNN::LinearAttentionParamT attention;
    attention.attn_type = is_short_convolution ? "short_conv" : "gated_delta_rule";
    attention.num_k_heads = is_short_convolution ? 1 : call.get_integer("key_heads");
    attention.num_v_heads = is_short_convolution ? 1 : attention.num_k_heads * call.get_integer("group");
    attention.head_k_dim = call.get_integer(is_short_convolution ? "width" : "key_depth");
    attention.head_v_dim = call.get_integer(is_short_convolution ? "width" : "value_depth");
    attention.use_qk_l2norm = !is_short_convolution && call.get_integer<bool>("l2_norm");
    const int head_count = attention.num_v_heads;
    MNN::OpT layer;
    layer.type = MNN::OpType_LinearAttention;
    layer.main.Set(std::move(attention));
    SequenceModule module(call, layer, 4, true);
    const int batch_size = call.get_integer("n");
    const bool is_packed = call.get_integer<bool>("packed");
    const Tensor& filter = call.get_tensor("filter");
    for (const Step step : list_steps(call)) {
        const int length = step.get_length();
        const Floats tokens = module.copy_tokens("input", step);
        const int channel_count = static_cast<int>(tokens.size()) / batch_size / length;
        std::vector<VARP> inputs{
            is_packed ? make_packed_input(tokens, length)
                      : express::_Transpose(make_input(tokens, {batch_size, length, channel_count}), {0, 2, 1})};
        for (const char* name : {"gate", "beta"}) {
            const Floats values = is_short_convolution ? Floats(batch_size * length) : module.copy_tokens(name, step);
            inputs.push_back(is_packed ? make_packed_input(values, length)
                                       : make_input(values, {batch_size, length, head_count}));
        }
        inputs.push_back(make_input(filter.copy_elements<float>(), filter.get_shape()));
        module.run_step(step, inputs);
    }
}

}  // namespace

bool run_sequence_layer(const Call& call) {
    const std::string_view name = call.operator_name;
    if (name == "attention") {
        run_attention(call);
    } else if (name == "short_convolution" || name == "gated_delta") {
        run_linear_attention(call, name == "short_convolution");
    } else {
        return false;
    }
    return true;
}

}  // namespace clvet::adapter
