// The commands that move bytes, for buffers and images alike. Each validates the context, the host's access rights and
// the bounds of its regions, which are relative to their objects.
#pragma once

#include <span>

#include "harness/simulator/api/memory.hpp"
#include "harness/simulator/api/queue.hpp"

namespace clvet::simulator::api {

/// The size of the largest OpenCL type.
inline constexpr std::size_t max_pattern_size = sizeof(cl_long16);

void validate_bounds(const MemoryObject& object, const Region& region);

/// Reports the uses of uninitialised memory on which a region depends.
void check_host_read(const MemoryObject& object, const Region& region);

/// A read: the host pointer is not const.
void enqueue_transfer(const Command& command, MemoryObject& source, const Region& region, void* host_target,
                      const Region& host_region);
/// A write: the host pointer is const.
void enqueue_transfer(const Command& command, MemoryObject& target, const Region& region, const void* host_source,
                      const Region& host_region);
void enqueue_copy(const Command& command, MemoryObject& source, const Region& source_region, MemoryObject& target,
                  const Region& target_region);
void enqueue_fill(const Command& command, MemoryObject& target, const Region& region,
                  std::span<const std::byte> pattern);
void* enqueue_map(const Command& command, MemoryObject& object, const Region& region, cl_map_flags flags);
void enqueue_unmap(Queue& queue, MemoryObject& object, void* pointer, EventArguments events);

}  // namespace clvet::simulator::api
