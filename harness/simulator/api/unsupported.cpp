// Optional features that the device lacks, with the errors that OpenCL 3.0 specifies for their absence.
#include "harness/simulator/api/memory.hpp"
#include "harness/simulator/api/program.hpp"
#include "harness/simulator/api/queue.hpp"

namespace clvet::simulator::api {
namespace {

/// Validates the first handle of the call, and fails.
template <class Type, cl_int Code = CL_INVALID_OPERATION>
void reject_call(Type& /*object*/) {
    throw_error(Code, "the device does not support the feature that this function belongs to");
}

constexpr auto reject_partition = reject_call<Device, CL_INVALID_VALUE>;
constexpr auto reject_pipe = reject_call<MemoryObject, CL_INVALID_MEM_OBJECT>;
constexpr auto reject_graphics_context = reject_call<Context, CL_INVALID_CONTEXT>;

void reject_graphics_query() { throw_error(CL_INVALID_OPERATION, "the platform does not support OpenGL sharing"); }

void free_svm(Context& /*context*/) {}

}  // namespace

// The Direct3D members stay null: they have no function type, and no loader calls them, outside Windows.
void add_unsupported_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateSubDevices, reject_partition);
    CLVET_DISPATCH(clCreateSubDevicesEXT, reject_partition);
    CLVET_DISPATCH(clSetDefaultDeviceCommandQueue, reject_call<Context>);
    CLVET_DISPATCH(clEnqueueNativeKernel, reject_call<Queue>);

    CLVET_DISPATCH(clCreatePipe, reject_call<Context>);
    CLVET_DISPATCH(clGetPipeInfo, reject_pipe);

    CLVET_DISPATCH(clSVMAlloc, reject_call<Context>);
    CLVET_DISPATCH(clSVMFree, free_svm);
    CLVET_DISPATCH(clEnqueueSVMFree, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueSVMMemcpy, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueSVMMemFill, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueSVMMap, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueSVMUnmap, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueSVMMigrateMem, reject_call<Queue>);
    CLVET_DISPATCH(clSetKernelArgSVMPointer, reject_call<Kernel>);
    CLVET_DISPATCH(clSetKernelExecInfo, reject_call<Kernel>);

    CLVET_DISPATCH(clCreateProgramWithIL, reject_call<Context>);
    CLVET_DISPATCH(clSetProgramSpecializationConstant, reject_call<ProgramObject>);
    CLVET_DISPATCH(clSetProgramReleaseCallback, reject_call<ProgramObject>);

    CLVET_DISPATCH(clGetGLContextInfoKHR, reject_graphics_query);
    CLVET_DISPATCH(clCreateFromGLBuffer, reject_graphics_context);
    CLVET_DISPATCH(clCreateFromGLTexture, reject_graphics_context);
    CLVET_DISPATCH(clCreateFromGLTexture2D, reject_graphics_context);
    CLVET_DISPATCH(clCreateFromGLTexture3D, reject_graphics_context);
    CLVET_DISPATCH(clCreateFromGLRenderbuffer, reject_graphics_context);
    CLVET_DISPATCH(clCreateEventFromGLsyncKHR, reject_graphics_context);
    CLVET_DISPATCH(clGetGLObjectInfo, reject_call<MemoryObject>);
    CLVET_DISPATCH(clGetGLTextureInfo, reject_call<MemoryObject>);
    CLVET_DISPATCH(clEnqueueAcquireGLObjects, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueReleaseGLObjects, reject_call<Queue>);
    CLVET_DISPATCH(clCreateFromEGLImageKHR, reject_call<Context>);
    CLVET_DISPATCH(clCreateEventFromEGLSyncKHR, reject_call<Context>);
    CLVET_DISPATCH(clEnqueueAcquireEGLObjectsKHR, reject_call<Queue>);
    CLVET_DISPATCH(clEnqueueReleaseEGLObjectsKHR, reject_call<Queue>);
}

}  // namespace clvet::simulator::api
