#pragma once

#include "harness/device/session.hpp"
#include "harness/oracle/expected_output.hpp"

namespace clvet {

/// No tensor may have more elements, so that every index fits an `int` and a worker fits in memory.
constexpr Index max_tensor_elements = Index{1} << 27U;

/// Why a device cannot run a case, as far as that shows before building it; empty if it can.
std::optional<Skip> get_skip_reason(const Device& device, const Case& c, const Problem& problem);

/// Generates, launches and checks one case. Any `stored_vectors`, with logical inputs only, replace the drawn ones.
CaseResult execute_case(DeviceSession& session, const Contract& contract, const Case& c,
                        std::span<const TestVector> stored_vectors = {});

}  // namespace clvet
