#pragma once

#include "harness/executor/case_generator.hpp"

namespace clvet {

/// Picks the cases of a golden file. Each of a few variants, which hold every option's values and every precision, gets
/// exact and full-precision data, and each feature shows each of its values. Pairs of these follow while there is room.
std::vector<Case> select_golden_cases(const Contract& contract, CaseGenerator generator);

}  // namespace clvet
