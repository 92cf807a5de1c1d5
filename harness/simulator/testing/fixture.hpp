// A test fixture with a context and a queue on the simulator, reached through the ICD loader.
#pragma once

#include <CL/cl.h>
#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <ostream>
#include <source_location>
#include <string>
#include <vector>

#include "harness/simulator/extension.hpp"

namespace clvet::simulator {

std::ostream& operator<<(std::ostream& stream, const Record& record);

/// The value of a `local` argument.
struct LocalSize {
    std::size_t byte_count;
};

/// Throws, and so fails the test, unless `code` is CL_SUCCESS.
void require_success(cl_int code, std::source_location location = std::source_location::current());

/// Calls a clGet...Info function whose value has a fixed size.
template <class Value, class Function, class... Arguments>
Value query_value(Function function, Arguments... arguments) {
    std::array<Value, 1> value{};
    std::size_t size = 0;
    require_success(function(arguments..., sizeof(value), static_cast<void*>(value.data()), &size));
    EXPECT_EQ(size, sizeof(value));
    return value[0];
}

/// Calls a clGet...Info function whose value is an array.
template <class Element, class Function, class... Arguments>
std::vector<Element> query_array(Function function, Arguments... arguments) {
    std::size_t size = 0;
    require_success(function(arguments..., 0, nullptr, &size));
    std::vector<Element> values(size / sizeof(Element));
    require_success(function(arguments..., size, values.data(), nullptr));
    return values;
}

template <class Function, class... Arguments>
std::string query_string(Function function, Arguments... arguments) {
    return query_array<char>(function, arguments...).data();
}

/// Calls a function whose last parameter is errcode_ret, and returns its result. Throws if it fails.
template <class Function, class... Arguments>
auto create_object(Function function, Arguments... arguments) {
    cl_int code = CL_INVALID_VALUE;
    const auto handle = function(arguments..., &code);
    require_success(code);
    return handle;
}

/// Calls a function whose last parameter is errcode_ret, and returns that code.
template <class Function, class... Arguments>
cl_int get_creation_error(Function function, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    const auto handle = function(arguments..., &code);
    EXPECT_EQ(handle == nullptr, code != CL_SUCCESS);
    return code;
}

/// The fixture releases the objects that its functions return. Those functions throw if a call fails.
class SimulatorTest : public testing::Test {
public:
    SimulatorTest();
    ~SimulatorTest() override;

    /// Replaces the device, the context and the queue. The profile is "generic" until then.
    void select_profile(const std::string& profile, cl_uint sub_group_size = 0);

    template <class Function>
    Function get_extension_function(const char* name) const {
        return reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform, name));
    }

    cl_program create_program(const std::string& source);
    cl_program build_program(const std::string& source, const std::string& options = "");
    /// The source must define exactly one kernel.
    cl_kernel build_kernel(const std::string& source, const std::string& options = "");

    cl_mem create_buffer(std::size_t byte_count, cl_mem_flags flags = 0, const void* host_pointer = nullptr);
    template <class Element>
    cl_mem create_buffer(const std::vector<Element>& values, cl_mem_flags flags = 0) {
        return create_buffer(values.size() * sizeof(Element), flags | CL_MEM_COPY_HOST_PTR, values.data());
    }
    cl_mem create_sub_buffer(cl_mem buffer, std::size_t origin, std::size_t byte_count, cl_mem_flags flags = 0);
    /// Copies `pixels` if it is not null.
    cl_mem create_image(const cl_image_format& format, const cl_image_desc& descriptor, const void* pixels = nullptr,
                        cl_mem_flags flags = 0);

    template <class Element>
    std::vector<Element> read_buffer(cl_mem buffer) {
        std::vector<Element> values(query_value<std::size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) /
                                    sizeof(Element));
        require_success(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(Element), values.data(),
                                            0, nullptr, nullptr));
        return values;
    }

    /// Each value is a scalar, a cl_mem, a cl_sampler or a LocalSize.
    template <class... Values>
    static void set_arguments(cl_kernel kernel, const Values&... values) {
        [[maybe_unused]] cl_uint index = 0;
        (set_argument(kernel, index++, values), ...);
    }

    /// An empty `local_size` leaves the choice to the driver.
    void launch_kernel(cl_kernel kernel, const std::vector<std::size_t>& global_size,
                       const std::vector<std::size_t>& local_size = {}) const;

    /// Returns the records since the last call. Their strings stay valid until the test ends.
    std::vector<Record> take_records();

    /// Releases `handle` at the end of the test.
    template <class Handle>
    Handle own_object(Handle handle, cl_int (*release)(Handle)) {
        releases_.emplace_back([=] { return release(handle); });
        return handle;
    }

    cl_platform_id platform;
    cl_device_id device = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;

private:
    template <class Value>
    static void set_argument(cl_kernel kernel, cl_uint index, const Value& value) {
        const std::array bytes{value};
        require_success(clSetKernelArg(kernel, index, sizeof(bytes), static_cast<const void*>(bytes.data())));
    }
    static void set_argument(cl_kernel kernel, cl_uint index, const LocalSize& size);
    static void store_record(const Record* record, void* fixture);

    std::vector<Record> records_;
    std::deque<std::string> strings_;
    std::vector<std::function<cl_int()>> releases_;
};

}  // namespace clvet::simulator
