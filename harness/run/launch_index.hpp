#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "harness/contract/case_result.hpp"

namespace clvet {

/// Identifies a planned case. The order does not depend on the order in which the cases ran.
struct CaseKey {
    Index index = 0;
    std::size_t batch = 0;

    auto operator<=>(const CaseKey&) const = default;
};

/// Records which planned cases of a host contract launched each kernel. A tuner's choice is no parameter of a case,
/// so only this can separate the failures of one candidate from the cases that pass.
class LaunchIndex {
public:
    void add_case(CaseKey key, std::span<const std::string> kernels);
    [[nodiscard]] bool has_launched(CaseKey key, const std::string& kernel) const;
    /// The kernel that `signature` names, or else the rarest that all `failed_keys` launched, unless chance explains
    /// that. Empty if there is none.
    [[nodiscard]] std::string find_common_kernel(std::span<const CaseKey> failed_keys,
                                                 const FailureSignature& signature) const;

private:
    std::map<std::string, std::set<CaseKey>> keys_by_kernel_;
    Index case_count_ = 0;
};

}  // namespace clvet
