#include "harness/run/plan.hpp"

#include <numeric>
#include <set>

#include "harness/executor/limit_cases.hpp"
#include "harness/run/covering.hpp"

namespace clvet {
namespace {

struct CaseCount {
    Index per_kernel;  ///< The minimum.
    Index per_variant;
};

/// The cases of one scale on one kind of device.
struct PlanSection {
    Scale scale;
    bool needs_detectors;
    std::array<CaseCount, 3> tier_counts;
};

constexpr std::array<PlanSection, 5> plan_sections{{
    {Scale::usual, false, {{{300, 30}, {4000, 150}, {40000, 40}}}},
    {Scale::model, false, {{{0, 0}, {8, 0}, {60, 0}}}},
    {Scale::usual, true, {{{60, 6}, {600, 20}, {6000, 6}}}},
    {Scale::model, true, {{{0, 0}, {2, 0}, {15, 0}}}},
    {Scale::tiny, true, {{{12, 3}, {150, 3}, {1000, 10}}}},
}};

using VariantPredicate = std::function<bool(const Case&)>;

/// Distributes cases over variants. A variant that a known defect always masks gets a small share.
void distribute_cases(Plan& plan, const std::vector<Case>& variants, const PlanSection& section, Index case_count,
                      const VariantPredicate& is_masked) {
    std::vector<Index> weights;
    Index total_weight = 0;
    for (const Case& variant : variants) {
        total_weight += weights.emplace_back(is_masked(variant) ? 1 : 16);
    }
    // Every variant gets a case before any gets two. If variants outnumber cases, those chosen are evenly spaced.
    const Index base_count = case_count >= std::ssize(variants) ? 1 : 0;
    const Index remainder = case_count - base_count * std::ssize(variants);
    Index cumulative_weight = 0;
    Index assigned_count = 0;
    for (std::size_t v = 0; v < variants.size(); ++v) {
        cumulative_weight += weights[v];
        const Index share = ceil_div(remainder * cumulative_weight, total_weight) - assigned_count;
        assigned_count += share;
        if (base_count + share > 0) {
            plan.batches.push_back({variants[v], section.scale, 0, base_count + share, section.needs_detectors});
        }
    }
}

/// One variant for each structure. Below tier full, a half variant counts only if no other precision has its structure.
std::vector<Case> select_structures(const Contract& contract, const std::vector<Case>& variants, Tier tier) {
    std::set<Case> structures;
    std::vector<Case> selected;
    for (const Case& variant : variants) {
        Case structure = contract.structure(variant);
        if (tier != Tier::full && Contract::storage_type(variant) == Type::f16) {
            structure[Contract::precision] = std::to_underlying(Precision::fp32);
        }
        if (structures.insert(structure).second) {
            selected.push_back(variant);
        }
    }
    return selected;
}

/// Scales the counts to add up to `total`. The slow sections keep their share of a small run, and never grow.
void scale_counts(std::span<Index> counts, Index total) {
    const Index planned_total = std::max<Index>(std::reduce(counts.begin(), counts.end()), 1);
    const auto main_section = std::ranges::find_if(counts, [](Index count) { return count > 0; }) - counts.begin();
    Index available = total / 2;
    for (auto section = std::ssize(counts) - 1; section > main_section; --section) {
        const Index scaled = counts[section] * total;
        const bool is_model = plan_sections.at(section).scale == Scale::model;
        counts[section] =
            std::min({counts[section], is_model ? scaled / planned_total : ceil_div(scaled, planned_total), available});
        available -= counts[section];
    }
    if (main_section < std::ssize(counts)) {
        counts[main_section] = total - (total / 2 - available);
    }
}

/// Adds, for each precision, a case with each parameter at its maximum, and one with the largest tensor.
void add_limit_cases(Plan& plan, const Contract& contract, const std::vector<Case>& variants, Tier tier,
                     bool needs_detectors) {
    const Index parameter_count = std::ssize(list_limited_parameters(contract));
    std::map<Precision, std::vector<Case>> by_precision;
    for (const Case& variant : variants) {
        by_precision[Contract::precision_of(variant)].push_back(variant);
    }
    const Index round_count = tier == Tier::full ? 3 : 1;
    for (bool is_first = true; const auto& [precision, group] : by_precision) {
        // The largest tensor takes seconds.
        const bool has_largest =
            tier == Tier::full || (std::exchange(is_first, false) && contract.declares_size_limits());
        for (Index index = 0; parameter_count > 0 && index < round_count * (parameter_count + 1); ++index) {
            if (has_largest || index % (parameter_count + 1) < parameter_count) {
                plan.batches.push_back({group[index % group.size()], Scale::limit, index, 1, needs_detectors});
            }
        }
    }
}

}  // namespace

Plan make_plan(const Contract& contract, const PlanSettings& settings, const CaseGenerator& generator,
               const DeviceSelection& selection) {
    std::vector<Case> offered = contract.variants(generator.domain);
    std::erase_if(offered, [&](const Case& variant) {
        return settings.precision && Contract::precision_of(variant) != settings.precision;
    });
    Plan plan{.batches = {}, .variants_offered = std::ssize(offered)};

    std::map<Case, bool> masked_variants;
    const VariantPredicate is_masked = [&](const Case& variant) {
        const auto [entry, is_new] = masked_variants.try_emplace(variant);
        return entry->second = is_new ? generator.is_always_masked(contract, variant) : entry->second;
    };
    const auto cover = [&](const std::vector<Case>& variants, Tier tier) {
        return tier == Tier::full ? variants
                                  : select_covering_variants(contract, variants, tier == Tier::ci, is_masked);
    };
    const std::vector<Case> covering_variants = cover(offered, settings.tier);
    const Device* const detector = selection.get_detector();
    std::erase_if(offered, [&](const Case& variant) {
        return detector == nullptr || detector->find_unsupported_type(Contract::storage_type(variant));
    });
    const std::vector<Case> structures = cover(select_structures(contract, offered, settings.tier),
                                               settings.tier == Tier::smoke ? Tier::smoke : Tier::full);

    const auto get_variants = [&](const PlanSection& section) -> const std::vector<Case>& {
        return section.scale == Scale::tiny ? structures : covering_variants;
    };
    const auto has_device = [&](bool needs_detectors) {
        return needs_detectors ? detector != nullptr && detector != selection.device && !detector->is_slow()
                               : selection.device == nullptr || !selection.device->is_slow();
    };
    std::array<Index, plan_sections.size()> counts{};
    for (std::size_t index = 0; index < counts.size(); ++index) {
        const PlanSection& section = plan_sections.at(index);
        const auto [per_kernel, per_variant] = section.tier_counts.at(std::to_underlying(settings.tier));
        if (const Index variant_count = std::ssize(get_variants(section));
            variant_count > 0 && (has_device(section.needs_detectors) || section.scale == Scale::tiny)) {
            counts.at(index) = std::max(per_kernel, per_variant * variant_count);
        }
    }
    if (settings.cases) {
        scale_counts(counts, *settings.cases);
    }
    for (std::size_t index = 0; index < counts.size(); ++index) {
        if (counts.at(index) > 0) {
            distribute_cases(plan, get_variants(plan_sections.at(index)), plan_sections.at(index), counts.at(index),
                             is_masked);
        }
    }
    if (settings.tier != Tier::smoke && !settings.cases && contract.get_kernel() != nullptr &&
        contract.get_host_contract() == nullptr) {
        std::vector<Case> unmasked;
        std::ranges::remove_copy_if(covering_variants, std::back_inserter(unmasked), is_masked);
        for (const bool needs_detectors : {false, true}) {
            if (has_device(needs_detectors)) {
                add_limit_cases(plan, contract, unmasked, settings.tier, needs_detectors);
            }
        }
    }
    return plan;
}

}  // namespace clvet
