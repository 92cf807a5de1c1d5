// An OpenCL program for the tests of `clvet exec`. Each argument is a step, such as "launch:64:32". Like many real
// hosts, it ignores every error.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

namespace {

class ScriptedHost {
public:
    ScriptedHost() {
        cl_platform_id platform = nullptr;
        clGetPlatformIDs(1, &platform, nullptr);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device_, nullptr);
        context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, nullptr);
        queue_ = clCreateCommandQueue(context_, device_, 0, nullptr);
    }

    void run_step(const std::string& step) {
        fields_.clear();
        std::istringstream stream(step);
        for (std::string field; std::getline(stream, field, ':');) {
            fields_.push_back(field);
        }
        fields_.resize(4);
        const std::map<std::string, std::function<void()>> actions{
            {"build", [&] { build_program(); }},  // FILE:OPTIONS
            {"link", [&] { link_program(); }},    // FILE:FILE
            {"kernel", [&] { create_kernel(); }},
            {"buffer", [&] { add_buffer(true); }},  // The count of ints, which are 0, 1, 2 and so on.
            {"fresh", [&] { add_buffer(false); }},
            {"view", [&] { add_sub_buffer(); }},  // Of the first buffer: OFFSET:COUNT in ints.
            {"image", [&] { add_image(); }},      // WIDTH:HEIGHT
            {"sampler",
             [&] { set_argument(clCreateSampler(context_, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr)); }},
            {"int", [&] { set_argument(static_cast<cl_int>(get_number(1))); }},
            {"short", [&] { set_argument(static_cast<cl_short>(get_number(1))); }},
            {"release", [&] { clReleaseMemObject(buffers_.back()); }},
            {"launch", [&] { launch_kernel(); }},  // GLOBAL:LOCAL:REPETITIONS
            {"read", [&] { print_checksum(); }},
            {"query", [&] { clGetDeviceInfo(device_, 0x7777, 0, nullptr, nullptr); }},
            {"fork", [] { continue_in_child(); }},
            {"block", [] { pause(); }},
            {"kill", [] { raise(SIGKILL); }},
        };
        actions.at(fields_[0])();
    }

private:
    [[nodiscard]] std::size_t get_number(std::size_t index) const { return std::stoul(fields_[index]); }

    [[nodiscard]] cl_program create_program(const std::string& file) const {
        std::ostringstream text;
        text << std::ifstream(file).rdbuf();
        const std::string source = text.str();
        const char* pointer = source.c_str();
        return clCreateProgramWithSource(context_, 1, &pointer, nullptr, nullptr);
    }

    void build_program() {
        program_ = create_program(fields_[1]);
        clBuildProgram(program_, 0, nullptr, fields_[2].c_str(), nullptr, nullptr);
    }

    void link_program() {
        const std::array objects{create_program(fields_[1]), create_program(fields_[2])};
        for (cl_program object : objects) {
            clCompileProgram(object, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
        }
        program_ = clLinkProgram(context_, 0, nullptr, "", 2, objects.data(), nullptr, nullptr, nullptr);
    }

    void create_kernel() {
        kernel_ = clCreateKernel(program_, fields_[1].c_str(), nullptr);
        argument_count_ = 0;
        buffers_.clear();
    }

    template <class Value>
    void set_argument(Value value) {
        const std::array bytes{value};
        clSetKernelArg(kernel_, argument_count_++, sizeof bytes, static_cast<const void*>(bytes.data()));
    }

    void add_buffer(bool is_initialised) {
        std::vector<cl_int> values(get_number(1));
        std::ranges::iota(values, 0);
        set_argument(buffers_.emplace_back(clCreateBuffer(context_, is_initialised ? CL_MEM_COPY_HOST_PTR : 0,
                                                          values.size() * sizeof(cl_int),
                                                          is_initialised ? values.data() : nullptr, nullptr)));
    }

    void add_sub_buffer() {
        const cl_buffer_region region{get_number(1) * sizeof(cl_int), get_number(2) * sizeof(cl_int)};
        set_argument(clCreateSubBuffer(buffers_.front(), 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
    }

    void add_image() {
        const cl_image_format format{CL_R, CL_SIGNED_INT32};
        cl_image_desc shape{};
        shape.image_type = CL_MEM_OBJECT_IMAGE2D;
        shape.image_width = get_number(1);
        shape.image_height = get_number(2);
        std::vector<cl_int> pixels(get_number(1) * get_number(2));
        std::ranges::iota(pixels, 0);
        set_argument(clCreateImage(context_, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), nullptr));
    }

    void launch_kernel() const {
        const std::size_t global_size = get_number(1);
        const std::size_t local_size = get_number(2);
        for (std::size_t count = fields_[3].empty() ? 1 : get_number(3); count > 0; --count) {
            clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &global_size, &local_size, 0, nullptr, nullptr);
        }
    }

    /// Of the first buffer.
    void print_checksum() const {
        std::size_t size = 0;
        clGetMemObjectInfo(buffers_.front(), CL_MEM_SIZE, sizeof size, &size, nullptr);
        std::string bytes(size, '\0');
        clEnqueueReadBuffer(queue_, buffers_.front(), CL_TRUE, 0, size, bytes.data(), 0, nullptr, nullptr);
        std::cout << std::hash<std::string>{}(bytes) << '\n' << std::flush;
    }

    /// Both processes run the remaining steps, the child first.
    static void continue_in_child() {
        if (fork() != 0) {
            wait(nullptr);
        }
    }

    cl_device_id device_ = nullptr;
    cl_context context_ = nullptr;
    cl_command_queue queue_ = nullptr;
    cl_program program_ = nullptr;
    cl_kernel kernel_ = nullptr;
    cl_uint argument_count_ = 0;
    std::vector<cl_mem> buffers_;
    std::vector<std::string> fields_;
};

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a wrong step aborts, which fails its test
int main(int argc, char** argv) {
    ScriptedHost host;
    for (int index = 1; index < argc; ++index) {
        host.run_step(argv[index]);
    }
}
