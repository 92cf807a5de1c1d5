#pragma once

#include <MNN/Interpreter.hpp>
#include <memory>

#include "MNN_generated.h"
#include "harness/host/adapter/adapter.hpp"

namespace clvet::adapter {

using Integers = std::vector<int>;

/// The OpenCL back end with the call's precision, memory mode and tuning mode.
struct Schedule {
    explicit Schedule(const Call& call);
    Schedule(const Schedule&) = delete;
    Schedule& operator=(const Schedule&) = delete;

    MNN::BackendConfig backend;
    MNN::ScheduleConfig config;
};

/// Encodes `row_count` rows of the call's tensors `codes`, `scale` and `offset`, from `first_row`.
std::unique_ptr<MNN::IDSTQuanT> encode_weights(const Call& call, int first_row, int row_count);

/// A model with one layer, and the neighbours that the call asks for. Its tensors are named by their indices.
class Graph {
public:
    explicit Graph(const Call& call) : call_(call) {}

    /// The call's field `format`, or `fallback` if it has none.
    [[nodiscard]] MNN::MNN_DATA_FORMAT get_format(MNN::MNN_DATA_FORMAT fallback = MNN::MNN_DATA_FORMAT_NCHW) const;

    /// The call's tensor `name`, with its own shape unless one is given.
    int add_input(const char* name, MNN::MNN_DATA_FORMAT format, Integers shape = {});
    int add_constant(const Integers& values, const Integers& shape);

    /// Returns the index of the first output. The others follow it.
    template <class Parameter>
    int add_op(MNN::OpType type, Parameter parameter, const Integers& inputs, int output_count = 1) {
        const int output = add_bare_op(type, inputs, output_count);
        get_last_op().main.Set(std::move(parameter));
        return output;
    }
    int add_bare_op(MNN::OpType type, const Integers& inputs, int output_count = 1);
    [[nodiscard]] MNN::OpT& get_last_op() const { return *net_.oplists.back(); }

    void add_output(const char* name, int index);

    [[nodiscard]] std::vector<std::uint8_t> serialise() const;
    /// Runs the model in a new session, and writes the call's outputs.
    void run() const;

private:
    struct Binding {
        const Tensor* tensor;
        int index;
        Integers shape;
    };

    int add_conversion(int input, MNN::MNN_DATA_FORMAT source, MNN::MNN_DATA_FORMAT target);
    [[nodiscard]] int get_setting(std::string_view name) const;
    [[nodiscard]] std::unique_ptr<MNN::Tensor> wrap_tensor(const Tensor& tensor,
                                                           const MNN::Tensor& device_tensor) const;

    const Call& call_;
    MNN::NetT net_;
    std::vector<Binding> inputs_;
    std::vector<Binding> outputs_;
    bool is_packed_ = false;
};

}  // namespace clvet::adapter
