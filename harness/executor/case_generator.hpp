#pragma once

#include <functional>
#include <map>

#include "harness/contract/contract.hpp"
#include "harness/executor/batch.hpp"

namespace clvet {

/// Generates the cases of a run. A case depends only on these settings, its contract, its batch and its index.
struct CaseGenerator {
    std::uint64_t seed = 0;
    Domain domain = Domain::host;
    Index max_elements = Index{1} << 25U;  ///< For each tensor.
    /// Whether a known defect would mask a new one in this case. Few such cases are generated. May be empty.
    std::function<bool(const Contract&, const Case&)> is_masked{};
    std::map<const Contract*, std::vector<int>> sub_group_sizes{};
    bool draws_edge_fills = true;  ///< Whether `special` and `extreme` are among the fills.

    /// Makes each case draw one of `sizes`, for those of `contracts` whose source uses sub-groups.
    void set_sub_group_sizes(const Contracts& contracts, const std::vector<int>& sizes);

    /// Returns case `batch.first + index` of the batch's variant; empty if no case fits `max_elements`.
    [[nodiscard]] std::optional<Case> draw_case(const Contract& contract, const Batch& batch, Index index) const;

    /// Whether it finds no case of the variant that is not masked.
    [[nodiscard]] bool is_always_masked(const Contract& contract, const Case& variant) const;
};

}  // namespace clvet
