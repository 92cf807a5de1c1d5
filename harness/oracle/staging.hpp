#pragma once

#include "harness/contract/case.hpp"
#include "harness/contract/launch.hpp"
#include "harness/contract/problem.hpp"
#include "harness/oracle/elements.hpp"

namespace clvet {

/// The initial content of the logical elements of a write-only output.
enum class Canary : std::uint8_t {
    finite,   ///< Values that vary by position, which identify an unwritten element.
    negated,  ///< The same with the opposite sign.
    nan,      ///< NaN, which propagates if the kernel reads it. Only where `can_start_as_nan`; elsewhere `finite`.
};

struct StagingOptions {
    bool front = false;  ///< The guard page precedes each buffer. A buffer can be adjacent to only one.
    Canary canary = Canary::finite;
};

/// The options of a case's first launch, which follow from its seed.
StagingOptions get_staging_options(Data data);

/// Whether `argument` is a floating-point buffer that the kernel must write and not read.
bool can_start_as_nan(const Argument& argument);

/// Writes an argument's initial content to `region`: an input within its padding, an output as canaries or its operand.
void stage_argument(const Argument& argument, const Operands& operands, const Region& region,
                    StagingOptions options = {});

/// The logical content of an argument.
Reals read_argument(const Argument& argument, const Region& region);

}  // namespace clvet
