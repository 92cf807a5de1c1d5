#pragma once

#include "harness/commands/golden/recording.hpp"
#include "harness/run/result_collector.hpp"

namespace clvet {

/// Compares a device, and today's references, with golden files.
struct GoldenChecker {
    Executor& executor;
    const Baseline& baseline;
    const ResultBuilder& builder;
    DeviceSelection selection;
    Domain domain = Domain::full;  ///< Stored cases outside it are omitted.
    bool bitwise = false;          ///< Drift from the observed outputs is a failure.
    bool observe = false;          ///< Replaces the observed outputs of each passing case with the device's.

    /// All of `files` have the same contract.
    [[nodiscard]] Task<Row> check_files(std::vector<GoldenFile*> files) const;
};

}  // namespace clvet
