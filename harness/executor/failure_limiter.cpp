#include "harness/executor/failure_limiter.hpp"

namespace clvet {
namespace {

constexpr Index max_class_failures = 3;
/// Outside the baseline, one kernel may have two classes of device faults.
constexpr Index max_kernel_device_faults = 2 * max_class_failures;
constexpr Index hang_cost = 8;

}  // namespace

Case FailureLimiter::get_class_key(const Case& c) const {
    Case key;
    for (std::size_t slot = 0; slot < contract_.fields().size(); ++slot) {
        key.values[slot] = contract_.fields()[slot].groups ? c.values[slot] : 0;
    }
    return key;
}

void FailureLimiter::record_failure(const Case& c, Kind kind, bool is_device_fault) {
    ++failure_count_;
    const auto add_failure = [&](ClassCounts& counts) {
        ++counts.failures;
        counts.device_faults += is_device_fault;
        counts.cost += kind == Kind::hang ? hang_cost : 1;
    };
    const auto known_class = find_known_class_(c);
    add_failure(baseline_classes_[known_class]);
    // A known failure says nothing about the cases that share its features but lie outside its baseline entry.
    if (!known_class) {
        add_failure(feature_classes_[get_class_key(c)]);
    }
}

void FailureLimiter::record_completion(const Case& c) { ++feature_classes_[get_class_key(c)].completions; }

bool FailureLimiter::is_established(const Case& c) const {
    const auto known_class = find_known_class_(c);
    if (const auto total = baseline_classes_.find(known_class); total != baseline_classes_.end()) {
        const Index max_device_faults = known_class ? max_class_failures : max_kernel_device_faults;
        if (total->second.cost >= max_cost_ || total->second.device_faults >= max_device_faults) {
            return true;
        }
    }
    const auto found = feature_classes_.find(get_class_key(c));
    if (found == feature_classes_.end()) {
        return false;
    }
    const ClassCounts& counts = found->second;
    return counts.device_faults >= max_class_failures ||
           (counts.failures >= max_class_failures && counts.completions == 0);
}

}  // namespace clvet
