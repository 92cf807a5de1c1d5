#pragma once

#include <map>

#include "harness/run/plan.hpp"

namespace clvet {

/// Groups the variants that a real device runs, so that each group is compiled as one program.
class BuildGroups {
public:
    BuildGroups(const Contract& contract, const Plan& plan);

    /// One variant for each distinct program of the group; empty if the variant is built alone.
    [[nodiscard]] std::vector<Case> get_group(const Case& variant) const;

private:
    std::vector<std::vector<Case>> groups_;
    std::map<Case, std::size_t> group_indices_;
};

}  // namespace clvet
