#include "properties/mnn/host.hpp"
#include "properties/mnn/layers/layer_contract.hpp"

namespace clvet::mnn {
namespace {

/// The base of the layers each of whose results is an element of an input, or zero.
class CopyLayer : public ContractFor<CopyLayer, LayerContract> {
public:
    using ContractFor::ContractFor;

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return admits_input(c); }

    [[nodiscard]] Problem problem(const Case& c) const override {
        constexpr std::array<std::string_view, 3> names{"input", "second", "third"};
        Problem layer;
        for (const Shape& shape : list_input_shapes(c)) {
            layer.inputs.push_back(make_input(c, c[type], names.at(layer.inputs.size()), shape, 31));
        }
        layer.outputs.push_back({"output", get_output_shape(c), layer.inputs[0].type, {}});
        return layer;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        std::vector<Tensor<S>> inputs;
        inputs.reserve(in.problem.inputs.size());
        for (int index = 0; index < std::ssize(in.problem.inputs); ++index) {
            inputs.push_back(in.input(index));
        }
        Tensor<S> y(get_output_shape(c));
        for (Index index = 0; index < y.size(); ++index) {
            if (const std::optional<Origin> origin = find_origin(c, get_coordinates(y.shape, index))) {
                const Tensor<S>& x = inputs[origin->input];
                y[index] = x[Layout::dense(x.shape).offset(origin->coordinates)];
            }
        }
        return only(std::move(y));
    }

protected:
    struct Origin {
        Shape coordinates;
        std::size_t input = 0;
    };

    /// An average does not keep the sign of zero, as a copy must.
    [[nodiscard]] bool admits_input(const Case& c) const { return tensor.admits(c) && c[consumer] != 2; }

    int draw_input(Case& c, Draw& draw) const {
        c[type] = draw.one_of({0, 0, 0, 2});
        return tensor.draw_tensor(c, draw, 70);
    }

    std::vector<Field> declare_axis_fields(const std::string& name, Index low) {
        std::vector<Field> fields;
        fields.reserve(tensor.extents.size());
        for (std::size_t axis = 0; axis < tensor.extents.size(); ++axis) {
            fields.push_back(declare_parameter(name + std::to_string(axis), low));
        }
        return fields;
    }

    const TensorFields tensor = declare_tensor(5, Format::nc4hw4);
    const Field type = declare_element_type();

private:
    [[nodiscard]] virtual std::vector<Shape> list_input_shapes(const Case& c) const { return {tensor.get_shape(c)}; }
    [[nodiscard]] virtual Shape get_output_shape(const Case& c) const = 0;
    [[nodiscard]] virtual std::optional<Origin> find_origin(const Case& c, Shape coordinates) const = 0;
};

class Transpose final : public CopyLayer {
public:
    explicit Transpose(const HostPointer& host) : CopyLayer(host, "transpose", 180) {}

    void derive(Case& c) const override {
        std::array<Index, 5> order{0, 1, 2, 3, 4};
        for (Index step = 0; step < c[permutation_]; ++step) {
            std::next_permutation(order.begin(), order.begin() + c[tensor.rank]);
        }
        for (std::size_t axis = 0; axis < order.size(); ++axis) {
            c[sources_.at(axis)] = order.at(axis);
        }
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_input(c, draw);
        c[permutation_] = draw.between(1, 119);
    }
    [[nodiscard]] Shape get_output_shape(const Case& c) const override {
        Shape shape;
        for (int axis = 0; axis < c[tensor.rank]; ++axis) {
            shape.push_back(c[tensor.extents[c[sources_.at(axis)]]]);
        }
        return shape;
    }
    [[nodiscard]] std::optional<Origin> find_origin(const Case& c, Shape coordinates) const override {
        Origin origin{coordinates};
        for (int axis = 0; axis < coordinates.rank(); ++axis) {
            origin.coordinates[static_cast<int>(c[sources_.at(axis)])] = coordinates[axis];
        }
        return origin;
    }

