#include "harness/simulator/runtime/scheduler.hpp"

#include <algorithm>
#include <chrono>

#include <boost/context/protected_fixedsize_stack.hpp>

#include "harness/simulator/runtime/execution.hpp"

namespace clvet::simulator {
namespace {

namespace context = boost::context;

// For the runtime and the native helpers.
constexpr std::size_t base_stack_size = 256 << 10;
// A kernel that needs more does not run on the stack of the host's thread.
constexpr std::size_t max_host_stack_size = 512 << 10;

// Keeps stacks for reuse, since mapping one takes longer than running a typical work-item.
class PooledStackAllocator {
public:
    PooledStackAllocator(std::size_t size, std::size_t thread_index)
        : size_(std::bit_ceil(size + max_stagger)), thread_index_(thread_index) {}

    [[nodiscard]] context::stack_context allocate() const {
        std::vector<context::stack_context>& stacks = get_free_stacks();
        while (!stacks.empty()) {
            context::stack_context stack = stacks.back();
            stacks.pop_back();
            if (stack.size + max_stagger >= size_) {
                return stack;
            }
            const std::size_t stagger = -stack.size % page_size;
            stack = {stack.size + stagger, static_cast<char*>(stack.sp) + stagger};
            context::protected_fixedsize_stack().deallocate(stack);
        }
        // Stacks that all start at the same offset in a page would compete for the same sets of the cache.
        static std::atomic<std::size_t> stack_count = 0;
        const std::size_t stagger = stack_count++ * 768 % max_stagger;
        const context::stack_context stack = context::protected_fixedsize_stack(size_).allocate();
        return {stack.size - stagger, static_cast<char*>(stack.sp) - stagger};
    }

    void deallocate(const context::stack_context& stack) const { get_free_stacks().push_back(stack); }

private:
    static constexpr std::size_t max_stagger = page_size;

    [[nodiscard]] std::vector<context::stack_context>& get_free_stacks() const {
        // The pools are in separate cache lines.
        struct alignas(128) Pool {
            std::vector<context::stack_context> stacks;
        };
        static auto* const pools = new std::array<Pool, max_thread_count>;
        return (*pools)[thread_index_].stacks;
    }

