// Programs, kernels and launches.
#include <gmock/gmock.h>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* store_source =
    "kernel void store(global int* output, int value) { output[get_global_id(0)] = value; }";

class ProgramTest : public SimulatorTest {
public:
    cl_int get_launch_error(cl_kernel kernel, std::size_t global_size, std::size_t local_size) const {
        return clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global_size, &local_size, 0, nullptr, nullptr);
    }

    cl_program compile_program(const std::string& source) {
        cl_program program = create_program(source);
        cl_program header = create_program("#define ANSWER 42\n");
        const char* name = "include/answer.h";
        require_success(clCompileProgram(program, 0, nullptr, nullptr, 1, &header, &name, nullptr, nullptr));
        return program;
    }

    cl_program link_programs(const std::vector<cl_program>& inputs, const char* options = nullptr) {
        return own_object(
            create_object(clLinkProgram, context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr, nullptr),
            clReleaseProgram);
    }

    /// Runs a kernel whose only argument is its output.
    int compute_value(cl_program program, const char* name) {
        cl_kernel kernel = own_object(create_object(clCreateKernel, program, name), clReleaseKernel);
        cl_mem output = create_buffer(sizeof(int));
        set_arguments(kernel, output);
        require_success(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
        return read_buffer<int>(output).at(0);
    }
};

TEST_F(ProgramTest, FailedBuildHasLogAndNoKernels) {
    cl_program program = create_program("kernel void test() { undeclared_name; }");
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_THAT(query_string(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG),
                HasSubstr("undeclared_name"));
    EXPECT_EQ(get_creation_error(clCreateKernel, program, "test"), CL_INVALID_PROGRAM_EXECUTABLE);
    ASSERT_EQ(clBuildProgram(program, 0, nullptr, "-Dundeclared_name=", nullptr, nullptr), CL_SUCCESS);
    own_object(create_object(clCreateKernel, program, "test"), clReleaseKernel);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST_F(ProgramTest, ObjectsLinkWithLibraries) {
    cl_program caller = compile_program("int get_answer(void); kernel void test(global int* x) { *x = get_answer(); }");
    cl_program callee = compile_program("#include \"include/answer.h\"\nint get_answer(void) { return ANSWER; }");
    cl_program executable = link_programs({caller, link_programs({callee}, "-create-library")});
    EXPECT_EQ(compute_value(executable, "test"), 42);
    EXPECT_EQ(get_creation_error(clLinkProgram, context, 0, nullptr, nullptr, 1, &executable, nullptr, nullptr),
              CL_INVALID_OPERATION);

    cl_int code = CL_SUCCESS;
    cl_program failed =
        own_object(clLinkProgram(context, 0, nullptr, nullptr, 1, &caller, nullptr, nullptr, &code), clReleaseProgram);
    EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
    EXPECT_THAT(query_string(clGetProgramBuildInfo, failed, device, CL_PROGRAM_BUILD_LOG), HasSubstr("get_answer"));
}

TEST_F(ProgramTest, BinaryLoadsUnlessTruncated) {
    cl_program original = build_program("kernel void test(global int* x) { *x = VALUE; }", "-DVALUE=7");
    auto size = query_value<std::size_t>(clGetProgramInfo, original, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(size);
    const unsigned char* data = binary.data();
    ASSERT_EQ(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof(data), static_cast<void*>(&data), nullptr),
              CL_SUCCESS);
    cl_program loaded = own_object(create_object(clCreateProgramWithBinary, context, 1, &device, &size, &data, nullptr),
                                   clReleaseProgram);
    EXPECT_EQ(get_creation_error(clCreateKernel, loaded, "test"), CL_INVALID_PROGRAM_EXECUTABLE);
    ASSERT_EQ(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr), CL_SUCCESS);
    EXPECT_EQ(compute_value(loaded, "test"), 7);
    --size;
    EXPECT_EQ(get_creation_error(clCreateProgramWithBinary, context, 1, &device, &size, &data, nullptr),
              CL_INVALID_BINARY);
}

