// The rare and the faulty accesses.
#include "harness/simulator/runtime/memory_access.hpp"

#include <algorithm>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

constexpr std::byte out_of_bounds_byte{0xFF};

}  // namespace

Execution::Target Execution::find_faulty_target(std::uint32_t site, DevicePointer pointer, std::uint64_t size,
                                                AccessKind kind) {
    const AccessEvent access{get_position(site), kind, pointer, size};
    const MemoryObject& object = objects_[identify_object(sites_[site], pointer, objects_.size())];
    const auto offset = static_cast<std::int64_t>(pointer - object.base);
    const auto clamp = [&](std::int64_t value) {
        return std::clamp<std::int64_t>(value, 0, static_cast<std::int64_t>(object.size));
    };
    Target target{&object, 0, 0, 0};
    // A wild pointer can have the tag of a private variable whose address the runtime was never given.
    if (object.size > 0 && (object.address_space != AddressSpace::private_memory ||
                            scheduler_.get_current_work_item().private_storage[get_tag(object.base)] != nullptr)) {
        target.offset = clamp(offset);
        target.size = clamp(offset + static_cast<std::int64_t>(size)) - target.offset;
        target.skipped_size = target.size > 0 ? target.offset - offset : 0;
    }
    const AccessEvent whole{access.position, kind, pointer - sites_[site].component_offset,
                            size + sites_[site].other_component_size};
    const std::uint64_t start = whole.pointer - object.base;
    if (target.size != size || start >= object.size || whole.size > object.size - start) {
        log_.report_out_of_bounds(whole);
    }
    if (target.size == 0) {
        return target;
    }
    if ((whole.pointer & (sites_[site].alignment - 1)) != 0) {
        log_.report_misalignment(access);
    }
    const auto report = [&](std::string_view action) {
        log_.report_undefined_behaviour(access.position, format_text("{} {}", action, object.name), pointer);
    };
    if (kind != AccessKind::write && object.is_write_only && !sites_[site].is_atomic_store) {
        report("reads the write-only buffer");
    }
    if (kind != AccessKind::read && (object.is_read_only || !object.is_writable())) {
        report("writes to the read-only object");
        target.size = object.is_writable() ? target.size : 0;
    }
    return target;
}

const std::byte* Execution::read_unusual_value(std::uint32_t site, Target target, std::uint64_t size) {
    if (target.size > 0 && target.object->shadow != nullptr) {
        const bool is_atomic = sites_[site].is_atomic_read;
        track_access_slowly(site, target, is_atomic ? AccessKind::none : AccessKind::read, nullptr);
        if (is_atomic) {
            races_.record_atomic(get_storage(target).data, true, false);
        }
    }
    return assemble_value(site, target, size);
}

void Execution::write_partial_value(std::uint32_t site, Target target, const std::byte* value) {
    if (target.size > 0) {
        store_bytes(site, target, value + target.skipped_size);
    }
}

// The value of a read with bytes that are out of bounds or uninitialised.
const std::byte* Execution::assemble_value(std::uint32_t site, Target target, std::uint64_t size) {
    value_buffer_.assign(size, out_of_bounds_byte);
    if (target.size == 0) {
        return value_buffer_.data();
    }
    const Storage storage = get_storage(target);
    std::byte* value = &value_buffer_[target.skipped_size];
    std::memcpy(value, storage.data, target.size);
    if (storage.states != nullptr && !are_initialised(storage.states, target.size)) {
        record_uninitialised_read(site, target.object->base + target.offset, target.size);
        const std::byte pattern{fill_patterns[get_tag(target.object->base)]};
        for (std::uint64_t index = 0; pattern != std::byte{0} && index < target.size; ++index) {
            value[index] = storage.states[index] == initialised_byte ? value[index] : pattern;
        }
    }
    return value_buffer_.data();
}

void Execution::record_uninitialised_read(std::uint32_t site, DevicePointer pointer, std::uint64_t size) {
    const Tag tag = get_tag(pointer);
    if (has_uninitialised_read_[tag]) {
        return;
    }
    has_uninitialised_read_[tag] = true;
    const MemoryObject& object = objects_[tag];
    if (object.states != nullptr) {
        const std::uint8_t* states = object.states + (pointer - object.base);
        const std::uint8_t* state =
            std::find_if(states, states + size, [](auto other) { return other != initialised_byte; });
        if (*state != unwritten_byte) {
            result_.uninitialised_reads.push_back({tag, object.memory->get_taint_origin(*state), group_index_, true});
            return;
        }
        pointer += state - states;
    }
    result_.uninitialised_reads.push_back(
        {tag, log_.describe_uninitialised_read({get_position(site), AccessKind::read, pointer, size}), group_index_});
}

