#pragma once

#include "harness/device/session.hpp"
#include "harness/host/adapter_build.hpp"

namespace clvet {

/// Loads the device's driver, and runs each launch of a host contract as one call of the engine's adapter. The engine's
/// standard output goes to standard error from then on.
std::unique_ptr<DeviceSession::Backend> make_host_backend(const Host& host, const AdapterLibraries& libraries,
                                                          const Device& device, bool use_driver_defaults,
                                                          TimeoutMonitor& monitor);

}  // namespace clvet
