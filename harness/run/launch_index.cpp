#include "harness/run/launch_index.hpp"

#include <cmath>

namespace clvet {
namespace {

/// Later cases of a batch are not recorded, to bound memory.
constexpr Index max_recorded_index = 8000;
constexpr double max_chance = 0.01;

}  // namespace

void LaunchIndex::add_case(CaseKey key, std::span<const std::string> kernels) {
    if (key.index < max_recorded_index && !kernels.empty()) {
        ++case_count_;
        for (const std::string& kernel : kernels) {
            keys_by_kernel_[kernel].insert(key);
        }
    }
}

bool LaunchIndex::has_launched(CaseKey key, const std::string& kernel) const {
    const auto keys = keys_by_kernel_.find(kernel);
    return keys != keys_by_kernel_.end() && keys->second.contains(key);
}

std::string LaunchIndex::find_common_kernel(std::span<const CaseKey> failed_keys,
                                            const FailureSignature& signature) const {
    std::pair<double, std::string> least_likely{max_chance, ""};
    for (const auto& [kernel, keys] : keys_by_kernel_) {
        if (!std::ranges::all_of(failed_keys, [&keys](CaseKey key) { return keys.contains(key); })) {
            continue;
        }
        if (kernel.substr(kernel.find(':') + 1) == signature.argument) {
            return kernel;
        }
        const double share = static_cast<double>(keys.size()) / static_cast<double>(case_count_);
        least_likely = std::min(least_likely, {std::pow(share, static_cast<double>(failed_keys.size())), kernel});
    }
    return least_likely.second;
}

}  // namespace clvet
