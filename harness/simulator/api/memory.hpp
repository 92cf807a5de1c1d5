// Buffers, images and samplers.
#pragma once

#include <memory>
#include <vector>

#include "harness/simulator/api/context.hpp"
#include "harness/simulator/api/region.hpp"

namespace clvet::simulator::api {

struct MemoryObject;

struct Mapping {
    const MemoryObject* owner;
    Region region;  ///< Relative to the storage.
    bool is_writable;
};

/// What a memory object shares with its sub-buffers and with the images created from it.
struct Storage {
    explicit Storage(std::size_t size) : memory(size) {}
    Storage(void* host_data, std::size_t size) : memory(host_data, size) {}

    Memory memory;
    std::vector<Mapping> mappings;
};

struct MemoryObject : ContextObject {
    using Handle = cl_mem;
    static constexpr std::string_view type_name = "memory object";
    static constexpr cl_int invalid_handle_error = CL_INVALID_MEM_OBJECT;

    using ContextObject::ContextObject;
    ~MemoryObject() override;

    /// Gives the object storage of its own, as the flags ask. CL_MEM_COPY_HOST_PTR copies `contents`.
    void allocate_storage(cl_mem_flags requested_flags, std::size_t byte_count, void* host_pointer,
                          const Region& contents);
    /// Makes the object a view of a range of `source`, from which it inherits the flags that it leaves out.
    void share_storage(MemoryObject& source, cl_mem_flags requested_flags, std::size_t origin, std::size_t byte_count);

    /// Copies host memory into a region of the object.
    void write_region(const Region& region, const void* source, const Region& source_region) const;

    /// A region of this object, relative to the storage.
    [[nodiscard]] Region to_storage(const Region& region) const { return translate_region(region, offset, 0, 0); }
    [[nodiscard]] std::byte* get_data() const { return storage->memory.get_data() + offset; }
    [[nodiscard]] BufferArgument get_buffer_argument() const;

    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    cl_mem_flags flags = 0;
    std::vector<cl_mem_properties> properties;
    std::shared_ptr<MemoryObject> parent;
    std::shared_ptr<Storage> storage;
    std::size_t offset = 0;  ///< In the storage.
    std::size_t size = 0;
};

struct Buffer final : MemoryObject {
    static constexpr std::string_view type_name = "buffer";

    using MemoryObject::MemoryObject;
};

struct Image final : MemoryObject {
    static constexpr std::string_view type_name = "image";

    using MemoryObject::MemoryObject;

    [[nodiscard]] cl_image_format get_format() const { return {descriptor.channel_order, descriptor.channel_type}; }
    /// Whether it is 3D or an array. The layers of a 1D array are slices of one row.
    [[nodiscard]] bool has_slices() const;

    ImageDescriptor descriptor;
};

struct Sampler final : ContextObject {
    using Handle = cl_sampler;
    static constexpr std::string_view type_name = "sampler";
    static constexpr cl_int invalid_handle_error = CL_INVALID_SAMPLER;

    using ContextObject::ContextObject;

    SamplerArgument state{true, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    std::vector<cl_sampler_properties> properties;
};

void validate_memory_flags(cl_mem_flags flags);
void validate_host_pointer(cl_mem_flags flags, const void* host_pointer);
std::vector<cl_mem_properties> read_memory_properties(const cl_mem_properties* list);

}  // namespace clvet::simulator::api
