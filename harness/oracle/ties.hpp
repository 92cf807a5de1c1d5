#pragma once

#include "harness/oracle/expected_output.hpp"

namespace clvet {

/// Changes the expected indices of an output with a ranking to the valid order that is nearest to `actual`.
/// `keys` is the ranked input. An index that `actual` repeats, or whose key differs, is still a mismatch afterwards.
void adopt_order_of_ties(const Reals& keys, int axis, const Reals& actual, ExpectedOutput& expected);

/// Makes each expected index unspecified whose key occurs twice in its row, for a check that knows nothing of ties.
void unspecify_ties(const Reals& keys, int axis, ExpectedOutput& expected);

}  // namespace clvet
