#include <gmock/gmock.h>

#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST(ClBlast, AFaultInTheHostsLaunchIsFoundAndShrunk) {
    const std::string command = format_text("{} run convolution --host clblast --tier smoke --precision fp32 --seed 1",
                                            quote_shell_word(CLVET_PROGRAM));
    const ProcessResult correct = run_shell(command);
    EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
    const auto fault = std::filesystem::path(CLVET_PROGRAM).parent_path() / "../lib/libfaulty_launch.so";
    const ProcessResult faulty = run_shell("LD_PRELOAD=" + quote_shell_word(fault.string()) + " " + command);
    EXPECT_EQ(faulty.status, 1) << faulty.out << faulty.err;
    EXPECT_THAT(faulty.out, AllOf(HasSubstr("was not written"), HasSubstr("launched XconvgemmNormal"),
                                  HasSubstr("batch=1 channels=1 filters=1 "), HasSubstr("--host clblast")));
}

TEST(ClBlast, AMissingLibraryNamesTheBuildOption) {
    const TemporaryDirectory checkout;
    const ProcessResult result = run_clvet({"run", "--host", "clblast=" + checkout.path().string()});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, AllOf(HasSubstr("libclblast.so"), HasSubstr("-DBUILD_SHARED_LIBS=ON")));
}

TEST(ClBlast, WrongUseOfTheHostOptionNamesItsCause) {
    for (const auto& [arguments, cause] : std::vector<std::pair<std::vector<std::string>, std::string>>{
             {{"run", "--host", "blas"}, "clblast, not 'blas'"},
             {{"run", "--host", "clblast=/missing"}, "'/missing' is not a directory"},
             {{"run", "--host", "clblast", "--kernels", "."}, "excludes"},
             {{"replay", "clblast.gemv m=1"}, "needs --host clblast"}}) {
        const ProcessResult result = run_clvet(arguments);
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, HasSubstr(cause));
    }
}

}  // namespace
}  // namespace clvet::testing
