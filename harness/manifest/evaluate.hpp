#pragma once

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// Runs the steps of a manifest's reference. An undefined element gets an infinite bound, or on plain doubles is
/// infinite itself. Throws InputError for a subscript outside its tensor.
template <class S>
Results<S> evaluate_reference(const Manifest& description, const Case& c, const Evaluation<S>& in);

}  // namespace clvet::manifest
