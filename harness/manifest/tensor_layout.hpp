#pragma once

// Where a manifest's tensors lie in memory. Each function throws InputError.

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// Limits a size to just beyond `max_elements`, so that products of two do not overflow.
Index clamp_size(Index value);

/// With packed values counted in bytes.
Shape get_stored_shape(const Array& array, const Case& c);

/// Where a tensor's stored elements lie, or the first byte of each block. Its size saturates above `max_elements`.
Layout compute_layout(const Array& array, const Case& c);

void require_no_overlap(const Array& array, const Layout& layout);

/// Whether a host could pass one buffer for both tensors: they start at one address, and equal shapes have equal
/// strides.
bool can_share_buffer(const Array& a, const Array& b, const Case& c);

/// Appends the operands that `array.encoded` refers to.
void encode_operand(const Array& array, const Case& c, Operands& operands);

}  // namespace clvet::manifest
