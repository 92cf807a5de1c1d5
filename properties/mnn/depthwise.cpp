#include "reference/depthwise.hpp"

#include "embedded/depthwise_conv2d_buf.hpp"
#include "properties/mnn/families.hpp"
#include "properties/mnn/host.hpp"

namespace clvet::mnn {
namespace {

using reference::Activation;
using reference::Window;

/// The host sorts layers into three kinds. A unit layer has strides and dilations of 1.
enum class LayerKind : std::uint8_t { general, unit, unit_3x3 };

struct DepthwiseSpec {
    std::string_view name;
    LayerKind layer_kind;
    Index channels, rows, columns;  ///< The tile of one work-item.
};

constexpr std::array<DepthwiseSpec, 8> depthwise_specs{{
    {"depthwise_conv2d_c4h1w1", LayerKind::general, 4, 1, 1},
    {"depthwise_conv2d_c4h1w2", LayerKind::general, 4, 1, 2},
    {"depthwise_conv2d_c4h1w4", LayerKind::general, 4, 1, 4},
    {"depthwise_conv2d_s1_c4h1w4", LayerKind::unit, 4, 1, 4},
    {"depthwise_conv2d_s1_c8h1w2", LayerKind::unit, 8, 1, 2},
    {"depthwise_conv2d_s1_c8h1w4", LayerKind::unit, 8, 1, 4},
    {"depthwise_conv2d_k3s1p1_c4h1w2", LayerKind::unit_3x3, 4, 1, 2},
    {"depthwise_conv2d_k3s1p1_c4h2w2", LayerKind::unit_3x3, 4, 2, 2},
}};

/// Channels and image side of layers in MobileNet and EfficientNet.
constexpr std::array<std::array<Index, 2>, 6> mobile_layers{
    {{32, 112}, {144, 56}, {240, 28}, {576, 14}, {672, 14}, {960, 7}}};

class DepthwiseContract : public ContractFor<DepthwiseContract, MnnContract> {
public:
    DepthwiseContract(const DepthwiseSpec& spec, std::shared_ptr<const Source> source)
        : ContractFor(std::string(spec.name), std::move(source)), spec_(spec) {}

    void generate(Case& k, Draw& draw) const override {
        k[n] = draw.one_in(2) ? 1 : draw.sized(2, 4);
        k[c] = draw.around(spec_.channels, 2 * spec_.channels + 5);
        k[h] = draw.around(spec_.rows, 9);
        k[w] = draw.around(spec_.columns, 13);
        draw_window(k, draw, vertical);
        draw_window(k, draw, horizontal);
        if (draw.model()) {
            const auto [channels, side] = draw.one_of(mobile_layers);
            k[n] = 1;
            k[c] = channels;
            k[h] = k[w] = side;
        }
        draw_local_size(k, draw, {lx, ly});
    }

    void derive(Case& k) const override {
        k[oh] = vertical.count_outputs(k);
        k[ow] = horizontal.count_outputs(k);
        k[leftover] = k[c] % 4;
        k[half_tile] = ceil_div(k[c], 4) * 4 % spec_.channels != 0;
        k[tail_rows] = k[oh] % spec_.rows;
        k[tail] = k[ow] % spec_.columns;
        k[tile_in_padding] = vertical.get_last_tile_start(k, spec_.rows) >= k[h] ||
                             horizontal.get_last_tile_start(k, spec_.columns) >= k[w];
        k[surplus] = has_surplus(get_global_size(k), {k[lx], k[ly]});
    }

    [[nodiscard]] bool admits(const Case& k, Domain domain) const override {
        if (k[oh] < 1 || k[ow] < 1 || !is_local_size({k[lx], k[ly]})) {
            return false;
        }
        const bool unit = k[sh] == 1 && k[sw] == 1 && k[dh] == 1 && k[dw] == 1;
        const bool unit_3x3 = unit && k[kh] == 3 && k[kw] == 3;
        if (domain == Domain::full) {
            const bool small_pads = k[pt] >= 0 && k[pt] <= 1 && k[pl] >= 0 && k[pl] <= 1;
            return std::array{true, unit, unit_3x3 && small_pads}.at(std::to_underlying(spec_.layer_kind));
        }
        const bool k3 = unit_3x3 && k[pt] == 1 && k[pl] == 1;
        return vertical.has_host_padding(k) && horizontal.has_host_padding(k) &&
               std::array{!unit, unit && !k3, k3}.at(std::to_underlying(spec_.layer_kind));
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        const Type type = storage_type(k);
        return {.inputs = {{"input", {k[n], k[c], k[h], k[w]}, type, Role::signal},
                           {"filter", {k[c], k[kh], k[kw]}, type, Role::weight, true},
                           {"bias", {k[c]}, type, Role::addend}},
                .outputs = {{"output", {k[n], k[c], k[oh], k[ow]}, type, {"image", "channel", "row", "column"}}},
                .terms = k[kh] * k[kw],
                .accumulator = compute_type(k),
                .clamp = get_clamp_range(Activation(k[act]))};
    }

