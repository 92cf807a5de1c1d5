#include "harness/run/schedule.hpp"

namespace clvet {
namespace {

/// Large enough that a round trip to the worker is negligible, and small enough to keep all cores busy to the end.
Index get_chunk_size(const Batch& batch) {
    return std::array<Index, 4>{25, batch.needs_detectors ? 200 : 1000, 1, 1}.at(std::to_underlying(batch.scale));
}

Batch slice_for_pass(Batch batch, Index pass) {
    const Index covering_count = std::min({batch.count, get_chunk_size(batch), Index{30}});
    if (pass == 0) {
        batch.count = covering_count;
    } else if (pass == 1) {
        batch.first = covering_count;
        batch.count -= covering_count;
    } else if (batch.scale == Scale::limit) {
        batch.count = 0;
    } else {
        const Index step = std::min(batch.count, get_chunk_size(batch));
        batch.first = batch.count + (pass - 2) * step;
        batch.count = step;
    }
    return batch;
}

}  // namespace

void assign_shards(std::deque<KernelRun>& runs, Shard shard) {
    // Round-robin assignment gives each shard the same share of every kernel's builds.
    int variant_count = 0;
    for (KernelRun& run : runs) {
        std::map<Case, int> shard_indices;
        for (const Batch& batch : run.plan.batches) {
            const auto [entry, is_new] = shard_indices.try_emplace(batch.variant, variant_count % shard.count + 1);
            variant_count += is_new;
            run.is_in_shard.push_back(entry->second == shard.index);
        }
    }
}

Schedule Schedule::order_by_source(std::deque<KernelRun>& runs) {
    // Kernels of one source share their programs, so the same variant of each should run at about the same time.
    std::map<const Source*, std::size_t> source_ranks;
    Schedule schedule;
    for (KernelRun& run : runs) {
        source_ranks.try_emplace(&run.get_contract().source(), source_ranks.size());
        for (std::size_t index = 0; index < run.plan.batches.size(); ++index) {
            if (run.is_in_shard[index]) {
                schedule.remaining_.push_back({&run, index, run.plan.batches[index]});
            }
        }
    }
    std::ranges::stable_sort(schedule.remaining_, {}, [&](const Chunk& chunk) {
        return std::pair(source_ranks.at(&chunk.run->get_contract().source()), chunk.batch_index);
    });
    return schedule;
}

Schedule Schedule::order_by_pass(std::deque<KernelRun>& runs, Index pass) {
    std::multimap<std::tuple<bool, Index>, Chunk> ordered;
    std::map<std::tuple<const KernelRun*, Scale, bool>, Index> section_ranks;
    for (Chunk chunk : order_by_source(runs).remaining_) {
        chunk.batch = slice_for_pass(chunk.batch, pass);
        const Batch& batch = chunk.batch;
        if (batch.count > 0) {
            ordered.emplace(std::tuple(batch.scale >= Scale::model,
                                       section_ranks[{chunk.run, batch.scale, batch.needs_detectors}]++),
                            chunk);
        }
    }
    Schedule schedule;
    schedule.is_round_robin_ = true;
    for (const auto& [rank, chunk] : ordered) {
        schedule.remaining_.push_back(chunk);
    }
    return schedule;
}

Schedule Schedule::order_other_shards(std::span<KernelRun* const> runs) {
    Schedule schedule;
    for (KernelRun* const run : runs) {
        for (std::size_t index = 0; index < run->plan.batches.size(); ++index) {
            if (!run->is_in_shard[index]) {
                schedule.remaining_.push_back({run, index, run->plan.batches[index]});
            }
        }
    }
    return schedule;
}

std::optional<Schedule::Chunk> Schedule::take_chunk() {
    if (remaining_.empty()) {
        return std::nullopt;
    }
    Chunk rest = remaining_.front();
    remaining_.pop_front();
    Chunk chunk = rest;
    chunk.batch.count = std::min(rest.batch.count, get_chunk_size(rest.batch));
    rest.batch.first += chunk.batch.count;
    rest.batch.count -= chunk.batch.count;
    if (rest.batch.count > 0) {
        remaining_.insert(is_round_robin_ ? remaining_.end() : remaining_.begin(), rest);
    }
    return chunk;
}

}  // namespace clvet
