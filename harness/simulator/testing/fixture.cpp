#include "harness/simulator/testing/fixture.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <utility>

namespace clvet::simulator {
namespace {

/// Makes the simulator the loader's only driver, with default settings and an empty cache.
class SimulatorEnvironment {
public:
    SimulatorEnvironment() : cache_directory_(std::filesystem::temp_directory_path() / "clvet-simulator-XXXXXX") {
        if (mkdtemp(cache_directory_.data()) == nullptr) {
            throw std::runtime_error("cannot create " + cache_directory_);
        }
        setenv("CLVET_CACHE_DIR", cache_directory_.c_str(), 1);
        setenv("OCL_ICD_VENDORS", CLVET_SIMULATOR_LIBRARY, 1);
        setenv("OCL_ICD_FILENAMES", CLVET_SIMULATOR_LIBRARY, 1);
        unsetenv(profile_variable);
        unsetenv(sub_group_size_variable);
    }
    SimulatorEnvironment(const SimulatorEnvironment&) = delete;
    SimulatorEnvironment& operator=(const SimulatorEnvironment&) = delete;
    ~SimulatorEnvironment() {
        std::error_code ignored;
        std::filesystem::remove_all(cache_directory_, ignored);
    }

private:
    std::string cache_directory_;
};

cl_platform_id load_platform() {
    static const SimulatorEnvironment environment;
    cl_platform_id platform = nullptr;
    require_success(clGetPlatformIDs(1, &platform, nullptr));
    return platform;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Record& record) {
    return stream << "{severity " << int{std::to_underlying(record.severity)} << ", kind "
                  << int{std::to_underlying(record.kind)} << ", " << record.kernel_name << record.function_name << ", '"
                  << record.variable_name << "' at byte " << record.byte_offset << ", line " << record.site.line << ": "
                  << record.detail << "}";
}

void require_success(cl_int code, std::source_location location) {
    if (code != CL_SUCCESS) {
        throw std::runtime_error(std::string(location.file_name()) + ":" + std::to_string(location.line()) +
                                 ": OpenCL error " + std::to_string(code));
    }
}

SimulatorTest::SimulatorTest() : platform(load_platform()) {
    require_success(get_extension_function<SetRecordCallback>(set_record_callback_name)(platform, store_record, this));
    select_profile("generic");
}

SimulatorTest::~SimulatorTest() {
    for (const auto& release : releases_) {
        EXPECT_EQ(release(), CL_SUCCESS);
    }
    get_extension_function<SetRecordCallback>(set_record_callback_name)(platform, nullptr, nullptr);
    for (const Record& record : records_) {
        EXPECT_FALSE(HasFailure() || record.severity == Severity::failure) << "unexamined record " << record;
    }
}

void SimulatorTest::select_profile(const std::string& profile, cl_uint sub_group_size) {
    device =
        create_object(get_extension_function<GetProfileDevice>(get_profile_device_name), platform, profile.c_str());
    context = own_object(create_object(clCreateContext, nullptr, 1, &device, nullptr, nullptr), clReleaseContext);
    queue = own_object(create_object(clCreateCommandQueue, context, device, 0), clReleaseCommandQueue);
    require_success(get_extension_function<SetSubGroupSize>(set_sub_group_size_name)(context, sub_group_size));
}

cl_program SimulatorTest::create_program(const std::string& source) {
    const char* text = source.c_str();
    return own_object(create_object(clCreateProgramWithSource, context, 1, &text, nullptr), clReleaseProgram);
}

cl_program SimulatorTest::build_program(const std::string& source, const std::string& options) {
    cl_program program = create_program(source);
    if (clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
        throw std::runtime_error(query_string(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG));
    }
    return program;
}

cl_kernel SimulatorTest::build_kernel(const std::string& source, const std::string& options) {
    cl_kernel kernel = nullptr;
    require_success(clCreateKernelsInProgram(build_program(source, options), 1, &kernel, nullptr));
    return own_object(kernel, clReleaseKernel);
}

cl_mem SimulatorTest::create_buffer(std::size_t byte_count, cl_mem_flags flags, const void* host_pointer) {
    return own_object(create_object(clCreateBuffer, context, flags, byte_count, const_cast<void*>(host_pointer)),
                      clReleaseMemObject);
}

cl_mem SimulatorTest::create_sub_buffer(cl_mem buffer, std::size_t origin, std::size_t byte_count, cl_mem_flags flags) {
    const cl_buffer_region region{origin, byte_count};
    return own_object(create_object(clCreateSubBuffer, buffer, flags, CL_BUFFER_CREATE_TYPE_REGION, &region),
                      clReleaseMemObject);
}

cl_mem SimulatorTest::create_image(const cl_image_format& format, const cl_image_desc& descriptor, const void* pixels,
                                   cl_mem_flags flags) {
    return own_object(create_object(clCreateImage, context, flags | (pixels != nullptr ? CL_MEM_COPY_HOST_PTR : 0),
                                    &format, &descriptor, const_cast<void*>(pixels)),
                      clReleaseMemObject);
}

void SimulatorTest::launch_kernel(cl_kernel kernel, const std::vector<std::size_t>& global_size,
                                  const std::vector<std::size_t>& local_size) const {
    require_success(clEnqueueNDRangeKernel(queue, kernel, global_size.size(), nullptr, global_size.data(),
                                           local_size.empty() ? nullptr : local_size.data(), 0, nullptr, nullptr));
}

std::vector<Record> SimulatorTest::take_records() { return std::exchange(records_, {}); }

void SimulatorTest::set_argument(cl_kernel kernel, cl_uint index, const LocalSize& size) {
    require_success(clSetKernelArg(kernel, index, size.byte_count, nullptr));
}

void SimulatorTest::store_record(const Record* record, void* fixture) {
    auto& test = *static_cast<SimulatorTest*>(fixture);
    Record& copy = test.records_.emplace_back(*record);
    for (const char** text : {&copy.kernel_name, &copy.variable_name, &copy.site.file, &copy.other_site.file,
                              &copy.function_name, &copy.detail}) {
        *text = test.strings_.emplace_back(*text).c_str();
    }
}

}  // namespace clvet::simulator
