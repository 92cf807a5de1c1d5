#pragma once

#include "reference/tensor.hpp"

namespace clvet::reference {

/// y[...,m,n] = sum over k of a[...,m,k] * b[...,k,n]. A transposed operand has its last two axes exchanged.
/// The leading axes broadcast.
template <class S>
Tensor<S> multiply_matrices(const Tensor<S>& a, const Tensor<S>& b, bool transpose_a, bool transpose_b);

}  // namespace clvet::reference
