#pragma once

#include <cstdint>

#include "harness/device/opencl.hpp"
#include "harness/device/session.hpp"

namespace clvet {

/// Runs the kernels of probes.cl.
class DeviceProbes {
public:
    DeviceProbes(cl::Context context, cl::CommandQueue queue);

    ExactOperations find_exact_operations();
    /// The address that a kernel sees for a buffer.
    std::uint64_t get_device_address(const cl::Memory& buffer);

    /// Starts work on another queue, and does not wait for it.
    void start_background_load();

private:
    cl::Context context_;
    cl::CommandQueue queue_;
    cl::Program program_;
    cl::CommandQueue background_queue_;
    cl::Buffer scratch_;
};

}  // namespace clvet
