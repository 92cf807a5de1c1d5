#pragma once

#include <exception>
#include <functional>
#include <vector>

#include <boost/context/fiber.hpp>

#include "harness/device/device_memory.hpp"
#include "harness/device/session.hpp"

namespace clvet {

/// Executes launches on a GPU, those of concurrent cases together: one upload, the kernels, and one download.
/// Each wait costs a switch between the processes that share the GPU, which takes longer than ten small kernels.
class LaunchBatcher {
public:
    struct Request {
        const LaunchRecord& record;
        DeviceMemory& memory;
        cl::Kernel& kernel;
        double work;
        bool is_first_launch;
        std::exception_ptr error{};
    };

    LaunchBatcher(const DeviceCapabilities& device, const cl::Context& context, cl::CommandQueue queue,
                  TimeoutMonitor& monitor);

    /// Calls `run_case(index)` for indices from 0, each on a fiber of its own, until their launches fill a batch.
    /// Returns their number, from 1 to `max_count`, when all have ended.
    Index run_concurrently(Index max_count, const std::function<void(Index)>& run_case);
    /// Whether the launch's memory fits in the current batch.
    [[nodiscard]] bool can_execute(const LaunchRecord& record) const;
    /// Returns when the launch has ended. Its memory stays valid until the case's next launch. Throws cl::Error.
    void execute_launch(Request& request);

private:
    void execute_pending();

    cl::CommandQueue queue_;
    TimeoutMonitor& monitor_;
    std::vector<std::byte> host_arena_;
    cl::Buffer device_arena_;
    std::vector<Request*> pending_;
    std::size_t pending_bytes_ = 0;
    boost::context::fiber* scheduler_ = nullptr;  ///< Where the running fiber yields to; null outside one.
};

}  // namespace clvet
