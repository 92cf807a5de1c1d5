#include "harness/commands/golden/selection.hpp"

#include <map>
#include <set>

#include "harness/oracle/input_generator.hpp"
#include "harness/run/covering.hpp"

namespace clvet {
namespace {

constexpr Index candidates_per_kernel = 600;
constexpr Index min_candidates_per_variant = 80;
constexpr std::size_t max_paired_variants = 40;
constexpr std::size_t min_variants_for_pairing = 12;
constexpr double bytes_per_kernel = 50e3;
constexpr double bytes_per_variant = 6e3;

/// A variant to store, and the one that its shapes are drawn for.
struct VariantTarget {
    Case variant;
    Case drawn;
};

std::vector<VariantTarget> select_targets(const Contract& contract, const CaseGenerator& generator) {
    const std::vector<Case> offered = contract.variants(generator.domain);
    const auto is_masked = [&](const Case& variant) { return generator.is_always_masked(contract, variant); };
    std::vector<Case> chosen = select_covering_variants(contract, offered, false, is_masked);
    if (offered.size() >= min_variants_for_pairing) {
        for (const Case& variant : select_covering_variants(contract, offered, true, is_masked)) {
            if (chosen.size() < max_paired_variants && !std::ranges::contains(chosen, variant)) {
                chosen.push_back(variant);
            }
        }
    }
    std::vector<VariantTarget> targets;
    targets.reserve(chosen.size());
    for (const Case& variant : chosen) {
        targets.push_back({variant, variant});
    }
    // A precision that only the source accepts runs on the host's shapes.
    for (Index precision = 0; precision < std::ssize(precision_names) && !chosen.empty(); ++precision) {
        Case variant = chosen.front();
        variant[Contract::precision] = precision;
        if (!std::ranges::contains(chosen, Contract::precision_of(variant), Contract::precision_of) &&
            contract.offers(variant, Domain::full)) {
            targets.push_back({variant, chosen.front()});
        }
    }
    return targets;
}

/// Roughly, what a case adds to a compressed file.
double estimate_file_bytes(const Contract& contract, const Case& c) {
    constexpr double per_array = 190;
    const Problem problem = contract.problem(c);
    const auto estimate_array_bytes = [&](const auto& tensor, double extra_bytes) {
        const double each = c.data.fill == Fill::exact ? 1.2 : get_traits(tensor.type).bytes;
        return per_array + static_cast<double>(count_elements(tensor.shape)) * (each + extra_bytes);
    };
    double total = 50;  // Its line.
    for (const Input& input : problem.inputs) {
        total += estimate_array_bytes(input, 0);
    }
    for (const Output& output : problem.outputs) {
        total += per_array + estimate_array_bytes(output, c.data.exact() || problem.terms == 0 ? 0 : 11);
    }
    return total * static_cast<double>(InputGenerator(problem, c.data).get_round_count());
}

/// A property that at least one selected case should have.
struct CoverageGoal {
    enum class Category : std::uint8_t { variant_data, feature, fill, size, order };

    Category category;
    Index slot;
    Index value;

    [[nodiscard]] bool is_required() const { return category <= Category::feature; }
    auto operator<=>(const CoverageGoal&) const = default;
};

std::vector<CoverageGoal> list_coverage_goals(const Contract& contract, const Case& c, Index variant) {
    using enum CoverageGoal::Category;
    std::vector<CoverageGoal> found{{fill, 0, std::to_underlying(c.data.fill)}};
    if (c.data.fill == Fill::exact || c.data.fill == Fill::bounded) {
        found.push_back({variant_data, variant, c.data.exact()});
    }
    const std::vector<FieldInfo>& fields = contract.fields();
    for (Index slot = 0; slot < std::ssize(fields); ++slot) {
        const Index value = c.values[slot];
        if (fields[slot].groups) {
            found.push_back({feature, slot, value});
        } else {
            const auto steps = static_cast<std::uint64_t>(std::abs(value - fields[slot].simplest));
            found.push_back({size, slot, std::min<Index>(std::bit_width(steps), 4)});
            // Neighbours, such as a height and a width, are the ones that a kernel mixes up.
            if (!fields[slot - 1].groups) {
                found.push_back({order, slot, std::clamp<Index>(value - c.values[slot - 1], -1, 1)});
            }
        }
    }
    return found;
}

struct CaseCandidate {
    Case c;
    double bytes = 0;
    bool is_masked = false;
    std::vector<std::size_t> goals{};
};

/// Greedy: takes the case that covers the most new goals for its bytes.
class GreedySelector {
public:
    void add_candidate(CaseCandidate candidate, const std::vector<CoverageGoal>& goals) {
        for (const CoverageGoal& goal : goals) {
            const auto [entry, is_new] = goal_indices_.emplace(goal, goal_indices_.size());
            if (is_new) {
                required_.push_back(goal.is_required());
            }
            candidate.goals.push_back(entry->second);
            if (!candidate.is_masked) {
                unmasked_goals_.insert(entry->second);
            }
        }
        candidates_.push_back(std::move(candidate));
    }

