#pragma once

#include "harness/contract/contract.hpp"

namespace clvet {

/// What bounds a large case, beside its contract.
struct CaseLimits {
    Domain domain = Domain::host;
    Index max_elements = 0;      ///< Of each tensor.
    bool has_detectors = false;  ///< It needs shadow memory, and runs more slowly.
};

/// Whether a worker that runs the case stays within 2 GB.
bool fits_in_memory(const Case& c, const Problem& problem, const Launch& launch, bool has_detectors);

/// The slots of the parameters that declare a maximum.
std::vector<std::size_t> list_limited_parameters(const Contract& contract);

/// Raises parameters of a small case, as far as its variant's domain and `limits` allow. Successive values of `index`
/// raise each of `list_limited_parameters`, then all that make one tensor larger, and so on for the next tensor.
Case grow_to_limit(const Contract& contract, const Case& c, Index index, const CaseLimits& limits);

}  // namespace clvet
