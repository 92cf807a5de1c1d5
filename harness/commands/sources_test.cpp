// Source selection and fusion, through the program.

#include <gmock/gmock.h>

#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// The manifest of `twice`, which doubles its input in two variants.
constexpr std::string_view twice_manifest = R"toml(
source = "twice.cl"
kernel = "twice"
options = "-DMODE={mode}"
global = ["n"]
arguments = [{ name = "n" }, { name = "x", shape = ["n"] }, { name = "y", shape = ["n"] }]
parameters = { mode = { values = [0, 1] }, n = { max = 9 } }
reference = { output = "y(i)", term = "2 * x(i)" }
)toml";

std::string make_twice_source(const std::string& factor) {
    return "kernel void twice(int n, global const float* x, global float* y) {\n"
           "    y[get_global_id(0)] = (" +
           factor + ") * x[get_global_id(0)];\n}\n";
}

class SourceOptions : public ::testing::Test {
protected:
    ProcessResult run_with_manifest(std::vector<std::string> arguments) {
        arguments.insert(arguments.end(), {"--manifest", manifest});
        return run_clvet(arguments);
    }

    TemporaryDirectory directory;
    std::string manifest = directory.write("own/clvet.toml", twice_manifest);
    std::string own_source = directory.write("own/twice.cl", make_twice_source("2"));
    std::string checkout = directory.path() / "checkout";
};

TEST_F(SourceOptions, KernelsSuppliesTheSourceOfAManifest) {
    const std::string edited = directory.write("edited.cl", make_twice_source("3"));
    EXPECT_EQ(run_with_manifest({"run", "--kernels", edited, "--no-oclgrind", "--cases", "8"}).status, 1);
    const std::string same_name = directory.write("checkout/a/twice.cl", make_twice_source("3"));
    EXPECT_THAT(run_with_manifest({"list", "--kernels", checkout}).out, HasSubstr("twice  in " + same_name + ";"));
    directory.write("checkout/b/twice.cl", make_twice_source("4"));
    EXPECT_THAT(run_with_manifest({"list", "--kernels", checkout}).err, HasSubstr("give --kernels one of them"));
    EXPECT_THAT(run_with_manifest({"list", "--kernels", directory.path()}).out,
                HasSubstr("twice  in " + own_source + ";"));
}

TEST_F(SourceOptions, KernelsWithoutEffectIsAnErrorExceptInAReplayCommand) {
    directory.write("checkout/copies.cl", read_project_file("kernels/input_transe_buf.cl"));
    const ProcessResult result = run_with_manifest({"list", "twice", "--kernels", checkout});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("--kernels has no effect"));
    const ProcessResult replay = run_with_manifest(
        {"replay", "twice precision=fp32 mode=0 n=1 data=exact.1:0", "--kernels", checkout, "--no-oclgrind"});
    EXPECT_EQ(replay.status, 0) << replay.err;
    EXPECT_THAT(replay.out, HasSubstr("so the manifest's source"));
}

TEST_F(SourceOptions, ListNamesTheEntryPointsWithoutAContract) {
    directory.write("checkout/copies.cl", read_project_file("kernels/input_transe_buf.cl"));
    const std::string other = directory.write("checkout/other.cl", make_twice_source("2"));
    EXPECT_THAT(run_clvet({"list", "--kernels", checkout}).out,
                HasSubstr("No contract tests 1 of the 3 entry points found:\n    twice  in " + other));
}

TEST_F(SourceOptions, AFusedVariantSeesTheCompilersMacros) {
    directory.write("own/twice.cl",
                    "#ifndef CHAR_BIT\n#define CHAR_BIT 2\n#endif\n" + make_twice_source("MODE == 1 ? CHAR_BIT : 2"));
    const ProcessResult result = run_with_manifest({"run", "--no-oclgrind", "--cases", "8"});
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("mode=1"), Not(HasSubstr("flaky"))));
}

}  // namespace
}  // namespace clvet::testing
