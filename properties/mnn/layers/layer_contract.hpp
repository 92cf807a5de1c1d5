#pragma once

#include "harness/contract/host_contract.hpp"
#include "reference/axes.hpp"
#include "reference/quantised.hpp"
#include "reference/scalar.hpp"

namespace clvet::mnn {

using HostPointer = std::shared_ptr<const Host>;

// The CMake options of MNN on which some layers depend.
constexpr std::string_view low_memory_feature = "MNN_LOW_MEMORY";
constexpr std::string_view narrow_weights_feature = "MNN_SUPPORT_SUB4BIT_WEIGHT";
constexpr std::string_view transformer_feature = "MNN_SUPPORT_TRANSFORMER_FUSE";

/// How MNN stores a layer's tensors. NHWC names the same axes differently, and NC4HW4 packs axis 1 in blocks.
enum class Format : std::uint8_t { nchw, nhwc, nc4hw4 };

/// The base of MNN's host contracts: the settings of a session, and the layer's neighbours in its graph.
class LayerContract : public HostContract {
public:
    LayerContract(HostPointer host, std::string name, Index case_count)
        : HostContract(std::move(host), std::move(name)), case_count_(case_count) {}

    [[nodiscard]] std::string_view written_for() const final { return "MNN 3.6.2 and 3.6.3"; }
    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) != Precision::fp64;
    }
    void generate(Case& c, Draw& draw) const final;
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {"", "-cl-mad-enable", ""}; }
    [[nodiscard]] bool uses_images(const Case& c) const override { return c[memory] == 1; }
    [[nodiscard]] Index get_case_count() const final { return case_count_; }

protected:
    /// The fields of a tensor of any rank. Extents beyond the rank are unused.
    struct ShapeFields {
        Field rank;
        std::vector<Field> extents;

        [[nodiscard]] Shape get_shape(const Case& c) const;
        /// Draws a few short axes, and one whose length is up to about `long_extent`. Returns that axis.
        int draw_shape(Case& c, Draw& draw, Index long_extent) const;
        /// Often rounds the last extent up to a multiple of 4, unless it is `axis`: that has vectorised kernels.
        void draw_inner_alignment(Case& c, Draw& draw, Index axis) const;
    };

    /// The fields of a layer that MNN runs on tensors of any format.
    struct TensorFields : ShapeFields {
        Field format;

        /// Packed tensors are images.
        [[nodiscard]] bool admits(const Case& c) const { return !is_packed(c) || c[rank] == 4; }
        [[nodiscard]] bool is_packed(const Case& c) const { return c[format] == std::to_underlying(Format::nc4hw4); }
        int draw_tensor(Case& c, Draw& draw, Index long_extent) const;
        /// Draws a packed tensor with enough channels for Intel's blocks of 16.
        void draw_feature_map(Case& c, Draw& draw) const;
    };

    /// A parameter that a case line may leave at its simplest value.
    Field declare_parameter(std::string name, Index low, Index high = default_limit) {
        return defaulting(parameter(std::move(name), low, high), std::max<Index>(low, 0));
    }
    ShapeFields declare_shape(Index min_rank, Index highest_rank);
    TensorFields declare_tensor(Index highest_rank, Format last_format);
    Field declare_flag(std::string name) { return declare_parameter(std::move(name), 0, 1); }
    /// A flag, set in one of `odds` cases, for another way in which a model may state the same layer.
    Field declare_spelling(std::string name, Index odds);
    /// Elements are floats, or 32-bit integers that are small or use their whole range.
    Field declare_element_type() { return choice("type", {"real", "small_int", "large_int"}); }

    /// An input of the type that `declare_element_type` names. Large integers lie within ±2^`large_bits`.
    [[nodiscard]] static Input make_input(const Case& c, Index element_type, std::string_view name, const Shape& shape,
                                          int large_bits = 30);

    /// Precision Normal computes in float in buffer mode. Image mode computes in the type that it stores.
    [[nodiscard]] Type get_accumulator(const Case& c) const {
        return uses_images(c) ? storage_type(c) : compute_type(c);
    }

    /// True also where there is no installation, as when a baseline is read.
    [[nodiscard]] bool has_feature(std::string_view feature) const {
        const HostInstallation& installation = get_host().installation;
        return installation.libraries.empty() || installation.features.contains(feature);
    }

    const Field memory = option(choice("memory", {"buffer", "image"}));
    /// Modes None, Fast and Wide of MNN's tuner, and Wide with a second resize, which uses the tuned GEMM tiles.
    const Field tuning = declare_parameter("tuning", 0, 3);

    /// What follows a packed output: nothing, a conversion to NCHW, or an average pooling of single elements.
    /// With 3 that pooling runs too, and the layer's own output is downloaded.
    const Field consumer = declare_parameter("consumer", 0, 3);

private:
    virtual void draw_layer(Case& c, Draw& draw) const = 0;

    /// The neighbours decide whether a packed tensor has blocks of 4 or 16 channels. Bit i is set if packed input i
    /// is the result of a conversion from NCHW.
    const Field converted_inputs_ = declare_parameter("converted_inputs", 0, 3);

    Index case_count_;
    std::vector<std::pair<Field, Index>> spelling_flags_;
};

/// A layer whose reference is one call of an operator of the registry.
class OperatorLayer : public ContractFor<OperatorLayer, LayerContract> {
public:
    using ContractFor::ContractFor;

    [[nodiscard]] Problem problem(const Case& c) const override {
        return get_reference(c).make_problem(make_call(c), storage_type(c), get_accumulator(c));
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return get_reference(c).evaluate(make_call(c), in);
    }

private:
    [[nodiscard]] virtual const Operator& get_reference(const Case& c) const = 0;
    [[nodiscard]] virtual OperatorCall make_call(const Case& c) const = 0;
};

/// A number of channels around the blocks of 4, 8 and 16 that MNN uses.
Index draw_channels(Draw& draw, Index high = 36);
Index draw_batch(Draw& draw);

/// Makes the first input mixed in sign and order, with ties on exact fills, for a layer that compares its elements.
Problem shuffle_input(Problem problem);

/// The host stores a table of halves times a factor, which the kernel divides out again.
template <class S>
void add_table_error(reference::Quantised<S>& weights, const Arithmetic& arithmetic) {
    for (Tensor<S>* const table : {&weights.scale, &weights.offset}) {
        for (S& entry : weights.used_in == Type::f16 ? std::span(table->values) : std::span<S>()) {
            entry = reference::add_roundings(entry, 4, BoundedMath<S>{arithmetic, Type::f16});
        }
    }
}

Contracts list_convolution_layers(const HostPointer& host);
Contracts list_product_layers(const HostPointer& host);
Contracts list_reduction_layers(const HostPointer& host);
Contracts list_elementwise_layers(const HostPointer& host);
Contracts list_copy_layers(const HostPointer& host);
Contracts list_sampling_layers(const HostPointer& host);

}  // namespace clvet::mnn
