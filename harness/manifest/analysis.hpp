#pragma once

// What follows from the form of a manifest's reference.

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// Whether the form of an expression makes it at least 0, however it is rounded. `description` has the earlier steps.
bool is_nonnegative(const Manifest& description, const ReferenceStep& step, const Node& node);

/// Sets the usage of each array, and whether the reference only copies.
void analyse_usage(Manifest& description);

}  // namespace clvet::manifest
