#include "harness/simulator/runtime/race_detector.hpp"

#include <algorithm>
#include <bit>

namespace clvet::simulator {
namespace {

constexpr std::size_t global_index = 0;
constexpr std::size_t local_index = 1;

}  // namespace

RaceDetector::RaceDetector(std::deque<ShadowMemory>& shadows, std::uint32_t work_group_size,
                           std::uint32_t sub_group_size)
    : shadows_(shadows), epoch_step_(std::bit_ceil(work_group_size)), sub_group_size_(sub_group_size) {
    for (std::uint32_t first = 0; first < work_group_size; first += sub_group_size) {
        sub_groups_.push_back({0, first, {}});
    }
    sub_group_ = sub_groups_.data();
}

Stamp RaceDetector::advance_epoch(Stamp epoch) {
    if (epoch + 2 * epoch_step_ > (~0U >> stamp_shift)) {
        // The stamps are used up. Forgetting the earlier accesses can hide a race, but cannot invent one.
        std::ranges::for_each(shadows_, &ShadowMemory::clear_cells);
        publications_.clear();
        work_item_fences_.clear();
        epoch = last_epoch_ = group_start_ = epoch_step_;
        group_limits_ = {{epoch, epoch}, {epoch, epoch}};
        for (SubGroup& sub_group : sub_groups_) {
            sub_group = {epoch, sub_group.first_linear_id, group_limits_};
        }
    }
    last_epoch_ = std::max(last_epoch_, epoch + epoch_step_);
    return epoch + epoch_step_;
}

void RaceDetector::start_work_group() {
    synchronise_work_group({true, true}, true);
    group_start_ = last_epoch_;
    work_item_fences_.clear();
    has_fence_ = has_work_item_acquired_ = has_work_group_acquired_ = false;
}

void RaceDetector::synchronise_work_group(Fences fences, bool is_barrier) {
    const Stamp epoch = advance_epoch(last_epoch_);
    const auto raise = [&](Limits& limits) {
        limits.reads[global_index] = epoch;
        limits.reads[local_index] = fences.is_local || !is_barrier ? epoch : limits.reads[local_index];
        limits.writes[global_index] = fences.is_global ? epoch : limits.writes[global_index];
        limits.writes[local_index] = fences.is_local ? epoch : limits.writes[local_index];
    };
    raise(group_limits_);
    for (SubGroup& sub_group : sub_groups_) {
        sub_group.epoch = epoch;
        raise(sub_group.limits);
    }
    has_work_group_acquired_ = has_work_item_acquired_;
}

void RaceDetector::synchronise_sub_group(Fences fences) {
    const Stamp epoch = sub_group_->epoch = advance_epoch(sub_group_->epoch);
    Limits& limits = sub_group_->limits;
    limits.reads = {epoch, epoch};
    limits.writes[global_index] = fences.is_global ? epoch : limits.writes[global_index];
    limits.writes[local_index] = fences.is_local ? epoch : limits.writes[local_index];
    has_work_group_acquired_ = has_work_item_acquired_;
}

void RaceDetector::record_fence() {
    sub_group_->epoch = advance_epoch(sub_group_->epoch);
    work_item_fences_.resize(epoch_step_);
    work_item_fences_[linear_id_].last_fence = sub_group_->epoch;
    has_fence_ = true;
}

void RaceDetector::record_atomic(const void* address, bool is_read, bool is_write) {
    if (is_read && !released_addresses_.empty() && released_addresses_.contains(address)) {
        work_item_fences_.resize(epoch_step_);
        work_item_fences_[linear_id_].has_acquired = has_work_item_acquired_ = true;
    }
    // If the work-items have their own fences, a barrier without one also hands their accesses to this work-item.
    const Stamp work_group_limit = (has_fence_ ? group_limits_.reads : group_limits_.writes)[global_index];
    const Stamp work_item_limit = work_item_fences_.empty() ? 0 : work_item_fences_[linear_id_].last_fence;
    if (is_write && std::max(work_group_limit, work_item_limit) > group_start_) {
        released_addresses_.insert(address);
        Publication& publication = publications_[group_start_];
        publication.work_group_limit = work_group_limit;
        if (work_item_limit != 0) {
            publication.work_item_limits[linear_id_] = work_item_limit;
        }
    }
}

bool RaceDetector::is_acquired(Stamp stamp) const {
    if (!has_work_group_acquired_ && (work_item_fences_.empty() || !work_item_fences_[linear_id_].has_acquired)) {
        return false;
    }
    const auto next = publications_.upper_bound(stamp);
    if (next == publications_.begin()) {
        return false;
    }
    const Publication& publication = std::prev(next)->second;
    const auto work_item = publication.work_item_limits.find(stamp & (epoch_step_ - 1));
    return stamp < publication.work_group_limit ||
           (work_item != publication.work_item_limits.end() && stamp < work_item->second);
}

RaceDetector::History RaceDetector::find_observers(Stamp stamp, bool is_write, bool is_local) const {
    const auto has_completed = [&](const Limits& limits) {
        return stamp < (is_write ? limits.writes : limits.reads)[is_local];
    };
    if (stamp >= group_start_ && has_completed(group_limits_)) {
        return History::work_group;
    }
    return is_in_current_sub_group(stamp) && has_completed(sub_group_->limits) ? History::sub_group : History::none;
}

Conflict RaceDetector::update_occupied_cell(std::uint32_t& cell, AccessKind kind, bool is_local) {
    const Stamp stamp = cell >> stamp_shift;
    Conflict conflict;
    if (stamp < (is_local ? group_start_ : 1)) {
        cell = kind == AccessKind::atomic ? make_cell(History::none, true) : 0;
    } else if (static_cast<History>(cell & history_mask) != History::is_write) {
        conflict = update_shared_cell(cell, kind, is_local);
    } else if (const History observers = find_observers(stamp, true, is_local); observers == History::none) {
        conflict = {is_own(stamp) ? AccessKind::none : AccessKind::write, stamp};
    } else if (kind != AccessKind::none) {
        cell = make_cell(observers, kind == AccessKind::atomic);
    }
    if (kind == AccessKind::write) {
        cell = make_cell(History::is_write);
    }
    return conflict.kind == AccessKind::none || is_acquired(stamp) ? Conflict{} : conflict;
}

// For a cell that holds a read or an atomic write, which other work-items may have repeated.
Conflict RaceDetector::update_shared_cell(std::uint32_t& cell, AccessKind kind, bool is_local) {
    const Stamp stamp = cell >> stamp_shift;
    const AccessKind earlier_kind = (cell & atomic_bit) != 0 ? AccessKind::atomic : AccessKind::read;
    auto history = static_cast<History>(cell & history_mask);
    if (history == History::sub_group && find_observers(stamp, true, is_local) == History::work_group) {
        history = History::work_group;
    }
    if ((history == History::work_group && stamp < group_start_) ||
        (history == History::sub_group && !is_in_current_sub_group(stamp))) {
        return {AccessKind::write, stamp};
    }
    const History observers = find_observers(stamp, earlier_kind == AccessKind::atomic, is_local);
    if (observers == History::none && !is_own(stamp)) {
        return {kind == earlier_kind || kind == AccessKind::none ? AccessKind::none : earlier_kind, stamp};
    }
    if (kind == AccessKind::read && earlier_kind == AccessKind::atomic) {
        cell = observers == History::none ? cell : make_cell(observers);
    } else if (kind != AccessKind::none) {
        cell = make_cell(history, kind == AccessKind::atomic);
    }
    return {};
}

}  // namespace clvet::simulator
