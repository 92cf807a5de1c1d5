#pragma once

#include <span>
#include <string>
#include <vector>

#include "harness/contract/launch.hpp"
#include "harness/contract/launch_record.hpp"
#include "harness/contract/problem.hpp"
#include "harness/contract/source.hpp"
#include "harness/oracle/staging.hpp"

namespace clvet {

/// The bytes of an allocation around its buffer, in which a write shows as a changed canary.
struct AllocationMargins {
    Index leading = 0;
    Index trailing = 0;
    Index alignment = 1;  ///< The buffer's size is rounded up to a multiple of this before `trailing` is added.
};

/// Joins a program's preamble and a source so that diagnostics cite the source's own line numbers.
ProgramRecord record_program(const Source& source, const Program& program);

/// Sets the NDRange, allocations and arguments of `record`, and reuses its storage.
void record_launch(const Launch& launch, const Operands& operands, StagingOptions staging, AllocationMargins margins,
                   LaunchRecord& record);

/// Sets `regions`, by argument index, to the record's own allocations.
void get_argument_regions(LaunchRecord& record, std::vector<Region>& regions);

}  // namespace clvet
