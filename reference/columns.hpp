#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// Adds columns of zeros on both sides of the last axis.
template <class S>
Tensor<S> pad_columns(const Tensor<S>& x, Index left, Index right);

}  // namespace clvet::reference
