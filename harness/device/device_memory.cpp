#include "harness/device/device_memory.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>
#include <utility>

namespace clvet {
namespace {

constexpr Index min_margin = 256;
constexpr std::size_t max_cached_block_size = std::size_t{8} << 20U;

}  // namespace

DeviceMemory::DeviceMemory(const DeviceCapabilities& device, cl::Context context, cl::CommandQueue queue)
    : alignment_(device.buffer_alignment),
      context_(std::move(context)),
      queue_(std::move(queue)),
      is_zero_copy_(device.cpu && probe_zero_copy()) {}

// OpenCL lets a driver keep a copy of a CL_MEM_USE_HOST_PTR buffer.
bool DeviceMemory::probe_zero_copy() const {
    const GuardedBlock block(GuardedBlock::get_page_size());
    const auto host_bytes = block.get_bytes().last(alignment_);
    const cl::Buffer buffer(context_, CL_MEM_USE_HOST_PTR, sizeof(std::byte), static_cast<void*>(host_bytes.data()));
    constexpr std::byte marker{0x5A};
    queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, 1, &marker);
    queue_.finish();
    return host_bytes.front() == marker;
}

AllocationMargins DeviceMemory::get_margins(bool guard_front) const {
    const Index margin = round_up(min_margin, alignment_);
    return {is_zero_copy_ && guard_front ? 0 : margin, is_zero_copy_ && !guard_front ? 0 : margin, alignment_};
}

void DeviceMemory::Allocation::assign_bytes(const std::string& content, bool guard_front) {
    const std::size_t capacity = std::max(std::bit_ceil(content.size()), GuardedBlock::get_page_size());
    std::erase_if(block_cache,
                  [&](const auto& entry) { return entry.first > max_cached_block_size && entry.first != capacity; });
    auto& cached = block_cache[capacity];
    if (!cached) {
        cached = std::make_unique<GuardedBlock>(capacity);
    }
    block = cached.get();
    bytes = guard_front ? block->get_bytes().first(content.size()) : block->get_bytes().last(content.size());
    std::memcpy(bytes.data(), content.data(), content.size());
}

void DeviceMemory::Allocation::assign_bytes(const std::string& content, Arena& arena) {
    block = nullptr;
    parent_buffer = arena.buffer;
    parent_offset = std::exchange(arena.used_size, arena.used_size + content.size());
    bytes = arena.bytes.subspan(parent_offset, content.size());
    std::memcpy(bytes.data(), content.data(), content.size());
}

cl::Memory DeviceMemory::create_view(const ArgumentRecord& argument) {
    Allocation& allocation = allocations_[argument.allocation];
    const cl_mem_flags host_flag = is_zero_copy_ ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
    const cl_buffer_region view{allocation.parent_offset + argument.offset, static_cast<std::size_t>(argument.size)};
    void* const host_pointer = allocation.bytes.data() + argument.offset;
    const auto width = static_cast<std::size_t>(argument.width);
    if (argument.kind == ArgumentRecord::Kind::image2d) {
        return cl::Image2D(context_, host_flag, get_image_format(argument), width, argument.height, 0, host_pointer);
    }
    if (argument.kind == ArgumentRecord::Kind::image3d) {
        return cl::Image3D(context_, host_flag, get_image_format(argument), width, argument.height, argument.depth, 0,
                           0, host_pointer);
    }
    if (argument.kind == ArgumentRecord::Kind::image1d) {
        const auto create_image = [&](cl_mem_flags flags) {
            return cl::Image1DBuffer(context_, argument.is_output ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY,
                                     get_image_format(argument), width,
                                     image_buffers_.emplace_back(context_, flags, view.size, host_pointer));
        };
        try {
            return create_image(host_flag);
        } catch (const cl::Error&) {
            // Rusticl creates no image over host memory. Only the guard pages need one, so that is no finding.
            return create_image(CL_MEM_COPY_HOST_PTR);
        }
    }
    if (is_zero_copy_) {
        return cl::Buffer(context_, host_flag, view.size, host_pointer);
    }
    if (allocation.parent_buffer() == nullptr) {
        allocation.parent_buffer =
            cl::Buffer(context_, host_flag, allocation.bytes.size(), static_cast<void*>(allocation.bytes.data()));
    }
    return allocation.parent_buffer.createSubBuffer(CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &view);
}

