#pragma once

#include "harness/run/result_collector.hpp"

namespace clvet {

/// Runs one case on the device, with `options`, and on the simulator.
Task<Row> replay_case(Executor& executor, DeviceSelection selection, const Baseline& baseline,
                      const ResultBuilder& builder, const Contract& contract, Case c, ExecutionOptions options = {});

struct WitnessResult {
    std::optional<Failure> failure;
    bool is_fixed = false;  ///< The witness passes, although every check that could find the defect ran.
};

Task<WitnessResult> run_witness(Executor& executor, DeviceSelection selection, const Contract& contract,
                                const BaselineEntry& entry);

}  // namespace clvet
