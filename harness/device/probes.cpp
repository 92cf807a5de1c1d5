#include "harness/device/probes.hpp"

#include <array>
#include <utility>

#include "embedded/probes.hpp"

namespace clvet {

DeviceProbes::DeviceProbes(cl::Context context, cl::CommandQueue queue)
    : context_(std::move(context)), queue_(std::move(queue)), program_(context_, std::string(embedded::probes)) {
    program_.build("-cl-mad-enable");
}

ExactOperations DeviceProbes::find_exact_operations() {
    using Vector = std::array<float, 4>;
    std::array<Vector, 4> x{
        {{4095, -2047, 3, 1}, {4093, 4091, -1398101, 7}, {-16760000, 8388607, 16777215, -5}, {2, 0.25F, 4096, -8}}};
    std::array<Vector, 3> y{};
    const cl::Buffer input(context_, CL_MEM_COPY_HOST_PTR, sizeof x, x.data());
    const cl::Buffer output(context_, CL_MEM_READ_WRITE, sizeof y);
    cl::Kernel kernel(program_, "test_exactness");
    kernel.setArg(0, input);
    kernel.setArg(1, output);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
    queue_.enqueueReadBuffer(output, CL_TRUE, 0, sizeof y, y.data());

    ExactOperations exact;
    std::array<double, 4> products{};
    for (std::size_t lane = 0; lane < 4; ++lane) {
        products[lane] = static_cast<double>(x[0][lane]) * x[1][lane];
        exact.mad = exact.mad && y[0][lane] == products[lane] + x[2][lane];
        exact.division = exact.division && y[2][lane] == x[2][lane] / x[3][lane];
    }
    exact.dot =
        y[1][1] == products[0] + products[1] && y[1][0] == products[0] + products[1] + products[2] + products[3];
    return exact;
}

std::uint64_t DeviceProbes::get_device_address(const cl::Memory& buffer) {
    std::array<cl_uint, 2> address{};
    const cl::Buffer output(context_, CL_MEM_READ_WRITE, sizeof address);
    cl::Kernel kernel(program_, "get_address");
    kernel.setArg(0, buffer);
    kernel.setArg(1, output);
    queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
    queue_.enqueueReadBuffer(output, CL_TRUE, 0, sizeof address, address.data());
    return std::uint64_t{address[1]} << 32U | address[0];
}

void DeviceProbes::start_background_load() {
    constexpr std::size_t element_count = std::size_t{1} << 16U;
    if (background_queue_() == nullptr) {
        background_queue_ = cl::CommandQueue(context_, queue_.getInfo<CL_QUEUE_DEVICE>());
        scratch_ = cl::Buffer(context_, CL_MEM_READ_WRITE, element_count * sizeof(cl_uint));
    }
    background_queue_.finish();
    cl::Kernel kernel(program_, "generate_load");
    kernel.setArg(0, scratch_);
    background_queue_.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(element_count));
    background_queue_.flush();
}

}  // namespace clvet
