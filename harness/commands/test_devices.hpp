#pragma once

#include "harness/commands/options.hpp"

namespace clvet {

/// Which devices a command tests on.
enum class DeviceScope : std::uint8_t {
    one_device,         ///< The selected device, then the device with detectors if there is one.
    require_detectors,  ///< The same, but its absence is an error unless --no-oclgrind is given.
    all_devices,        ///< Every device that --device matches, then the device with detectors.
};

/// Discovers the devices, and selects those of `scope`. Records each as a column of `report`, and also the drivers that
/// failed to load. Throws InputError.
std::vector<Device> select_test_devices(const Options& options, DeviceScope scope, Report& report);

}  // namespace clvet