std::byte* Execution::begin_atomic(std::uint32_t site, DevicePointer pointer) {
    const Site& description = sites_[site];
    const Target target = find_target(site, pointer, description.size, AccessKind::atomic);
    // A misaligned atomic instruction can trap.
    if (target.size != description.size ||
        reinterpret_cast<std::uintptr_t>(get_storage(target).data) % description.size != 0) {
        value_buffer_.assign(description.size, out_of_bounds_byte);
        return value_buffer_.data();
    }
    if (target.object->shadow != nullptr) {
        track_access(site, target, AccessKind::atomic, nullptr);
        if (description.is_release) {
            races_.record_fence();
        }
        races_.record_atomic(get_storage(target).data, !description.is_atomic_store, true);
    }
    const Storage storage = get_storage(target);
    if (storage.states != nullptr && !are_initialised(storage.states, target.size)) {
        if (!description.is_atomic_store) {
            std::memcpy(storage.data, assemble_value(site, target, target.size), target.size);
        }
        std::memset(storage.states, initialised_byte, target.size);
    }
    return storage.data;
}

void Execution::track_access_slowly(std::uint32_t site, Target target, AccessKind kind, const std::byte* value) {
    if (options_.is_lock_step) {
        scheduler_.wait_for_others({.wait = Wait::reconvergence, .site = site});
    }
    ++access_count_;
    answer_race_queries(site, target, kind);
    for (std::uint64_t done = 0; done < target.size;) {
        const std::uint64_t offset = target.object->shadow_offset + target.offset + done;
        const std::uint64_t size = std::min(target.size - done, page_size - offset % page_size);
        check_cells(site, {target.object, target.offset + done, size, 0}, target.object->shadow->get_page(offset), kind,
                    value != nullptr ? value + done : nullptr);
        done += size;
    }
}

// `target` is one granule of the access, which writes `value` if that is not null.
void Execution::handle_conflict(std::uint32_t site, Target target, AccessKind kind, const std::byte* value,
                                Conflict conflict) {
    if (options_.is_repetition) {
        return;
    }
    RaceKind race_kind = RaceKind::fault;
    if (value != nullptr && conflict.kind == AccessKind::write &&
        std::memcmp(value + target.skipped_size, get_storage(target).data, target.size) == 0) {
        race_kind = RaceKind::same_value;
    } else if (launch_.launch.is_lock_step && !options_.is_lock_step &&
               races_.is_in_current_sub_group(conflict.stamp)) {
        race_kind = RaceKind::lock_step;
        result_.needs_lock_step = true;
        options_.max_step_count = 0;
    }
    // An access counts once, however many granules it has.
    const std::uint64_t report_id = 4 * access_count_ + static_cast<std::uint64_t>(race_kind);
    if (std::exchange(last_reported_access_, report_id) == report_id) {
        return;
    }
    const AccessEvent access{get_position(site), kind == AccessKind::none ? AccessKind::read : kind,
                             target.object->base + target.offset,
                             sites_[site].size != 0 ? sites_[site].size : target.size};
    if (const auto index = log_.report_race(access, race_kind); index && race_kind == RaceKind::fault) {
        result_.race_queries.push_back({*index, target.object->shadow, target.object->shadow_offset + target.offset,
                                        access_count_, log_.get_findings()[*index].access.global_id, conflict,
                                        std::nullopt});
    }
}

void Execution::answer_race_queries(std::uint32_t site, const Target& target, AccessKind kind) {
    for (RaceQuery& query : options_.race_queries) {
        const bool is_earlier_access = query.conflict.kind == AccessKind::write
                                           ? kind == AccessKind::write || kind == AccessKind::atomic
                                           : kind == query.conflict.kind && races_.get_stamp() == query.conflict.stamp;
        if (is_earlier_access && access_count_ < query.access_number && query.shadow == target.object->shadow &&
            query.offset - (target.object->shadow_offset + target.offset) < target.size) {
            Access access = log_.describe_access(get_position(site), kind);
            // Atomic updates can follow the plain write that the later access races with.
            const bool hides_write = kind == AccessKind::atomic && query.conflict.kind == AccessKind::write &&
                                     query.answer && query.answer->kind == AccessKind::write;
            if (access.global_id != query.global_id && !hides_write) {
                query.answer = std::move(access);
            }
        }
    }
    if (!options_.race_queries.empty() && access_count_ >= options_.race_queries.back().access_number) {
        options_.max_step_count = 0;
    }
}

}  // namespace clvet::simulator
