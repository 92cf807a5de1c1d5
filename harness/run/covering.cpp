#include "harness/run/covering.hpp"

#include <map>
#include <queue>

namespace clvet {
namespace {

/// For each variant, numbers for the values or pairs of values that it holds.
std::vector<std::vector<int>> list_combinations(const Contract& contract, const std::vector<Case>& variants, bool pairs,
                                                int& count) {
    std::vector<std::size_t> options;
    std::map<std::pair<std::size_t, Index>, int> values;
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        if (contract.fields()[slot].option) {
            options.push_back(slot);
            for (const Index value : contract.fields()[slot].values) {
                values.emplace(std::pair(slot, value), static_cast<int>(values.size()));
            }
        }
    }
    const auto value_count = static_cast<int>(values.size());
    count = value_count * value_count;
    std::vector<std::vector<int>> combinations(variants.size());
    std::vector<int> value_ids(options.size());
    for (std::size_t v = 0; v < variants.size(); ++v) {
        for (std::size_t a = 0; a < options.size(); ++a) {
            value_ids[a] = values.at({options[a], variants[v].values[options[a]]});
            for (std::size_t b = pairs ? 0 : a; b <= a; ++b) {
                combinations[v].push_back(value_ids[a] * value_count + value_ids[b]);
            }
        }
    }
    return combinations;
}

}  // namespace

std::vector<Case> select_covering_variants(const Contract& contract, const std::vector<Case>& variants, bool pairs,
                                           const std::function<bool(const Case&)>& is_last_resort) {
    int count = 0;
    const auto combinations = list_combinations(contract, variants, pairs, count);
    std::vector<char> covered(count);
    std::vector<Case> chosen;
    // Greedy: take the variant that adds most. What one adds only falls, so only the best need be counted again.
    const auto count_uncovered = [&](std::size_t v) {
        return std::ranges::count_if(combinations[v], [&](int combination) { return covered[combination] == 0; });
    };
    using Rank = std::tuple<bool, std::ptrdiff_t, std::ptrdiff_t>;  // Not a last resort, its gain, and simplest first.
    std::priority_queue<Rank> ranks;
    for (std::ptrdiff_t v = 0; v < std::ssize(variants); ++v) {
        ranks.emplace(true, count_uncovered(v), -v);
    }
    while (!ranks.empty()) {
        const auto [preferred, gain, order] = ranks.top();
        ranks.pop();
        const auto v = static_cast<std::size_t>(-order);
        if (const auto current_gain = count_uncovered(v); current_gain < gain) {
            if (current_gain > 0) {
                ranks.emplace(preferred, current_gain, order);
            }
        } else if (preferred && is_last_resort(variants[v])) {
            ranks.emplace(false, gain, order);
        } else {
            chosen.push_back(variants[v]);
            std::ranges::for_each(combinations[v], [&](int combination) { covered[combination] = 1; });
        }
    }
    return chosen;
}

}  // namespace clvet
