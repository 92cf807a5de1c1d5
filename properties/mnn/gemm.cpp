#include "embedded/gemm_int.hpp"
#include "harness/support/text.hpp"
#include "properties/mnn/families.hpp"
#include "properties/mnn/quantised_layer.hpp"

namespace clvet::mnn {
namespace {

struct GemmSpec {
    std::string_view name;
    Index tile_rows;  ///< Of one work-item's tile.
};
constexpr std::array<GemmSpec, 2> gemm_specs{{{"gemm_conv", 1}, {"gemm_conv_b2", 2}}};

/// Four outputs of one or two rows for each work-item, with tensors in images. It sums in the storage type.
class GemmContract : public ContractFor<GemmContract, QuantisedLayerContract> {
public:
    GemmContract(const GemmSpec& spec, const std::shared_ptr<const Source>& source)
        : ContractFor(std::string(spec.name), source, {8, 4}),
          tile_rows_(spec.tile_rows),
          host_folds_origin_(detect_gemm_conventions(*source).folds_origin) {}

    void generate(Case& k, Draw& draw) const override {
        k[m] = draw.host() && tile_rows_ == 1 ? 1 : draw.around(tile_rows_, 7);
        k[oc] = draw.around(4, 18);
        k[ic] = draw.around(4, 40);
        k[ic] = k[guarded] ? k[ic] : round_up(k[ic], 4);
        draw_blocks(k, draw, 4);
        if (draw.model()) {
            draw_model_layer(k, draw);
        }
        k[has_unused_guard] = k[guarded] && k[ic] % 4 == 0;
        k[pooled] = draw.one_in(2) ? 0 : draw.between(1, 3);
        draw_local_size(k, draw, {lx, ly});
    }

    void derive(Case& k) const override {
        k[leftover] = k[ic] % 4;
        k[guarded] = k[leftover] > 0 || k[has_unused_guard];
        k[narrow] = has_narrow_blocks(k, 4);
        k[tail_rows] = k[m] % tile_rows_;
        k[surplus] = has_surplus(get_global_size(k), {k[lx], k[ly]});
    }

    [[nodiscard]] bool admits(const Case& k, Domain domain) const override {
        const bool from_host = (k[m] > 1) == (tile_rows_ > 1) && !k[has_unused_guard];
        return is_local_size({k[lx], k[ly]}) && admits_blocks(k, domain, 4) &&
               (from_host || (domain == Domain::full && !k[narrow]));
    }

    /// The table has offsets for every layer. A symmetric one is the case in which they are zero.
    [[nodiscard]] Problem problem(const Case& k) const override {
        return make_layer_problem(k, true, Type::f32, storage_type(k));
    }

    [[nodiscard]] Program program(const Case& k) const override {
        return make_program(k, k[act],
                            format_text(" -DQUANT_BIT={}{}", k[bits], k[guarded] ? " -DINPUT_CHANNEL_LEAVE" : ""));
    }

    void prepare(const Case& k, Operands& operands) const override {
        Reals table({k[oc], count_blocks(k), 2});
        const Reals& scale = std::get<Reals>(operands[scale_operand]);
        const Reals& offset = std::get<Reals>(operands[offset_operand]);
        for (Index i = 0; i < scale.size(); ++i) {
            table[2 * i] = scale[i];
            table[2 * i + 1] = is_origin_folded(k) ? round_to(Type::f32, offset[i] - 8 * scale[i]) : offset[i];
        }
        operands.emplace_back(pack_codes(operands, get_packing(k)));
        operands.emplace_back(std::move(table));
    }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Type type = storage_type(k);
        const Shape global = get_global_size(k);
        // The pool may hand out an image that is larger than was asked for.
        const auto count_pixels = [&](Index channels) { return ceil_div(channels, 4) + k[pooled]; };
        const auto make_image_layout = [&](Index channels) {
            return Layout::dense({k[m] + k[pooled], 4 * count_pixels(channels)})
                .with_extent(0, k[m])
                .with_extent(1, channels);
        };
        const Layout result = make_image_layout(k[oc]);
        return {.arguments =
                    {integer("global_size_dim0", global[0]), integer("global_size_dim1", global[1]),
                     input("input", x_operand, type, make_image_layout(k[ic]), Padding::finite)
                         .as_image2d(count_pixels(k[ic])),
                     input("weight", packed_operand, Type::i8, Layout::dense({get_packing(k).bytes(k[oc], k[ic])})),
                     input("dequantScaleOffset", table_operand, Type::f32, make_table_layout(k, 2)),
                     input("bias", bias_operand, type, Layout::dense({k[oc]}).allocated(4 * global[0]), Padding::zero)
                         .as_image2d(global[0]),
                     output("output", 0, type, result)
                         .may_write(result.with_extent(1, 4 * global[0]))
                         .as_image2d(count_pixels(k[oc])),
                     integer("dstChannelC4", global[0]), integer("srcChannelC4", ceil_div(k[ic], 4)),
                     integer("batch", k[m]), integer("blockDim", get_block_size(k)), integer("srcChannel", k[ic])},
                .global = global,
                .local = get_launch_local_size({k[lx], k[ly]})};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        const Tensor<S>& table = in.input(table_operand, Type::f32);
        const auto decode_entry = [&](const S& entry) {
            return in.arithmetic.apply_conversion(entry, compute_type(k));
        };
        const reference::Quantised<S> w{in.codes(code_operand),
                                        static_cast<int>(k[bits]),
                                        extract_table_column(table, 0, decode_entry),
                                        extract_table_column(table, 1, decode_entry),
                                        is_origin_folded(k),
                                        compute_type(k),
                                        storage_type(k)};
        auto sums = reference::multiply_quantised<S>(in.input(x_operand), w, in.input(bias_operand), in.arithmetic);
        return only(apply_activation(std::move(sums), reference::Activation(k[act]), storage_type(k), in.arithmetic));
    }

private:
    static constexpr int packed_operand = offset_operand + 1;
    static constexpr int table_operand = offset_operand + 2;

    [[nodiscard]] reference::Packing get_packing(const Case& k) const { return {static_cast<int>(k[bits]), 4, false}; }
    [[nodiscard]] bool is_origin_folded(const Case& k) const { return host_folds_origin_ && k[bits] == 4; }
    [[nodiscard]] Shape get_global_size(const Case& k) const {
        return {ceil_div(k[oc], 4), ceil_div(k[m], tile_rows_)};
    }

    Index tile_rows_;
    bool host_folds_origin_;
    Field pooled = parameter("pooled", 0, 1024);                   ///< Extra pixels of the images, in each direction.
    Field has_unused_guard = choice_of("needless_guard", {0, 1});  ///< The macro for leftovers is set without any.
    Field lx = declare_local_size("lx"), ly = declare_local_size("ly");
    Field guarded = option(feature("guarded"));  ///< The macro for leftovers is set.
    Field leftover = feature("leftover", 3);     ///< Inputs in a last, partial pixel.
    Field narrow = feature("narrow");            ///< A pixel of inputs spans several blocks.
    Field tail_rows = feature("tail_rows");
    Field surplus = feature("surplus");  ///< The grid is rounded up.
};

}  // namespace

Family make_gemm_family() {
    return make_table_family<GemmContract>("gemm_int.cl", embedded::gemm_int, gemm_specs, [](const Source& source) {
        return detect_gemm_conventions(source).inspection;
    });
}

}  // namespace clvet::mnn
