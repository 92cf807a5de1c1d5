// Times kernels of different kinds on the first OpenCL device that the ICD loader offers, and prints JSON.
// Usage: simulator_benchmark [KERNEL...]
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120

#include <sys/resource.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <ctime>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>

#include "harness/simulator/benchmark/workloads.hpp"

namespace clvet::simulator {
namespace {

constexpr std::size_t small_size = 16;

// Of all threads, so that neither other load nor the number of cores changes a ratio.
double get_cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

long get_peak_memory() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * 1024;
}

class Benchmark {
public:
    explicit Benchmark(const cl::Device& device) : context_(device), queue_(context_, device) {}

    nlohmann::ordered_json measure_workload(const Workload& workload) {
        const double start = get_cpu_seconds();
        cl::Program program(context_, std::string(workload.source));
        program.build();
        cl::Kernel kernel(program, "run");
        run_launch(kernel, workload, small_size);
        const double first_launch_seconds = get_cpu_seconds() - start;
        const auto [seconds, checksum] = run_launch(kernel, workload, workload.size);
        return {{"name", workload.name},
                {"build_and_first_launch_seconds", first_launch_seconds},
                {"launch_seconds", seconds},
                {"buffer_bytes", 2 * workload.size * workload.size * sizeof(float)},
                {"checksum", checksum}};
    }

private:
    struct Measurement {
        double seconds;   // From the enqueueing of the kernel until its output has been read.
        double checksum;  // The sum of the output.
    };

    Measurement run_launch(cl::Kernel& kernel, const Workload& workload, std::size_t size) {
        std::vector<float> values(size * size);
        for (std::size_t index = 0; index < values.size(); ++index) {
            values[index] = static_cast<float>(index * 7 % 13);
        }
        const std::size_t byte_count = values.size() * sizeof(float);
        const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
        cl::Memory input = cl::Buffer(context_, flags, byte_count, values.data());
        if (workload.reads_image) {
            input = cl::Image2D(context_, flags, {CL_RGBA, CL_FLOAT}, size / 4, size, 0, values.data());
        }
        std::ranges::fill(values, 0);
        const cl::Buffer output(context_, CL_MEM_COPY_HOST_PTR, byte_count, values.data());
        kernel.setArg(0, input);
        kernel.setArg(1, output);
        kernel.setArg(2, static_cast<cl_int>(size));
        const auto [global_size, local_size] = workload.get_range(size);
        const double start = get_cpu_seconds();
        queue_.enqueueNDRangeKernel(kernel, cl::NullRange, {global_size[0], global_size[1]},
                                    {local_size[0], local_size[1]});
        queue_.enqueueReadBuffer(output, CL_TRUE, 0, byte_count, values.data());
        return {get_cpu_seconds() - start, std::accumulate(values.begin(), values.end(), 0.0)};
    }

    cl::Context context_;
    cl::CommandQueue queue_;
};

void run_benchmarks(std::span<char*> names) {
    const cl::Device device = cl::Context(CL_DEVICE_TYPE_ALL).getInfo<CL_CONTEXT_DEVICES>().front();
    Benchmark benchmark(device);
    nlohmann::ordered_json results = nlohmann::ordered_json::array();
    for (const Workload& workload : workloads) {
        if (names.empty() || std::ranges::contains(names, workload.name)) {
            results.push_back(benchmark.measure_workload(workload));
        }
    }
    if (results.size() < names.size()) {
        throw std::invalid_argument("an argument names no kernel of the benchmark");
    }
    const nlohmann::ordered_json report{
        {"device", device.getInfo<CL_DEVICE_NAME>()}, {"kernels", results}, {"peak_memory_bytes", get_peak_memory()}};
    std::cout << report.dump(2) << '\n';
}

}  // namespace
}  // namespace clvet::simulator

int main(int argc, char** argv) {
    try {
        clvet::simulator::run_benchmarks(std::span(argv, argc).subspan(1));
        return 0;
    } catch (const std::exception& error) {
        std::cerr << "simulator_benchmark: " << error.what() << '\n';
        return 1;
    }
}
