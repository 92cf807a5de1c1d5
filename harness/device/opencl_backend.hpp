#pragma once

#include <memory>

#include "harness/device/session.hpp"

namespace clvet {

/// Loads the device's driver into this process. The backend's functions may throw cl::Error.
std::unique_ptr<DeviceSession::Backend> make_opencl_backend(const Device& device, bool use_driver_defaults,
                                                            TimeoutMonitor& monitor);

}  // namespace clvet
