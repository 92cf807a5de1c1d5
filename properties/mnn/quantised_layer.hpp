#pragma once

#include "properties/mnn/host.hpp"
#include "reference/packing.hpp"
#include "reference/quantised.hpp"

namespace clvet::mnn {

/// The base for MNN's two low-bit matrix files: a 1 x 1 convolution of `m` rows, with weights quantised in blocks.
class QuantisedLayerContract : public MnnContract {
public:
    QuantisedLayerContract(std::string name, std::shared_ptr<const Source> source, std::vector<Index> bit_widths);

protected:
    /// The operands. A symmetric layer has no logical offsets, so what the host prepares is counted from the end.
    enum : std::uint8_t { x_operand, code_operand, scale_operand, bias_operand, offset_operand };

    [[nodiscard]] Index get_block_size(const Case& k) const { return k[block] == 0 ? k[ic] : k[block]; }
    [[nodiscard]] Index count_blocks(const Case& k) const { return k[ic] / get_block_size(k); }

    /// Splits `ic` into blocks, adjusting it to fit. `group` is the number of inputs that the kernel takes at a time.
    void draw_blocks(Case& k, Draw& draw, Index group) const;
    void draw_model_layer(Case& k, Draw& draw) const;
    [[nodiscard]] bool admits_blocks(const Case& k, Domain domain, Index group) const;
    /// Whether a group of inputs spans several blocks.
    [[nodiscard]] bool has_narrow_blocks(const Case& k, Index group) const { return k[block] % group != 0; }

    [[nodiscard]] Problem make_layer_problem(const Case& k, bool asymmetric, Type scales, Type accumulator) const;

    /// Packs the codes. The host zeroes the padding of 2- and 3-bit tiles, and leaves that of the others uninitialised.
    [[nodiscard]] static Bytes pack_codes(const Operands& operands, const reference::Packing& packing);
    /// The scale table, of logical shape [output, block, entry]: blocks outermost, and outputs padded to four.
    [[nodiscard]] Layout make_table_layout(const Case& k, Index entries) const;

    /// One entry of each block of a scale table, as the kernel has it after `read`.
    template <class S, class Read>
    [[nodiscard]] static Tensor<S> extract_table_column(const Tensor<S>& table, Index entry, const Read& read) {
        Tensor<S> column({table.shape[0], entry < table.shape[2] ? table.shape[1] : 0});
        for (Index i = 0; i < column.size(); ++i) {
            column[i] = read(table[i * table.shape[2] + entry]);
        }
        return column;
    }

    Field act = declare_activation();
    Field bits;
    Field m = parameter("m", 1), ic = parameter("ic", 1), oc = parameter("oc", 1);
    Field block = parameter("block", 0);  ///< Inputs that share a scale; 0 for the whole row.
};

}  // namespace clvet::mnn
