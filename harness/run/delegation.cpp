#include "harness/run/delegation.hpp"

#include "harness/run/covering.hpp"

namespace clvet {
namespace {

using OptionValues = std::set<std::tuple<const Source*, std::string, Index>>;

/// The values of the variant's options that are not in `covered`.
OptionValues list_new_values(const Contract& contract, const Case& variant, const OptionValues& covered) {
    OptionValues values;
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        const std::tuple value(&contract.source(), contract.fields()[slot].name, variant.values[slot]);
        if (contract.fields()[slot].option && !covered.contains(value)) {
            values.insert(value);
        }
    }
    return values;
}

}  // namespace

void delegate_variants(std::deque<KernelRun>& runs, Tier tier, const Device& device, const CaseGenerator& generator) {
    const auto is_for_device = [&](const Batch& batch) {
        return !batch.needs_detectors && !device.find_unsupported_type(Contract::storage_type(batch.variant));
    };
    std::vector<std::vector<Case>> candidates;
    std::vector<std::set<Case>> kept(runs.size());
    OptionValues covered;
    // Each kernel first keeps the variant that adds most, so that the kernels of a file share the values among them.
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const Contract& contract = runs[index].get_contract();
        std::set<Case> planned;
        for (const Batch& batch : runs[index].plan.batches) {
            if (is_for_device(batch)) {
                planned.insert(batch.variant);
            }
        }
        const std::vector<Case>& variants = candidates.emplace_back(select_covering_variants(
            contract, {planned.begin(), planned.end()}, tier == Tier::full,
            [&](const Case& variant) { return generator.is_always_masked(contract, variant); }));
        if (!variants.empty()) {
            const Case best = std::ranges::max(
                variants, {}, [&](const Case& variant) { return list_new_values(contract, variant, covered).size(); });
            kept[index].insert(best);
            covered.merge(list_new_values(contract, best, covered));
        }
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
        for (const Case& variant : candidates[index]) {
            OptionValues values = list_new_values(runs[index].get_contract(), variant, covered);
            if (tier == Tier::full || !values.empty()) {
                kept[index].insert(variant);
                covered.merge(values);
            }
        }
        for (Batch& batch : runs[index].plan.batches) {
            // The largest cases take longer on the simulator than a build takes on the device.
            const bool is_huge = batch.scale == Scale::limit && runs[index].get_contract().declares_size_limits();
            batch.is_delegated = is_for_device(batch) && !is_huge && !kept[index].contains(batch.variant);
        }
    }
}

}  // namespace clvet
