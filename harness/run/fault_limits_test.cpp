#include <gmock/gmock.h>

#include "harness/source/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::HasSubstr;

/// Runs the program on the faulty ICD, which logs each launch.
class FaultLimits : public ::testing::Test {
protected:
    [[nodiscard]] ProcessResult run_with_fault(const std::string& fault, const std::string& arguments) const {
        const auto icd = std::filesystem::path(CLVET_PROGRAM).parent_path().parent_path() / "faulty.icd";
        return run_shell(format_text(
            "CLVET_FAULT={} CLVET_FAULT_LOG={} CLVET_FAULT_LOADS={} {} run --icd {} --device faulty --no-oclgrind "
            "--precision fp32 --seed 1 --jobs 1 {}",
            fault, quote_shell_word(log_path_), quote_shell_word(loads_path_), quote_shell_word(CLVET_PROGRAM),
            quote_shell_word(icd.string()), arguments));
    }
    [[nodiscard]] auto count_launches() const {
        return std::ranges::count(read_text(log_path_, max_source_bytes), '\n');
    }
    [[nodiscard]] auto count_loads() const { return read_text(loads_path_, max_source_bytes).size(); }

private:
    TemporaryDirectory directory_;
    std::string log_path_ = directory_.path() / "launches";
    std::string loads_path_ = directory_.path() / "loads";
};

TEST_F(FaultLimits, OneKernelCausesFewDeviceFaults) {
    const ProcessResult result = run_with_fault("lost-context-always", "conv_transe_c4_c1");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, HasSubstr("4013 cases"));
    EXPECT_LE(count_launches(), 10);
}

TEST_F(FaultLimits, ADeviceThatKeepsFaultingIsNotUsedAgain) {
    const ProcessResult result = run_with_fault("lost-context-always", "'depthwise*' --tier smoke");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, HasSubstr("not used again"));
    EXPECT_EQ(count_launches(), 16);
}

TEST_F(FaultLimits, AKernelThatAlwaysCrashesIsReportedAfterFewLaunches) {
    const ProcessResult result = run_with_fault("crash", "conv_transe_c4_c1");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.err, HasSubstr("first failure"));
    EXPECT_THAT(result.out, HasSubstr("4013 cases"));
    EXPECT_LE(count_launches(), 80);
}

TEST_F(FaultLimits, ACrashInALaunchDoesNotLoadTheDriverAgain) {
    const ProcessResult result = run_with_fault("crash", "conv_transe_c4_c1 --tier smoke");
    EXPECT_THAT(result.out, HasSubstr("the kernel died of SIGABRT"));
    EXPECT_GE(count_launches(), 6);
    // Two processes query the device.
    EXPECT_EQ(count_loads(), 3);
}

}  // namespace
}  // namespace clvet::testing
