// The checks of an access that finds no fault. They are inlined into the hooks, which know the size.
#pragma once

#include <cstring>

#include "harness/simulator/runtime/execution.hpp"

namespace clvet::simulator {

[[gnu::always_inline]] inline bool are_initialised(const std::uint8_t* states, std::uint64_t size) {
    constexpr std::uint64_t expected = 0x0101010101010101 * initialised_byte;
    for (; size > sizeof expected; size -= sizeof expected, states += sizeof expected) {
        if (std::memcmp(states, &expected, sizeof expected) != 0) {
            return false;
        }
    }
    return std::memcmp(states, &expected, size) == 0;
}

[[gnu::always_inline]] inline Execution::Target Execution::find_target(std::uint32_t site, DevicePointer pointer,
                                                                       std::uint64_t size, AccessKind kind) {
    const MemoryObject& object = objects_[identify_object(sites_[site], pointer, objects_.size())];
    const std::uint64_t offset = pointer - object.base;
    const bool is_permitted = (kind == AccessKind::write || !object.is_write_only) &&
                              (kind == AccessKind::read || (!object.is_read_only && object.is_writable()));
    const std::uint64_t start = offset - sites_[site].component_offset;
    if (start < object.size && size + sites_[site].other_component_size <= object.size - start && is_permitted &&
        ((pointer - sites_[site].component_offset) & (sites_[site].alignment - 1)) == 0) [[likely]] {
        return {&object, offset, size, 0};
    }
    return find_faulty_target(site, pointer, size, kind);
}

[[gnu::always_inline]] inline Execution::Storage Execution::get_storage(const Target& target) const {
    const MemoryObject& object = *target.object;
    if (object.address_space == AddressSpace::private_memory) {
        std::byte* data = scheduler_.get_current_work_item().private_storage[get_tag(object.base)] + target.offset;
        return {data, reinterpret_cast<std::uint8_t*>(data + object.size)};
    }
    return {object.data + target.offset, object.states != nullptr ? object.states + target.offset : nullptr};
}

// `target` lies within `page`.
[[gnu::always_inline]] inline void Execution::check_cells(std::uint32_t site, const Target& target, ShadowPage& page,
                                                          AccessKind kind, const std::byte* value) {
    if (kind == AccessKind::write || kind == AccessKind::atomic) {
        target.object->shadow->prepare_write(page);
    }
    if (!detects_races_) {
        return;
    }
    const std::uint64_t offset = (target.object->shadow_offset + target.offset) % page_size;
    if (((offset | target.size) & page.granule_mask) != 0 || page.cells.empty()) [[unlikely]] {
        page.refine_granules(offset, target.size);
    }
    const bool is_local = target.object->address_space == AddressSpace::local_memory;
    const std::uint64_t granule_size = page.granule_mask + 1;
    std::uint32_t* cell = &page.cells[offset >> page.granule_shift];
    for (std::uint64_t done = 0; done < target.size; done += granule_size, ++cell) {
        if (const Conflict conflict = races_.update_cell(*cell, kind, is_local); conflict.kind != AccessKind::none)
            [[unlikely]] {
            handle_conflict(site, {target.object, target.offset + done, granule_size, done}, kind, value, conflict);
        }
    }
}

[[gnu::always_inline]] inline void Execution::track_access(std::uint32_t site, const Target& target, AccessKind kind,
                                                           const std::byte* value) {
    const std::uint64_t offset = target.object->shadow_offset + target.offset;
    if (has_plain_tracking_ && offset % page_size + target.size <= page_size) [[likely]] {
        ++access_count_;
        check_cells(site, target, target.object->shadow->get_page(offset), kind, value);
    } else {
        track_access_slowly(site, target, kind, value);
    }
}

[[gnu::always_inline]] inline const std::byte* Execution::read_value(std::uint32_t site, DevicePointer pointer,
                                                                     std::uint64_t size) {
    Target target = find_target(site, pointer, size, AccessKind::read);
    if (target.size != size || sites_[site].is_atomic_read) [[unlikely]] {
        return read_unusual_value(site, target, size);
    }
    target.size = size;
    if (target.object->shadow != nullptr) {
        track_access(site, target, AccessKind::read, nullptr);
    }
    const Storage storage = get_storage(target);
    return storage.states == nullptr || are_initialised(storage.states, size) ? storage.data
                                                                              : assemble_value(site, target, size);
}

[[gnu::always_inline]] inline void Execution::store_bytes(std::uint32_t site, const Target& target,
                                                          const std::byte* value) {
    if (target.object->shadow != nullptr) {
        track_access(site, target, AccessKind::write, value);
    }
    const Storage storage = get_storage(target);
    std::memcpy(storage.data, value, target.size);
    if (storage.states != nullptr) {
        std::memset(storage.states, initialised_byte, target.size);
    }
}

[[gnu::always_inline]] inline void Execution::write_value(std::uint32_t site, DevicePointer pointer,
                                                          const std::byte* value, std::uint64_t size) {
    const Target target = find_target(site, pointer, size, AccessKind::write);
    if (target.size == size) [[likely]] {
        store_bytes(site, {target.object, target.offset, size, 0}, value);
    } else {
        write_partial_value(site, target, value);
    }
}

}  // namespace clvet::simulator
