// Caffe's contracts through the program, on our own kernels with and without a planted fault.

#include "harness/testing/program.hpp"

#include <gmock/gmock.h>

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// Runs the smoke tier on a checkout whose fft.cl is ours, with one change.
ProcessResult run_with_edit(std::string_view from, std::string_view to, std::vector<std::string> arguments) {
    const TemporaryDirectory checkout;
    checkout.write("src/caffe/greentea/cl_kernels/fft.cl",
                   replace_first(read_project_file("kernels/fft.cl"), from, to));
    arguments.insert(arguments.begin(),
                     {"run", "--tier", "smoke", "--seed", "1", "--kernels", checkout.path().string()});
    return run_clvet(arguments);
}

TEST(CaffeProgram, BothPipelinesPassInFloatAndDouble) {
    const ProcessResult result =
        run_clvet({"run", "fft_convolution_*", "--domain", "full", "--tier", "smoke", "--seed", "1"});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("2 pass"), HasSubstr("2 of 2 variants")));
}

TEST(CaffeProgram, OnlyThePipelineThatChainsAFaultyKernelFailsAndItNamesTheStage) {
    const ProcessResult result =
        run_with_edit("lanes[lane] = fft_plane[locate(window, 4 * quad + lane)]",
                      "lanes[lane] = fft_plane[locate(window, 4 * quad)]", {"fft_convolution_*"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("FAIL  fft_convolution_host"), HasSubstr("pass  fft_convolution_naive"),
                                  HasSubstr("stage 'crop' (copy2buffer_left_top_out_2d): map_out[")));
}

TEST(CaffeProgram, ACrashInAPipelineNamesTheStage) {
    const ProcessResult result = run_with_edit("const Dtype4 factor =", "__builtin_trap(); const Dtype4 factor =",
                                               {"fft_convolution_naive", "--no-oclgrind", "--cases", "8"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, HasSubstr("stage 'multiply' (complex_multiplication_1d): the kernel died"));
}

TEST(CaffeProgram, ARaceNamesTheArgumentAndTheLines) {
    const ProcessResult result =
        run_with_edit("if (get_global_id(2) > 0) return;", "", {"complex_conjugate_multiplication_3d"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out,
                ::testing::ContainsRegex("race on element [0-9]+ of dst.* at line [0-9]+ and .* at line [0-9]+"));
}

TEST(CaffeProgram, ADoubleProgramThatDoesNotBuildIsOneFindingOnBothDevices) {
    const ProcessResult result = run_with_edit("dst[bin] = sum;", "dst[bin] = dot(sum, (float2)(1));",
                                               {"--domain", "full", "--precision", "fp64", "--cases", "4"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("FAIL  batchedCdotc"), HasSubstr("1 new finding:")));
}

}  // namespace
}  // namespace clvet::testing
