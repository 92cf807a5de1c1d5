#pragma once

// Products of spectra. The last axis of each tensor holds a real and an imaginary part, and k runs over the bins.
// The factors are of the scalar S too, or are doubles that the kernel reads exactly.

#include "reference/tensor.hpp"

namespace clvet::reference {

/// sums[o,k] += the sum over c of x[c,k] * conj(filters[o,c,k]).
template <class S, class Factor = S>
Tensor<S> add_conjugate_products(Tensor<S> sums, const Tensor<Factor>& x, const Tensor<Factor>& filters);

/// sums[g*G + c,k] += the sum over the outputs p of group g of y[p,k] * filters[p,c,k], where c < G.
template <class S, class Factor = S>
Tensor<S> add_products(Tensor<S> sums, const Tensor<Factor>& y, const Tensor<Factor>& filters);

/// Turns spectra[o,c,k] into [o,k,c].
template <class S>
Tensor<S> to_channel_major(const Tensor<S>& spectra);

/// sums[o,k] += the sum over c of x[k,c] * conj(filters[o,k,c]).
template <class S, class Factor = S>
Tensor<S> add_batched_dot(Tensor<S> sums, const Tensor<Factor>& x, const Tensor<Factor>& filters);

/// The same, from zeros.
template <class S>
Tensor<S> compute_batched_dot(const Tensor<S>& x, const Tensor<S>& filters) {
    return add_batched_dot(Tensor<S>({filters.shape[0], filters.shape[1], 2}), x, filters);
}

}  // namespace clvet::reference
