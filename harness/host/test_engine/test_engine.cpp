// A small engine and its adapter, for the tests of host contracts. It copies a vector with the faster of two kernels.
// The variable TEST_ENGINE_FAULT plants a fault, and TEST_ENGINE_SOURCE is the text of its program.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>
#include <cstdlib>

#include "harness/host/adapter/adapter.hpp"

namespace clvet::adapter {
namespace {

bool has_fault(std::string_view name) {
    const char* const fault = std::getenv("TEST_ENGINE_FAULT");
    return fault != nullptr && fault == name;
}

/// Like many engines, it searches for a GPU itself, and ignores errors.
class Engine {
public:
    explicit Engine(std::size_t element_count) : element_count_(element_count) {
        cl_platform_id platform = nullptr;
        cl_device_id device = nullptr;
        clGetPlatformIDs(1, &platform, nullptr);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr);
        context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue_ = clCreateCommandQueue(context_, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
        const char* source = std::getenv("TEST_ENGINE_SOURCE");
        program_ = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
        clBuildProgram(program_, 1, &device, "", nullptr, nullptr);
        for (cl_mem& buffer : buffers_) {
            buffer = clCreateBuffer(context_, CL_MEM_READ_WRITE, element_count * sizeof(float), nullptr, nullptr);
        }
    }
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine() {
        for (cl_mem buffer : buffers_) {
            clReleaseMemObject(buffer);
        }
        clReleaseProgram(program_);
        clReleaseCommandQueue(queue_);
        clReleaseContext(context_);
    }

    void copy_tensor(const Tensor& input, const Tensor& output, bool uses_cpu) {
        const bool is_forward = measure_kernel("copy_forward", 1) < measure_kernel("copy_backward", 1);
        clEnqueueWriteBuffer(queue_, buffers_[0], CL_TRUE, 0, input.byte_count, input.data, 0, nullptr, nullptr);
        if (has_fault("late_trial")) {
            // Its output is the buffer of the input.
            measure_kernel("copy_forward", 2);
        }
        // It has an event, as a trial does, but its output is used.
        clReleaseEvent(launch_kernel("transfer", 0, element_count_, 1, true));
        if (uses_cpu) {
            std::memcpy(output.data, input.data, input.byte_count);
            return;
        }
        const bool is_long = element_count_ > 4;
        if (is_long && has_fault("crash")) {
            std::abort();
        }
        launch_kernel(is_forward ? "copy_forward" : "copy_backward", 1,
                      element_count_ + (is_long && is_forward && has_fault("overrun") ? 1 : 0),
                      is_long && has_fault("local_size") ? element_count_ + 1 : 1, false);
        clEnqueueReadBuffer(queue_, buffers_[2], CL_TRUE, 0, output.byte_count, output.data, 0, nullptr, nullptr);
    }

private:
    cl_event launch_kernel(const char* name, std::size_t input_index, std::size_t global_size, std::size_t local_size,
                           bool has_event) {
        cl_kernel kernel = clCreateKernel(program_, name, nullptr);
        for (cl_uint index = 0; index < 2; ++index) {
            clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<void*>(&buffers_.at((input_index + index) % 3)));
        }
        cl_event event = nullptr;
        clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &global_size, &local_size, 0, nullptr,
                               has_event ? &event : nullptr);
        clReleaseKernel(kernel);
        return event;
    }

    cl_ulong measure_kernel(const char* name, std::size_t input_index) {
        // The device rejects this local size, which a tuner may well try.
        launch_kernel(name, input_index, element_count_, element_count_ + 1, true);
        cl_event event = launch_kernel(name, input_index, element_count_, 1, true);
        clWaitForEvents(1, &event);
        cl_ulong start = 0;
        cl_ulong end = 0;
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
        clReleaseEvent(event);
        return end - start;
    }

    std::size_t element_count_;
    cl_context context_;
    cl_command_queue queue_;
    cl_program program_;
    std::array<cl_mem, 3> buffers_{};
};

}  // namespace

void run_operator(const Call& call) {
    const auto element_count = call.get_integer<std::size_t>(has_fault("adapter") ? "missing" : "n");
    if (has_fault("unsupported")) {
        throw_unsupported("the build lacks copies");
    }
    Engine(element_count)
        .copy_tensor(call.get_tensor("input"), call.get_tensor("output"), element_count > 16 || has_fault("cpu"));
}

}  // namespace clvet::adapter