    /// The index of the permutation in lexicographic order, modulo their number.
    const Field permutation_ = declare_parameter("permutation", 0, 119);
    const std::array<Field, 5> sources_{quantity("source0"), quantity("source1"), quantity("source2"),
                                        quantity("source3"), quantity("source4")};
};

/// Removes elements before and after each axis and takes every `step`th of the rest, or else adds zeros there.
class SliceOrPad final : public CopyLayer {
public:
    SliceOrPad(const HostPointer& host, bool is_pad)
        : CopyLayer(host, is_pad ? "pad" : "slice", is_pad ? 150 : 210), sign_(is_pad ? -1 : 1) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return admits_input(c) && std::ranges::all_of(get_output_shape(c), [](Index extent) { return extent > 0; });
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        draw_input(c, draw);
        for (std::size_t axis = 0; axis < before_.size(); ++axis) {
            const bool is_changed = draw.one_in(2);
            const Index extent = c[tensor.extents[axis]];
            const Index unit = draw.one_of({1, 1, 4});
            c[before_[axis]] = is_changed ? draw.between(0, sign_ > 0 ? extent - 1 : 4) / unit * unit : 0;
            c[after_[axis]] =
                is_changed ? draw.between(0, sign_ > 0 ? extent - 1 - c[before_[axis]] : 4) / unit * unit : 0;
            if (sign_ > 0) {
                c[steps_[axis]] = draw.one_of({1, 1, 1, 2, 3});
            }
        }
        if (sign_ < 0 && draw.one_in(3)) {
            // The host copies whole blocks of channels if a single image is padded.
            tensor.draw_feature_map(c, draw);
            c[tensor.extents[0]] = 1;
            c[before_[0]] = c[after_[0]] = c[before_[1]] = c[after_[1]] = 0;
        }
        c[reversed_] = sign_ > 0 && draw.one_in(4) ? draw.between(0, 31) : 0;
    }
    [[nodiscard]] Index get_step(const Case& c, int axis) const { return sign_ > 0 ? c[steps_[axis]] : 1; }
    [[nodiscard]] Shape get_output_shape(const Case& c) const override {
        Shape shape = tensor.get_shape(c);
        for (int axis = 0; axis < shape.rank(); ++axis) {
            shape[axis] = ceil_div(shape[axis] - sign_ * (c[before_[axis]] + c[after_[axis]]), get_step(c, axis));
        }
        return shape;
    }
    [[nodiscard]] std::optional<Origin> find_origin(const Case& c, Shape coordinates) const override {
        for (int axis = 0; axis < coordinates.rank(); ++axis) {
            const Index distance = coordinates[axis] * get_step(c, axis);
            coordinates[axis] = c[reversed_] / (Index{1} << axis) % 2 != 0
                                    ? c[tensor.extents[axis]] - 1 - c[after_[axis]] - distance
                                    : distance + sign_ * c[before_[axis]];
            if (coordinates[axis] < 0 || coordinates[axis] >= c[tensor.extents[axis]]) {
                return std::nullopt;
            }
        }
        return Origin{coordinates};
    }

    Index sign_;
    const std::vector<Field> before_ = declare_axis_fields("before", 0);
    const std::vector<Field> after_ = declare_axis_fields("after", 0);
    const std::vector<Field> steps_ = sign_ > 0 ? declare_axis_fields("step", 1) : std::vector<Field>();
    /// Bit i is set if a slice runs backward along axis i.
    const Field reversed_ = declare_parameter("reversed", 0, sign_ > 0 ? 31 : 0);
    const Field negative_end_ = sign_ > 0 ? declare_spelling("negative_end", 3) : reversed_;
};

class Concatenation final : public CopyLayer {
public:
    explicit Concatenation(const HostPointer& host) : CopyLayer(host, "concat", 180) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return admits_input(c) && c[axis_] < c[tensor.rank];
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        const int long_axis = draw_input(c, draw);
        c[axis_] = draw.one_in(2) ? long_axis : draw.between(0, c[tensor.rank] - 1);
        const Index first = c[tensor.extents[c[axis_]]];
        const bool are_equal = draw.one_in(3);
        c[second_] = are_equal ? first : draw.around(4, 9);
        c[third_] = draw.between(0, 1) * (are_equal ? first : draw.around(4, 9));
    }
    [[nodiscard]] std::vector<Shape> list_input_shapes(const Case& c) const override {
        std::vector<Shape> shapes(c[third_] > 0 ? 3 : 2, tensor.get_shape(c));
        for (std::size_t index = 1; index < shapes.size(); ++index) {
            shapes[index][static_cast<int>(c[axis_])] = c[index == 1 ? second_ : third_];
        }
        return shapes;
    }
    [[nodiscard]] Shape get_output_shape(const Case& c) const override {
        Shape shape = tensor.get_shape(c);
        shape[static_cast<int>(c[axis_])] += c[second_] + c[third_];
        return shape;
    }
    [[nodiscard]] std::optional<Origin> find_origin(const Case& c, Shape coordinates) const override {
        Origin origin{coordinates};
        Index& position = origin.coordinates[static_cast<int>(c[axis_])];
        for (const Index extent : {c[tensor.extents[c[axis_]]], c[second_]}) {
            if (position < extent) {
                break;
            }
            position -= extent;
            ++origin.input;
        }
        return origin;
    }

    const Field axis_ = declare_parameter("axis", 0, 4);
    /// The extents of the other inputs along the axis; 0 if there is no third.
    const Field second_ = declare_parameter("second", 1);
    const Field third_ = declare_parameter("third", 0);
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
};

