// Runs the work-items of one thread's work-groups, one at a time and always in the same order.
#pragma once

#include <exception>
#include <span>
#include <vector>

#include <boost/context/fiber.hpp>

#include "harness/simulator/runtime/race_detector.hpp"
#include "harness/simulator/runtime/work_group_queue.hpp"

namespace clvet::simulator {

class Execution;

inline constexpr std::size_t max_thread_count = 256;

// Whom a work-item waits for. The first values are those of CLVET_SCOPE_*.
enum class Wait : std::uint8_t {
    work_group,
    sub_group,
    active_lanes,
    reconvergence,
    other_work_items,
    nothing,
    finished
};

struct WaitRequest {
    Wait wait = Wait::nothing;
    bool is_collective = false;
    Fences fences{};
    std::uint32_t site = 0;
    std::uint32_t operation = 0;
};

struct WorkItem : WorkItemState {
    WaitRequest request;
    // The work-item's fiber while it is suspended, and the scheduler's while it runs.
    boost::context::fiber fiber;
};

class Scheduler {
public:
    // `thread_index` is below max_thread_count.
    Scheduler(Execution& execution, std::size_t thread_index);

    void run_work_groups(WorkGroupQueue& queue);
    [[nodiscard]] bool runs_quick_code() const;

    [[nodiscard]] WorkItem& get_current_work_item() const { return *current_; }
    // Suspends the current work-item until the others that it waits for have arrived.
    void wait_for_others(const WaitRequest& request);
    // Lets the others run, since the current work-item may be polling for one of them.
    void yield_if_spinning();
    std::uint64_t run_collective(const WaitRequest& request, std::uint64_t value, std::uint64_t operand);

private:
    void select_work_group(const Size3& group_id);
    void assign_local_ids();
    void select_work_item(WorkItem& item);
    void run_work_group();
    bool run_sub_group(std::span<WorkItem> items);
    void resume_work_item(WorkItem& item);
    [[nodiscard]] const WorkItem* find_next_leader(std::span<const WorkItem> items) const;
    void release_work_items(std::span<WorkItem> items, const WorkItem& leader);
    void evaluate_collective(std::span<WorkItem> items, const WaitRequest& request);

    Execution& execution_;
    std::size_t thread_index_;
    bool uses_fibers_;
    KernelFunction function_ = nullptr;
    std::vector<std::byte*> private_storage_;
    std::vector<CollectiveLane> lanes_;
    std::vector<WorkItem> items_;
    WorkItem* current_ = nullptr;
    std::exception_ptr exception_;
};

}  // namespace clvet::simulator
