#pragma once

#include <optional>
#include <string>

#include "harness/contract/contract.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// Decides each finding's blame from its evidence. For a device that did not run the finding's case, such as one on
/// another machine, the result is inferred from its row. `contracts` are needed to evaluate the failure classes there.
void assign_blame(Report& report, const Contracts& contracts);

/// The kind of undefined behaviour that a result proves, if any. Only a device with detectors proves one: on another
/// device, an out-of-bounds access may be the compiler's.
std::optional<Kind> find_undefined_behaviour(const DeviceResult& device_result);

/// The label of the device that produced a finding. A row of `clvet run` also has findings of the device with
/// detectors.
const std::string& get_finding_device(const Row& row, const Finding& finding);

/// The same shape and data in fp32, if the case is in fp16 and the kernel has such a variant.
std::optional<Case> make_fp32_case(const Contract& contract, Case c);

}  // namespace clvet
