#include <format>

#include "harness/simulator/testing/detector_fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class CompilerTest : public DetectorTest {
public:
    // Runs one work-item of a kernel whose only argument is its result.
    cl_int compute_result(cl_kernel kernel) {
        cl_mem result = create_buffer(sizeof(cl_int));
        set_arguments(kernel, result);
        launch_kernel(kernel, {1});
        return read_buffer<cl_int>(result).front();
    }

    cl_int evaluate_expression(const std::string& expression, const std::string& options = "",
                               const std::string& prelude = "") {
        return compute_result(
            build_kernel(prelude + "\nkernel void test(global int* y) { *y = " + expression + "; }", options));
    }

    void expect_build_error(const std::string& source, const std::string& options, const std::string& message) {
        EXPECT_THAT([&] { build_program(source, options); }, ThrowsMessage<std::exception>(HasSubstr(message)));
        take_records();
    }
};

TEST_F(CompilerTest, OptionsFollowTheSpecification) {
    EXPECT_EQ(evaluate_expression("__OPENCL_C_VERSION__"), 120);
    EXPECT_EQ(evaluate_expression("__OPENCL_C_VERSION__", "-cl-std=CL2.0"), 200);
    EXPECT_EQ(evaluate_expression("__OPENCL_VERSION__ + __opencl_c_fp64", "-cl-std=CL3.0"), 301);
    EXPECT_EQ(evaluate_expression("A * (B) * C", "-D A=2 -DB=\"1 + 2\" -DC"), 6);
    EXPECT_EQ(evaluate_expression("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math -cl-mad-enable"), 1);
    EXPECT_EQ(evaluate_expression("sizeof(1.0)", "-cl-single-precision-constant"), 4);
    expect_build_error("", "-cl-nonsense", "-cl-nonsense");
    expect_build_error("", "-D", "needs a value");
    expect_build_error("#warning careful", "-Werror", "careful");
}

TEST_F(CompilerTest, AcceptsWhatVendorsCompilersAccept) {
    EXPECT_EQ(evaluate_expression("twice(4)", "", "inline int twice(int x) { return 2 * x; }"), 8);
    EXPECT_EQ(evaluate_expression("clear(y)", "", "int clear(global float* restrict p) { *p = 0; return 3; }"), 3);
    EXPECT_EQ(evaluate_expression("1", "", "\xEF\xBB\xBF#define A \\\r\n 1\r\n"), 1);
}

TEST_F(CompilerTest, RejectsWhatCannotBeLinked) {
    expect_build_error("int f(int); kernel void k(global int* y) { *y = f(1); }", "", "undefined function 'f'");
    expect_build_error("int f(int x) { return x ? f(x - 1) : 0; } kernel void k(global int* y) { *y = f(1); }", "",
                       "recursive function 'f'");
}

TEST_F(CompilerTest, AnUnsupportedFeatureIsAFailureOfTheSimulator) {
    cl_kernel kernel = build_kernel("kernel void test() { __builtin_trap(); }");
    const std::size_t size = 1;
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &size, nullptr, 0, nullptr, nullptr);
    clFinish(queue);
    EXPECT_THAT(take_records(), testing::Contains(Field(&Record::severity, Severity::failure)));
}

TEST_F(CompilerTest, FindingsNameTheFileAndLineOfAHelper) {
    evaluate_expression("peek(y)", "", "#line 40 \"helper.h\"\nint peek(global int* p) { return p[1]; }");
    const std::vector<Record> records = take_records();
    ASSERT_EQ(records.size(), 1);
    EXPECT_STREQ(records[0].site.file, "helper.h");
    EXPECT_EQ(records[0].site.line, 40);
}

TEST_F(CompilerTest, KernelsShareProgramScopeVariables) {
    cl_program program = build_program(R"(
        typedef struct { char tag; global int* target; float2 scale; } Link;
        global int values[3] = {1, 2, 3};
        global Link link = {'a', &values[1], (float2)(1, 10)};
        kernel void advance(global int* y) { *y = *link.target++ * link.scale.y + link.tag; values[2] = 7; }
        kernel void follow(global int* y) { *y = *link.target; })",
                                       "-cl-std=CL2.0");
    EXPECT_EQ(compute_result(own_object(create_object(clCreateKernel, program, "advance"), clReleaseKernel)), 20 + 'a');
    EXPECT_EQ(compute_result(own_object(create_object(clCreateKernel, program, "follow"), clReleaseKernel)), 7);
}

