#pragma once

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// The call that a step with `use` makes in one case, and the shapes that follow from it.
struct CheckedCall {
    OperatorCall call;
    OperatorShapes shapes;
};

/// Throws InputError if the shapes of the step's tensors are incompatible.
CheckedCall make_operator_call(const Manifest& description, const ReferenceStep& step, const Case& c);

/// For each step, the shapes of its operator's call. Empty for a step with no operator, or that the case does not need.
using StepShapes = std::vector<std::optional<OperatorShapes>>;
StepShapes infer_step_shapes(const Manifest& description, const Case& c);

/// Whether a case has any output of the step.
bool is_step_needed(const Manifest& description, const ReferenceStep& step, const Case& c);

}  // namespace clvet::manifest