/// An identity layer whose caller holds the tensors in another format than the session does.
class Transfer final : public CopyLayer {
public:
    explicit Transfer(const HostPointer& host) : CopyLayer(host, "transfer", 270) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return admits_input(c) && c[tensor.rank] == 4 && c[tensor.format] != std::to_underlying(Format::nhwc) &&
               c[type] == 0;
    }

    /// The layer is a ReLU with the slope 1, whose result saturates in half.
    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = CopyLayer::problem(c);
        layer.is_finite_only = true;
        return layer;
    }

    [[nodiscard]] Launch launch(const Case& c) const override {
        Launch call = CopyLayer::launch(c);
        const Shape shape = tensor.get_shape(c);
        for (std::size_t index = 0; index < 2; ++index) {
            const auto format = static_cast<Format>(c[caller_formats_.at(index)]);
            Argument& argument = call.arguments[index];
            argument.layout = make_layout(format, shape);
            argument.padding = Padding::zero;
            if (format == Format::nc4hw4 && argument.is_output()) {
                argument.margin = make_layout(format, {shape[0], round_up(shape[1], 4), shape[2], shape[3]});
            }
        }
        return call;
    }

private:
    static Layout make_layout(Format format, const Shape& shape) {
        const Index area = shape[2] * shape[3];
        if (format == Format::nchw) {
            return Layout::dense(shape);
        }
        if (format == Format::nhwc) {
            return {.axes = {{shape[0], area * shape[1]},
                             {shape[1], 1},
                             {shape[2], shape[3] * shape[1]},
                             {shape[3], shape[1]}},
                    .size = count_elements(shape)};
        }
        return make_c4_layout(shape);
    }

    void draw_layer(Case& c, Draw& draw) const override {
        tensor.draw_tensor(c, draw, 20);
        if (!uses_images(c) && !draw.one_in(3)) {
            tensor.draw_feature_map(c, draw);
            c[consumer] = draw.one_of({0, 1, 3, 3});
        }
        for (const Field format : caller_formats_) {
            c[format] = draw.between(0, 2);
        }
    }
    [[nodiscard]] Shape get_output_shape(const Case& c) const override { return tensor.get_shape(c); }
    [[nodiscard]] std::optional<Origin> find_origin(const Case& /*c*/, Shape coordinates) const override {
        return Origin{coordinates};
    }

    const std::array<Field, 2> caller_formats_{choice("input_format", {"nchw", "nhwc", "nc4hw4"}),
                                               choice("output_format", {"nchw", "nhwc", "nc4hw4"})};
};

class Gather final : public OperatorLayer {
public:
    explicit Gather(const HostPointer& host) : OperatorLayer(host, "gather", 180) {}

    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return c[axis_] < c[shape_.rank]; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        Problem layer = OperatorLayer::problem(c);
        layer.inputs[0] = make_input(c, c[type_], "input", layer.inputs[0].shape, 31);
        layer.outputs[0].type = layer.inputs[0].type;
        return layer;
    }

private:
    void draw_layer(Case& c, Draw& draw) const override {
        c[shape_.rank] = draw.between(1, 4);
        // An embedding table has more rows than a half can count.
        const bool is_table = c[shape_.rank] <= 2 && draw.one_in(4);
        const int long_axis = shape_.draw_shape(c, draw, 70);
        c[axis_] = is_table || draw.one_in(2) ? long_axis : draw.between(0, c[shape_.rank] - 1);
        c[shape_.extents[long_axis]] += is_table ? 5000 : 0;
        c[index_rows_] = draw.one_of({0, 0, 1, 3});
        c[index_count_] = draw.around(4, 9);
        c[type_] = draw.one_of({0, 0, 0, 2});
    }
    [[nodiscard]] const Operator& get_reference(const Case& /*c*/) const override { return get_operator("gather"); }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const Shape indices = c[index_rows_] > 0 ? Shape{c[index_rows_], c[index_count_]} : Shape{c[index_count_]};
        return get_reference(c).make_call({shape_.get_shape(c), indices}, {{"axis", {c[axis_]}}});
    }

    const ShapeFields shape_ = declare_shape(1, 4);
    const Field type_ = declare_element_type();
    const Field axis_ = declare_parameter("axis", 0, 3);
    /// 0 for a vector of indices.
    const Field index_rows_ = declare_parameter("index_rows", 0);
    const Field index_count_ = declare_parameter("index_count", 1);
    const Field negative_axis_ = declare_spelling("negative_axis", 3);
    const Field constant_second_ = declare_spelling("constant_second", 3);
};

}  // namespace

Contracts list_copy_layers(const HostPointer& host) {
    return {std::make_shared<Transpose>(host),        std::make_shared<SliceOrPad>(host, false),
            std::make_shared<SliceOrPad>(host, true), std::make_shared<Concatenation>(host),
            std::make_shared<Gather>(host),           std::make_shared<Transfer>(host)};
}

}  // namespace clvet::mnn
