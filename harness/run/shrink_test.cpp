#include <gmock/gmock.h>

#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

TEST(Shrink, FindsTheRareValuesThatTheSmallestShapeNeeds) {
    const TemporaryDirectory directory;
    const std::string source =
        replace_first(read_project_file("kernels/gemm_int.cl"), "CONVERT_FLOAT4(activate(sums[row]))",
                      "activate(sums[row]) + (row == 1 ? step(10.0f, sums[row]) : 0)");
    const ProcessResult result = run_clvet({"run", "gemm_conv_b2", "--kernels", directory.write("edited.cl", source),
                                            "--precision", "fp32", "--tier", "smoke", "--seed", "1", "--no-oclgrind"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, ::testing::ContainsRegex("smallest gemm_conv_b2 [^\n]* m=2 ic=1 oc=1 "));
}

}  // namespace
}  // namespace clvet::testing
