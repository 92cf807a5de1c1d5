#pragma once

#include "harness/report/report.hpp"

namespace clvet {

/// What the host contracts of a report did with an engine's kernels.
struct HostCoverage {
    std::set<std::string> checked;      ///< Launched in a case whose values were checked.
    std::set<std::string> not_checked;  ///< Launched only in other cases.
    std::set<std::string> never_ran;    ///< The remaining entry points of the checkout.
    Index cpu_fallback_count = 0;

    [[nodiscard]] bool is_empty() const {
        return checked.empty() && not_checked.empty() && never_ran.empty() && cpu_fallback_count == 0;
    }
};

HostCoverage summarise_host_coverage(const Report& report);

/// The same as lines of text; none for a report with no host contract.
std::vector<std::string> list_host_remarks(const Report& report);

}  // namespace clvet
