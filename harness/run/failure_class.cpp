#include "harness/run/failure_class.hpp"

#include <cmath>

#include "harness/run/reduction.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

struct FailureCount {
    double cases = 0;
    double failures = 0;

    void add_sample(bool failed) {
        cases += 1;
        failures += failed;
    }
    void add_samples(const FailureCount& other) {
        cases += other.cases;
        failures += other.failures;
    }
    [[nodiscard]] double get_rate() const { return failures / cases; }
    /// The Gini impurity, times the number of cases.
    [[nodiscard]] double get_impurity() const { return cases == 0 ? 0 : failures * (1 - get_rate()); }
};

class ClassLearner {
public:
    ClassLearner(const Contract& contract, const Case& minimal, Domain domain, std::span<const Sample> samples)
        : contract_(contract),
          minimal_(minimal),
          simplest_(find_simplest_case(contract, minimal, domain)),
          samples_(samples) {
        for (const Case& variant : contract.variants(domain)) {
            precisions_.insert(variant[Contract::precision]);
        }
    }

    FailureClass learn_class() {
        std::vector<std::size_t> needed;
        for (std::size_t slot = 0; slot < contract_.fields().size(); ++slot) {
            if (contract_.fields()[slot].groups && minimal_.values[slot] != simplest_.values[slot]) {
                class_.allowed[slot] = {minimal_.values[slot]};
                needed.push_back(slot);
            }
        }
        // Each step changes the evidence for the others. A few passes settle it.
        for (int pass = 0; pass < 3; ++pass) {
            while (add_excluding_condition()) {
            }
            std::ranges::for_each(needed, [&](std::size_t slot) { widen_condition(slot); });
        }
        std::erase_if(class_.allowed,
                      [&](const auto& entry) { return std::ranges::includes(entry.second, list_values(entry.first)); });
        return class_;
    }

private:
    [[nodiscard]] std::set<Index> list_values(std::size_t slot) const {
        if (slot == Contract::precision.slot) {
            return precisions_;
        }
        const FieldInfo& field = contract_.fields()[slot];
        std::set<Index> values(field.values.begin(), field.values.end());
        for (Index value = 0; field.values.empty() && value <= field.high; ++value) {
            values.insert(value);
        }
        return values;
    }

    /// By the value of one feature, the samples that meet the conditions on the others.
    [[nodiscard]] std::map<Index, FailureCount> count_by_value(std::size_t slot, bool only_larger = false) const {
        FailureClass others = class_;
        others.allowed.erase(slot);
        std::map<Index, FailureCount> by_value;
        by_value[minimal_.values[slot]].add_sample(true);
        for (const Sample& sample : samples_) {
            if (others.contains(sample.c) && (!only_larger || is_at_least(contract_, sample.c, minimal_))) {
                by_value[sample.c.values[slot]].add_sample(sample.failed);
            }
        }
        return by_value;
    }

    /// Adds the condition that best separates failures from passes, if one sheds clearly more passes than failures.
    bool add_excluding_condition() {
        std::pair<std::size_t, std::set<Index>> best;
        double min_impurity = HUGE_VAL;
        for (std::size_t slot = 0; slot < contract_.fields().size(); ++slot) {
            if (!contract_.fields()[slot].groups || class_.allowed.contains(slot)) {
                continue;
            }
            const auto by_value = count_by_value(slot);
            const FailureCount own = by_value.at(minimal_.values[slot]);
            std::set<Index> kept = list_values(slot);
            FailureCount included;
            FailureCount excluded;
            for (const auto& [value, count] : by_value) {
                if (own.failures >= 4 && count.cases * own.get_rate() >= 8 && count.get_rate() < 0.3 * own.get_rate()) {
                    kept.erase(value);
                    excluded.add_samples(count);
                } else {
                    included.add_samples(count);
                }
            }
            const double impurity = included.get_impurity() + excluded.get_impurity();
            if (excluded.cases > 0 && impurity < min_impurity) {
                min_impurity = impurity;
                best = {slot, std::move(kept)};
            }
        }
        return min_impurity < HUGE_VAL && class_.allowed.insert(std::move(best)).second;
    }

    /// Takes in every value of a feature that the samples do not speak against.
    void widen_condition(std::size_t slot) {
        const Index own = minimal_.values[slot];
        const auto all = count_by_value(slot);
        const double own_rate = all.at(own).get_rate();
        for (const Index value : list_values(slot)) {
            const auto count = all.find(value);
            if (count == all.end()) {
                class_.allowed[slot].insert(value);
            } else if (value != simplest_.values[slot]) {
                if (count->second.get_rate() >= 0.5 * own_rate || count->second.cases * own_rate < 3) {
                    class_.allowed[slot].insert(value);
                }
            } else {
                // Shrinking has shown the simplest value to pass once. Failures there are another defect's, unless
                // they are as sure as the minimal case's own among cases that are no smaller.
                const auto larger = count_by_value(slot, true);
                if (larger.contains(value) && larger.at(value).get_rate() >= 0.9 * larger.at(own).get_rate()) {
                    class_.allowed[slot].insert(value);
                }
            }
        }
    }

    const Contract& contract_;
    Case minimal_;
    Case simplest_;
    std::span<const Sample> samples_;
    std::set<Index> precisions_;  ///< Those that the kernel has.
    FailureClass class_;
};

}  // namespace

bool FailureClass::contains(const Case& c) const {
    return std::ranges::all_of(allowed,
                               [&](const auto& entry) { return entry.second.contains(c.values[entry.first]); });
}

std::string FailureClass::format_condition(const Contract& contract) const {
    std::string text;
    for (const auto& [slot, values] : allowed) {
        const FieldInfo& field = contract.fields()[slot];
        std::vector<Index> others = field.values;
        std::erase_if(others, [&](Index value) { return values.contains(value); });
        const bool by_exclusion = !others.empty() && others.size() < values.size();
        const std::vector<Index> named = by_exclusion ? others : std::vector(values.begin(), values.end());
        const std::string_view separator = by_exclusion ? " && " : " || ";
        std::string part;
        for (const Index value : named) {
            part += format_text("{}{} {} {}", part.empty() ? "" : separator, field.name,
                                by_exclusion ? "!=" : "==", field.show(value));
        }
        text += (text.empty() ? "" : " && ") + (named.size() > 1 && !by_exclusion ? "(" + part + ")" : part);
    }
    return text;
}

FailureClass learn_failure_class(const Contract& contract, const Case& minimal, Domain domain,
                                 std::span<const Sample> samples) {
    return ClassLearner(contract, minimal, domain, samples).learn_class();
}

}  // namespace clvet
