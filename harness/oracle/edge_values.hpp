#pragma once

#include "harness/contract/case.hpp"
#include "harness/contract/problem.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {

/// The fill whose values `add_edge_values` starts from.
Data get_base_data(Data data);

/// Whether `fill`, which is `special` or `extreme`, changes any input of the problem.
bool has_edge_values(const Problem& problem, Fill fill);

/// Replaces some of the drawn values by those on which kernels often fail. docs/oracle.md lists them.
void add_edge_values(const Problem& problem, Data data, SplitMix64& random, Operands& operands);

}  // namespace clvet
