// Asynchronous copies, prefetch and get_fence. The work-items of a group share the elements of a copy among
// themselves, so an access to either range before wait_group_events is a race.

// A vector of 3 is copied as a vector of 4.
#undef copied_type
#if WIDTH == 3
#define copied_type JOIN(SCALAR, 4)
#else
#define copied_type gentype
#endif

#define DEFINE_COPY(destination_space, source_space, destination_index, source_index)                                 \
    BUILTIN event_t async_work_group_strided_copy(destination_space gentype* destination,                             \
                                                  const source_space gentype* source, size_t count, size_t stride,    \
                                                  event_t event) {                                                    \
        __clvet_collective(CLVET_SCOPE_WORK_GROUP, CLVET_COLLECTIVE_CHECK_UNIFORM, (ulong)destination, (ulong)source); \
        __clvet_collective(CLVET_SCOPE_WORK_GROUP, CLVET_COLLECTIVE_CHECK_UNIFORM, count, stride);                    \
        const size_t group_size = get_local_size(0) * get_local_size(1) * get_local_size(2);                          \
        _Pragma("nounroll") for (size_t index = get_local_linear_id(); index < count; index += group_size) {          \
            ((destination_space copied_type*)destination)[destination_index] =                                        \
                ((const source_space copied_type*)source)[source_index];                                              \
        }                                                                                                             \
        return event;                                                                                                 \
    }                                                                                                                 \
    BUILTIN event_t async_work_group_copy(destination_space gentype* destination, const source_space gentype* source, \
                                          size_t count, event_t event) {                                              \
        return async_work_group_strided_copy(destination, source, count, 1, event);                                   \
    }
DEFINE_COPY(local, global, index, index * stride)
DEFINE_COPY(global, local, index * stride, index)

BUILTIN void prefetch(const global gentype* p, size_t count) {}

#if IS(int) && WIDTH == 1
BUILTIN void wait_group_events(int count, private event_t* events) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
BUILTIN void wait_group_events(int count, generic event_t* events) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}

BUILTIN cl_mem_fence_flags get_fence(generic void* p) {
    return to_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(const generic void* p) { return get_fence((generic void*)p); }
#endif
