#include "reference/elementwise.hpp"

#include "properties/mnn/layers/layer_contract.hpp"

namespace clvet::mnn {
namespace {

template <class Functions>
std::vector<std::string> list_labels(const Functions& functions) {
    std::vector<std::string> labels;
    labels.reserve(functions.size());
    for (const auto& function : functions) {
        labels.emplace_back(function.label);
    }
    return labels;
}

struct UnaryFunction {
    std::string_view label;  ///< MNN's name, in lower case.
    std::string_view name{label};
    ValueRange range{-8, 8};
};

constexpr ValueRange positive_range{0.0625, 64};
constexpr ValueRange unit_range{-0.96875, 0.96875};

constexpr std::array unary_functions{UnaryFunction{"neg"},
                                     UnaryFunction{"abs"},
                                     UnaryFunction{"relu"},
                                     UnaryFunction{"leaky_relu"},
                                     UnaryFunction{"relu6"},
                                     UnaryFunction{"sign"},
                                     UnaryFunction{"floor"},
                                     UnaryFunction{"ceil"},
                                     UnaryFunction{"round"},
                                     UnaryFunction{"square"},
                                     UnaryFunction{"sqrt", "sqrt", positive_range},
                                     UnaryFunction{"rsqrt", "rsqrt", positive_range},
                                     UnaryFunction{"reciprocal", "reciprocal", positive_range},
                                     UnaryFunction{"exp"},
                                     UnaryFunction{"expm1"},
                                     UnaryFunction{"log", "native_log", positive_range},
                                     UnaryFunction{"log1p", "log1p", positive_range},
                                     UnaryFunction{"sin"},
                                     UnaryFunction{"cos"},
                                     UnaryFunction{"tan"},
                                     UnaryFunction{"asin", "asin", unit_range},
                                     UnaryFunction{"acos", "acos", unit_range},
                                     UnaryFunction{"atan"},
                                     UnaryFunction{"sinh"},
                                     UnaryFunction{"cosh"},
                                     UnaryFunction{"tanh"},
                                     UnaryFunction{"asinh"},
                                     UnaryFunction{"acosh", "acosh", {1, 64}},
                                     UnaryFunction{"atanh", "atanh", unit_range},
                                     UnaryFunction{"erf", "erf", {-3, 3}},
                                     UnaryFunction{"erfc", "erfc", {-3, 3}},
                                     UnaryFunction{"sigmoid"},
                                     UnaryFunction{"silu"},
                                     UnaryFunction{"bnll", "softplus"},
                                     UnaryFunction{"hardswish"},
                                     UnaryFunction{"gelu", "gelu_tanh"},
                                     UnaryFunction{"gelu_standard", "gelu"}};

class Unary final : public ContractFor<Unary, LayerContract> {
public:
    explicit Unary(const HostPointer& host) : ContractFor(host, "unary", 360) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return tensor_.admits(c); }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape shape = tensor_.get_shape(c);
        return {
            .inputs = {{"input", shape, storage_type(c), Role::signal, false, unary_functions.at(c[function_]).range}},
            .outputs = {{"output", shape, storage_type(c), {}}},
            .terms = 1,
            .accumulator = compute_type(c),
            .is_nonlinear = true};
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        return only(reference::apply_unary<S>(unary_functions.at(c[function_]).name, in.input(0), in.get_math()));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        tensor_.draw_tensor(c, draw, 40);
        if (!uses_images(c) && draw.one_in(3)) {
            tensor_.draw_feature_map(c, draw);
        }
        c[function_] = draw.between(0, std::ssize(unary_functions) - 1);
    }

    const Field function_ = choice("function", list_labels(unary_functions));
    const TensorFields tensor_ = declare_tensor(5, Format::nc4hw4);
};

enum class BinaryKind : std::uint8_t { arithmetic, product, comparison, division, integer_division, real_only };

struct BinaryFunction {
    std::string_view label;  ///< MNN's name, in lower case.
    std::string_view name;
    BinaryKind kind;
};

constexpr std::array binary_functions{BinaryFunction{"add", "+", BinaryKind::arithmetic},
                                      BinaryFunction{"sub", "-", BinaryKind::arithmetic},
                                      BinaryFunction{"mul", "*", BinaryKind::product},
                                      BinaryFunction{"minimum", "min", BinaryKind::arithmetic},
                                      BinaryFunction{"maximum", "max", BinaryKind::arithmetic},
                                      BinaryFunction{"squareddifference", "squared_difference", BinaryKind::product},
                                      BinaryFunction{"realdiv", "/", BinaryKind::division},
                                      BinaryFunction{"floordiv", "div", BinaryKind::division},
                                      BinaryFunction{"floormod", "mod", BinaryKind::division},
                                      BinaryFunction{"mod", "mod", BinaryKind::integer_division},
                                      BinaryFunction{"greater", ">", BinaryKind::comparison},
                                      BinaryFunction{"greater_equal", ">=", BinaryKind::comparison},
                                      BinaryFunction{"less", "<", BinaryKind::comparison},
                                      BinaryFunction{"less_equal", "<=", BinaryKind::comparison},
                                      BinaryFunction{"equal", "==", BinaryKind::comparison},
                                      BinaryFunction{"notequal", "!=", BinaryKind::comparison},
                                      BinaryFunction{"pow", "^", BinaryKind::real_only},
                                      BinaryFunction{"atan2", "atan2", BinaryKind::real_only},
                                      BinaryFunction{"mul_silu", "gated_silu", BinaryKind::real_only}};

