#include "embedded/gemv_conv1x1_buf.hpp"
#include "harness/support/text.hpp"
#include "properties/mnn/families.hpp"
#include "properties/mnn/quantised_layer.hpp"
#include "properties/mnn/release.hpp"

namespace clvet::mnn {
namespace {

struct GemvSpec {
    std::string_view name;
};
constexpr std::array<GemvSpec, 1> gemv_specs{{{"gemv_conv_c8_buf"}}};

/// Eight outputs for each work-item (`wgs` 1, the serial body) or for each work-group (the reduce body).
class GemvContract : public ContractFor<GemvContract, QuantisedLayerContract> {
public:
    GemvContract(const GemvSpec& spec, const std::shared_ptr<const Source>& source)
        : ContractFor(std::string(spec.name), source, {8, 4, 3, 2}), conventions_(detect_gemv_conventions(*source)) {}

    [[nodiscard]] bool offers(const Case& k, Domain domain) const override {
        const bool low = k[bits] < 4;
        const bool lacks_low = low && (k[weights] || !conventions_.has_low_bits);
        const bool lacks_image =
            k[source_kind] && (k[bits] == 8 || !conventions_.has_image_input || (low && k[leftover] > 0));
        const bool builds = !lacks_low && !lacks_image && k[leftover] < get_group_size(k);
        if (!MnnContract::offers(k, domain) || !builds ||
            (k[batch] && (k[wgs] == 1 || k[leftover] > 0 || k[oc_leftover]))) {
            return false;
        }
        const bool host_batch = !low && k[wgs] >= 16 && !k[source_kind];
        const bool is_tuned_size = k[wgs] == 1 || (k[wgs] >= conventions_.min_reduction_size && k[wgs] <= 256);
        return domain == Domain::full || (is_tuned_size && (k[batch] ? host_batch : !(low && k[source_kind])));
    }

    [[nodiscard]] Case structure(const Case& variant) const override {
        Case representative = variant;
        representative[wgs] = std::min<Index>(variant[wgs], 8);
        return representative;
    }

    void generate(Case& k, Draw& draw) const override {
        const Index g = get_group_size(k);
        // A long row gives each work-item of the reduction a second iteration, or leaves the last few without one.
        const bool long_row = k[wgs] > 1 && (!draw.tiny() || k[wgs] <= 16) && draw.one_in(3);
        k[m] = k[batch] ? std::min<Index>(draw.around(4, 13), draw.host() ? 16 : 64) : 1;
        k[oc] = draw.around(8, long_row || draw.tiny() ? 12 : 28);
        k[oc] = k[batch] || k[oc_leftover] ? k[oc] : round_up(k[oc], 8);
        const Index minimum = draw.host() && k[wgs] > 1 && !k[batch] ? 32 / g : 0;
        const Index groups = long_row ? k[wgs] * draw.between(1, draw.tiny() ? 1 : 2) + draw.between(-2, 3)
                                      : minimum + draw.sized(0, 31 / g);
        k[ic] = groups * g + (k[batch] ? draw.one_of({0, 0, 0, 1, 2, 3}) : k[leftover]);
        draw_blocks(k, draw, g);
        if (draw.model()) {
            draw_model_layer(k, draw);
        }
        if (k[wgs] == 1) {
            draw_local_size(k, draw, {lx, ly});
        }
    }

    void derive(Case& k) const override {
        const Index row = k[wgs] == 1 ? get_block_size(k) : k[ic];
        k[leftover] = k[batch] ? 0 : row % get_group_size(k);
        k[oc_leftover] = !k[batch] && k[oc] % 8 != 0;
        k[half_tile] = ceil_div(k[oc], 4) % 2;
        k[narrow] = has_narrow_blocks(k, get_group_size(k));
        k[tail_rows] = k[batch] ? k[m] % 4 : 0;
        k[surplus] = has_surplus(get_global_size(k), {k[lx], k[ly]});
    }

    [[nodiscard]] bool admits(const Case& k, Domain domain) const override {
        const bool local_size_free = k[wgs] == 1 ? is_local_size({k[lx], k[ly]}) : k[lx] == 0 && k[ly] == 0;
        const bool host_path = k[batch] ? k[m] >= 2 && k[m] <= 16 : (k[wgs] == 1) == (k[ic] < 32);
        return local_size_free && (k[batch] || k[m] == 1) && admits_blocks(k, domain, get_group_size(k)) &&
               (host_path || (domain == Domain::full && !k[narrow]));
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        return make_layer_problem(k, k[asymmetric], storage_type(k), compute_type(k));
    }

