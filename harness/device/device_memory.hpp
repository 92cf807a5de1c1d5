#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "harness/contract/case_result.hpp"
#include "harness/device/guarded_block.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/device/opencl.hpp"

namespace clvet {

/// The buffers and images of one launch. On a zero-copy device each allocation is adjacent to a guard page.
/// On any other, each view is a sub-buffer of its allocation, which is read back whole.
class DeviceMemory {
public:
    /// One buffer for the allocations of several launches, and its copy on the host. Its owner transfers it.
    struct Arena {
        cl::Buffer buffer;
        std::span<std::byte> bytes;
        std::size_t used_size = 0;
    };

    DeviceMemory(const DeviceCapabilities& device, cl::Context context, cl::CommandQueue queue);

    /// The margins that suit the device. There is none on the side of the guard page.
    [[nodiscard]] AllocationMargins get_margins(bool guard_front) const;
    /// Copies the record's allocations to the device, or to the host's copy of `arena`, and creates their views.
    void create_objects(const LaunchRecord& record, bool guard_front, Arena* arena = nullptr);
    /// Sets every argument of `kernel`. Each local argument gets `local_padding` more bytes.
    void set_arguments(const LaunchRecord& record, Index local_padding, cl::Kernel& kernel);
    [[nodiscard]] const cl::Memory& get_object(std::size_t argument_index) const { return objects_[argument_index]; }
    /// Reads what lies in no arena, and the images.
    void enqueue_reads(const LaunchRecord& record);
    void release_objects();
    /// Call it when the reads have ended. Adds accesses to guard pages to `result`, and returns each argument's memory.
    std::span<const Region> collect_results(const LaunchRecord& record, CaseResult& result);

private:
    struct Allocation {
        std::map<std::size_t, std::unique_ptr<GuardedBlock>> block_cache;  ///< By size.
        GuardedBlock* block = nullptr;                                     ///< Null in an arena.
        std::span<std::byte> bytes;
        cl::Buffer parent_buffer;  ///< Of the sub-buffers; null on a zero-copy device.
        std::size_t parent_offset = 0;

        void assign_bytes(const std::string& content, bool guard_front);
        void assign_bytes(const std::string& content, Arena& arena);
    };

    [[nodiscard]] bool probe_zero_copy() const;
    cl::Memory create_view(const ArgumentRecord& argument);

    Index alignment_;
    cl::Context context_;
    cl::CommandQueue queue_;
    bool is_zero_copy_;
    std::vector<Allocation> allocations_;
    std::vector<cl::Memory> objects_;  ///< By argument index, like `regions_`.
    std::vector<Region> regions_;
    std::vector<cl::Buffer> image_buffers_;
    std::vector<cl::Sampler> samplers_;
};

}  // namespace clvet