/// The base of the layers whose operands broadcast.
class BroadcastLayer : public LayerContract {
public:
    using LayerContract::LayerContract;

    void derive(Case& c) const override {
        const std::vector<Shape> shapes = list_operand_shapes(c);
        const Shape output = get_output_shape(c);
        c[broadcast_] = std::ranges::any_of(
            shapes, [&](const Shape& shape) { return count_elements(shape) < count_elements(output); });
        c[reshaped_] = std::ranges::any_of(shapes, [&](const Shape& shape) {
            return shape != output && count_elements(shape) == count_elements(output);
        });
    }

protected:
    /// Bit i of `ones` makes the extent of axis i 1. Up to `dropped` leading axes of extent 1 are left out.
    struct OperandFields {
        Field ones, dropped;
    };

    OperandFields declare_operand(const std::string& name) {
        return {declare_parameter(name + "_ones", 0, 31), declare_parameter(name + "_dropped", 0, 4)};
    }

    void draw_operand(Case& c, Draw& draw, const OperandFields& operand) const {
        const Index all_axes = (Index{1} << c[tensor.rank]) - 1;
        c[operand.ones] = draw.one_of({0, 0, 0, all_axes, draw.between(0, all_axes), draw.between(0, all_axes)});
        c[operand.dropped] = draw.one_in(2) ? 0 : draw.between(0, 4);
    }

    [[nodiscard]] Shape get_operand_shape(const Case& c, const OperandFields& operand) const {
        Shape shape;
        for (int axis = 0; axis < c[tensor.rank]; ++axis) {
            const Index extent = c[operand.ones] / (Index{1} << axis) % 2 != 0 ? 1 : c[tensor.extents[axis]];
            const bool can_drop = axis < std::min(c[operand.dropped], c[tensor.rank] - 1) && !tensor.is_packed(c);
            if (extent > 1 || shape.rank() > 0 || !can_drop) {
                shape.push_back(extent);
            }
        }
        return shape;
    }

    [[nodiscard]] Shape get_output_shape(const Case& c) const {
        Shape output;
        for (const Shape& shape : list_operand_shapes(c)) {
            output = reference::broadcast_shapes(output, shape).value_or(output);
        }
        return output;
    }

    const TensorFields tensor = declare_tensor(5, Format::nc4hw4);
    const Field type = declare_element_type();
    const OperandFields first = declare_operand("a");
    const OperandFields second = declare_operand("b");

private:
    [[nodiscard]] virtual std::vector<Shape> list_operand_shapes(const Case& c) const {
        return {get_operand_shape(c, first), get_operand_shape(c, second)};
    }

    /// An operand has fewer elements than the output.
    const Field broadcast_ = feature("broadcast");
    /// An operand has all its elements in fewer axes.
    const Field reshaped_ = feature("reshaped");
};

class Binary final : public ContractFor<Binary, BroadcastLayer> {
public:
    Binary(const HostPointer& host, bool is_integer)
        : ContractFor(host, is_integer ? "integer_binary" : "binary", is_integer ? 420 : 570),
          is_integer_(is_integer) {}

