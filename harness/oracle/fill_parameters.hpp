#pragma once

#include "harness/contract/case.hpp"
#include "harness/contract/problem.hpp"

namespace clvet {

/// The values that one role draws from.
struct FillRange {
    /// Exact fills draw non-zero integers up to this size. 0 means full-precision values below 1.
    Index largest = 0;
    int exponent = 0;  ///< Each is multiplied by 2 to this power.
    bool odd = false;
};

/// How large each factor of a sum may be, so that no step rounds (exact fills) or overflows (the others).
struct FillParameters {
    FillRange signal, weight, addend, offset;  ///< A quantised weight's scale uses `weight`.
    bool zero_codes = true;                    ///< Whether a code may be 0.
    Index masks = 1;                           ///< One launch holds the terms that are equal modulo this.
};

FillParameters choose_fill_parameters(const Problem& problem, Data data);

}  // namespace clvet
