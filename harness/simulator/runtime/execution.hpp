// One run of a launch. A launch is run again to explain a race or to vary uninitialised memory.
#pragma once

#include <chrono>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "harness/simulator/runtime/finding_log.hpp"
#include "harness/simulator/runtime/work_group_queue.hpp"

namespace clvet::simulator {

// A cell does not hold the source line or the work-group of its access, so a second run looks for them.
struct RaceQuery {
    std::size_t finding_index = 0;
    const ShadowMemory* shadow = nullptr;
    std::uint64_t offset = 0;
    std::uint64_t access_number = 0;  // Of the later access, among those to memory with a shadow.
    Size3 global_id{};                // Of the later access.
    Conflict conflict;
    std::optional<Access> answer;
};

struct UninitialisedRead {
    Tag tag = 0;
    Finding finding;
    std::uint64_t group_index = 0;  // The linear id of the work-group that made the read.
    bool is_inherited = false;      // The finding describes an earlier launch, whose result this one read.
};

struct RunOptions {
    bool is_repetition = false;
    bool is_lock_step = false;  // Whether to interleave the work-items of a sub-group at each access.
    std::uint64_t max_step_count = std::numeric_limits<std::uint64_t>::max();
    std::vector<std::uint8_t> fill_patterns;  // By tag. With 0, bytes read as they are.
    std::span<RaceQuery> race_queries;        // The run stops when they are answered.
};

struct RunResult {
    LaunchResult launch;
    bool is_complete = false;
    bool needs_lock_step = false;
    bool needs_optimised_code = false;  // One work-group is too long to finish in quickly generated code.
    std::vector<RaceQuery> race_queries;
    std::vector<UninitialisedRead> uninitialised_reads;  // The first one of each object.

    // Whether the result is defined only for work-groups that run in order.
    [[nodiscard]] bool depends_on_order() const {
        return needs_lock_step || !race_queries.empty() || !launch.printed_text.empty();
    }
};

// What the runs of a launch share.
struct BoundLaunch {
    const Launch& launch;
    std::string_view kernel_name;
    TieredKernel& code;
    ObjectTable& objects;
};

RunResult run_once(const BoundLaunch& launch, const RunOptions& options);

// The share of one thread in a run.
class Execution : public KernelContext {
public:
    Execution(const BoundLaunch& launch, RunOptions options, WorkGroupQueue& queue, std::size_t thread_index);

    RunResult run_to_completion();
    // The execution on this thread.
    static Execution& get_current();

    [[nodiscard]] TieredKernel& get_code() const { return launch_.code; }
    [[nodiscard]] const KernelDescription& get_kernel() const { return launch_.code.get_description(); }
    [[nodiscard]] const Site& get_site(std::uint32_t index) const { return sites_[index]; }
    [[nodiscard]] ObjectTable& get_objects() const { return launch_.objects; }
    [[nodiscard]] bool is_lock_step() const { return options_.is_lock_step; }
    [[nodiscard]] RaceDetector& get_races() { return races_; }
    [[nodiscard]] FindingLog& get_log() { return log_; }
    [[nodiscard]] Scheduler& get_scheduler() { return scheduler_; }
    [[nodiscard]] std::string& get_printed_text() { return result_.launch.printed_text; }
    [[nodiscard]] Position get_position(std::uint32_t site) const { return {scheduler_.get_current_work_item(), site}; }

    // Adds to the count of steps and returns it. Stops the run if it exceeds the maximum.
    std::uint64_t count_steps(std::uint64_t count);
    void start_work_group(std::uint64_t group_index);
    // At the end of an iteration of the loop at `site`. Stops the run if the work-group has exceeded the timeout.
    void check_timeout(std::uint32_t site);

    // See memory_access.hpp. The result of read_value is valid until the next access.
    const std::byte* read_value(std::uint32_t site, DevicePointer pointer, std::uint64_t size);
    void write_value(std::uint32_t site, DevicePointer pointer, const std::byte* value, std::uint64_t size);
    std::byte* begin_atomic(std::uint32_t site, DevicePointer pointer);
    void record_uninitialised_read(std::uint32_t site, DevicePointer pointer, std::uint64_t size);

private:
    // The part of an access that is in bounds.
    struct Target {
        const MemoryObject* object;
        std::uint64_t offset;
        std::uint64_t size;
        std::uint64_t skipped_size;  // The bytes of the access before this part.
    };
    struct Storage {
        std::byte* data;
        std::uint8_t* states;
    };

    // The CPU time of the current work-group. The clock is a system call, so only long work-groups read it.
    struct WorkGroupTimer {
        std::uint64_t next_step = 0;
        std::optional<std::chrono::nanoseconds> start_time{};
        std::optional<std::uint32_t> outermost_loop{};  // Set while the timeout is near.
    };

    void start_helpers_if_due();
    Target find_target(std::uint32_t site, DevicePointer pointer, std::uint64_t size, AccessKind kind);
    Target find_faulty_target(std::uint32_t site, DevicePointer pointer, std::uint64_t size, AccessKind kind);
    [[nodiscard]] Storage get_storage(const Target& target) const;
    const std::byte* read_unusual_value(std::uint32_t site, Target target, std::uint64_t size);
    void write_partial_value(std::uint32_t site, Target target, const std::byte* value);
    void store_bytes(std::uint32_t site, const Target& target, const std::byte* value);
    const std::byte* assemble_value(std::uint32_t site, Target target, std::uint64_t size);
    void track_access(std::uint32_t site, const Target& target, AccessKind kind, const std::byte* value);
    void track_access_slowly(std::uint32_t site, Target target, AccessKind kind, const std::byte* value);
    void check_cells(std::uint32_t site, const Target& target, ShadowPage& page, AccessKind kind,
                     const std::byte* value);
    void handle_conflict(std::uint32_t site, Target target, AccessKind kind, const std::byte* value, Conflict conflict);
    void answer_race_queries(std::uint32_t site, const Target& target, AccessKind kind);

    const BoundLaunch& launch_;
    RunOptions options_;
    WorkGroupQueue& queue_;
    std::optional<std::chrono::steady_clock::time_point> helper_start_time_;  // Set until this thread starts helpers.
    std::uint64_t next_helper_check_ = 0;
    std::uint64_t group_index_ = 0;
    WorkGroupTimer timer_;
    const Site* sites_;
    std::span<const MemoryObject> objects_;
    bool detects_races_;
    bool has_plain_tracking_;  // Whether an access needs nothing but its cells and its page's snapshot.
    std::int64_t issued_steps_ = 0;
    std::uint64_t access_count_ = 0;
    std::uint64_t last_reported_access_ = 0;
    std::vector<bool> has_uninitialised_read_;
    std::vector<std::byte> value_buffer_;
    RunResult result_;
    RaceDetector races_;
    FindingLog log_;
    Scheduler scheduler_;
};

}  // namespace clvet::simulator
