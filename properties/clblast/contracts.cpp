#include "harness/contract/host_contract.hpp"
#include "properties/clblast/engine.hpp"

namespace clvet::clblast {
namespace {

/// CLBlast computes in the type that it stores.
bool has_uniform_precision(const Case& c) { return Contract::precision_of(c) != Precision::mixed; }

/// An offset or a gap. The fast kernels need it to be zero.
Index draw_gap(Draw& draw) { return draw.one_in(2) ? 0 : draw.between(1, 5); }

/// The fast kernels also need whole tiles along every axis at once.
Index draw_extent(Draw& draw, bool has_whole_tiles, Index tile, Index high) {
    return has_whole_tiles ? tile * draw.between(1, draw.tiny() ? 1 : 2) : draw.around(tile / 2, high);
}

/// `output = alpha * op(a) * op(b) + beta * output`, on operands with offsets and gaps.
class ScaledProduct : public ContractFor<ScaledProduct, HostContract> {
public:
    using ContractFor::ContractFor;

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return has_uniform_precision(variant);
    }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return c[alpha] != 0; }

    [[nodiscard]] Problem problem(const Case& c) const override {
        OperatorCall call = make_product_call(c);
        call.operand_shapes[2] = c[beta] != 0 ? matmul_.infer_shapes(call).output : Shape{};
        Problem product = matmul_.make_problem(call, storage_type(c), compute_type(c));
        product.outputs[0].axes = {"row", "column"};
        return product;
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& c, const Evaluation<S>& in) const {
        Results<S> results = matmul_.evaluate(make_product_call(c), in);
        const Tensor<S> addends = c[beta] != 0 ? Tensor<S>(in.input(2)) : Tensor<S>(results[0].shape);
        for (Index index = 0; S& value : results[0].values) {
            value = value * S(static_cast<double>(c[alpha])) + addends[index++] * S(static_cast<double>(c[beta]));
        }
        return results;
    }

protected:
    [[nodiscard]] virtual OperatorCall make_product_call(const Case& c) const = 0;

    [[nodiscard]] OperatorCall make_matmul_call(Shape a, Shape b, Index transposes_a, Index transposes_b) const {
        return matmul_.make_call(
            {transposes_a != 0 ? Shape{a[1], a[0]} : a, transposes_b != 0 ? Shape{b[1], b[0]} : b, {}},
            {{"transpose_a", {transposes_a}}, {"transpose_b", {transposes_b}}});
    }

    /// Appends operand `index`, or the output for index 2, and the integer that separates its rows or columns.
    void add_argument(Launch& call, const Case& c, int index, Layout layout, Index stride) const {
        constexpr std::array<std::string_view, 3> names{"a", "b", "output"};
        constexpr std::array<std::string_view, 3> stride_names{"a_stride", "b_stride", "output_stride"};
        layout.start = c[offsets.at(index)];
        layout.size = layout.offset({layout.axes[0].extent - 1, layout.axes[1].extent - 1}) + 1;
        Argument argument = index < 2 ? input(names.at(index), index, storage_type(c), layout)
                                      : output(names.at(index), 0, storage_type(c), layout);
        argument.operand = index == 2 && c[beta] == 0 ? -1 : index;
        call.arguments.push_back(argument);
        call.arguments.push_back(integer(stride_names.at(index), stride));
    }

    void add_matrix(Launch& call, const Case& c, int index, const Shape& shape) const {
        const bool is_row_major = c[order] == 0;
        const Index stride = shape[is_row_major ? 1 : 0] + c[gaps.at(index)];
        add_argument(call, c, index, {{{shape[0], is_row_major ? stride : 1}, {shape[1], is_row_major ? 1 : stride}}},
                     stride);
    }

    void draw_common_fields(Case& c, Draw& draw, bool has_whole_tiles) const {
        c[order] = draw.between(0, 1);
        c[transpose_a] = draw.between(0, 1);
        c[alpha] = draw.one_of({1, -2});
        c[beta] = draw.one_of({0, 1, -1});
        for (const auto& fields : {offsets, gaps}) {
            for (const Field field : fields) {
                c[field] = has_whole_tiles && !draw.one_in(6) ? 0 : draw_gap(draw);
            }
        }
    }

