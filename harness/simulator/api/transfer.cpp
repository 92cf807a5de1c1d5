#include "harness/simulator/api/transfer.hpp"

#include <cstring>

namespace clvet::simulator::api {
namespace {

void validate_operand(const Command& command, const MemoryObject& object, const Region& region) {
    require_context(object, *command.queue.context);
    validate_bounds(object, region);
}

void validate_host_access(const MemoryObject& object, bool is_write) {
    const cl_mem_flags excluded = CL_MEM_HOST_NO_ACCESS | (is_write ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY);
    require((object.flags & excluded) == 0, CL_INVALID_OPERATION, "the object's flags {:#x} exclude {} by the host",
            object.flags, is_write ? "writes" : "reads");
}

bool is_same_finding(const Finding& left, const Finding& right) {
    return left.kernel == right.kernel && left.object == right.object &&
           left.access.location.file == right.access.location.file &&
           left.access.location.line == right.access.location.line;
}

void fill_bytes(std::byte* target, std::size_t size, std::span<const std::byte> pattern) {
    std::ranges::copy(pattern, target);
    for (std::size_t filled = pattern.size(); filled < size; filled *= 2) {
        std::memcpy(target + filled, target, std::min(filled, size - filled));
    }
}

}  // namespace

void validate_bounds(const MemoryObject& object, const Region& region) {
    require(region.get_end() <= object.size, CL_INVALID_VALUE,
            "the region from byte {} to byte {} exceeds the object's {} bytes", region.offset, region.get_end(),
            object.size);
}

void check_host_read(const MemoryObject& object, const Region& region) {
    std::vector<Finding> findings;
    visit_runs(object.to_storage(region), [&](std::size_t offset, std::size_t size) {
        for (Finding& finding : object.storage->memory.check_host_read(offset, size)) {
            if (std::ranges::none_of(findings, [&](const Finding& known) { return is_same_finding(known, finding); })) {
                findings.push_back(std::move(finding));
            }
        }
    });
    journal::record_late_findings(findings);
    report_findings(findings);
}

void enqueue_transfer(const Command& command, MemoryObject& source, const Region& region, void* host_target,
                      const Region& host_region) {
    validate_operand(command, source, region);
    require_non_null(host_target, "ptr");
    validate_host_access(source, false);
    enqueue_command(command, [=, source = share_object(source)] {
        visit_runs(region, host_region, [&](std::size_t offset, std::size_t host_offset, std::size_t size) {
            // The target may be the CL_MEM_USE_HOST_PTR storage itself.
            std::memmove(static_cast<std::byte*>(host_target) + host_offset, source->get_data() + offset, size);
        });
        check_host_read(*source, region);
    });
}

void enqueue_transfer(const Command& command, MemoryObject& target, const Region& region, const void* host_source,
                      const Region& host_region) {
    validate_operand(command, target, region);
    require_non_null(host_source, "ptr");
    validate_host_access(target, true);
    enqueue_command(command,
                    [=, target = share_object(target)] { target->write_region(region, host_source, host_region); });
}

void enqueue_copy(const Command& command, MemoryObject& source, const Region& source_region, MemoryObject& target,
                  const Region& target_region) {
    validate_operand(command, source, source_region);
    validate_operand(command, target, target_region);
    require(source.storage != target.storage ||
                !have_overlap(source.to_storage(source_region), target.to_storage(target_region)),
            CL_MEM_COPY_OVERLAP, "the source region at byte {} overlaps the destination region at byte {}",
            source_region.offset, target_region.offset);
    enqueue_command(command, [=, source = share_object(source), target = share_object(target)] {
        visit_runs(source->to_storage(source_region), target->to_storage(target_region),
                   [&](std::size_t source_offset, std::size_t target_offset, std::size_t size) {
                       target->storage->memory.copy_from(source->storage->memory, source_offset, target_offset, size);
                   });
    });
}

void enqueue_fill(const Command& command, MemoryObject& target, const Region& region,
                  std::span<const std::byte> pattern) {
    validate_operand(command, target, region);
    enqueue_command(command,
                    [region, target = share_object(target), copy = std::vector(pattern.begin(), pattern.end())] {
                        Memory& memory = target->storage->memory;
                        visit_runs(target->to_storage(region), [&](std::size_t offset, std::size_t size) {
                            fill_bytes(memory.get_data() + offset, size, copy);
                            memory.mark_initialised(offset, size);
                        });
                    });
}

void* enqueue_map(const Command& command, MemoryObject& object, const Region& region, cl_map_flags flags) {
    validate_operand(command, object, region);
    validate_flags(flags, CL_MAP_READ | CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION, "map_flags");
    require((flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
            "map_flags {:#x} combines CL_MAP_WRITE_INVALIDATE_REGION with another flag", flags);
    const bool is_readable = (flags & CL_MAP_READ) != 0;
    const Mapping mapping{&object, object.to_storage(region), flags != CL_MAP_READ};
    if (is_readable) {
        validate_host_access(object, false);
    }
    if (mapping.is_writable) {
        validate_host_access(object, true);
        for (const Mapping& other : object.storage->mappings) {
            require(!other.is_writable || !have_overlap(other.region, mapping.region), CL_INVALID_OPERATION,
                    "the region at byte {} overlaps one that is already mapped for writing", region.offset);
        }
    }
    const std::shared_ptr<MemoryObject> reference = share_object(object);
    enqueue_command(command, [is_readable, reference, region] {
        if (is_readable) {
            check_host_read(*reference, region);
        }
    });
    object.storage->mappings.push_back(mapping);
    return object.get_data() + region.offset;
}

void enqueue_unmap(Queue& queue, MemoryObject& object, void* pointer, EventArguments events) {
    require_context(object, *queue.context);
    std::vector<Mapping>& mappings = object.storage->mappings;
    const auto mapping = std::ranges::find_if(mappings, [&](const Mapping& candidate) {
        return candidate.owner == &object && object.storage->memory.get_data() + candidate.region.offset == pointer;
    });
    require(mapping != mappings.end(), CL_INVALID_VALUE, "mapped_ptr is not a mapping of this memory object");
    enqueue_command({queue, CL_COMMAND_UNMAP_MEM_OBJECT, events}, [object = share_object(object), mapping = *mapping] {
        if (mapping.is_writable) {
            visit_runs(mapping.region, [&](std::size_t offset, std::size_t size) {
                object->storage->memory.mark_initialised(offset, size);
            });
        }
    });
    mappings.erase(mapping);
}

}  // namespace clvet::simulator::api
