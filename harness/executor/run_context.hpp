#pragma once

#include "harness/device/device.hpp"
#include "harness/executor/case_generator.hpp"
#include "harness/host/adapter_build.hpp"

namespace clvet {

/// The devices, contracts and case generator of one command.
struct RunContext {
    std::vector<Device> devices;
    Contracts contracts;
    CaseGenerator generator;
    bool driver_defaults = false;  ///< Keeps each driver's default settings, to test the driver rather than the kernel.
    AdapterLibraries adapter_libraries{};  ///< Set if the contracts are host contracts, which are all of one engine.
    /// An error in a manifest that shows only in a case skips the kernel's cases. Otherwise it ends the run.
    bool skips_invalid_manifests = false;
};

}  // namespace clvet
