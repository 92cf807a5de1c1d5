#include <gmock/gmock.h>

#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// The faulty ICD presents a GPU, whose cases run concurrently.
ProcessResult run_on_gpu(const std::string& variables, const std::string& arguments) {
    const auto icd = std::filesystem::path(CLVET_PROGRAM).parent_path().parent_path() / "faulty.icd";
    return run_shell(
        format_text("CLVET_FAULT_GPU=1 {} {} run --icd {} --device faulty --no-oclgrind --precision fp32 "
                    "--tier smoke --seed 1 --jobs 1 {}",
                    variables, quote_shell_word(CLVET_PROGRAM), quote_shell_word(icd.string()), arguments));
}

std::string find_line(const std::string& text, const std::string& start) {
    const std::size_t index = text.find(start);
    return index == std::string::npos ? "" : text.substr(index, text.find('\n', index) - index);
}

TEST(ConcurrentCases, CheckAsManyElementsAsSequentialCases) {
    // Images, and several launches in one case.
    for (const std::string kernel : {"gemm_conv", "fft_convolution_host"}) {
        const ProcessResult concurrent = run_on_gpu("", kernel);
        const ProcessResult sequential = run_on_gpu("CLVET_FAULT_GPU=", kernel);
        EXPECT_EQ(concurrent.status, 0) << concurrent.out << concurrent.err;
        EXPECT_THAT(find_line(concurrent.out, "checked "), HasSubstr("output elements"));
        EXPECT_EQ(find_line(concurrent.out, "checked "), find_line(sequential.out, "checked "));
    }
}

TEST(ConcurrentCases, AWrongValueBelongsToItsOwnCase) {
    const std::string fault =
        "CLVET_FAULT=miscompile-always CLVET_FAULT_FROM='4 * block + 4, input_channel' "
        "CLVET_FAULT_TO='4 * block + 3, input_channel'";
    const ProcessResult concurrent = run_on_gpu(fault, "conv_transe_c4_c1");
    const ProcessResult sequential = run_on_gpu(fault + " CLVET_FAULT_GPU=", "conv_transe_c4_c1");
    EXPECT_EQ(concurrent.status, 1) << concurrent.err;
    EXPECT_THAT(find_line(concurrent.out, "class "), HasSubstr("failing cases"));
    EXPECT_EQ(find_line(concurrent.out, "class "), find_line(sequential.out, "class "));
}

TEST(ConcurrentCases, ALostContextBelongsToTheCaseThatLosesItAlone) {
    const ProcessResult result = run_on_gpu("CLVET_FAULT=lost-context", "conv_transe_c4_c1");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("api-error"), Not(HasSubstr("flaky"))));
}

TEST(ConcurrentCases, ALostContextThatNoCaseRepeatsIsFlaky) {
    const ProcessResult result = run_on_gpu("CLVET_FAULT=lost-context-when-queued", "conv_transe_c4_c1");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, HasSubstr("api-error among 2 concurrent cases, but in none alone"));
}

}  // namespace
}  // namespace clvet::testing
