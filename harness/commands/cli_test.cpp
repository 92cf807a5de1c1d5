#include <gmock/gmock.h>

#include <set>
#include <sstream>

#include "harness/report/terminal.hpp"
#include "harness/source/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* copy_case =
    "conv_transe_c4_c1 precision=fp32 n=1 c=5 h=1 w=7 left=0 right=0 lx=0 ly=0 lz=0 data=exact.1:0";

/// The built-in copies, with a fault in the planar one that only a third image shows.
std::string make_faulty_source() {
    return replace_first(read_project_file("kernels/input_transe_buf.cl"),
                         "output[(n * input_channel + c) * pixels + pixel] = ",
                         "output[(n * input_channel + c) * pixels + pixel] = n == 2 ? 0 : ");
}

std::string make_entry(const std::string& condition, const std::string& witness_batch = "3") {
    return format_text(
        "[[defect]]\nkernel = \"conv_transe_c4_c1\"\nkinds = \"wrong-value\"\nwhen = \"{}\"\nreason = \"third "
        "image\"\nwitness = \"{}\"\n",
        condition, replace_first(copy_case, "n=1", "n=" + witness_batch));
}

ProcessResult run_copy_kernel(const std::string& kernels, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.begin(), {"run", "conv_transe_c4_c1", "--kernels", kernels, "--precision", "fp32",
                                         "--seed", "1", "--cases", "200"});
    return run_clvet(arguments);
}

/// What follows a label on each line that has it.
std::set<std::string> find_labelled_lines(const ProcessResult& result, const std::string& label) {
    std::set<std::string> found;
    std::istringstream lines(result.out);
    for (std::string word, rest; lines >> word && std::getline(lines, rest);) {
        if (word == label) {
            found.insert(rest.substr(rest.find_first_not_of(' ')));
        }
    }
    return found;
}

void expect_input_error(const ProcessResult& result, const std::string& cause) {
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
}

TEST(Cli, RejectsInvalidUsageAndSourcesInOneLine) {
    const TemporaryDirectory directory;
    const std::string source = read_project_file("kernels/input_transe_buf.cl");
    expect_input_error(run_clvet({}), "name a command");
    expect_input_error(run_clvet({"run", "--tier", "quick"}), "--tier: needs one of");
    expect_input_error(run_clvet({"run", "--cases", "0"}), "--cases: needs a number");
    expect_input_error(run_clvet({"run", "--seed", "-1"}), "--seed: needs a number");
    expect_input_error(run_clvet({"run", "--shard", "3"}), "--shard: needs I/N");
    expect_input_error(run_clvet({"run", "--kernels", ""}), "--kernels: needs a path");
    expect_input_error(run_clvet({"run", "--sub-group-size", "24"}), "needs a power of two");
    expect_input_error(run_clvet({"run", "--profile", "mail"}), "needs generic|adreno|mali|intel or a file");
    expect_input_error(run_clvet({"run", "gemm_cnov"}), "did you mean 'gemm_conv'");
    expect_input_error(run_clvet({"run", "--device", "abacus"}), "no device matches 'abacus'");
    expect_input_error(run_clvet({"run", "--json", directory.path() / "no/report.json"}), "cannot write");
    expect_input_error(run_clvet({"run", "gemm_conv", "--precision", "fp64"}),
                       "none of these kernels has precision fp64");
    expect_input_error(run_copy_kernel(directory.path() / "missing.cl"), "No such file");
    expect_input_error(run_copy_kernel(directory.write("other.cl", "__kernel void other() {}")),
                       "no entry point that clvet knows");
    expect_input_error(run_copy_kernel(directory.write("big.cl", source + std::string(max_source_bytes, ' '))),
                       "limit of 16 MiB");
    expect_input_error(
        run_copy_kernel(directory.write("half.cl", replace_first(source, "conv_transe_c4_c16", "renamed"))),
        "lacks the entry point conv_transe_c4_c16; clvet's contract is that of MNN 3.2.0 to 3.6.3");
    expect_input_error(run_copy_kernel(directory.write(
                           "more.cl", replace_first(source, "int input_pad_right)", "int input_pad_right, int more)"))),
                       "it has 13 arguments");
    expect_input_error(
        run_copy_kernel(directory.write("swap.cl", replace_first(source, "int input_pad_left, int input_pad_right",
                                                                 "int input_pad_right, int input_pad_left"))),
        "argument 10 is");
    expect_input_error(run_copy_kernel(directory.write("type.cl", replace_first(source, "int batch", "float batch"))),
                       "argument 8 is 'float batch'");
    const std::string program = quote_shell_word(CLVET_PROGRAM);
    expect_input_error(
        run_shell("OCL_ICD_VENDORS=" + directory.path().string() + " OCL_ICD_FILENAMES= " + program + " run"),
        "no OpenCL device");
    expect_input_error(run_shell("CLVET_SIMULATOR_LIBRARY= " + program + " run"), "--no-oclgrind");
}

