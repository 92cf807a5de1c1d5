#include "embedded/input_transe_buf.hpp"
#include "properties/mnn/families.hpp"
#include "properties/mnn/host.hpp"
#include "reference/columns.hpp"

namespace clvet::mnn {
namespace {

struct TransposeSpec {
    std::string_view name;
    bool blocked;  ///< The output has channels in blocks of 16 and side pads. Otherwise it is plain, and ignores the
                   ///< pads.
};

constexpr std::array<TransposeSpec, 2> transpose_specs{{{"conv_transe_c4_c1", false}, {"conv_transe_c4_c16", true}}};

/// Copies a C4 tensor to the layout that Intel's sub-group convolutions read.
class TransposeContract : public ContractFor<TransposeContract, MnnContract> {
public:
    TransposeContract(const TransposeSpec& spec, std::shared_ptr<const Source> source)
        : ContractFor(std::string(spec.name), std::move(source)), blocked_(spec.blocked) {}

    void generate(Case& k, Draw& draw) const override {
        k[n] = draw.one_in(2) ? 1 : draw.sized(2, 4);
        if (blocked_) {
            k[c] = draw.around(draw.one_in(2) ? 4 : 16, 36) + (draw.host() && draw.one_in(2) ? 16 : 0);
        } else {
            k[c] = draw.host() ? draw.between(1, 15) : draw.around(4, 40);
        }
        k[h] = draw.sized(1, 5);
        k[w] = draw.sized(1, 9);
        k[left] = draw.sized(0, 4);
        k[right] = draw.sized(0, 4);
        if (draw.model()) {
            k[n] = 1;
            k[c] = blocked_ ? draw.one_of({24, 64, 96}) : 3;
            k[h] = k[w] = blocked_ ? 56 : 224;
        }
        draw_local_size(k, draw, {lx, ly, lz});
    }

    void derive(Case& k) const override {
        k[leftover] = k[c] % 4;
        k[partial_block] = blocked_ && k[c] % 16 != 0;
        k[padded] = k[left] > 0 || k[right] > 0;
        k[surplus] = has_surplus(get_global_size(k), get_local_size(k));
    }

    [[nodiscard]] bool admits(const Case& k, Domain domain) const override {
        return is_local_size(get_local_size(k)) && (domain == Domain::full || blocked_ == (k[c] >= 16));
    }

    [[nodiscard]] Problem problem(const Case& k) const override {
        return {.inputs = {{"input", {k[n], k[c], k[h], k[w]}, storage_type(k)}},
                .outputs = {{"output",
                             {k[n], k[c], k[h], get_output_width(k)},
                             storage_type(k),
                             {"image", "channel", "row", "column"}}}};
    }

    [[nodiscard]] Program program(const Case& variant) const override { return make_program(variant, 0); }

    [[nodiscard]] Launch launch(const Case& k) const override {
        const Shape global = get_global_size(k);
        return {
            .arguments = {integer("global_size_dim0", global[0]), integer("global_size_dim1", global[1]),
                          integer("global_size_dim2", global[2]),
                          input("input", 0, storage_type(k), make_c4_layout({k[n], k[c], k[h], k[w]})),
                          make_output_argument(k), integer("input_width", k[w]), integer("input_height", k[h]),
                          integer("input_channel", k[c]), integer("batch", k[n]), integer("channel_blocks", global[1]),
                          integer("input_pad_left", k[left]), integer("input_pad_right", k[right])},
            .global = global,
            .local = get_launch_local_size(get_local_size(k))};
    }

    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        return only<S>(blocked_ ? reference::pad_columns<S>(in.input(0), k[left], k[right]) : in.input(0));
    }

private:
    [[nodiscard]] Index get_output_width(const Case& k) const { return blocked_ ? k[left] + k[w] + k[right] : k[w]; }
    [[nodiscard]] Shape get_global_size(const Case& k) const { return {k[h] * k[w], ceil_div(k[c], 4), k[n]}; }
    [[nodiscard]] Shape get_local_size(const Case& k) const { return {k[lx], k[ly], k[lz]}; }

    [[nodiscard]] Argument make_output_argument(const Case& k) const {
        if (!blocked_) {
            const Index allocated = k[n] * round_up(k[c], 8) * k[h] * round_up(k[w], 4);
            return output("output", 0, storage_type(k), Layout::dense({k[n], k[c], k[h], k[w]}).allocated(allocated));
        }
        const Index blocks = ceil_div(k[c], 16);
        const Index row = get_output_width(k) * 16;
        const Index block = k[h] * row;
        const Layout layout{.axes = {{k[n], blocks * block}, {k[c], block, 16}, {k[h], row}, {get_output_width(k), 16}},
                            .size = k[n] * round_up(blocks, 8) * block};
        return output("output", 0, storage_type(k), layout).may_write(layout.with_extent(1, blocks * 16));
    }

    bool blocked_;
    Field n = parameter("n", 1), c = parameter("c", 1), h = parameter("h", 1), w = parameter("w", 1);
    Field left = parameter("left", 0, 1024), right = parameter("right", 0, 1024);
    Field lx = declare_local_size("lx"), ly = declare_local_size("ly"), lz = declare_local_size("lz");
    Field leftover = feature("leftover", 3);         ///< Channels in a last, partial block of four.
    Field partial_block = feature("partial_block");  ///< The last block of 16 is not full.
    Field padded = feature("padded");
    Field surplus = feature("surplus");  ///< The grid is rounded up.
};

}  // namespace

Family make_transpose_family() {
    return make_table_family<TransposeContract>("input_transe_buf.cl", embedded::input_transe_buf, transpose_specs);
}

}  // namespace clvet::mnn