    const Field order = choice("layout", {"row_major", "column_major"});
    const Field transpose_a = choice_of("transpose_a", {0, 1});
    const Field alpha = choice_of("alpha", {1, -2});
    const Field beta = choice_of("beta", {0, 1, -1});
    const std::array<Field, 3> offsets{parameter("a_offset", 0), parameter("b_offset", 0),
                                       parameter("output_offset", 0)};
    /// Elements between consecutive rows or columns of a matrix, or between the elements of a vector.
    const std::array<Field, 3> gaps{parameter("a_gap", 0), parameter("b_gap", 0), parameter("output_gap", 0)};

private:
    const Operator& matmul_ = get_operator("matmul");
};

class Gemm final : public ScaledProduct {
public:
    explicit Gemm(std::shared_ptr<const Host> host) : ScaledProduct(std::move(host), "gemm") {}

    void generate(Case& c, Draw& draw) const override {
        const bool has_whole_tiles = draw.one_in(6);
        draw_common_fields(c, draw, has_whole_tiles);
        c[transpose_b] = draw.between(0, 1);
        c[m] = draw_extent(draw, has_whole_tiles, 32, 70);
        c[n] = draw_extent(draw, has_whole_tiles, 32, 70);
        c[k] = draw_extent(draw, has_whole_tiles, 32, 40);
    }
    void derive(Case& c) const override { c[whole_tiles] = c[m] % 32 == 0 && c[n] % 32 == 0 && c[k] % 32 == 0; }

    [[nodiscard]] Launch launch(const Case& c) const override {
        const OperatorCall product = make_product_call(c);
        Launch call;
        add_matrix(call, c, 0, product.operand_shapes[0]);
        add_matrix(call, c, 1, product.operand_shapes[1]);
        add_matrix(call, c, 2, {c[m], c[n]});
        return call;
    }

protected:
    [[nodiscard]] OperatorCall make_product_call(const Case& c) const override {
        return make_matmul_call({c[m], c[k]}, {c[k], c[n]}, c[transpose_a], c[transpose_b]);
    }

private:
    /// The indirect method pads and transposes its operands first. CLBlast's tuner sets the size at which it starts.
    const Field method = option(choice("method", {"direct", "indirect"}));
    const Field transpose_b = choice_of("transpose_b", {0, 1});
    const Field m = parameter("m", 1);
    const Field n = parameter("n", 1);
    const Field k = parameter("k", 1);
    const Field whole_tiles = feature("whole_tiles");
};

/// `m` counts the outputs and `k` the terms of each, so they are those of the transposed matrix if it is transposed.
class Gemv final : public ScaledProduct {
public:
    explicit Gemv(std::shared_ptr<const Host> host) : ScaledProduct(std::move(host), "gemv") {}

    void generate(Case& c, Draw& draw) const override {
        const bool has_whole_tiles = draw.one_in(4);
        const Index tile = draw.one_of({32, 64, 128});
        draw_common_fields(c, draw, has_whole_tiles);
        c[m] = draw_extent(draw, has_whole_tiles, tile, 150);
        c[k] = draw_extent(draw, has_whole_tiles, tile, 150);
    }
    void derive(Case& c) const override { c[whole_tiles] = c[m] % 16 == 0 && c[k] % 16 == 0; }

    [[nodiscard]] Launch launch(const Case& c) const override {
        Launch call;
        add_matrix(call, c, 0, make_product_call(c).operand_shapes[0]);
        for (const int index : {1, 2}) {
            const Index stride = 1 + c[gaps.at(index)];
            add_argument(call, c, index, {{{c[index == 1 ? k : m], stride}, {}}}, stride);
        }
        return call;
    }

protected:
    [[nodiscard]] OperatorCall make_product_call(const Case& c) const override {
        return make_matmul_call({c[m], c[k]}, {c[k], 1}, c[transpose_a], 0);
    }

private:
    const Field m = parameter("m", 1);
    const Field k = parameter("k", 1);
    const Field whole_tiles = feature("whole_tiles");
};

