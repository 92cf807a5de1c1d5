// For LD_PRELOAD. It plants a fault in a host's launches: the number of work-groups is one short if there are several,
// as if the host had rounded down.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <vector>

extern "C" cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                                         const std::size_t* global_work_offset, const std::size_t* global_work_size,
                                         const std::size_t* local_work_size, cl_uint num_events_in_wait_list,
                                         const cl_event* event_wait_list, cl_event* event) {
    std::vector sizes(global_work_size, global_work_size + work_dim);
    if (local_work_size != nullptr && sizes[0] > local_work_size[0]) {
        sizes[0] -= local_work_size[0];
    }
    return reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(dlsym(RTLD_NEXT, "clEnqueueNDRangeKernel"))(
        command_queue, kernel, work_dim, global_work_offset, sizes.data(), local_work_size, num_events_in_wait_list,
        event_wait_list, event);
}
