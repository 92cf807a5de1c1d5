#pragma once

#include "harness/executor/executor.hpp"

namespace clvet {

/// The devices on which one kernel is tested.
struct DeviceSelection {
    const Device* device = nullptr;
    /// Runs the memory and race checks, and the variants that `device` cannot build. May be null.
    const Device* simulator = nullptr;
    bool use_detectors = true;
    bool is_default_device = false;  ///< The user named none, so the test is of the kernel and not of this driver.

    /// The device that runs the memory and race checks; null if there is none.
    [[nodiscard]] const Device* get_detector() const {
        if (device != nullptr && device->has_detectors) {
            // Only the simulator can turn its detectors off.
            return use_detectors || !device->is_simulator() ? device : nullptr;
        }
        return use_detectors ? simulator : nullptr;
    }
    [[nodiscard]] const Device& get_device(const Batch& batch) const {
        return (batch.needs_detectors || batch.is_delegated) && simulator != nullptr ? *simulator : *device;
    }
    [[nodiscard]] Target make_target(const Contract& contract, const Device& on_device,
                                     ExecutionOptions options = {}) const;

    /// Calls `run` for `first_choice`, and for the simulator if only that can build the variant.
    [[nodiscard]] Task<BatchResult> run_with_fallback(const Device& first_choice,
                                                      std::function<Task<BatchResult>(const Device&)> run) const;
};

}  // namespace clvet