TEST_F(ProgramTest, ArgumentsAreValidatedAndDescribed) {
    cl_kernel kernel = build_kernel(
        "kernel void test(global const float4* restrict x, local int* y, float3 z, write_only image2d_t w) {}",
        "-cl-kernel-arg-info");
    cl_mem buffer = create_buffer(16);
    const void* handle = static_cast<const void*>(&buffer);
    const cl_float3 vector{};
    EXPECT_EQ(clSetKernelArg(kernel, 0, 4, handle), CL_INVALID_ARG_SIZE);
    EXPECT_THAT(take_records().at(0).detail, HasSubstr("argument 0 (x) of kernel test"));
    EXPECT_EQ(clSetKernelArg(kernel, 0, 8, nullptr), CL_SUCCESS);
    EXPECT_EQ(clSetKernelArg(kernel, 1, 8, handle), CL_INVALID_ARG_VALUE);
    EXPECT_EQ(clSetKernelArg(kernel, 2, 12, &vector), CL_INVALID_ARG_SIZE);
    EXPECT_EQ(clSetKernelArg(kernel, 2, 16, &vector), CL_SUCCESS);
    EXPECT_EQ(clSetKernelArg(kernel, 3, 8, handle), CL_INVALID_MEM_OBJECT);
    EXPECT_EQ(clSetKernelArg(kernel, 4, 8, handle), CL_INVALID_ARG_INDEX);
    EXPECT_EQ(get_launch_error(kernel, 1, 1), CL_INVALID_KERNEL_ARGS);

    EXPECT_EQ(query_string(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*");
    EXPECT_EQ(query_value<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
              cl_bitfield{CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT});
    EXPECT_EQ(query_value<cl_int>(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
              CL_KERNEL_ARG_ADDRESS_LOCAL);
    EXPECT_EQ(query_value<cl_int>(clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
              CL_KERNEL_ARG_ADDRESS_GLOBAL);
    EXPECT_EQ(query_value<cl_int>(clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_ACCESS_QUALIFIER),
              CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
    EXPECT_EQ(clGetKernelArgInfo(build_kernel(store_source), 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr),
              CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
}

TEST_F(ProgramTest, LaunchWithReleasedArgumentFails) {
    cl_kernel kernel = build_kernel(store_source);
    cl_mem buffer = create_object(clCreateBuffer, context, 0, 4, nullptr);
    set_arguments(kernel, buffer, 1);
    clReleaseMemObject(buffer);
    EXPECT_EQ(get_launch_error(kernel, 1, 1), CL_INVALID_KERNEL_ARGS);
    EXPECT_THAT(take_records().at(0).detail, HasSubstr("argument 0 (output) refers to a released object"));
}

TEST_F(ProgramTest, ClonesAndPendingLaunchesKeepTheirArguments) {
    cl_kernel kernel = build_kernel(store_source);
    cl_mem first = create_buffer(4);
    cl_mem second = create_buffer(4);
    cl_event user_event = own_object(create_object(clCreateUserEvent, context), clReleaseEvent);
    set_arguments(kernel, first, 1);
    ASSERT_EQ(clEnqueueTask(queue, kernel, 1, &user_event, nullptr), CL_SUCCESS);
    set_arguments(kernel, second, 2);
    cl_kernel clone = own_object(create_object(clCloneKernel, kernel), clReleaseKernel);
    set_arguments(kernel, first, 3);
    launch_kernel(clone, {1});
    clSetUserEventStatus(user_event, CL_COMPLETE);
    EXPECT_THAT(read_buffer<int>(first), ElementsAre(1));
    EXPECT_THAT(read_buffer<int>(second), ElementsAre(2));
}

TEST_F(ProgramTest, LaunchSizesAreValidated) {
    cl_kernel kernel = build_kernel("kernel void test(local int* x) {}");
    set_arguments(kernel, LocalSize{65536});
    EXPECT_EQ(get_launch_error(kernel, 1024, 1024), CL_SUCCESS);
    EXPECT_EQ(get_launch_error(kernel, 0, 4), CL_SUCCESS);
    EXPECT_EQ(get_launch_error(kernel, 2048, 2048), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(get_launch_error(kernel, 4, 0), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(get_launch_error(kernel, 5, 2), CL_INVALID_WORK_GROUP_SIZE);
    set_arguments(kernel, LocalSize{65537});
    EXPECT_EQ(get_launch_error(kernel, 1, 1), CL_OUT_OF_RESOURCES);
    cl_kernel fixed = build_kernel("kernel __attribute__((reqd_work_group_size(4, 1, 1))) void test() {}");
    EXPECT_EQ(get_launch_error(fixed, 8, 2), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(get_launch_error(fixed, 8, 4), CL_SUCCESS);
}

TEST_F(ProgramTest, LastWorkGroupMayBeSmallerInOpenClC3) {
    cl_kernel kernel =
        build_kernel("kernel void test(global int* x) { x[get_global_id(0)] = get_local_size(0); }", "-cl-std=CL3.0");
    cl_mem output = create_buffer(20);
    set_arguments(kernel, output);
    launch_kernel(kernel, {5}, {3});
    EXPECT_THAT(read_buffer<int>(output), ElementsAre(3, 3, 3, 2, 2));
}

TEST_F(ProgramTest, SubGroupSizeComesFromAttributeOrContext) {
    const std::string body = " kernel void test(global int* x) { x[get_global_id(0)] = get_max_sub_group_size(); }";
    const auto expect_size = [&](const std::string& attribute, std::size_t expected_size) {
        cl_kernel kernel = build_kernel(attribute + body, "-cl-std=CL3.0");
        const std::size_t local_size = 40;
        cl_mem output = create_buffer(local_size * sizeof(int));
        set_arguments(kernel, output);
        launch_kernel(kernel, {local_size}, {local_size});
        EXPECT_THAT(read_buffer<cl_uint>(output), Each(expected_size));
        const auto query = [&](cl_uint name) {
            return query_value<std::size_t>(clGetKernelSubGroupInfo, kernel, device, name, sizeof(local_size),
                                            &local_size);
        };
        EXPECT_EQ(query(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), expected_size);
        EXPECT_EQ(query(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE), (local_size + expected_size - 1) / expected_size);
    };
    select_profile("intel", 32);
    expect_size("", 32);
    expect_size("__attribute__((intel_reqd_sub_group_size(8)))", 8);
    EXPECT_EQ(get_extension_function<SetSubGroupSize>(set_sub_group_size_name)(context, 64), CL_INVALID_VALUE);
    EXPECT_EQ(clBuildProgram(create_program("__attribute__((intel_reqd_sub_group_size(64)))" + body), 0, nullptr,
                             "-cl-std=CL3.0", nullptr, nullptr),
              CL_BUILD_PROGRAM_FAILURE);
    select_profile("adreno");
    expect_size("", 64);
    expect_size("__attribute__((qcom_reqd_sub_group_size(\"full\")))", 128);
}

TEST_F(ProgramTest, FindingsArriveAsRecordsWhileChecksAreEnabled) {
    cl_kernel kernel = build_kernel(std::string("\n") + store_source);
    cl_mem output = create_buffer(8);
    set_arguments(kernel, output, 1);
    launch_kernel(kernel, {4});
    const std::vector<Record> records = take_records();
    ASSERT_EQ(records.size(), 1U);
    const Record& record = records[0];
    EXPECT_EQ(record.kind, RecordKind::out_of_bounds);
    EXPECT_STREQ(record.kernel_name, "store");
    EXPECT_STREQ(record.variable_name, "output");
    EXPECT_EQ(record.argument_index, 0);
    EXPECT_EQ(record.memory_space, MemorySpace::global);
    EXPECT_EQ(record.byte_offset, 8);
    EXPECT_EQ(record.site.access, AccessType::write);
    EXPECT_EQ(record.site.line, 2U);
    EXPECT_THAT(record.site.global_id, ElementsAre(2, 0, 0));
    EXPECT_EQ(record.count, 2U);

    ASSERT_EQ(get_extension_function<SetChecksEnabled>(set_checks_enabled_name)(context, CL_FALSE), CL_SUCCESS);
    set_arguments(kernel, output, 2);
    launch_kernel(kernel, {4});
    EXPECT_THAT(read_buffer<int>(output), ElementsAre(2, 2));
    EXPECT_THAT(take_records(), IsEmpty());
}

TEST_F(ProgramTest, HostWritesInitialiseAndHostReadsReport) {
    cl_kernel kernel = build_kernel(
        "kernel void test(global int* x, global int* y) { y[get_global_id(0)] = x[get_global_id(0)] + 1; }");
    cl_mem input = create_buffer(16);
    cl_mem output = create_buffer(16);
    const int value = 1;
    clEnqueueWriteBuffer(queue, input, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr);
    clEnqueueFillBuffer(queue, input, &value, 4, 4, 4, 0, nullptr, nullptr);
    void* mapped = create_object(clEnqueueMapBuffer, queue, input, CL_TRUE, CL_MAP_WRITE, 8, 4, 0, nullptr, nullptr);
    *static_cast<int*>(mapped) = value;
    clEnqueueUnmapMemObject(queue, input, mapped, 0, nullptr, nullptr);
    set_arguments(kernel, input, output);
    launch_kernel(kernel, {4});
    const auto check_host_read = get_extension_function<CheckHostRead>(check_host_read_name);
    ASSERT_EQ(check_host_read(output, 0, 12), CL_SUCCESS);
    EXPECT_THAT(take_records(), IsEmpty());
    const auto is_one_finding = ElementsAre(testing::Field(&Record::kind, RecordKind::uninitialised));
    ASSERT_EQ(check_host_read(output, 12, 4), CL_SUCCESS);
    EXPECT_THAT(take_records(), is_one_finding);
    read_buffer<int>(output);
    EXPECT_THAT(take_records(), is_one_finding);
}

}  // namespace
}  // namespace clvet::simulator
