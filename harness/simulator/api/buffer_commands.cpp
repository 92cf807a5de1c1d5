#include <bit>

#include "harness/simulator/api/transfer.hpp"

namespace clvet::simulator::api {
namespace {

/// One side of a rectangular transfer. `side` is the prefix of its parameters' names.
Region make_rectangle(std::string_view side, const std::size_t* origin, const std::size_t* size, std::size_t row_pitch,
                      std::size_t slice_pitch) {
    require(origin != nullptr, CL_INVALID_VALUE, "{}_origin is NULL", side);
    require_non_null(size, "region");
    require(size[0] > 0 && size[1] > 0 && size[2] > 0, CL_INVALID_VALUE, "region ({}, {}, {}) is empty", size[0],
            size[1], size[2]);
    const Region region = make_region(0, {size[0], size[1], size[2]}, row_pitch, slice_pitch);
    require(region.row_pitch >= size[0], CL_INVALID_VALUE, "{}_row_pitch {} is less than region[0], which is {}", side,
            row_pitch, size[0]);
    require(slice_pitch == 0 || (slice_pitch / region.row_pitch >= size[1] && slice_pitch % region.row_pitch == 0),
            CL_INVALID_VALUE, "{}_slice_pitch {} is not a whole number of at least {} rows of {} bytes", side,
            slice_pitch, size[1], region.row_pitch);
    return translate_region(region, origin[0], origin[1], origin[2]);
}

template <cl_command_type Type, class Pointer>
void transfer_buffer(Queue& queue, Buffer& buffer, cl_bool is_blocking, std::size_t offset, std::size_t size,
                     Pointer pointer, EventArguments events) {
    enqueue_transfer({queue, Type, events, is_blocking != CL_FALSE}, buffer, make_region(offset, {size}), pointer,
                     make_region(0, {size}));
}

template <cl_command_type Type, class Pointer>
void transfer_rectangle(Queue& queue, Buffer& buffer, cl_bool is_blocking, const std::size_t* buffer_origin,
                        const std::size_t* host_origin, const std::size_t* size, std::size_t buffer_row_pitch,
                        std::size_t buffer_slice_pitch, std::size_t host_row_pitch, std::size_t host_slice_pitch,
                        Pointer pointer, EventArguments events) {
    const Region region = make_rectangle("buffer", buffer_origin, size, buffer_row_pitch, buffer_slice_pitch);
    const Region host_region = make_rectangle("host", host_origin, size, host_row_pitch, host_slice_pitch);
    enqueue_transfer({queue, Type, events, is_blocking != CL_FALSE}, buffer, region, pointer, host_region);
}

constexpr auto read_buffer = transfer_buffer<CL_COMMAND_READ_BUFFER, void*>;
constexpr auto write_buffer = transfer_buffer<CL_COMMAND_WRITE_BUFFER, const void*>;
constexpr auto read_rectangle = transfer_rectangle<CL_COMMAND_READ_BUFFER_RECT, void*>;
constexpr auto write_rectangle = transfer_rectangle<CL_COMMAND_WRITE_BUFFER_RECT, const void*>;

void copy_buffer(Queue& queue, Buffer& source, Buffer& target, std::size_t source_offset, std::size_t target_offset,
                 std::size_t size, EventArguments events) {
    enqueue_copy({queue, CL_COMMAND_COPY_BUFFER, events}, source, make_region(source_offset, {size}), target,
                 make_region(target_offset, {size}));
}

void copy_rectangle(Queue& queue, Buffer& source, Buffer& target, const std::size_t* source_origin,
                    const std::size_t* target_origin, const std::size_t* size, std::size_t source_row_pitch,
                    std::size_t source_slice_pitch, std::size_t target_row_pitch, std::size_t target_slice_pitch,
                    EventArguments events) {
    const Region source_region = make_rectangle("src", source_origin, size, source_row_pitch, source_slice_pitch);
    const Region target_region = make_rectangle("dst", target_origin, size, target_row_pitch, target_slice_pitch);
    require(&source != &target || source_region.row_pitch == target_region.row_pitch ||
                source_region.slice_pitch == target_region.slice_pitch,
            CL_INVALID_VALUE, "src_buffer is dst_buffer, but both the row pitches and the slice pitches differ");
    enqueue_copy({queue, CL_COMMAND_COPY_BUFFER_RECT, events}, source, source_region, target, target_region);
}

void fill_buffer(Queue& queue, Buffer& buffer, const void* pattern, std::size_t pattern_size, std::size_t offset,
                 std::size_t size, EventArguments events) {
    require_non_null(pattern, "pattern");
    require(std::has_single_bit(pattern_size) && pattern_size <= max_pattern_size, CL_INVALID_VALUE,
            "pattern_size {} is not a power of two up to {}", pattern_size, max_pattern_size);
    require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
            "offset {} or size {} is not a multiple of pattern_size {}", offset, size, pattern_size);
    enqueue_fill({queue, CL_COMMAND_FILL_BUFFER, events}, buffer, make_region(offset, {size}),
                 {static_cast<const std::byte*>(pattern), pattern_size});
}

void* map_buffer(Queue& queue, Buffer& buffer, cl_bool is_blocking, cl_map_flags flags, std::size_t offset,
                 std::size_t size, EventArguments events) {
    require(size > 0, CL_INVALID_VALUE, "size is 0");
    return enqueue_map({queue, CL_COMMAND_MAP_BUFFER, events, is_blocking != CL_FALSE}, buffer,
                       make_region(offset, {size}), flags);
}

/// The host and the device share all storage, so nothing moves.
void migrate_objects(Queue& queue, cl_uint object_count, const cl_mem* objects, cl_mem_migration_flags flags,
                     EventArguments events) {
    require(objects != nullptr && object_count > 0, CL_INVALID_VALUE, "mem_objects is NULL or num_mem_objects is 0");
    for (cl_mem handle : std::span(objects, object_count)) {
        require_context(resolve_handle<MemoryObject>(handle), *queue.context);
    }
    validate_flags(flags, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, "flags");
    enqueue_command({queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, events}, [] {});
}

}  // namespace

void add_buffer_command_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clEnqueueReadBuffer, read_buffer);
    CLVET_DISPATCH(clEnqueueWriteBuffer, write_buffer);
    CLVET_DISPATCH(clEnqueueReadBufferRect, read_rectangle);
    CLVET_DISPATCH(clEnqueueWriteBufferRect, write_rectangle);
    CLVET_DISPATCH(clEnqueueCopyBuffer, copy_buffer);
    CLVET_DISPATCH(clEnqueueCopyBufferRect, copy_rectangle);
    CLVET_DISPATCH(clEnqueueFillBuffer, fill_buffer);
    CLVET_DISPATCH(clEnqueueMapBuffer, map_buffer);
    CLVET_DISPATCH(clEnqueueUnmapMemObject, enqueue_unmap);
    CLVET_DISPATCH(clEnqueueMigrateMemObjects, migrate_objects);
}

}  // namespace clvet::simulator::api