void DeviceMemory::release_objects() {
    objects_.clear();
    image_buffers_.clear();
    samplers_.clear();
}

void DeviceMemory::create_objects(const LaunchRecord& record, bool guard_front, Arena* arena) {
    release_objects();
    objects_.resize(record.arguments.size());
    regions_.assign(record.arguments.size(), {});
    allocations_.resize(std::max(allocations_.size(), record.allocations.size()));
    for (std::size_t index = 0; index < allocations_.size(); ++index) {
        allocations_[index].parent_buffer = cl::Buffer();
        allocations_[index].parent_offset = 0;
        if (index < record.allocations.size() && arena != nullptr) {
            allocations_[index].assign_bytes(record.allocations[index], *arena);
        } else if (index < record.allocations.size()) {
            allocations_[index].assign_bytes(record.allocations[index], guard_front);
        }
    }
    const auto get_view_key = [](const ArgumentRecord& view) {
        return std::tuple(view.allocation, view.kind, view.offset, view.size, view.width);
    };
    for (cl_uint index = 0; const ArgumentRecord& argument : record.arguments) {
        if (argument.is_view()) {
            // Equal views are one cl_mem, since OpenCL does not define concurrent writes to overlapping objects.
            const auto first_index =
                std::ranges::find(record.arguments, get_view_key(argument), get_view_key) - record.arguments.begin();
            objects_[index] = std::cmp_equal(first_index, index) ? create_view(argument) : objects_[first_index];
            regions_[index] = {allocations_[argument.allocation].bytes, argument.offset};
        }
        ++index;
    }
}

void DeviceMemory::set_arguments(const LaunchRecord& record, Index local_padding, cl::Kernel& kernel) {
    for (cl_uint index = 0; const ArgumentRecord& argument : record.arguments) {
        if (argument.kind == ArgumentRecord::Kind::scalar) {
            kernel.setArg(index, argument.scalar_bytes.size(), argument.scalar_bytes.data());
        } else if (argument.kind == ArgumentRecord::Kind::local) {
            kernel.setArg(index, cl::Local(argument.size + local_padding));
        } else if (argument.kind == ArgumentRecord::Kind::sampler) {
            kernel.setArg(index, samplers_.emplace_back(context_, argument.has_normalized_coordinates,
                                                        argument.addressing_mode, argument.filter_mode));
        } else {
            kernel.setArg(index, objects_[index]);
        }
        ++index;
    }
}

void DeviceMemory::enqueue_reads(const LaunchRecord& record) {
    for (const Allocation& allocation : allocations_) {
        if (allocation.parent_buffer() != nullptr && allocation.block != nullptr) {
            queue_.enqueueReadBuffer(allocation.parent_buffer, CL_FALSE, 0, allocation.bytes.size(),
                                     static_cast<void*>(allocation.bytes.data()));
        }
    }
    for (std::size_t index = 0; index < record.arguments.size(); ++index) {
        if (const ArgumentRecord& image = record.arguments[index];
            image.is_view() && image.kind != ArgumentRecord::Kind::buffer && image.is_output) {
            queue_.enqueueReadImage(cl::Image2D(objects_[index](), true), CL_FALSE, {},
                                    {static_cast<std::size_t>(image.width), static_cast<std::size_t>(image.height),
                                     static_cast<std::size_t>(image.depth)},
                                    0, 0, regions_[index].elements<void>());
        }
    }
}

std::span<const Region> DeviceMemory::collect_results(const LaunchRecord& record, CaseResult& result) {
    for (std::size_t index = 0; index < record.arguments.size(); ++index) {
        const ArgumentRecord& argument = record.arguments[index];
        GuardedBlock* const block = argument.is_view() ? allocations_[argument.allocation].block : nullptr;
        if (const auto access = block != nullptr ? block->take_guard_access() : std::nullopt) {
            result.add_fault({{Kind::out_of_bounds, argument.name},
                              (access->is_write ? "writes " : "reads ") +
                                  argument.describe_element(access->address - regions_[index].elements<std::byte>())});
        }
    }
    return regions_;
}

}  // namespace clvet
