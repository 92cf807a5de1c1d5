#pragma once

#include "harness/manifest/operator_call.hpp"

namespace clvet::manifest {

/// The logical inputs of a case whose sums have `term_count` terms. Throws InputError.
std::vector<Input> describe_inputs(const Manifest& description, const Case& c, const StepShapes& shapes,
                                   Index term_count);

}  // namespace clvet::manifest
