#pragma once

#include "harness/contract/case_result.hpp"
#include "harness/contract/contract.hpp"
#include "harness/device/device.hpp"

namespace clvet {

/// Throws InputError for a pipeline, or a case with too many elements to read.
void require_printable_case(const Contract& contract, const Case& c);

/// The logical inputs of each launch, its expected outputs, and those that `result` has observed on `device`.
std::string format_case_data(const KernelContract& contract, const Case& c, const Device& device,
                             const CaseResult& result);

}  // namespace clvet
