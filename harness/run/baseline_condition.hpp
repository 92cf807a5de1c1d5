#pragma once

#include <span>
#include <string>

#include "harness/run/failure_class.hpp"

namespace clvet {

/// Narrows `class_condition`, which may be empty, to an expression that is true for `witness` and the failing samples
/// of its class, and false for as many passing samples as the evidence supports. It may test any parameter or feature:
/// thresholds, remainders, products and comparisons. The result is empty if nothing limits the failures.
std::string learn_baseline_condition(const Contract& contract, const Case& witness, const std::string& class_condition,
                                     std::span<const Sample> samples);

/// The number of passing samples for which `condition` is true. An empty condition is always true.
Index count_covered_passes(const Contract& contract, const std::string& condition, std::span<const Sample> samples);

}  // namespace clvet