    std::vector<Case> select_cases(double budget) {
        covered_.assign(goal_indices_.size() * goal_indices_.size(), 0);
        // A known defect may hide a new one, so its cases count only for what no other case has.
        for (CaseCandidate& candidate : candidates_) {
            std::erase_if(candidate.goals,
                          [&](std::size_t goal) { return candidate.is_masked && unmasked_goals_.contains(goal); });
        }
        std::vector<Case> selected;
        while (const CaseCandidate* const next = find_best_candidate(budget)) {
            selected.push_back(next->c);
            budget -= next->bytes;
            for (const std::size_t a : next->goals) {
                for (const std::size_t b : next->goals) {
                    covered_[a * goal_indices_.size() + b] = 1;
                }
            }
        }
        return selected;
    }

private:
    [[nodiscard]] const CaseCandidate* find_best_candidate(double budget) const {
        const CaseCandidate* found = nullptr;
        double max_score = 0;
        for (const CaseCandidate& candidate : candidates_) {
            Index required = 0;
            Index others = 0;
            for (const std::size_t a : candidate.goals) {
                const char* const with_a = &covered_[a * goal_indices_.size()];
                required += required_[a] && with_a[a] == 0;
                for (const std::size_t b : candidate.goals) {
                    others += 1 - with_a[b];
                }
            }
            const double score = static_cast<double>(100000 * required + others) / candidate.bytes;
            if (score > max_score && (required > 0 || candidate.bytes <= budget)) {
                max_score = score;
                found = &candidate;
            }
        }
        return found;
    }

    std::vector<CaseCandidate> candidates_;
    std::map<CoverageGoal, std::size_t> goal_indices_;
    std::vector<bool> required_;
    std::set<std::size_t> unmasked_goals_;
    std::vector<char> covered_;  ///< For each pair of goals. The diagonal stands for single ones.
};

}  // namespace

std::vector<Case> select_golden_cases(const Contract& contract, CaseGenerator generator) {
    // A golden file holds finite inputs, and NaN marks a preserved element in it.
    generator.draws_edge_fills = false;
    const std::vector<VariantTarget> targets = select_targets(contract, generator);
    GreedySelector selector;
    for (Index variant = 0; variant < std::ssize(targets); ++variant) {
        const VariantTarget& target = targets[variant];
        const Index draws = std::max(min_candidates_per_variant, candidates_per_kernel / std::ssize(targets));
        for (Index index = 0; index < draws; ++index) {
            std::optional<Case> c =
                generator.draw_case(contract, {target.drawn, index % 3 == 0 ? Scale::usual : Scale::tiny}, index);
            if (!c) {
                break;
            }
            (*c)[Contract::precision] = target.variant[Contract::precision];
            if (contract.complete(*c, Domain::full)) {
                const bool is_masked = generator.is_masked && generator.is_masked(contract, *c);
                selector.add_candidate({*c, estimate_file_bytes(contract, *c), is_masked},
                                       list_coverage_goals(contract, *c, variant));
            }
        }
    }
    std::vector<Case> cases =
        selector.select_cases(bytes_per_kernel + bytes_per_variant * static_cast<double>(targets.size()));
    std::ranges::sort(cases);
    return cases;
}

}  // namespace clvet