    [[nodiscard]] Program program(const Case& variant) const override { return make_program(variant, variant[act]); }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Type type = storage_type(k);
        const Index lanes = round_up(k[c], 4);
        const Layout filter{.axes = {{k[c], 1}, {k[kh], k[kw] * lanes}, {k[kw], lanes}},
                            .size = k[kh] * k[kw] * round_up(k[c], 8)};
        const Layout result = make_c4_layout({k[n], k[c], k[oh], k[ow]});
        const Shape global = get_global_size(k);
        return {.arguments = {integer("global_size_dim0", global[0]), integer("global_size_dim1", global[1]),
                              input("input", 0, type, make_c4_layout({k[n], k[c], k[h], k[w]})),
                              input("filter", 1, type, filter).zero_in(filter.with_extent(0, lanes)),
                              make_bias_buffer(2, type, k[c]),
                              output("output", 0, type, result).may_write(result.with_extent(1, lanes)),
                              integer2("in_hw", k[h], k[w]), integer("batch", k[n]), integer2("out_hw", k[oh], k[ow]),
                              integer2("filter_hw", k[kh], k[kw]), integer2("pad_hw", k[pt], k[pl]),
                              integer2("dilate_hw", k[dh], k[dw]), integer2("stride_hw", k[sh], k[sw]),
                              integer("out_w_blocks", ceil_div(k[ow], spec_.columns)), integer("c_blocks", lanes / 4)},
                .global = global,
                .local = get_launch_local_size({k[lx], k[ly]})};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        auto sums = reference::convolve_depthwise<S>(in.input(0), in.input(1), in.input(2), vertical.get_window(k),
                                                     horizontal.get_window(k));
        return only(apply_activation(std::move(sums), Activation(k[act]), compute_type(k), in.arithmetic));
    }

private:
    /// The parameters of one spatial axis.
    struct AxisFields {
        Field extent, taps, stride, dilation, before, after;

        [[nodiscard]] Window get_window(const Case& k) const { return {k[stride], k[dilation], k[before], k[after]}; }
        [[nodiscard]] Index count_outputs(const Case& k) const {
            return get_window(k).count_outputs(k[extent], k[taps]);
        }
        [[nodiscard]] Index get_last_tile_start(const Case& k, Index tile) const {
            return (count_outputs(k) - 1) / tile * tile * k[stride] - k[before];
        }
        /// Both pads together in SAME mode. A large stride makes this negative.
        [[nodiscard]] Index get_same_padding(const Case& k) const {
            return (ceil_div(k[extent], k[stride]) - 1) * k[stride] + get_window(k).get_span(k[taps]) - k[extent];
        }
        [[nodiscard]] bool has_host_padding(const Case& k) const {
            const Index total = get_same_padding(k);
            return (k[before] >= 0 && k[after] >= 0) || (k[before] == total / 2 && k[after] == total - total / 2);
        }
    };

    void draw_window(Case& k, Draw& draw, const AxisFields& axis) const {
        const bool general = spec_.layer_kind == LayerKind::general;
        const auto draw_mostly_up_to = [&](Index usual, Index rare) {
            return draw.between(1, !draw.tiny() && draw.one_in(8) ? rare : usual);
        };
        k[axis.taps] = spec_.layer_kind == LayerKind::unit_3x3 ? 3 : draw_mostly_up_to(draw.tiny() ? 3 : 5, 13);
        k[axis.stride] = general ? draw_mostly_up_to(3, 9) : 1;
        k[axis.dilation] = general && draw.one_in(2) ? draw_mostly_up_to(3, 9) : 1;
        const Index span = axis.get_window(k).get_span(k[axis.taps]);
        const Index minimum = !draw.host() && draw.one_in(8) ? -2 : 0;
        for (const Field pad : {axis.before, axis.after}) {
            k[pad] = draw.between(minimum, draw.one_in(4) ? span + 3 : span / 2 + 1);
        }
        if (spec_.layer_kind == LayerKind::unit_3x3) {
            k[axis.before] = draw.host() ? 1 : draw.between(0, 1);
        } else if (draw.one_in(4)) {
            k[axis.before] = axis.get_same_padding(k) / 2;
            k[axis.after] = axis.get_same_padding(k) - k[axis.before];
        }
        if (axis.count_outputs(k) < 1) {
            k[axis.extent] += std::max<Index>(span - k[axis.before] - k[axis.after] - 1, 0);
        }
    }

    [[nodiscard]] Shape get_global_size(const Case& k) const {
        return {ceil_div(k[c], spec_.channels) * ceil_div(k[ow], spec_.columns), k[n] * ceil_div(k[oh], spec_.rows)};
    }

    Field declare_padding(std::string name) { return parameter(std::move(name), -1024, 1024); }

    DepthwiseSpec spec_;
    Field act = declare_activation();
    Field n = parameter("n", 1), c = parameter("c", 1), h = parameter("h", 1), w = parameter("w", 1);
    Field kh = parameter("kh", 1, 1024), kw = parameter("kw", 1, 1024);
    Field sh = parameter("sh", 1, 1024), sw = parameter("sw", 1, 1024);
    Field dh = parameter("dh", 1, 1024), dw = parameter("dw", 1, 1024);
    Field pt = declare_padding("pt"), pb = declare_padding("pb"), pl = declare_padding("pl"),
          pr = declare_padding("pr");
    Field lx = declare_local_size("lx"), ly = declare_local_size("ly");
    Field oh = quantity("oh"), ow = quantity("ow");
    Field leftover = feature("leftover", 3);  ///< Channels in a last, partial block of four.
    Field half_tile = feature("half_tile");   ///< The last tile of eight channels has only one block.
    Field tail_rows = feature("tail_rows"), tail = feature("tail", 3);  ///< Rows and columns of a last, partial tile.
    Field tile_in_padding = feature("tile_in_padding");  ///< A tile's input starts past the last row or column.
    Field surplus = feature("surplus");                  ///< The grid is rounded up.
    AxisFields vertical{h, kh, sh, dh, pt, pb};
    AxisFields horizontal{w, kw, sw, dw, pl, pr};
};

}  // namespace

Family make_depthwise_family() {
    return make_table_family<DepthwiseContract>("depthwise_conv2d_buf.cl", embedded::depthwise_conv2d_buf,
                                                depthwise_specs);
}

}  // namespace clvet::mnn
