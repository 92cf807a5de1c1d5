#pragma once

#include <string>
#include <vector>

#include "harness/device/device.hpp"

namespace clvet {

/// Loads the ICD `library` into this process, and queries its devices. The simulator presents `profile`.
/// Throws std::runtime_error.
std::vector<Device> query_devices(const std::string& library, const std::string& profile = default_simulator_profile);

/// Loads the driver with its `cpu_tuning`, and returns the name of the device that then stands for `device`.
std::string query_tuned_name(const Device& device);

}  // namespace clvet
