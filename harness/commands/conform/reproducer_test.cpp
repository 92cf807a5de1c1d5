#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "harness/executor/discovery.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

/// Exports a case of the directory's manifest, and runs the reproducer on the simulator.
testing::ProcessResult run_exported_case(const testing::TemporaryDirectory& directory, const std::string& case_line) {
    return testing::run_shell(
        format_text("cd {} && {} replay '{}' --manifest . --device 'clvet simulator' --export repro >&2\n"
                    "cd repro && " CLVET_C_COMPILER
                    " -Wall -Wextra -Werror -o repro repro.c -lOpenCL && OCL_ICD_VENDORS={} ./repro",
                    quote_shell_word(directory.path().string()), quote_shell_word(CLVET_PROGRAM), case_line,
                    quote_shell_word(find_simulator_library())));
}

/// For a copy kernel with this element type and body.
testing::ProcessResult run_copy_reproducer(const std::string& type, const std::string& body) {
    const std::string integer_range = type == "short" ? ", range = [-30000, -1]" : ", range = [128, 255]";
    const testing::TemporaryDirectory directory;
    directory.write("kernel.cl", format_text("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                                             "kernel void copy(global const {0}* x, global {0}* y) {{\n"
                                             "const int i = get_global_id(0); {1} }}\n",
                                             type, body));
    const char* const precision = type == "half" ? "fp16" : "fp32";
    directory.write("clvet.toml", format_text(R"toml(source = "kernel.cl"
kernel = "copy"
precisions = ["{0}"]
global = ["n"]
arguments = [{{ name = "x", type = "{1}", shape = ["n"]{2} }}, {{ name = "y", type = "{1}", shape = ["n"] }}]
parameters.n = {{ max = 100 }}
reference = {{ output = "y(i)", term = "x(i)" }}
)toml",
                                              precision, type, type == "half" ? "" : integer_range));
    return run_exported_case(directory, format_text("copy precision={} n=9 data=exact.1:0", precision));
}

class Reproducer : public ::testing::Test {
protected:
    void SetUp() override {
        if (find_simulator_library().empty()) {
            GTEST_SKIP() << "the simulator is not built";
        }
    }
};

TEST_F(Reproducer, ChecksHalfAndIntegerOutputs) {
    for (const char* type : {"half", "uchar", "short"}) {
        const auto correct = run_copy_reproducer(type, "y[i] = x[i];");
        EXPECT_EQ(correct.status, 0) << type << correct.out << correct.err;
    }
    EXPECT_THAT(run_copy_reproducer("uchar", "y[i] = i == 8 ? 1 : x[i];").out,
                ::testing::HasSubstr("FAULT: y[8] is 1, expected"));
}

TEST_F(Reproducer, ChecksFieldsAndAcceptsScratchAndAnyOrderOfTies) {
    const auto run_reproducer = [](const std::string& divisor) {
        const testing::TemporaryDirectory directory;
        directory.write("k.cl", R"(typedef struct { int last; float third; } Block;
            kernel void k(global const float* x, global float* work, global Block* y) {
                work[0] = x[1];
                y->last = 1;
                y->third = work[0] / )" +
                                    divisor + "; }");
        directory.write("clvet.toml", R"toml(source = "k.cl"
            kernel = "k"
            global = [1]
            arguments = [{name = "x", shape = [2], range = [1, 1]}, {name = "work", shape = [1], scratch = true},
                         {name = "y", shape = [1], fields = ["int last", "float third"]}]
            reference = [{use = "argmax", input = "x", output = "last"}, {output = "third(i)", term = "x(1) / 3"}])toml");
        return run_exported_case(directory, "k precision=fp32 data=exact.1:0");
    };
    const testing::ProcessResult correct = run_reproducer("3");
    EXPECT_EQ(correct.status, 0) << correct.out << correct.err;
    EXPECT_THAT(run_reproducer("4").out, ::testing::HasSubstr("FAULT: y[4] is 0.25, expected 0.333"));
}

TEST_F(Reproducer, ReportsTheSimulatorsFindings) {
    const auto result = run_copy_reproducer("half", "y[i] = x[i]; half unused = x[i + 1];");
    EXPECT_EQ(result.status, 1) << result.err;
    EXPECT_THAT(result.out, ::testing::HasSubstr("out-of-bounds"));
}

}  // namespace
}  // namespace clvet