TEST(Cli, ASimulatorThatCannotLoadIsNoDeviceUnderTest) {
    const TemporaryDirectory directory;
    const std::string command =
        format_text("OCL_ICD_VENDORS=pocl.icd CLVET_SIMULATOR_LIBRARY={} {} ",
                    quote_shell_word(directory.write("simulator.so", "")), quote_shell_word(CLVET_PROGRAM));
    const std::string json = directory.path() / "report.json";
    const ProcessResult result =
        run_shell(command + "conform conv_transe_c4_c1 --precision fp32 --cases 2 --json " + quote_shell_word(json));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("simulator.so is not usable"));
    EXPECT_THAT(read_text(json, std::size_t{1} << 20U),
                ::testing::Not(::testing::ContainsRegex(R"("device": "[^"]*simulator\.so")")));
    expect_input_error(run_shell(command + "exec -- true"), "file too short");
}

TEST(Cli, RejectsInvalidCasesAndBaselinesInOneLine) {
    const TemporaryDirectory directory;
    const auto replay_edited = [](std::string_view from, std::string_view to) {
        return run_clvet({"replay", replace_first(copy_case, from, to)});
    };
    expect_input_error(replay_edited("left=", "lfet="), "no parameter 'lfet'; did you mean 'left'");
    expect_input_error(replay_edited("c=5", "c=five"), "'c' must be a whole number");
    expect_input_error(replay_edited("c=5 ", ""), "lacks 'c'");
    expect_input_error(replay_edited("exact.1", "exact.2"), "fill version 2");
    expect_input_error(replay_edited("lx=0", "lx=2"), "outside the domain");
    expect_input_error(replay_edited("n=1 c=5 h=1 w=7", "n=999999 c=999999 h=999999 w=999999"), "too large");

    const auto run_with_baseline = [&](const std::string& baseline) {
        return run_clvet({"run", "--baseline", directory.write("known.toml", baseline)});
    };
    expect_input_error(run_with_baseline(replace_first(make_entry("n > 2"), "kinds", "knids")),
                       "known.toml:3: knids: unknown key; did you mean 'kinds'");
    expect_input_error(run_with_baseline(replace_first(make_entry("n > 2"), "wrong-value", "wrong")),
                       "known.toml:3: kinds: unknown kind");
    expect_input_error(run_with_baseline(make_entry("leftovr > 2")),
                       "known.toml:4: when: unknown name 'leftovr'; did you mean 'leftover'");
    expect_input_error(run_with_baseline(make_entry("n = 3")), "write '=='");
    expect_input_error(run_with_baseline(make_entry("n > 3")), "known.toml:6: witness: the case does not meet");
    expect_input_error(run_with_baseline("format = 2"), "reads format 1 only");
    expect_input_error(run_with_baseline("[[defect]\n"), "known.toml:1:");
}

TEST(Cli, AFileWithBomAndCrlfGivesTheSameFindingAndAFailingReplayCommand) {
    const TemporaryDirectory directory;
    std::string saved = "\xEF\xBB\xBF// caf\xE9\r\n";
    for (const char character : make_faulty_source()) {
        saved += character == '\n' ? std::string("\r\n") : std::string(1, character);
    }
    const ProcessResult clean = run_copy_kernel(directory.write("input_transe_buf.cl", make_faulty_source()));
    const ProcessResult with_bom = run_copy_kernel(directory.write("mes données/it's a $copy.txt", saved),
                                                   {"--json", directory.path() / "report.json"});
    EXPECT_EQ(with_bom.status, 1);
    EXPECT_THAT(find_labelled_lines(with_bom, "smallest"),
                ::testing::ElementsAre(replace_first(copy_case, "n=1 c=5 h=1 w=7", "n=3 c=1 h=1 w=1")));
    EXPECT_EQ(find_labelled_lines(with_bom, "smallest"), find_labelled_lines(clean, "smallest"));
    EXPECT_THAT(read_text(directory.path() / "report.json", max_source_bytes), HasSubstr(R"("status": "fail")"));
    ASSERT_EQ(find_labelled_lines(with_bom, "replay").size(), 1);
    EXPECT_EQ(run_shell("cd / && " + *find_labelled_lines(with_bom, "replay").begin()).status, 1);
    EXPECT_EQ(run_clvet({"replay", *find_labelled_lines(with_bom, "smallest").begin()}).status, 0);
}

TEST(Cli, SimulatorOptionsAreInTheReplayCommandAndTheReport) {
    const TemporaryDirectory directory;
    const ProcessResult result =
        run_copy_kernel(directory.write("faulty.cl", make_faulty_source()),
                        {"--profile", "mali", "--sub-group-size", "016", "--no-oclgrind", "--json", "/dev/stdout"});
    EXPECT_THAT(find_labelled_lines(result, "replay"),
                ::testing::ElementsAre(HasSubstr(" --profile mali --sub-group-size 16")));
    EXPECT_THAT(result.out, HasSubstr("cases 200, profile mali, sub-group-size 16"));
}

TEST(Cli, OneBuildErrorIsOneFindingAtTheUsersOwnLine) {
    const TemporaryDirectory directory;
    const std::string source = read_project_file("kernels/input_transe_buf.cl");
    const auto line = std::ranges::count(source, '\n') + 1;
    const ProcessResult result =
        run_clvet({"run", "--kernels", directory.write("mine.cl", source + "int broken = nothing;\n"), "--precision",
                   "fp16", "--tier", "smoke"});
    EXPECT_EQ(result.status, 1);
    EXPECT_EQ(find_labelled_lines(result, "build:").size(), 1);
    EXPECT_THAT(result.out, HasSubstr(format_text("mine.cl:{}:", line)));
}

TEST(Cli, ABuildErrorInOneVariantIsReportedThoughVariantsShareBuilds) {
    const TemporaryDirectory directory;
    // In one program, the variants with RELU would define this function for those with RELU6.
    const std::string source =
        "#ifdef RELU\nint callee(void) { return 1; }\n#endif\n#ifdef RELU6\nint caller(void) { return callee(); "
        "}\n#endif\n";
    const ProcessResult result = run_clvet(
        {"run", "--kernels", directory.write("gemv.cl", source + read_project_file("kernels/gemv_conv1x1_buf.cl")),
         "--precision", "fp32", "--tier", "smoke", "--no-oclgrind", "--seed", "1"});
    EXPECT_THAT(find_labelled_lines(result, "smallest"), ::testing::ElementsAre(HasSubstr("act=relu6")));
}

TEST(Cli, ABaselineCoversOnlyItsOwnDefect) {
    const TemporaryDirectory directory;
    const std::string faulty = directory.write("faulty.cl", make_faulty_source());
    const ProcessResult known =
        run_copy_kernel(faulty, {"--baseline", directory.write("all.toml", make_entry("n >= 3"))});
    EXPECT_EQ(known.status, 0) << known.out;
    EXPECT_THAT(known.out, HasSubstr("known wrong-value: third image"));

    // Shrinking must not move from the new failure into the known one.
    const ProcessResult narrow =
        run_copy_kernel(faulty, {"--baseline", directory.write("narrow.toml", make_entry("n == 3"))});
    EXPECT_EQ(narrow.status, 1);
    EXPECT_THAT(find_labelled_lines(narrow, "smallest"), ::testing::ElementsAre(HasSubstr("n=4 c=1 h=1 w=1")));

    const ProcessResult fixed =
        run_copy_kernel(directory.write("fixed.cl", read_project_file("kernels/input_transe_buf.cl")),
                        {"--baseline", directory.path() / "all.toml"});
    EXPECT_EQ(fixed.status, 0);
    EXPECT_THAT(fixed.out, HasSubstr("fixed, so its baseline entry can go: third image"));
}

TEST(Cli, AKnownRaceCoversWrongValuesOnRealDevicesOnly) {
    const TemporaryDirectory directory;
    const std::string racy = directory.write(
        "racy.cl",
        replace_first(make_faulty_source(), "FLOAT lanes[4];", "FLOAT lanes[4]; volatile FLOAT racy = output[0];"));
    const std::string race =
        directory.write("race.toml", replace_first(make_entry("1"), "kinds =", "kinds = 'race'\ndevice_kinds ="));
    EXPECT_EQ(run_copy_kernel(racy, {"--baseline", race, "--no-oclgrind"}).status, 0);
    const ProcessResult simulated = run_copy_kernel(racy, {"--baseline", race});
    EXPECT_EQ(simulated.status, 1);
    EXPECT_THAT(find_labelled_lines(simulated, "smallest"), ::testing::ElementsAre(HasSubstr("n=3 c=1 h=1 w=1")));
}

TEST(Cli, TwoFaultsOfOneKindAreTwoFindingsForAnyJobCount) {
    const TemporaryDirectory directory;
    const std::string two = directory.write(
        "two.cl", replace_first(make_faulty_source(), "n == 2 ?", "input_channel % 4 == 3 || input_pad_left > 0 ?"));
    const ProcessResult result = run_copy_kernel(two, {"--jobs", "1"});
    EXPECT_THAT(find_labelled_lines(result, "smallest"),
                ::testing::ElementsAre(HasSubstr("c=1 h=1 w=1 left=1"), HasSubstr("c=3 h=1 w=1 left=0")));
    EXPECT_EQ(find_labelled_lines(result, "class"),
              find_labelled_lines(run_copy_kernel(two, {"--jobs", "3"}), "class"));
}

TEST(Cli, FindsKernelsInACheckoutAndSaysWhenTheGeneratedCopyIsStale) {
    const TemporaryDirectory directory;
    const std::filesystem::path cl_directory = "source/backend/opencl/execution/cl";
    directory.write("a/other_copies.cl", make_faulty_source());
    directory.write(cl_directory / "input_transe_buf.cl", read_project_file("kernels/input_transe_buf.cl"));
    std::string copy = "const char* input_transe_buf =\n";
    std::istringstream lines(read_project_file("kernels/input_transe_buf.cl"));
    for (std::string line; std::getline(lines, line);) {
        copy += "\"" + line + "\\n\"\n";
    }
    directory.write(cl_directory / "input_transe_buf_mnn_cl.cpp", copy);
    const ProcessResult up_to_date = run_copy_kernel(directory.path());
    EXPECT_EQ(up_to_date.status, 0);
    EXPECT_THAT(up_to_date.out, Not(HasSubstr("is stale")));
    directory.write(cl_directory / "input_transe_buf_mnn_cl.cpp", replace_first(copy, "c % 4", "c % 2"));
    EXPECT_THAT(run_copy_kernel(directory.path()).out, HasSubstr("input_transe_buf_mnn_cl.cpp is stale"));
    expect_input_error(run_clvet({"run", "gemm_conv", "--kernels", directory.path()}), "no source for gemm_conv");
}

TEST(Cli, ASignalLeavesNoWorkerAndAnIncompleteReport) {
    for (const char* signal : {"TERM", "INT"}) {
        const TemporaryDirectory directory;
        const ProcessResult result =
            run_shell(format_text(R"(cd {}; {} run 'conv_*' --time 500s --json report.json >log &
            until [ -s log ] && workers=$(cat /proc/$!/task/$!/children) && [ -n "$workers" ]; do sleep 0.1; done
            kill -{} $!; wait $!; status=$?
            for worker in $workers; do [ ! -e /proc/$worker ] || echo "still running"; done
            cat report.json; exit $status)",
                                  directory.path().string(), quote_shell_word(CLVET_PROGRAM), signal));
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.out, HasSubstr(R"("complete": false)"));
        EXPECT_THAT(result.out, Not(HasSubstr("still running")));
    }
}

}  // namespace
}  // namespace clvet::testing