    /// Integers are the same in every precision.
    [[nodiscard]] bool offers(const Case& variant, Domain domain) const override {
        return is_integer_ ? precision_of(variant) == Precision::fp32 : LayerContract::offers(variant, domain);
    }
    /// The gate of a language model is fused from tensors of one shape.
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        const BinaryKind kind = binary_functions.at(c[function_]).kind;
        return tensor.admits(c) && (c[type] != 0) == is_integer_ &&
               kind != (is_integer_ ? BinaryKind::real_only : BinaryKind::integer_division) &&
               (c[has_relu_] == 0 || kind != BinaryKind::comparison) &&
               (binary_functions.at(c[function_]).label != "mul_silu" ||
                get_operand_shape(c, first) == get_operand_shape(c, second));
    }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const BinaryFunction& function = binary_functions.at(c[function_]);
        const int large_bits = function.kind == BinaryKind::product ? 14 : 30;
        Input a = make_input(c, c[type], "a", get_operand_shape(c, first), large_bits);
        Input b = make_input(c, c[type], "b", get_operand_shape(c, second), large_bits);
        if (!is_integer_) {
            a.range = function.name == "^" ? ValueRange{0.25, 4} : ValueRange{-4, 4};
            b.range = ValueRange{-4, 4};
        }
        if (function.kind == BinaryKind::division || function.kind == BinaryKind::integer_division) {
            const double least = is_integer_ ? 1 : 0.125;
            b.range = c[is_negative_] != 0 ? ValueRange{-12, -least} : ValueRange{least, 12};
        }
        return {.inputs = {a, b},
                .outputs =
                    {{"output", get_output_shape(c), function.kind == BinaryKind::comparison ? Type::i32 : a.type, {}}},
                .terms = 0,
                .accumulator = is_integer_ ? Type::f64 : compute_type(c),
                .is_nonlinear = true,
                .keeps_signed_zeros = false};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        const std::string_view name = binary_functions.at(c[function_]).name;
        Tensor<S> y;
        if (is_integer_) {
            const Reals exact = reference::apply_binary<double>(
                name, std::get<Reals>(in.operands[0]), std::get<Reals>(in.operands[1]), {in.arithmetic, Type::f64});
            y = Tensor<S>(exact.shape);
            std::ranges::transform(exact.values, y.values.begin(), [](double x) { return S(std::trunc(x)); });
        } else {
            y = reference::apply_binary<S>(name, in.input(0), in.input(1), in.get_math());
        }
        return only(c[has_relu_] != 0 ? reference::apply_unary("relu", y, in.get_math()) : std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        tensor.draw_tensor(c, draw, 40);
        draw_operand(c, draw, first);
        draw_operand(c, draw, second);
        if (!uses_images(c) && draw.one_in(is_integer_ ? 6 : 2)) {
            // The operands of a residual connection have one shape.
            tensor.draw_feature_map(c, draw);
            c[first.ones] = c[second.ones] = 0;
        }
        c[function_] = draw.between(0, std::ssize(binary_functions) - 1);
        c[type] = is_integer_ ? draw.one_of({1, 1, 1, 2}) : 0;
        c[has_relu_] = draw.one_in(2);
        c[is_negative_] = draw.one_in(3);
    }

    bool is_integer_;
    const Field function_ = choice("function", list_labels(binary_functions));
    const Field has_relu_ = declare_flag("relu");
    const Field is_negative_ = declare_flag("negative_divisor");
    const Field constant_second_ = declare_spelling("constant_second", 3);
};

class Select final : public ContractFor<Select, BroadcastLayer> {
public:
    explicit Select(const HostPointer& host) : ContractFor(host, "select", 120) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return !tensor.is_packed(c); }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const std::vector<Input> inputs{
            {"condition", get_operand_shape(c, condition_), Type::i32, Role::copied, false, ValueRange{0, 1}},
            make_input(c, c[type], "a", get_operand_shape(c, first)),
            make_input(c, c[type], "b", get_operand_shape(c, second))};
        return {inputs, {{"output", get_output_shape(c), inputs[1].type, {}}}};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        const std::array<Tensor<S>, 3> operands{in.input(0), in.input(1), in.input(2)};
        Tensor<S> y(in.problem.outputs[0].shape);
        for (Index index = 0; index < y.size(); ++index) {
            const bool is_true = reference::get_real(reference::get_broadcast(operands[0], y.shape, index)) != 0;
            y[index] = reference::get_broadcast(operands[is_true ? 1 : 2], y.shape, index);
        }
        return only(std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        tensor.draw_tensor(c, draw, 40);
        for (const OperandFields& operand : {condition_, first, second}) {
            draw_operand(c, draw, operand);
        }
        c[type] = draw.one_of({0, 0, 1, 2});
    }

    [[nodiscard]] std::vector<Shape> list_operand_shapes(const Case& c) const override {
        return {get_operand_shape(c, condition_), get_operand_shape(c, first), get_operand_shape(c, second)};
    }

    const OperandFields condition_ = declare_operand("condition");
};

class Cast final : public ContractFor<Cast, LayerContract> {
public:
    explicit Cast(const HostPointer& host) : ContractFor(host, "cast", 48) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return tensor_.admits(c); }

    [[nodiscard]] Problem problem(const Case& c) const override {
        const Shape shape = tensor_.get_shape(c);
        const bool is_from_real = c[conversion_] == 0;
        const double limit = c[conversion_] == 2 ? 2 : 1000;
        return {.inputs = {{"input", shape, is_from_real ? storage_type(c) : Type::i32, Role::copied, false,
                            ValueRange{-limit, limit}}},
                .outputs = {{"output", shape, c[conversion_] == 1 ? storage_type(c) : Type::i32, {}}}};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Tensor<S> y(in.problem.outputs[0].shape);
        std::ranges::transform(std::get<Reals>(in.operands[0]).values, y.values.begin(),
                               [&](double x) { return S(c[conversion_] == 2 ? x != 0 : std::trunc(x)); });
        return only(std::move(y));
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        tensor_.draw_tensor(c, draw, 40);
        c[conversion_] = draw.between(0, 2);
    }

    const Field conversion_ = choice("conversion", {"real_to_int", "int_to_real", "int_to_bool"});
    const TensorFields tensor_ = declare_tensor(5, Format::nc4hw4);
};

}  // namespace

Contracts list_elementwise_layers(const HostPointer& host) {
    return {std::make_shared<Unary>(host), std::make_shared<Binary>(host, false), std::make_shared<Binary>(host, true),
            std::make_shared<Select>(host), std::make_shared<Cast>(host)};
}

}  // namespace clvet::mnn
