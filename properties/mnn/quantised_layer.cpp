#include "properties/mnn/quantised_layer.hpp"

namespace clvet::mnn {
namespace {

/// Inputs and outputs of projections in Qwen2-0.5B, Llama-3.2-1B and Llama-2-7B.
constexpr std::array<std::array<Index, 2>, 6> model_layers{
    {{896, 896}, {896, 4864}, {4864, 896}, {2048, 512}, {2048, 2048}, {4096, 4096}}};

}  // namespace

QuantisedLayerContract::QuantisedLayerContract(std::string name, std::shared_ptr<const Source> source,
                                               std::vector<Index> bit_widths)
    : MnnContract(std::move(name), std::move(source)), bits(option(choice_of("bits", std::move(bit_widths)))) {}

void QuantisedLayerContract::draw_blocks(Case& k, Draw& draw, Index group) const {
    k[block] = 0;
    if (draw.one_in(12)) {
        // Narrow blocks are a class of their own, and rare. Only the LLM exporter makes them.
        k[block] = group == 2 || k[ic] % 2 != 0 ? 1 : draw.between(1, 2);
    } else if (k[ic] % group == 0 && !draw.one_in(4)) {
        k[block] = draw.host() ? draw.one_of({4, 4, 8, 16, 16, 32, 48, 64}) : group * draw.between(1, 12);
        k[block] = k[block] < k[ic] ? k[block] : group;
        k[ic] = round_up(k[ic], k[block]);
    }
    k[block] = k[block] < k[ic] ? k[block] : 0;
}

void QuantisedLayerContract::draw_model_layer(Case& k, Draw& draw) const {
    const auto [inputs, outputs] = draw.one_of(model_layers);
    k[ic] = inputs;
    k[oc] = outputs;
    k[block] = draw.one_of({32, 64, 128});
    k[m] = std::min<Index>(k[m], inputs * outputs > 5000000 ? 2 : 5);
}

bool QuantisedLayerContract::admits_blocks(const Case& k, Domain domain, Index group) const {
    if (k[block] == 0) {
        return true;
    }
    // The converter makes multiples of 16. The exporter halves its block size until it divides the row.
    const bool from_host = k[block] % 16 == 0 || std::has_single_bit(static_cast<std::uint64_t>(k[block]));
    return k[block] < k[ic] && k[ic] % k[block] == 0 &&
           (from_host || (domain == Domain::full && k[block] % group == 0));
}

Problem QuantisedLayerContract::make_layer_problem(const Case& k, bool asymmetric, Type scales,
                                                   Type accumulator) const {
    const Type type = storage_type(k);
    Problem problem{.inputs = {{"input", {k[m], k[ic]}, type, Role::signal, true},
                               {"codes", {k[oc], k[ic]}, Type::i8, Role::code},
                               {"scale", {k[oc], count_blocks(k)}, scales, Role::scale},
                               {"bias", {k[oc]}, type, Role::addend}},
                    .outputs = {{"output", {k[m], k[oc]}, type, {"row", "channel"}}},
                    .terms = k[ic],
                    .accumulator = accumulator,
                    .code_bits = static_cast<int>(k[bits]),
                    .clamp = get_clamp_range(reference::Activation(k[act]))};
    if (asymmetric) {
        problem.inputs.push_back({"offset", {k[oc], count_blocks(k)}, scales, Role::offset});
    }
    return problem;
}

Bytes QuantisedLayerContract::pack_codes(const Operands& operands, const reference::Packing& packing) {
    return pack(std::get<Bytes>(operands[code_operand]), packing, packing.bits <= 3 ? 0 : 0x6D);
}

Layout QuantisedLayerContract::make_table_layout(const Case& k, Index entries) const {
    const Index per_block = round_up(k[oc], 4) * entries;
    return {.axes = {{k[oc], entries}, {count_blocks(k), per_block}, {entries, 1}},
            .size = count_blocks(k) * per_block};
}

}  // namespace clvet::mnn