class Convolution final : public HostOperatorContract {
public:
    explicit Convolution(std::shared_ptr<const Host> host)
        : HostOperatorContract(std::move(host), "convolution", get_operator("convolution")) {}

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return has_uniform_precision(variant);
    }

    void generate(Case& c, Draw& draw) const override {
        c[flip] = draw.between(0, 1);
        c[batch] = draw.one_in(2) ? 1 : draw.between(2, 3);
        c[channels] = draw.sized(1, 6);
        c[filters] = draw.around(8, 36);
        for (const WindowFields& axis : axes) {
            c[axis.size] = draw.sized(1, 12);
            c[axis.filter] = draw.between(1, 4);
            c[axis.pad] = draw.between(0, 2);
            c[axis.stride] = draw.one_of({1, 1, 2, 3});
            c[axis.dilation] = draw.one_of({1, 1, 2, 3});
        }
        for (const Field offset : offsets) {
            c[offset] = draw_gap(draw);
        }
    }
    void derive(Case& c) const override { c[padded] = c[axes[0].pad] + c[axes[1].pad] > 0; }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override {
        return std::ranges::all_of(axes, [&](const WindowFields& axis) {
            return c[axis.size] + 2 * c[axis.pad] > c[axis.dilation] * (c[axis.filter] - 1);
        });
    }

    [[nodiscard]] OperatorCall make_call(const Case& c) const override {
        const auto& [y, x] = axes;
        return get_operator("convolution")
            .make_call({{c[batch], c[channels], c[y.size], c[x.size]},
                        {c[filters], c[channels], c[y.filter], c[x.filter]},
                        {}},
                       {{"stride", {c[y.stride], c[x.stride]}},
                        {"dilation", {c[y.dilation], c[x.dilation]}},
                        {"pad", {c[y.pad], c[y.pad], c[x.pad], c[x.pad]}}});
    }

    [[nodiscard]] Launch launch(const Case& c) const override {
        Launch call = HostOperatorContract::launch(c);
        for (std::size_t index = 0; Argument& argument : call.arguments) {
            argument.type = storage_type(c);
            argument.layout = Layout::dense(argument.layout.shape(), c[offsets.at(index++)]);
        }
        // A true convolution is the cross-correlation with a filter that is stored in reverse.
        Layout& filter = call.arguments[1].layout;
        for (int axis = 2; axis < 4 && c[flip] != 0; ++axis) {
            filter.start += filter.axes[axis].offset(filter.axes[axis].extent - 1);
            filter.axes[axis].stride = -filter.axes[axis].stride;
        }
        return call;
    }

private:
    struct WindowFields {
        Field size, filter, pad, stride, dilation;
    };

    WindowFields add_window_fields(const std::string& axis) {
        return {parameter(axis, 1), parameter("filter_" + axis, 1), parameter("pad_" + axis, 0),
                parameter("stride_" + axis, 1), parameter("dilation_" + axis, 1)};
    }

    const Field flip = choice_of("flip", {0, 1});
    const Field batch = parameter("batch", 1);
    const Field channels = parameter("channels", 1);
    const Field filters = parameter("filters", 1);
    const std::array<WindowFields, 2> axes{add_window_fields("h"), add_window_fields("w")};
    const std::array<Field, 3> offsets{parameter("input_offset", 0), parameter("filter_offset", 0),
                                       parameter("output_offset", 0)};
    const Field padded = feature("padded");
};

}  // namespace

Contracts make_contracts(const std::shared_ptr<const Host>& host) {
    return {std::make_shared<Gemm>(host), std::make_shared<Gemv>(host), std::make_shared<Convolution>(host)};
}

}  // namespace clvet::clblast