    std::size_t size_;
    std::size_t thread_index_;
};

bool is_waiting_at(const WorkItem& item, const WaitRequest& request) {
    return item.request.wait == request.wait && item.request.site == request.site;
}

const WorkItem* find_absent_work_item(std::span<const WorkItem> items, const WaitRequest& request) {
    if (request.wait != Wait::work_group && request.wait != Wait::sub_group) {
        return nullptr;
    }
    const auto absent =
        std::ranges::find_if(items, [&](const WorkItem& item) { return !is_waiting_at(item, request); });
    return absent != items.end() ? &*absent : nullptr;
}

}  // namespace

Scheduler::Scheduler(Execution& execution, std::size_t thread_index)
    : execution_(execution),
      thread_index_(thread_index),
      uses_fibers_(execution.get_kernel().may_wait || execution.get_kernel().may_spin || execution.is_lock_step() ||
                   execution.get_kernel().stack_size > max_host_stack_size) {}

bool Scheduler::runs_quick_code() const { return execution_.get_code().is_quick_code(function_); }

void Scheduler::run_work_groups(WorkGroupQueue& queue) {
    using Clock = std::chrono::steady_clock;
    constexpr std::uint64_t timing_interval = 1024;
    TieredKernel& code = execution_.get_code();
    Clock::time_point start = Clock::now();
    std::uint64_t next_timing = timing_interval;
    const DimensionValues& count = execution_.group_count;
    for (auto range = queue.take_range(); range.begin < range.end; range = queue.take_range()) {
        for (std::uint64_t index = range.begin; index < range.end; ++index) {
            function_ = code.get_function();
            execution_.start_work_group(index);
            select_work_group({index % count[0], index / count[0] % count[1], index / count[0] / count[1]});
            run_work_group();
            if (execution_.count_steps(items_.size()) >= next_timing) {
                code.add_run_time(Clock::now() - start);
                start = Clock::now();
                next_timing = execution_.count_steps(0) + timing_interval;
            }
        }
    }
    code.add_run_time(Clock::now() - start);
}

void Scheduler::select_work_group(const Size3& group_id) {
    KernelContext& context = execution_;
    bool has_new_size = items_.empty();
    Size3 origin{};
    for (std::size_t dimension = 0; dimension < group_id.size(); ++dimension) {
        context.group_id[dimension] = group_id[dimension];
        origin[dimension] = group_id[dimension] * context.enqueued_local_size[dimension];
        const std::uint64_t size =
            std::min(context.enqueued_local_size[dimension], context.global_size[dimension] - origin[dimension]);
        has_new_size |= std::exchange(context.local_size[dimension], size) != size;
    }
    if (has_new_size) {
        assign_local_ids();
    }
    for (WorkItem& item : items_) {
        item.global_linear_id = 0;
        for (std::size_t dimension = group_id.size(); dimension-- > 0;) {
            const std::uint64_t id = origin[dimension] + item.local_id[dimension];
            item.global_id[dimension] = id + context.global_offset[dimension];
            item.global_linear_id = item.global_linear_id * context.global_size[dimension] + id;
        }
        item.request.wait = Wait::nothing;
    }
    execution_.get_objects().reset_local_memory();
    execution_.get_races().start_work_group();
}

void Scheduler::assign_local_ids() {
    KernelContext& context = execution_;
    const std::size_t count = context.local_size[0] * context.local_size[1] * context.local_size[2];
    const std::size_t storage_count = execution_.get_kernel().variables.size() + 1;
    const std::size_t storage_stride = uses_fibers_ ? storage_count : 0;
    items_.resize(count);
    private_storage_.resize(count * storage_stride + storage_count);
    context.sub_group_count = (count + context.max_sub_group_size - 1) / context.max_sub_group_size;
    WorkItemState next;
    next.private_storage = private_storage_.data();
    for (WorkItemState& item : items_) {
        next.sub_group_size =
            std::min(context.max_sub_group_size, count - next.sub_group_id * context.max_sub_group_size);
        item = next;
        next.private_storage += storage_stride;
        ++next.local_linear_id;
        for (std::size_t dimension = 0; dimension < 3 && ++next.local_id[dimension] == context.local_size[dimension];
             ++dimension) {
            next.local_id[dimension] = 0;
        }
        if (++next.sub_group_local_id == context.max_sub_group_size) {
            next.sub_group_local_id = 0;
            ++next.sub_group_id;
        }
    }
}

void Scheduler::select_work_item(WorkItem& item) {
    current_ = &item;
    execution_.get_races().select_work_item(static_cast<std::uint32_t>(item.local_linear_id),
                                            static_cast<std::uint32_t>(item.sub_group_id));
}

void Scheduler::run_work_group() {
    if (!uses_fibers_) {
        const std::byte* arguments = execution_.get_objects().get_argument_block();
        for (WorkItem& item : items_) {
            select_work_item(item);
            function_(&execution_, &item, arguments);
        }
        return;
    }
    for (;;) {
        bool has_yielded = false;
        for (std::size_t first = 0; first < items_.size(); first += execution_.max_sub_group_size) {
            has_yielded |= !run_sub_group(std::span(items_).subspan(first, items_[first].sub_group_size));
        }
        if (has_yielded) {
            continue;
        }
        const auto leader =
            std::ranges::find_if(items_, [](const WorkItem& item) { return item.request.wait != Wait::finished; });
        if (leader == items_.end()) {
            return;
        }
        release_work_items(items_, *leader);
    }
}

// Returns true when each work-item has finished or waits for the work-group, and false when one has yielded.
bool Scheduler::run_sub_group(std::span<WorkItem> items) {
    for (;;) {
        bool has_yielded = false;
        for (WorkItem& item : items) {
            if (item.request.wait == Wait::nothing || item.request.wait == Wait::other_work_items) {
                resume_work_item(item);
                has_yielded |= item.request.wait == Wait::other_work_items;
            }
        }
        const WorkItem* leader = has_yielded ? nullptr : find_next_leader(items);
        if (leader == nullptr) {
            return !has_yielded;
        }
        release_work_items(items, *leader);
    }
}

void Scheduler::resume_work_item(WorkItem& item) {
    select_work_item(item);
    if (!item.fiber) {
        const auto run = [this, &item](context::fiber&& scheduler) {
            item.fiber = std::move(scheduler);
            try {
                function_(&execution_, &item, execution_.get_objects().get_argument_block());
            } catch (const std::exception&) {
                exception_ = std::current_exception();
            }
            item.request.wait = Wait::finished;
            return std::move(item.fiber);
        };
        item.fiber = {std::allocator_arg,
                      PooledStackAllocator(base_stack_size + execution_.get_kernel().stack_size, thread_index_), run};
    }
    item.fiber = std::move(item.fiber).resume();
    if (exception_) {
        std::rethrow_exception(exception_);
    }
}

void Scheduler::wait_for_others(const WaitRequest& request) {
    WorkItem& item = *current_;
    item.request = request;
    item.fiber = std::move(item.fiber).resume();
}

void Scheduler::yield_if_spinning() {
    if (execution_.get_kernel().may_spin) {
        wait_for_others({.wait = Wait::other_work_items});
    }
}

std::uint64_t Scheduler::run_collective(const WaitRequest& request, std::uint64_t value, std::uint64_t operand) {
    lanes_.resize(items_.size());
    CollectiveLane& lane = lanes_[current_->local_linear_id];
    lane = {false, value, operand};
    wait_for_others(request);
    return lane.result;
}

// The work-item that is earliest in the program among those that can continue, or else one that has diverged.
const WorkItem* Scheduler::find_next_leader(std::span<const WorkItem> items) const {
    const WorkItem* leader = nullptr;
    std::pair<bool, std::uint32_t> best_rank;
    const WorkItem* previous = nullptr;
    for (const WorkItem& item : items) {
        const WaitRequest& request = item.request;
        if (request.wait == Wait::work_group || request.wait == Wait::finished ||
            (previous != nullptr && is_waiting_at(*previous, request))) {
            continue;
        }
        previous = &item;
        const std::pair rank{find_absent_work_item(items, request) != nullptr, execution_.get_site(request.site).order};
        if (leader == nullptr || rank < best_rank) {
            leader = &item;
            best_rank = rank;
        }
    }
    return leader;
}

void Scheduler::release_work_items(std::span<WorkItem> items, const WorkItem& leader) {
    const WaitRequest request = leader.request;
    const WorkItem* absent = find_absent_work_item(items, request);
    if (absent != nullptr) {
        execution_.get_log().report_divergence(leader, *absent);
    }
    if (request.is_collective) {
        evaluate_collective(items, request);
    }
    for (WorkItem& item : items) {
        // After a divergence all barriers open together, so that it causes no races as well.
        if (is_waiting_at(item, request) ||
            (absent != nullptr && item.request.wait == request.wait && !item.request.is_collective)) {
            item.request.wait = Wait::nothing;
        }
    }
    RaceDetector& races = execution_.get_races();
    if (request.wait == Wait::work_group) {
        races.synchronise_work_group(request.fences, !request.is_collective);
    } else if (execution_.is_lock_step()) {
        races.synchronise_sub_group({true, true});
    } else if (request.wait != Wait::reconvergence) {
        races.synchronise_sub_group(request.fences);
    }
}

void Scheduler::evaluate_collective(std::span<WorkItem> items, const WaitRequest& request) {
    const std::span lanes = std::span(lanes_).subspan(items.front().local_linear_id, items.size());
    for (std::size_t index = 0; index < items.size(); ++index) {
        lanes[index].is_active = is_waiting_at(items[index], request);
    }
    builtins::evaluate_collective(request.operation, lanes);
    for (std::size_t index = 0; index < items.size(); ++index) {
        if (lanes[index].is_active && lanes[index].undefined_behaviour != nullptr) {
            execution_.get_log().report_undefined_behaviour({items[index], request.site},
                                                            lanes[index].undefined_behaviour, 0);
        }
    }
}

}  // namespace clvet::simulator
