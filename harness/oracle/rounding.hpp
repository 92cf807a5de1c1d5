#pragma once

#include <span>

#include "reference/tensor.hpp"
#include "reference/type.hpp"

namespace clvet {

/// Rounds all values but NaNs and zeros to `type`, and returns the number of NaNs.
Index round_values(std::span<double> values, Type type);

}  // namespace clvet
