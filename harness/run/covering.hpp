#pragma once

#include <functional>

#include "harness/contract/contract.hpp"

namespace clvet {

/// A few of the variants that together hold every value (`pairs` false) or every pair of values that any of them holds.
/// What a variant that is `is_last_resort` holds counts only where no other variant holds it.
std::vector<Case> select_covering_variants(const Contract& contract, const std::vector<Case>& variants, bool pairs,
                                           const std::function<bool(const Case&)>& is_last_resort);

}  // namespace clvet
