#pragma once

#include "reference/tensor.hpp"

namespace clvet {

/// A case states a local size in every dimension, or 0 in all of them to let the driver choose.
bool is_local_size(const Shape& local);
/// The local size as a launch takes it.
Shape get_launch_local_size(const Shape& local);
/// Whether rounding `global` up to `local` adds work-items.
bool has_surplus(const Shape& global, const Shape& local);

}  // namespace clvet