    [[nodiscard]] Program program(const Case& k) const override {
        return make_program(
            k, k[act],
            format_text(" -DQUANT_BIT={} -DWGS={}{}{}{}{}{}", k[bits], k[wgs],
                        k[batch] ? " -DCOMPUTE_BATCH" : format_text(" -DINPUT_CHANNEL_LEAVES_NUM={}", k[leftover]),
                        k[oc_leftover] ? " -DOUTPUT_CHANNEL_LEAVES" : "", k[asymmetric] ? " -DASYMMETRIC" : "",
                        k[weights] ? " -DUSE_IMAGE" : "", k[source_kind] ? " -DUSE_IMAGE1D_INPUT" : ""));
    }

    void prepare(const Case& k, Operands& operands) const override {
        Bytes bytes = pack_codes(operands, get_packing(k));
        if (const Index bands = ceil_div(k[oc], 8), row = bytes.size() / bands,
            image_row_bytes = make_weight_layout(k).size / bands;
            image_row_bytes < row) {
            // An image row of 8-bit weights can be one pixel shorter than a row of tiles.
            for (Index band = 1; band < bands; ++band) {
                std::shift_left(bytes.values.begin() + band * image_row_bytes,
                                bytes.values.begin() + band * row + image_row_bytes, band * (row - image_row_bytes));
            }
            bytes = Bytes({bands * image_row_bytes},
                          {bytes.values.begin(), bytes.values.begin() + bands * image_row_bytes});
        }
        const Reals& scale = std::get<Reals>(operands[scale_operand]);
        const Reals& offset = k[asymmetric] ? std::get<Reals>(operands[offset_operand]) : scale;
        const double coef = compute_coefficient(k, scale, offset);
        const auto encode_entry = [&](double value) {
            const double product = round_to(Type::f32, round_to(Type::f32, value) * coef);
            return storage_type(k) == Type::f16 ? truncate_to_half(product) : product;
        };
        Reals table({k[oc], count_blocks(k), 1 + k[asymmetric]});
        const double origin = is_origin_folded(k) ? 8 : 0;
        for (Index i = 0, entries = table.shape[2]; i < scale.size(); ++i) {
            table[i * entries] = encode_entry(scale[i]);
            if (entries == 2) {
                table[i * entries + 1] = encode_entry(offset[i] - origin * scale[i]);
            }
        }
        operands.emplace_back(std::move(bytes));
        operands.emplace_back(std::move(table));
        operands.emplace_back(Reals({1}, coef));
    }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Type type = storage_type(k);
        const Index padded_rows = k[batch] ? round_up(k[m], 4) : 1;
        const Index in_row = round_up(k[ic], 4);
        const Index out_row = round_up(k[oc], k[batch] ? 8 : 4);
        const Layout all_outputs = Layout::dense({padded_rows, out_row});
        Argument x = input("input", x_operand, type,
                           Layout::dense({padded_rows, in_row}).with_extent(0, k[m]).with_extent(1, k[ic]),
                           k[batch] ? Padding::zero : Padding::poison);
        Argument w = input("weight", get_first_prepared_operand(k), Type::i8, make_weight_layout(k));
        const Shape global = get_global_size(k);
        const Shape group_shape = k[batch] ? Shape{k[wgs], 1, 1} : Shape{k[wgs], 1};
        return {.arguments = {integer("global_size_dim0", global[0]), integer("global_size_dim1", global[1]),
                              integer("global_size_dim2", global[global.rank() - 1]),
                              k[source_kind] ? std::move(x).as_image1d() : x,
                              k[weights] ? std::move(w).as_image2d(ceil_div(k[ic], get_group_size(k))) : w,
                              input("dequantScaleOffset", get_first_prepared_operand(k) + 1, type,
                                    make_allocated_table_layout(k)),
                              make_bias_buffer(bias_operand, type, k[oc]),
                              output("output", 0, type, all_outputs.with_extent(0, k[m]).with_extent(1, k[oc]))
                                  .may_write(all_outputs),
                              integer("dstChannelAlign", k[batch] ? out_row : out_row / 4),
                              integer("srcChannelAlign", k[batch] ? in_row : in_row / 4),
                              integer("dstChannelC4", ceil_div(k[oc], 4)), integer("srcChannelC4", in_row / 4),
                              integer("srcChannel", k[ic]), integer("blockNum", count_blocks(k)),
                              integer("blockDim", get_block_size(k)),
                              scalar("coef", get_first_prepared_operand(k) + 2, Type::f32)},
                .global = global,
                .local = k[wgs] == 1 ? get_launch_local_size({k[lx], k[ly]}) : group_shape};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        const Type type = compute_type(k);
        const Tensor<S>& table = in.input(get_first_prepared_operand(k) + 1, storage_type(k));
        const S coef = in.input(get_first_prepared_operand(k) + 2, Type::f32)[0];
        const auto decode_entry = [&](const S& encode_entry) {
            const S quotient = in.arithmetic.divide_values(encode_entry, coef, Type::f32);
            return type == Type::f32 ? quotient : in.arithmetic.apply_conversion(quotient, type);
        };
        const reference::Quantised<S> w{in.codes(code_operand),
                                        static_cast<int>(k[bits]),
                                        extract_table_column(table, 0, decode_entry),
                                        extract_table_column(table, 1, decode_entry),
                                        is_origin_folded(k),
                                        type,
                                        type};
        auto sums = reference::multiply_quantised<S>(in.input(x_operand), w, in.input(bias_operand), in.arithmetic);
        return only(apply_activation(std::move(sums), reference::Activation(k[act]), type, in.arithmetic));
    }

private:
    /// Inputs that the kernel takes at a time.
    [[nodiscard]] Index get_group_size(const Case& k) const { return k[bits] == 8 ? 2 : 4; }
    [[nodiscard]] bool is_origin_folded(const Case& k) const {
        return conventions_.folds_origin && k[asymmetric] && k[bits] == 4;
    }
    [[nodiscard]] reference::Packing get_packing(const Case& k) const { return {static_cast<int>(k[bits]), 8, true}; }
    /// The first operand that `prepare` adds: the packed weights. The table and `coef` follow.
    [[nodiscard]] int get_first_prepared_operand(const Case& k) const {
        return offset_operand + static_cast<int>(k[asymmetric]);
    }

