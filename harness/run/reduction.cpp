#include "harness/run/reduction.hpp"

#include <rapidcheck/Seq.h>
#include <rapidcheck/shrink/Shrink.h>

#include <set>

namespace clvet {
namespace {

/// Faults follow remainders, so halving alone would miss a smaller case. Every value this near either end is tried.
constexpr Index dense_span = 40;
/// Where the domain admits fewer candidates than this, every value within `sparse_span` is offered to it.
constexpr Index sparse_count = 4;
constexpr Index sparse_span = 1 << 14;

Index get_distance(const FieldInfo& field, Index value) {
    return field.values.empty() ? std::abs(value - field.simplest)
                                : std::ranges::find(field.values, value) - field.values.begin();
}

std::vector<Index> list_simpler_values(const FieldInfo& field, Index value) {
    const Index distance = field.derived ? 0 : get_distance(field, value);
    if (!field.values.empty()) {
        return {field.values.begin(), field.values.begin() + distance};
    }
    std::set<Index> distances;
    auto halving = rc::shrink::towards<Index>(distance, 0);
    while (const auto next = halving.next()) {
        // Also the nearest value that keeps the remainder by any tile up to 16.
        distances.insert({*next, std::min(*next + (distance - *next) % 16, distance - 1)});
    }
    // An index that is truncated first fails just above a power of two.
    for (Index power = sparse_span; field.simplest >= 0 && power < value - 1; power *= 2) {
        if (power >= field.simplest) {
            distances.insert({power - field.simplest, power + 1 - field.simplest});
        }
    }
    for (Index step = 0; step < std::min(distance, dense_span); ++step) {
        distances.insert({step, distance - 1 - step});
    }
    std::vector<Index> values;
    values.reserve(distances.size());
    for (const Index offset : distances) {
        values.push_back(field.simplest + (value < field.simplest ? -offset : offset));
    }
    return values;
}

/// A few ways to lower a parameter: all the way, by half, and a little.
std::vector<Index> sample_simpler_values(const FieldInfo& field, Index value) {
    std::vector<Index> all = list_simpler_values(field, value);
    if (all.size() <= 6) {
        return all;
    }
    return {all[0], all[1], all[all.size() / 2], all.end()[-4], all.end()[-2], all.back()};
}

}  // namespace

std::vector<Case> reduce_parameter(const Contract& contract, const Case& c, std::size_t slot, Domain domain) {
    std::vector<Case> cases;
    const auto add_candidate = [&](Index value) {
        Case lower = c;
        lower.values[slot] = value;
        if (contract.complete(lower, domain)) {
            cases.push_back(lower);
        }
    };
    const FieldInfo& field = contract.fields()[slot];
    std::ranges::for_each(list_simpler_values(field, c.values[slot]), add_candidate);
    // A domain may hold a few scattered values, such as the sizes of spectra, which halving steps over.
    if (!field.derived && field.values.empty() && std::ssize(cases) < sparse_count) {
        const Index distance = c.values[slot] - field.simplest;
        if (distance > 2 * dense_span && distance <= sparse_span) {
            cases.clear();
            for (Index value = field.simplest; value < c.values[slot] && std::ssize(cases) < dense_span; ++value) {
                add_candidate(value);
            }
        }
    }
    return cases;
}

std::vector<Case> reduce_parameter_groups(const Contract& contract, const Case& c, Domain domain) {
    std::vector<Case> cases;
    const auto& fields = contract.fields();
    for (std::size_t first = 0; first < fields.size(); ++first) {
        for (const Index first_value : sample_simpler_values(fields[first], c.values[first])) {
            for (std::size_t second = first + 1; second < fields.size(); ++second) {
                for (const Index second_value : sample_simpler_values(fields[second], c.values[second])) {
                    Case lower = c;
                    lower.values[first] = first_value;
                    lower.values[second] = second_value;
                    if (contract.complete(lower, domain)) {
                        cases.push_back(lower);
                    }
                }
            }
        }
    }
    // Three or more may be tied together too, such as the dimensions of a local size.
    for (std::size_t first = 0; first < fields.size(); ++first) {
        Case lower = c;
        for (std::size_t last = first, changed = 0; last < fields.size() && !fields[last].derived; ++last) {
            changed += std::exchange(lower.values[last], fields[last].simplest) != fields[last].simplest;
            if (changed > 2 && contract.complete(lower, domain) && !std::ranges::contains(cases, lower)) {
                cases.push_back(lower);
            }
        }
    }
    return cases;
}

Case find_simplest_case(const Contract& contract, Case c, Domain domain) {
    for (Case last; last != c;) {
        last = c;
        for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
            if (const auto lower = reduce_parameter(contract, c, slot, domain); !lower.empty()) {
                c = lower.front();
            }
        }
        if (const auto lower = c == last ? reduce_parameter_groups(contract, c, domain) : std::vector<Case>{};
            !lower.empty()) {
            c = lower.front();
        }
    }
    return c;
}

bool is_at_least(const Contract& contract, const Case& c, const Case& other) {
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        const FieldInfo& field = contract.fields()[slot];
        if (!field.derived && get_distance(field, c.values[slot]) < get_distance(field, other.values[slot])) {
            return false;
        }
    }
    return true;
}

}  // namespace clvet
