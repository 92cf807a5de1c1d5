#include "harness/manifest/variant_sampler.hpp"

#include <map>
#include <set>

#include "harness/support/split_mix.hpp"

namespace clvet::manifest {
namespace {

constexpr int restarts_per_pair = 8;
constexpr int steps_per_search = 2000;
/// Bounds the time for a space whose constraints exclude most pairs.
constexpr Index max_total_steps = 20'000'000;

/// An option's slot, and one of its values.
using OptionValue = std::pair<int, Index>;

class VariantSampler {
public:
    VariantSampler(const Manifest& description, const Contract& contract, Domain domain)
        : description_(description), contract_(contract), domain_(domain) {
        for (int slot = 0; const FieldInfo& field : contract.fields()) {
            if (field.option) {
                values_[slot] = field.values;
            }
            ++slot;
        }
        std::erase_if(values_[Contract::precision.slot], [&](Index precision) {
            return !std::ranges::contains(description.precisions, static_cast<Precision>(precision));
        });
    }

    std::vector<Case> sample_pairs() && {
        std::vector<OptionValue> all;
        for (const auto& [slot, values] : values_) {
            std::ranges::transform(values, std::back_inserter(all),
                                   [slot](Index value) { return OptionValue{slot, value}; });
        }
        // With nothing covered yet, the search takes each option's simplest value.
        add_variant({}, false);
        for (const OptionValue& first : all) {
            for (const OptionValue& second : all) {
                for (int restart = 0; restart < restarts_per_pair && first.first < second.first &&
                                      !covered_.contains({first, second}) && total_steps_ < max_total_steps;
                     ++restart) {
                    add_variant({first, second}, restart > 0);
                }
            }
        }
        return std::move(variants_);
    }

private:
    void add_variant(const std::map<int, Index>& fixed, bool shuffles) {
        fixed_ = fixed;
        order_.clear();
        for (const auto& [slot, values] : values_) {
            const auto last = static_cast<Index>(order_.size());
            order_.insert(order_.begin() + (shuffles ? random_.between(0, last) : last), slot);
        }
        std::ranges::stable_partition(order_, [&](int slot) { return fixed.contains(slot); });
        remaining_steps_ = fixed.empty() ? 100 * steps_per_search : steps_per_search;
        variant_ = {};
        if (!assign_from(0)) {
            return;
        }
        variants_.push_back(contract_.variant_of(variant_));
        for (const int first : order_) {
            for (const int second : order_) {
                covered_.insert({get_value(first), get_value(second)});
            }
        }
    }

    [[nodiscard]] OptionValue get_value(int slot) const { return {slot, variant_.values.at(slot)}; }

    /// Backtracks over the options from `order_[depth]` on, and tries first the values that cover most new pairs.
    bool assign_from(std::size_t depth) {
        if (depth == order_.size()) {
            return true;
        }
        const int slot = order_[depth];
        const auto assigned = std::span(order_).first(depth);
        std::vector<Index> values = fixed_.contains(slot) ? std::vector{fixed_.at(slot)} : values_.at(slot);
        std::ranges::stable_sort(values, {}, [&](Index value) {
            return std::ranges::count_if(
                assigned, [&](int other) { return covered_.contains({{slot, value}, get_value(other)}); });
        });
        return std::ranges::any_of(values, [&](Index value) {
            variant_.values.at(slot) = value;
            ++total_steps_;
            return --remaining_steps_ > 0 && meets_constraints(depth) && assign_from(depth + 1);
        });
    }

    /// Tests the constraints whose last option is `order_[depth]`.
    bool meets_constraints(std::size_t depth) {
        contract_.derive(variant_);
        const auto assigned = std::span(order_).first(depth + 1);
        return std::ranges::none_of(description_.constraints, [&](const Constraint& constraint) {
            return constraint.parameters.empty() && (domain_ == Domain::host || !constraint.host_only) &&
                   (constraint.options.empty() || std::ranges::contains(constraint.options, order_[depth])) &&
                   std::ranges::all_of(constraint.options,
                                       [&](int slot) { return std::ranges::contains(assigned, slot); }) &&
                   constraint.holds(variant_) == 0;
        });
    }

    const Manifest& description_;
    const Contract& contract_;
    Domain domain_;
    std::map<int, std::vector<Index>> values_;
    std::set<std::pair<OptionValue, OptionValue>> covered_;
    std::vector<Case> variants_;
    SplitMix64 random_{0};
    std::map<int, Index> fixed_;
    std::vector<int> order_;
    Case variant_;
    int remaining_steps_ = 0;
    Index total_steps_ = 0;
};

}  // namespace

std::vector<Case> sample_variants(const Manifest& description, const Contract& contract, Domain domain) {
    return VariantSampler(description, contract, domain).sample_pairs();
}

}  // namespace clvet::manifest
