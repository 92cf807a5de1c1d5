#include <gmock/gmock.h>

#include "harness/report/terminal.hpp"
#include "harness/source/files.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// Runs on a copy of the depthwise kernels, which a test breaks and repairs in place.
class ConsecutiveRuns : public ::testing::Test {
protected:
    void SetUp() override { plant_fault("-(v)"); }

    /// Under RELU6 alone, each output passes through `change`.
    void plant_fault(const std::string& change) const {
        directory.write("depthwise_conv2d_buf.cl", "#ifdef RELU6\n#undef CONVERT_FLOAT4\n#define CONVERT_FLOAT4(v) (" +
                                                       change + ")\n#endif\n" +
                                                       read_project_file("kernels/depthwise_conv2d_buf.cl"));
    }

    [[nodiscard]] ProcessResult run_depthwise(const std::string& options, const std::string& cache = "cache") const {
        return run_shell("cd " + quote_shell_word(directory.path().string()) + " && CLVET_CACHE_DIR=" + cache + " " +
                         quote_shell_word(CLVET_PROGRAM) +
                         " run depthwise_conv2d_s1_c4h1w4 --tier smoke --precision fp32 --no-oclgrind " + options);
    }

    [[nodiscard]] std::string read_file(const std::string& name) const {
        return read_text(directory.path() / name, max_source_bytes);
    }

    TemporaryDirectory directory;
};

// A run of one case has the simplest variant, so only the memory can lead it to RELU6.
TEST_F(ConsecutiveRuns, AFailureIsTriedFirstUntilItPasses) {
    ASSERT_EQ(run_depthwise("--kernels . --cases 1").status, 0);
    ASSERT_EQ(run_depthwise("--kernels . --seed 1").status, 1);
    EXPECT_EQ(run_depthwise("--kernels . --cases 1 --seed 1").status, 0);
    EXPECT_THAT(run_depthwise("--cases 1").out, Not(HasSubstr("remembered")));
    const ProcessResult again = run_depthwise("--kernels . --cases 1");
    EXPECT_EQ(again.status, 1);
    EXPECT_THAT(again.out, AllOf(HasSubstr("still wrong-value"), HasSubstr("FAIL"), HasSubstr("act=relu6")));
    plant_fault("v");
    const ProcessResult repaired = run_depthwise("--kernels . --cases 1");
    EXPECT_EQ(repaired.status, 0);
    EXPECT_THAT(repaired.out, HasSubstr("remembered"));
    EXPECT_THAT(run_depthwise("--kernels . --cases 1").out, Not(HasSubstr("remembered")));
}

TEST_F(ConsecutiveRuns, ABrokenCacheCostsNoVerdict) {
    const ProcessResult unwritable = run_depthwise("--kernels . --seed 1", "depthwise_conv2d_buf.cl");
    EXPECT_EQ(unwritable.status, 1);
    EXPECT_THAT(unwritable.out, HasSubstr("not remembered"));
    ASSERT_EQ(run_depthwise("--kernels . --seed 1").status, 1);
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory.path() / "cache")) {
        if (entry.is_regular_file()) {
            directory.write(entry.path(), "no case");
        }
    }
    EXPECT_EQ(run_depthwise("--kernels . --cases 1").status, 0);
}

TEST_F(ConsecutiveRuns, ADraftedBaselineIsNarrowAndSaysWhenItCanGo) {
    ASSERT_EQ(run_depthwise("--kernels . --seed 1 --write-baseline known.toml").status, 1);
    EXPECT_THAT(read_file("known.toml"), HasSubstr("when = \"act == relu6\""));
    EXPECT_EQ(run_depthwise("--kernels . --seed 2 --baseline known.toml").status, 0);
    plant_fault("v");
    EXPECT_THAT(run_depthwise("--kernels . --seed 2 --baseline known.toml").out, HasSubstr("fixed"));
}

TEST_F(ConsecutiveRuns, ADraftKeepsWhatTheFileSaid) {
    const std::string entry = "# Ours\nformat = 1";
    directory.write("known.toml", entry);
    ASSERT_EQ(run_depthwise("--kernels . --seed 1 --write-baseline known.toml").status, 1);
    const std::string first = read_file("known.toml");
    EXPECT_THAT(first, StartsWith(entry + "\n"));
    ASSERT_EQ(run_depthwise("--kernels . --seed 1 --write-baseline known.toml").status, 1);
    EXPECT_EQ(read_file("known.toml"), first);

    plant_fault(R"(v + "a \"quoted\" \\ string")");
    ASSERT_EQ(run_depthwise("--kernels . --seed 1 --baseline known.toml --write-baseline both.toml").status, 1);
    EXPECT_THAT(read_file("both.toml"), AllOf(StartsWith(first), HasSubstr("kinds = [\"build\"]")));
    EXPECT_EQ(run_depthwise("--kernels . --seed 1 --baseline both.toml").status, 0);

    const std::string source = read_file("depthwise_conv2d_buf.cl");
    EXPECT_EQ(run_depthwise("--write-baseline depthwise_conv2d_buf.cl").status, 2);
    EXPECT_EQ(read_file("depthwise_conv2d_buf.cl"), source);
}

}  // namespace
}  // namespace clvet::testing
