#pragma once

#include <deque>

#include "harness/run/build_groups.hpp"
#include "harness/run/result_collector.hpp"

namespace clvet {

/// One of several equal parts of a run, counted from 1.
struct Shard {
    int index = 1;
    int count = 1;
};

/// The plan of one kernel, and its results so far.
struct KernelRun {
    Plan plan;
    ResultCollector collector;
    FailureLimiter device_limiter;
    FailureLimiter simulator_limiter;
    std::optional<BuildGroups> build_groups{};
    std::vector<bool> is_in_shard{};        ///< For each batch.
    std::vector<Index> completed_counts{};  ///< For each batch, the cases with a result.

    [[nodiscard]] const Contract& get_contract() const { return collector.get_contract(); }
};

/// Sets `is_in_shard`. The batches of a variant stay together.
void assign_shards(std::deque<KernelRun>& runs, Shard shard);

/// Hands out batches in chunks, in the order in which they should run.
class Schedule {
public:
    struct Chunk {
        KernelRun* run;
        std::size_t batch_index;
        Batch batch;
    };

    /// This shard's batches, one source after another, so that each source's findings are reported early.
    static Schedule order_by_source(std::deque<KernelRun>& runs);
    /// For a run with a time limit, in which all kernels and devices advance together. Pass 0 has a few cases of every
    /// batch, pass 1 the rest of the plan, and each later pass one more chunk of every batch.
    static Schedule order_by_pass(std::deque<KernelRun>& runs, Index pass);
    /// The other shards' batches of these kernels.
    static Schedule order_other_shards(std::span<KernelRun* const> runs);

    std::optional<Chunk> take_chunk();

private:
    std::deque<Chunk> remaining_;
    bool is_round_robin_ = false;
};

}  // namespace clvet
