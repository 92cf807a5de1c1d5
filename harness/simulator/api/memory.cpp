#include "harness/simulator/api/memory.hpp"

#include <bit>
#include <cstring>

namespace clvet::simulator::api {
namespace {

constexpr cl_mem_flags kernel_access_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags host_access_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

cl_mem_flags inherit_flags(cl_mem_flags flags, cl_mem_flags parent_flags) {
    require((flags & host_pointer_flags) == 0, CL_INVALID_VALUE,
            "flags {:#x} has a host pointer flag, but the object uses the storage of another", flags);
    const auto inherit = [&](cl_mem_flags group, bool is_restriction) {
        const cl_mem_flags own = flags & group;
        const cl_mem_flags inherited = parent_flags & group;
        require(own == 0 || inherited == 0 || own == inherited || is_restriction, CL_INVALID_VALUE,
                "flags {:#x} allows an access that the parent's flags {:#x} exclude", flags, parent_flags);
        return own != 0 ? own : inherited;
    };
    return inherit(kernel_access_flags, (parent_flags & CL_MEM_READ_WRITE) != 0) |
           inherit(host_access_flags, (flags & CL_MEM_HOST_NO_ACCESS) != 0) | (parent_flags & host_pointer_flags);
}

void get_memory_info(MemoryObject& object, cl_mem_info name, InfoOutput output) {
    const bool has_host_pointer = (object.flags & CL_MEM_USE_HOST_PTR) != 0;
    // clang-format off
    switch (name) {
        case CL_MEM_TYPE: output.set<cl_mem_object_type>(object.type); break;
        case CL_MEM_FLAGS: output.set<cl_mem_flags>(object.flags); break;
        case CL_MEM_SIZE: output.set<std::size_t>(object.size); break;
        case CL_MEM_HOST_PTR: output.set<void*>(has_host_pointer ? object.get_data() : nullptr); break;
        case CL_MEM_MAP_COUNT:
            output.set<cl_uint>(std::ranges::count(object.storage->mappings, &object, &Mapping::owner)); break;
        case CL_MEM_REFERENCE_COUNT: output.set<cl_uint>(object.get_reference_count()); break;
        case CL_MEM_CONTEXT: output.set<cl_context>(get_handle(object.context)); break;
        case CL_MEM_ASSOCIATED_MEMOBJECT: output.set<cl_mem>(get_handle(object.parent)); break;
        case CL_MEM_OFFSET: output.set<std::size_t>(object.type == CL_MEM_OBJECT_BUFFER ? object.offset : 0); break;
        case CL_MEM_USES_SVM_POINTER: output.set<cl_bool>(CL_FALSE); break;
        case CL_MEM_PROPERTIES: output.set_array(object.properties); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

cl_mem create_buffer_with_properties(Context& context, const cl_mem_properties* properties, cl_mem_flags flags,
                                     std::size_t size, void* host_pointer) {
    const auto buffer = std::make_shared<Buffer>(context);
    buffer->properties = read_memory_properties(properties);
    validate_memory_flags(flags);
    const std::size_t max_size = context.get_limits().max_mem_alloc_size;
    require(size > 0 && size <= max_size, CL_INVALID_BUFFER_SIZE, "size {} is not between 1 and {}", size, max_size);
    validate_host_pointer(flags, host_pointer);
    buffer->allocate_storage(flags, size, host_pointer, make_region(0, {size}));
    return publish_object(buffer);
}

cl_mem create_buffer(Context& context, cl_mem_flags flags, std::size_t size, void* host_pointer) {
    return create_buffer_with_properties(context, nullptr, flags, size, host_pointer);
}

cl_mem create_sub_buffer(Buffer& parent, cl_mem_flags flags, cl_buffer_create_type type, const void* info) {
    require(parent.parent == nullptr, CL_INVALID_MEM_OBJECT, "the buffer is itself a sub-buffer");
    validate_memory_flags(flags);
    require(type == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE, "buffer_create_type {:#x} is invalid", type);
    require_non_null(info, "buffer_create_info");
    const auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
    require(size > 0, CL_INVALID_BUFFER_SIZE, "the size of the region is 0");
    require(add_saturating(origin, size) <= parent.size, CL_INVALID_VALUE,
            "the region of {} bytes at origin {} exceeds the buffer's {} bytes", size, origin, parent.size);
    const std::size_t alignment = parent.context->get_limits().buffer_alignment;
    require(origin % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET, "origin {} is not a multiple of {} bytes", origin,
            alignment);
    const auto buffer = std::make_shared<Buffer>(*parent.context);
    buffer->share_storage(parent, flags, origin, size);
    return publish_object(buffer);
}

}  // namespace

void validate_memory_flags(cl_mem_flags flags) {
    validate_flags(flags, kernel_access_flags | host_access_flags | host_pointer_flags, "flags");
    require(std::popcount(flags & kernel_access_flags) <= 1 && std::popcount(flags & host_access_flags) <= 1 &&
                ((flags & CL_MEM_USE_HOST_PTR) == 0 || (flags & host_pointer_flags) == CL_MEM_USE_HOST_PTR),
            CL_INVALID_VALUE, "flags {:#x} has mutually exclusive bits", flags);
}

void validate_host_pointer(cl_mem_flags flags, const void* host_pointer) {
    require(((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) == (host_pointer != nullptr),
            CL_INVALID_HOST_PTR, "host_ptr is {}, but flags is {:#x}", host_pointer == nullptr ? "NULL" : "not NULL",
            flags);
}

std::vector<cl_mem_properties> read_memory_properties(const cl_mem_properties* list) {
    return read_properties(list, CL_INVALID_PROPERTY, [](cl_mem_properties name, cl_mem_properties /*value*/) {
        throw_error(CL_INVALID_PROPERTY, "property {:#x} is not supported", name);
    });
}

MemoryObject::~MemoryObject() {
    if (storage) {
        std::erase_if(storage->mappings, [this](const Mapping& mapping) { return mapping.owner == this; });
    }
}

void MemoryObject::allocate_storage(cl_mem_flags requested_flags, std::size_t byte_count, void* host_pointer,
                                    const Region& contents) {
    flags = requested_flags;
    size = byte_count;
    storage = (flags & CL_MEM_USE_HOST_PTR) != 0 ? std::make_shared<Storage>(host_pointer, size)
                                                 : std::make_shared<Storage>(size);
    if ((flags & CL_MEM_COPY_HOST_PTR) != 0) {
        write_region(contents, host_pointer, contents);
    }
}

void MemoryObject::share_storage(MemoryObject& source, cl_mem_flags requested_flags, std::size_t origin,
                                 std::size_t byte_count) {
    flags = inherit_flags(requested_flags, source.flags);
    parent = share_object(source);
    storage = source.storage;
    offset = source.offset + origin;
    size = byte_count;
}

void MemoryObject::write_region(const Region& region, const void* source, const Region& source_region) const {
    visit_runs(to_storage(region), source_region,
               [&](std::size_t target, std::size_t source_offset, std::size_t count) {
                   // The source may be the CL_MEM_USE_HOST_PTR storage itself.
                   std::memmove(storage->memory.get_data() + target,
                                static_cast<const std::byte*>(source) + source_offset, count);
                   storage->memory.mark_initialised(target, count);
               });
}

BufferArgument MemoryObject::get_buffer_argument() const {
    return {&storage->memory, offset, size, (flags & CL_MEM_READ_ONLY) != 0, (flags & CL_MEM_WRITE_ONLY) != 0};
}

void add_memory_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateBuffer, create_buffer);
    CLVET_DISPATCH(clCreateBufferWithProperties, create_buffer_with_properties);
    CLVET_DISPATCH(clCreateSubBuffer, create_sub_buffer);
    CLVET_DISPATCH(clRetainMemObject, retain_object<MemoryObject>);
    CLVET_DISPATCH(clReleaseMemObject, release_object<MemoryObject>);
    CLVET_DISPATCH(clGetMemObjectInfo, get_memory_info);
    CLVET_DISPATCH(clSetMemObjectDestructorCallback, set_destructor_callback<MemoryObject>);
}

}  // namespace clvet::simulator::api
