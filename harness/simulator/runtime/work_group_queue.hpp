#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>

namespace clvet::simulator {

// Hands the work-groups of one run to its threads, in the order of their linear ids.
class WorkGroupQueue {
public:
    struct Range {
        std::uint64_t begin;
        std::uint64_t end;
    };

    explicit WorkGroupQueue(std::uint64_t group_count) : group_count_(group_count) {}

    // Empty if none is left. Threads take long ranges at first, so that few pages of memory are written by two.
    Range take_range() {
        const std::uint64_t divisor = range_divisor_;
        const std::uint64_t size = divisor == 0 ? 1 : std::max<std::uint64_t>(count_remaining() / divisor, 1);
        const std::uint64_t begin = next_.fetch_add(size);
        return {begin, std::min(begin + size, group_count_)};
    }

    [[nodiscard]] std::uint64_t count_remaining() const { return group_count_ - std::min(next_.load(), group_count_); }
    void set_thread_count(std::uint64_t thread_count) { range_divisor_ = 4 * thread_count; }
    void request_stop() { is_stopped_ = true; }
    [[nodiscard]] bool is_stopped() const { return is_stopped_; }

    // If set, the first thread calls it once the run has lasted long enough to be worth more threads.
    std::function<void()> start_helpers;

private:
    std::uint64_t group_count_;
    std::atomic<std::uint64_t> next_ = 0;
    std::atomic<std::uint64_t> range_divisor_ = 0;
    std::atomic<bool> is_stopped_ = false;
};

}  // namespace clvet::simulator
