#include "harness/device/launch_batcher.hpp"

#include <algorithm>
#include <utility>

#include <boost/context/protected_fixedsize_stack.hpp>

namespace clvet {
namespace {

namespace context = boost::context;

/// As much as a main thread has, since a driver's compiler runs on it. Only the pages in use cost memory.
constexpr std::size_t stack_size = 8 << 20;
constexpr Index max_arena_size = 16 << 20;

/// Keeps stacks for reuse, since mapping one takes as long as a small case.
struct PooledStackAllocator {
    static std::vector<context::stack_context>& get_free_stacks() {
        static std::vector<context::stack_context> stacks;
        return stacks;
    }
    static context::stack_context allocate() {
        std::vector<context::stack_context>& stacks = get_free_stacks();
        if (stacks.empty()) {
            return context::protected_fixedsize_stack(stack_size).allocate();
        }
        const context::stack_context stack = stacks.back();
        stacks.pop_back();
        return stack;
    }
    static void deallocate(const context::stack_context& stack) { get_free_stacks().push_back(stack); }
};

std::size_t count_bytes(const LaunchRecord& record) {
    std::size_t size = 0;
    for (const std::string& allocation : record.allocations) {
        size += allocation.size();
    }
    return size;
}

}  // namespace

LaunchBatcher::LaunchBatcher(const DeviceCapabilities& device, const cl::Context& context, cl::CommandQueue queue,
                             TimeoutMonitor& monitor)
    : queue_(std::move(queue)),
      monitor_(monitor),
      host_arena_(std::min(max_arena_size, device.max_allocation_size)),
      device_arena_(context, CL_MEM_READ_WRITE, host_arena_.size()) {}

bool LaunchBatcher::can_execute(const LaunchRecord& record) const {
    return pending_bytes_ + count_bytes(record) <= host_arena_.size();
}

Index LaunchBatcher::run_concurrently(Index max_count, const std::function<void(Index)>& run_case) {
    std::exception_ptr error;
    std::vector<context::fiber> fibers;
    while (std::ssize(fibers) < max_count && pending_bytes_ < host_arena_.size() / 2) {
        const auto run = [&, index = std::ssize(fibers)](context::fiber&& scheduler) {
            scheduler_ = &scheduler;
            try {
                run_case(index);
            } catch (const std::exception&) {
                error = error ? error : std::current_exception();
            }
            return std::move(scheduler);
        };
        fibers.push_back(context::fiber(std::allocator_arg, PooledStackAllocator(), run).resume());
    }
    while (!pending_.empty()) {
        execute_pending();
        for (context::fiber& fiber : fibers) {
            fiber = fiber ? std::move(fiber).resume() : context::fiber();
        }
    }
    scheduler_ = nullptr;
    if (error) {
        std::rethrow_exception(error);
    }
    return std::ssize(fibers);
}

void LaunchBatcher::execute_launch(Request& request) {
    pending_.push_back(&request);
    pending_bytes_ += count_bytes(request.record);
    if (context::fiber* const scheduler = scheduler_) {
        *scheduler = std::move(*scheduler).resume();
        scheduler_ = scheduler;
    } else {
        execute_pending();
    }
    if (request.error) {
        std::rethrow_exception(request.error);
    }
}

void LaunchBatcher::execute_pending() {
    const std::size_t size = std::exchange(pending_bytes_, 0);
    const std::vector<Request*> requests = std::exchange(pending_, {});
    // An error of one call belongs to its launch, and any other to all.
    const auto call_for_each = [&](const auto& call) {
        for (Request* const request : requests) {
            try {
                request->error ? void() : call(*request);
            } catch (const cl::Error&) {
                request->error = std::current_exception();
            }
        }
    };
    try {
        DeviceMemory::Arena arena{device_arena_, host_arena_};
        double work = 0;
        bool has_first_launch = false;
        call_for_each([&](const Request& request) {
            request.memory.create_objects(request.record, false, &arena);
            work += request.work;
            has_first_launch = has_first_launch || request.is_first_launch;
        });
        monitor_.begin_launch(work, has_first_launch, false);
        if (size > 0) {
            queue_.enqueueWriteBuffer(device_arena_, CL_FALSE, 0, size, host_arena_.data());
        }
        call_for_each([&](const Request& request) {
            request.memory.set_arguments(request.record, 0, request.kernel);
            enqueue_launch(queue_, request.kernel, request.record);
        });
        if (size > 0) {
            queue_.enqueueReadBuffer(device_arena_, CL_FALSE, 0, size, host_arena_.data());
        }
        call_for_each([](const Request& request) { request.memory.enqueue_reads(request.record); });
        queue_.finish();
    } catch (const cl::Error&) {
        call_for_each([](Request& request) { request.error = std::current_exception(); });
    }
    // NVIDIA's driver can crash when it releases a sub-buffer that overlaps one of a later batch.
    for (Request* const request : requests) {
        request->memory.release_objects();
    }
    monitor_.end_driver_call();
}

}  // namespace clvet
