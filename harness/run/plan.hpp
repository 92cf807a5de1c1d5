#pragma once

#include "harness/run/device_selection.hpp"
#include "harness/run/plan_settings.hpp"

namespace clvet {

/// The cases of one kernel. Each batch starts at index 0.
struct Plan {
    std::vector<Batch> batches;
    Index variants_offered = 0;
};

/// With no devices in `selection`, plans for one device with no detectors.
Plan make_plan(const Contract& contract, const PlanSettings& settings, const CaseGenerator& generator,
               const DeviceSelection& selection = {});

}  // namespace clvet
