#pragma once

#include "reference/bounded_math.hpp"

namespace clvet::reference {

// The bounds cover the two-pass algorithm and the online one, which rescales its sums whenever the running maximum
// grows, for every order of the elements. An input or mask of -inf gives exactly 0. A line that has no other element,
// or has NaN or +inf, is undefined.

/// The softmax of `x * scale + mask` along `axis`. `scale` and `mask` broadcast to `x`.
template <class S>
Tensor<S> compute_softmax(const Tensor<S>& x, const Tensor<S>& scale, const Tensor<S>& mask, int axis,
                          const BoundedMath<S>& math);

/// The operands of scaled dot-product attention. Each leading axis of `key` and `value` divides that of `query`, and
/// consecutive queries' heads share one.
template <class S>
struct Attention {
    const Tensor<S>& query;  ///< [..., queries, depth]
    const Tensor<S>& key;    ///< [..., keys, depth]
    const Tensor<S>& value;  ///< [..., keys, width]
    const Tensor<S>& mask;   ///< Broadcasts to [..., queries, keys].
    S scale;
    bool is_causal = false;  ///< The last query sees every key, and each earlier one sees one fewer.
};

/// softmax(query * transpose(key) * scale + mask) * value.
template <class S>
Tensor<S> compute_attention(const Attention<S>& operands, const BoundedMath<S>& math);

}  // namespace clvet::reference
