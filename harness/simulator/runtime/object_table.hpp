// The objects that the pointers of one launch refer to.
#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "harness/simulator/compiler/program.hpp"
#include "harness/simulator/runtime/shadow_memory.hpp"

namespace clvet::simulator {

struct MemoryObject {
    DevicePointer base = 0;
    std::uint64_t size = 0;
    std::byte* data = nullptr;       // For a private variable, see WorkItemState.
    std::uint8_t* states = nullptr;  // Null if every byte is initialised.
    ShadowMemory* shadow = nullptr;  // Null if no work-item can write the object, or if it is private.
    std::uint64_t shadow_offset = 0;
    AddressSpace address_space = AddressSpace::global_memory;
    bool is_read_only = false;
    bool is_write_only = false;

    std::string_view name;
    int argument_index = -1;
    std::uint64_t element_size = 1;
    MemoryState* memory = nullptr;

    [[nodiscard]] bool is_writable() const {
        return shadow != nullptr || address_space == AddressSpace::private_memory;
    }
};

// The tag of the object that an access refers to, or 0. The site's tag also holds for a null pointer, for an offset
// that overflows into the pointer's tag, and for the second of two arguments with one buffer.
inline Tag identify_object(const Site& site, DevicePointer pointer, std::size_t object_count) {
    if (site.tag != 0) {
        return site.tag;
    }
    return get_tag(pointer) < object_count ? get_tag(pointer) : 0;
}

class ObjectTable {
public:
    struct ForOtherThread {};

    ObjectTable(Program& program, const KernelDescription& kernel, const Launch& launch);
    // The objects of `primary`, which must outlive this table, with local memory and shadows of its own.
    ObjectTable(const ObjectTable& primary, ForOtherThread tag);

    // By tag.
    [[nodiscard]] std::span<const MemoryObject> get_objects() const { return objects_; }
    [[nodiscard]] const DirectRange* get_direct_ranges() const { return direct_ranges_.data(); }
    [[nodiscard]] const std::byte* get_argument_block() const { return argument_block_.data(); }
    [[nodiscard]] std::deque<ShadowMemory>& get_shadows() { return shadows_; }

    // Before each work-group.
    void reset_local_memory();

private:
    void bind_variable(Program& program, Tag tag, const VariableDescription& variable);
    void bind_argument(const KernelDescription& kernel, const Launch& launch, std::size_t index,
                       const ArgumentInfo& info);
    void bind_memory(MemoryObject& object, const BufferArgument& buffer, bool may_be_written);
    void bind_local_memory(MemoryObject& object, std::uint64_t size);
    void attach_local_memory();
    void attach_storage(const Launch& launch);

    std::vector<MemoryObject> objects_;
    std::vector<DirectRange> direct_ranges_;
    std::vector<std::byte> argument_block_;
    std::vector<ImageHandle> images_;
    std::deque<ShadowMemory> shadows_;
    std::uint64_t local_size_ = 0;
    std::vector<std::byte> local_memory_;  // The data, then the states.
};

}  // namespace clvet::simulator
