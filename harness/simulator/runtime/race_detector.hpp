// Decides by happens-before whether two accesses race.
//
// An access has a stamp: the epoch of its sub-group, and the work-item's linear id in the low bits. The epoch grows at
// each synchronisation, and from one work-group to the next. Since work-items run one at a time, it is enough to keep
// one cell for each granule of memory, with the stamp of the earlier access that is most likely to race with a later
// one.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <unordered_set>
#include <vector>

#include "harness/simulator/runtime/shadow_memory.hpp"

namespace clvet::simulator {

using Stamp = std::uint32_t;

// The memory that a synchronisation makes consistent.
struct Fences {
    bool is_global = false;
    bool is_local = false;
};

struct Conflict {
    AccessKind kind = AccessKind::none;  // Of the earlier access; none if there is no race.
    Stamp stamp = 0;
};

class RaceDetector {
public:
    RaceDetector(std::deque<ShadowMemory>& shadows, std::uint32_t work_group_size, std::uint32_t sub_group_size);

    void start_work_group();
    void select_work_item(std::uint32_t linear_id, std::uint32_t sub_group_id) {
        linear_id_ = linear_id;
        sub_group_ = &sub_groups_[sub_group_id];
    }
    // Each completes the earlier reads of its work-items, whatever its fences, except that a work-group barrier does so
    // for local memory only with a local fence.
    void synchronise_work_group(Fences fences, bool is_barrier);
    void synchronise_sub_group(Fences fences);
    void record_fence();
    // A write after a fence publishes the accesses before that fence to the work-items that later read the same
    // address.
    void record_atomic(const void* address, bool is_read, bool is_write);

    // Whether any of the accesses that a cell has seen was a write.
    static bool has_write(std::uint32_t cell) { return (cell & (history_mask | atomic_bit)) != 0; }

    [[nodiscard]] Stamp get_stamp() const { return sub_group_->epoch | linear_id_; }
    [[nodiscard]] bool is_in_current_sub_group(Stamp stamp) const {
        return stamp >= group_start_ && (stamp & (epoch_step_ - 1)) - sub_group_->first_linear_id < sub_group_size_;
    }

    // Records an access of the current work-item. `kind` is none for an atomic read.
    [[gnu::always_inline]] Conflict update_cell(std::uint32_t& cell, AccessKind kind, bool is_local) {
        const Stamp stamp = cell >> stamp_shift;
        const bool is_empty = stamp < (is_local ? group_start_ : 1);
        if (kind == AccessKind::write && (is_empty || cell == make_cell(History::is_write))) {
            cell = make_cell(History::is_write);
        } else if (kind == AccessKind::read && is_empty) {
            cell = make_cell(History::none);
        } else if (kind != AccessKind::read || (cell & (atomic_bit | 1)) != 0 ||
                   stamp < sub_group_->limits.reads[is_local]) {
            return update_occupied_cell(cell, kind, is_local);
        }
        // What remains is a read after a concurrent read, with at most a write before both that the work-group has
        // seen.
        return {};
    }

private:
    // The low bits of a cell: whether its access is a plain write, or else who may see the last plain write before it.
    enum class History : std::uint8_t { none = 0, sub_group = 1, work_group = 2, is_write = 3 };
    static constexpr std::uint32_t history_mask = 3;
    static constexpr std::uint32_t atomic_bit = 4;
    static constexpr unsigned stamp_shift = 3;

    // Accesses with a lower stamp have completed. Indexed by whether the memory is local.
    struct Limits {
        std::array<Stamp, 2> writes{};
        std::array<Stamp, 2> reads{};
    };
    struct SubGroup {
        Stamp epoch = 0;
        std::uint32_t first_linear_id = 0;
        Limits limits;  // Never below those of the work-group.
    };
    struct WorkItemFences {
        Stamp last_fence = 0;
        bool has_acquired = false;
    };
    // The accesses of a work-group that atomic writes have published.
    struct Publication {
        Stamp work_group_limit = 0;
        std::map<std::uint32_t, Stamp> work_item_limits;
    };

    [[nodiscard]] std::uint32_t make_cell(History history, bool is_atomic = false) const {
        return (get_stamp() << stamp_shift) | static_cast<std::uint32_t>(history) | (is_atomic ? atomic_bit : 0);
    }
    [[nodiscard]] bool is_own(Stamp stamp) const {
        return stamp >= group_start_ && (stamp & (epoch_step_ - 1)) == linear_id_;
    }
    [[nodiscard]] History find_observers(Stamp stamp, bool is_write, bool is_local) const;
    [[nodiscard]] bool is_acquired(Stamp stamp) const;
    Conflict update_occupied_cell(std::uint32_t& cell, AccessKind kind, bool is_local);
    Conflict update_shared_cell(std::uint32_t& cell, AccessKind kind, bool is_local);
    Stamp advance_epoch(Stamp epoch);

    std::deque<ShadowMemory>& shadows_;
    Stamp epoch_step_;
    std::uint32_t sub_group_size_;
    Stamp last_epoch_ = 0;
    Stamp group_start_ = 0;
    Limits group_limits_;
    std::vector<SubGroup> sub_groups_;
    SubGroup* sub_group_ = nullptr;
    std::uint32_t linear_id_ = 0;

    std::vector<WorkItemFences> work_item_fences_;  // Empty until the work-group has a fence or an acquisition.
    bool has_fence_ = false;
    bool has_work_item_acquired_ = false;
    bool has_work_group_acquired_ = false;
    std::map<Stamp, Publication> publications_;  // By the start of the work-group.
    std::unordered_set<const void*> released_addresses_;
};

}  // namespace clvet::simulator
