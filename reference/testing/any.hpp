#pragma once

// Random arguments for the laws that references obey. Call these within a RapidCheck property.

#include "harness/testing/any.hpp"

namespace clvet::reference {

using Reals = Tensor<double>;
using testing::draw_integer;
using testing::draw_tensor;

}  // namespace clvet::reference
