#include "harness/run/build_groups.hpp"

#include "harness/source/fusion.hpp"

namespace clvet {
namespace {

/// Larger groups save little more, and leave fewer for the cores to share.
constexpr std::size_t max_group_size = 12;

}  // namespace

BuildGroups::BuildGroups(const Contract& contract, const Plan& plan) {
    const VariantFuser fusion(contract.source().text);
    std::map<std::string, std::size_t> by_options;
    std::map<Type, std::pair<std::size_t, Program>> open_groups;
    for (const Batch& batch : plan.batches) {
        const bool is_fusible = batch.scale == Scale::usual && !batch.needs_detectors && !batch.is_delegated;
        const Program program = is_fusible ? fusion.remove_unused_macros(contract.program(batch.variant)) : Program{};
        if (!fusion.can_fuse(program.entry_point)) {
            continue;
        }
        const Type storage = Contract::storage_type(batch.variant);
        const auto [known, is_new] = by_options.try_emplace(std::string(get_traits(storage).name) + program.options);
        if (is_new) {
            auto open = open_groups.find(storage);
            if (open == open_groups.end() || groups_[open->second.first].size() == max_group_size ||
                !VariantFuser::are_compatible(open->second.second, program)) {
                open = open_groups.insert_or_assign(storage, std::pair(groups_.size(), program)).first;
                groups_.emplace_back();
            }
            known->second = open->second.first;
            groups_[known->second].push_back(batch.variant);
        }
        group_indices_[batch.variant] = known->second;
    }
}

std::vector<Case> BuildGroups::get_group(const Case& variant) const {
    const auto group = group_indices_.find(variant);
    return group == group_indices_.end() || groups_[group->second].size() == 1 ? std::vector<Case>{}
                                                                               : groups_[group->second];
}

}  // namespace clvet