TEST_F(CompilerTest, PassesStructuresAndVectorsByValue) {
    struct Parameters {
        cl_char small;
        cl_float4 vector;
        std::array<cl_short, 3> array;
    };
    cl_kernel kernel = build_kernel(R"(
        typedef struct { char small; float4 vector; short array[3]; } Parameters;
        kernel void test(char index, Parameters p, uchar3 v, global int* y) {
            y[get_global_id(0)] = p.small++ + p.vector.w + p.array[index] + v.z;
        })");
    cl_mem result = create_buffer(2 * sizeof(cl_int));
    set_arguments(kernel, cl_char{2}, Parameters{1, {{0, 0, 0, 20}}, {0, 0, 300}}, cl_uchar3{{0, 0, 4}}, result);
    launch_kernel(kernel, {2});
    EXPECT_THAT(read_buffer<cl_int>(result), ElementsAre(325, 325));
}

TEST_F(CompilerTest, SubGroupsAreFormedFromLinearLocalIds) {
    cl_kernel kernel = build_kernel(R"(
        kernel void test(global int* y) {
            y[get_global_linear_id()] = 1000 * get_num_sub_groups() + 100 * get_sub_group_id() + 10 * get_sub_group_size() +
                                        get_sub_group_local_id() + get_global_id(3) + get_local_size(3) - 1;
        })",
                                    "-cl-std=CL3.0");
    cl_mem result = create_buffer(12 * sizeof(cl_int));
    set_arguments(kernel, result);
    launch_kernel(kernel, {2, 6}, {2, 5});
    EXPECT_THAT(read_buffer<cl_int>(result),
                ElementsAre(2080, 2081, 2082, 2083, 2084, 2085, 2086, 2087, 2120, 2121, 1020, 1021));
}

TEST_F(CompilerTest, QualcommsAttributeFixesTheSubGroupSize) {
    select_profile("adreno");
    for (const auto& [name, size] : {std::pair{"half", 64}, {"full", 128}}) {
        const std::string attribute = std::format("__attribute__((qcom_reqd_sub_group_size(\"{}\")))", name);
        EXPECT_EQ(evaluate_expression("get_max_sub_group_size()", "", attribute), size);
    }
}

TEST_F(CompilerTest, QualcommsVectorsHave32Components) {
    select_profile("adreno");
    EXPECT_EQ(evaluate_expression("sum()", "", R"(
        #pragma OPENCL EXTENSION cl_qcom_extra_vector_types : enable
        int sum() { float32 v = 1; v.sg = 10; v.sv = 100; return v.s0 + v.hi.s0 + v.hi.sf; })"),
              111);
}

TEST_F(CompilerTest, QualcommsConstantLoadFillsOnChipStorage) {
    select_profile("adreno");
    cl_kernel kernel = build_kernel(R"(kernel void test(global int* y, constant int4* x, constant int4* storage) {
        const int slot = 2 * qcom_get_physical_sub_group_id();
        qcom_sub_group_constant_load8(storage, x, slot, get_sub_group_id(), 2);
        qcom_sub_group_sync(QCOM_CLK_CONST_LOAD_SYNC);
        y[get_sub_group_id()] = storage[slot + 1].w;
    })");
    cl_mem output = create_buffer(std::vector<cl_int>(2));
    set_arguments(kernel, output, create_buffer(std::vector<cl_int>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}),
                  create_buffer(6144));
    launch_kernel(kernel, {128}, {128});
    EXPECT_THAT(read_buffer<cl_int>(output), testing::ElementsAre(7, 11));
    EXPECT_THAT(take_records(), testing::Each(testing::Field(&Record::severity, Severity::note)));
}

TEST_F(CompilerTest, SubnormalsAreFlushedWhereTheDeviceOrTheOptionsSaySo) {
    const std::string single = "as_int(FLT_MIN * (get_global_size(0) * 0.5f))";
    const std::string half = "as_short(HALF_MIN * (half)(get_global_size(0) * 0.5f))";
    const std::string pragma = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
    EXPECT_EQ(evaluate_expression(single), 0x400000);
    EXPECT_EQ(evaluate_expression(single, "-cl-denorms-are-zero"), 0);
    EXPECT_EQ(evaluate_expression(half, "", pragma), 0x200);
    select_profile("adreno");
    EXPECT_EQ(evaluate_expression(single), 0);
    EXPECT_EQ(evaluate_expression(half, "", pragma), 0);
}

TEST_F(CompilerTest, HalfArithmeticRoundsAfterEachOperation) {
    EXPECT_EQ(check_clean("half x = 2047 + input[1]; output[i] = x + (half)1 + (half)1;")[0], 2048);
}

TEST_F(CompilerTest, PrivateArraysMayExceedTheHostsStack) {
    EXPECT_EQ(evaluate_expression("f(get_global_id(0))", "", "int f(int i) { int a[4 << 20]; a[i] = 3; return a[0]; }"),
              3);
    EXPECT_THAT(take_records(), IsEmpty());
}

}  // namespace
}  // namespace clvet::simulator