    [[nodiscard]] Shape get_global_size(const Case& k) const {
        return k[batch] ? Shape{k[wgs], ceil_div(k[oc], 8), ceil_div(k[m], 4)} : Shape{k[wgs], ceil_div(k[oc], 8)};
    }

    [[nodiscard]] Layout make_weight_layout(const Case& k) const {
        return Layout::dense({k[weights] ? ceil_div(k[oc], 8) * ceil_div(k[ic], get_group_size(k)) * 16
                                         : get_packing(k).bytes(k[oc], k[ic])});
    }

    [[nodiscard]] Layout make_allocated_table_layout(const Case& k) const {
        const Layout table = make_table_layout(k, 1 + k[asymmetric]);
        const Index size_with_coefficient = table.size + 4 / get_traits(storage_type(k)).bytes;
        const Index size_with_rounded_blocks = table.size / count_blocks(k) * round_up(count_blocks(k), 4);
        const std::array sizes{size_with_coefficient, size_with_rounded_blocks,
                               std::max(size_with_coefficient, size_with_rounded_blocks)};
        return table.allocated(sizes.at(std::to_underlying(conventions_.table_allocation)));
    }

    /// Keeps half entries in range. A power of two other than 1 replaces it where no step may round.
    static double compute_coefficient(const Case& k, const Reals& scale, const Reals& offset) {
        double peak = 0;
        for (Index i = 0; i < scale.size(); ++i) {
            peak = std::max({peak, std::abs(scale[i]), std::abs(offset[i])});
        }
        const double coef = peak < 1e-6 ? 1 : round_to(Type::f32, 1000 / peak);
        if (k.data.exact()) {
            return std::ilogb(coef) == 0 ? 0.5 : power_of_two(std::ilogb(coef));
        }
        return storage_type(k) == Type::f16 ? coef : 1;
    }

    GemvConventions conventions_;
    Field asymmetric = option(choice_of("asymmetric", {0, 1}));
    Field batch = option(choice_of("batch", {0, 1}));
    Field wgs = option(choice_of("wgs", {1, 8, 16, 32, 64, 128, 256, 512, 1024}));
    Field weights = option(choice("weights", {"buffer", "image"}));
    Field source_kind = option(choice("input", {"buffer", "image"}));
    Field lx = declare_local_size("lx"), ly = declare_local_size("ly");
    Field leftover = option(feature("leftover", 3));  ///< Inputs in a last, partial group, as the host's macro has it.
    Field oc_leftover = option(feature("oc_leftover"));  ///< A single row's last tile of outputs is partial.
    Field half_tile = feature("half_tile");              ///< The last tile of outputs has only one block of four.
    Field narrow = feature("narrow");                    ///< A group of inputs spans several blocks.
    Field tail_rows = feature("tail_rows", 3);           ///< Rows in a batch's last, partial tile.
    Field surplus = feature("surplus");                  ///< The grid is rounded up.
};

}  // namespace

Family make_gemv_family() {
    return make_table_family<GemvContract>(
        "gemv_conv1x1_buf.cl", embedded::gemv_conv1x1_buf, gemv_specs,
        [](const Source& source) { return detect_gemv_conventions(source).inspection; });
}

}  // namespace clvet::mnn
