#pragma once

#include "harness/contract/contract.hpp"

namespace clvet {

/// The cases of the domain that differ from `c` by a simpler value of one parameter, simplest first.
std::vector<Case> reduce_parameter(const Contract& contract, const Case& c, std::size_t slot, Domain domain);

/// Cases with several parameters lowered at once, for those that only make sense together, such as a size and its
/// filter.
std::vector<Case> reduce_parameter_groups(const Contract& contract, const Case& c, Domain domain);

/// The simplest case of the domain that lowering parameters leads to.
Case find_simplest_case(const Contract& contract, Case c, Domain domain);

/// Whether each parameter of `c` is at least as far from its simplest value as that of `other`.
bool is_at_least(const Contract& contract, const Case& c, const Case& other);

}  // namespace clvet
