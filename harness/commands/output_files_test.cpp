#include <gmock/gmock.h>

#include "harness/report/json.hpp"
#include "harness/support/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// Runs shell commands in a directory with two reports, a copy of the kernels and the example manifests.
class OutputFiles : public ::testing::Test {
protected:
    OutputFiles() {
        for (const char* name : {"s1.json", "s2.json"}) {
            directory.write(name, read_project_file("harness/report/samples/format-1.json"));
        }
        directory.write("copy.cl", read_project_file("kernels/input_transe_buf.cl"));
        directory.write("notes.txt", "#define NOTE 1\n");
        std::filesystem::copy(CLVET_SOURCE_DIR "/examples/row_sum", directory.path() / "row_sum");
    }

    [[nodiscard]] ProcessResult run_script(const std::string& script) const {
        const std::string program_directory = std::filesystem::path(CLVET_PROGRAM).parent_path();
        return run_shell(format_text("cd {} && PATH={}:$PATH && {}", quote_shell_word(directory.path().string()),
                                     quote_shell_word(program_directory), script));
    }

    [[nodiscard]] std::string read_file(const std::string& name) const {
        return read_text(directory.path() / name, 1U << 20U);
    }

    /// The command must fail before it runs anything, and change no file.
    void expect_rejected(const std::string& arguments, const std::string& cause) const {
        const std::string list_hashes = "find . -type f | sort | xargs cksum";
        const std::string hashes = run_script(list_hashes).out;
        const ProcessResult result = run_script("clvet " + arguments);
        EXPECT_EQ(result.status, 2) << arguments;
        EXPECT_THAT(result.err, HasSubstr(cause)) << arguments;
        EXPECT_EQ(result.out, "") << arguments;
        EXPECT_EQ(run_script(list_hashes).out, hashes) << arguments;
    }

    TemporaryDirectory directory;
    std::string run = "run conv_transe_c4_c1 --kernels copy.cl --tier smoke ";
    std::string replay =
        "replay 'conv_transe_c4_c1 precision=fp32 n=1 c=1 h=1 w=1 left=0 right=0 lx=0 ly=0 lz=0 data=exact.1:0' ";
};

TEST_F(OutputFiles, AnInputIsRejectedAlsoThroughLinks) {
    ASSERT_EQ(run_script("ln -s copy.cl symbolic && ln s2.json hard && touch known.toml").status, 0);
    expect_rejected(run + "--json copy.cl", "--json would overwrite the input file");
    expect_rejected(run + "--html symbolic", "--html would overwrite the input file");
    expect_rejected(run + "--write-baseline copy.cl", "input file");
    expect_rejected(run + "--baseline known.toml --junit known.toml", "input file known.toml");
    expect_rejected("report s1.json s2.json --json hard", "input file s2.json");
    expect_rejected("run --manifest row_sum --json row_sum/clvet.toml", "input file");
    expect_rejected("mutate --kernels copy.cl --fates copy.cl", "input file");
    expect_rejected("init copy.cl --output symbolic", "input file copy.cl");
}

TEST_F(OutputFiles, TwoOutputsCannotShareAFile) {
    ASSERT_EQ(run_script("ln -s new dangling").status, 0);
    expect_rejected(run + "--json new --junit dangling", "cannot both write");
    expect_rejected(run + "--write-baseline new --html ./new", "cannot both write");
    expect_rejected("mutate --fates new --json new", "cannot both write");
    expect_rejected(replay + "--export . --html README.md", "cannot both write");
    expect_rejected(replay + "--export new --html new", "cannot both write");
}

TEST_F(OutputFiles, ContentOfAnotherFormatIsRejected) {
    directory.write("vectors/conv_transe_c4_c1.npz", "text");
    directory.write("project/README.md", "text");
    expect_rejected("report --junit s*.json", "s1.json, which exists and is not a JUnit report");
    for (const char* option : {"--json", "--html", "--write-baseline"}) {
        expect_rejected(run + option + " notes.txt", "notes.txt, which exists");
    }
    expect_rejected("mutate --fates notes.txt", "notes.txt, which exists");
    expect_rejected("init copy.cl --output notes.txt", "notes.txt, which exists");
    expect_rejected("golden record conv_transe_c4_c1 --dir vectors --update", "is not a golden file");
    expect_rejected(replay + "--export project", "README.md, which exists");
}

TEST_F(OutputFiles, AnEmptyFileOrAnEarlierReportIsReplacedAndKeepsItsMode) {
    const std::string write_reports = "clvet report s1.json --json r.json --junit r.xml --html r.html >/dev/null; ";
    const ProcessResult result =
        run_script("touch r.json r.xml r.html && chmod 640 r.*; " + write_reports + write_reports + "stat -c %a r.*");
    EXPECT_EQ(result.err, "");
    EXPECT_EQ(result.out, "640\n640\n640\n");
    EXPECT_THAT(read_file("r.xml"), HasSubstr("</testsuites>"));
}

TEST_F(OutputFiles, StandardOutputMayBeRedirectedToAFile) {
    EXPECT_EQ(run_script("{ echo first; clvet report s1.json --junit /dev/stdout; echo last; } >log").err, "");
    EXPECT_THAT(read_file("log"),
                AllOf(StartsWith("first\n"), HasSubstr("new finding"), HasSubstr("</testsuites>\nlast\n")));
}

TEST_F(OutputFiles, AClosedStandardOutputLosesNoReport) {
    // Descriptor 4 is a pipe whose only reader is closed.
    for (const char* redirection : {">&-", ">&4"}) {
        const ProcessResult result =
            run_script(format_text("rm -f pipe r.json && mkfifo pipe && exec 3<>pipe 4>pipe 3<&- && clvet {} "
                                   "--precision fp32 --json r.json {}",
                                   run, redirection));
        EXPECT_EQ(result.status, 0) << redirection << result.err;
        EXPECT_EQ(load_report(directory.path() / "r.json").rows.at(0).status(), Status::pass);
    }
}

TEST_F(OutputFiles, OneFailedWriteLosesNoOtherReport) {
    const ProcessResult result = run_script("clvet report s1.json --json /dev/full --html r.html");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("cannot write /dev/full"));
    EXPECT_THAT(read_file("r.html"), HasSubstr("</html>"));
}

TEST_F(OutputFiles, ReportPassesNoControlCharacterToTheTerminal) {
    const std::string controls = R"(\u001b[2J\u009b2J)";
    directory.write("s1.json", replace_first(replace_first(read_file("s1.json"), "was not written", controls),
                                             R"("incomplete": ")", R"("incomplete": ")" + controls));
    directory.write("s2.json", replace_first(read_file("s2.json"), "unwritten", controls));
    const ProcessResult result = run_script("clvet report s1.json --json /dev/stdout; clvet report s2.json");
    for (const std::string& text : {result.out, result.err}) {
        EXPECT_THAT(text, AllOf(HasSubstr("?[2J?2J"), Not(HasSubstr("\x1b")), Not(HasSubstr("\x9b"))));
    }
}

using ManifestCommands = OutputFiles;

TEST_F(ManifestCommands, EveryCommandAcceptsAManifest) {
    const std::string plan = " --tier smoke --cases 6 --precision fp32 --seed 1";
    for (const std::string& command : std::vector<std::string>{
             "list", "run --json run.json --write-baseline known.toml" + plan,
             "conform --device pocl --json conform.json" + plan, "report run.json",
             "report conform.json --recheck --device pocl", "golden record --dir vectors",
             "golden record --observed --from vectors --dir observed", "golden check --dir observed --bitwise",
             "golden diff observed observed", "mutate --sample 2 --fates fates.tsv" + plan,
             "mutate --sample 1 --fates fates.tsv" + plan}) {
        const ProcessResult result = run_script("clvet " + command + " --manifest row_sum");
        EXPECT_EQ(result.status, 0) << command << "\n" << result.out << result.err;
    }
    const ProcessResult result =
        run_script("sed -i 's/sum +=/sum -=/' row_sum/*.cl && clvet run --manifest row_sum" + plan +
                   " | sed -n 's/^ *replay *//p' | head -1 >replay.sh && sh -c \"$(cat replay.sh) --export repro\"");
    EXPECT_EQ(result.status, 1) << result.out << result.err;
    EXPECT_THAT(result.out, HasSubstr("wrote a reproducer"));
}

/// Drafts baselines for an edited copy of the layout kernels.
class WriteBaseline : public OutputFiles {
protected:
    [[nodiscard]] ProcessResult run_with_fault(const std::string& fault, const std::string& arguments) const {
        const std::string store = "output[(n * input_channel + c) * pixels + pixel] = ";
        directory.write("copy.cl", replace_first(read_project_file("kernels/input_transe_buf.cl"), store,
                                                 store + fault + " ? 42 : "));
        return run_script("clvet " + run + "--precision fp32 --cases 300 --no-oclgrind --seed 1 " + arguments);
    }
};

TEST_F(WriteBaseline, AConditionOnParametersLeavesOtherDefectsNew) {
    EXPECT_EQ(run_with_fault("batch == 3", "--write-baseline known.toml").status, 1);
    EXPECT_THAT(read_file("known.toml"), HasSubstr(R"(when = "n == 3")"));
    EXPECT_EQ(run_with_fault("batch == 3", "--baseline known.toml --write-baseline known.toml").status, 0);
    EXPECT_EQ(run_with_fault("1", "--baseline known.toml").status, 1);
}

TEST_F(WriteBaseline, AnEntryThatWouldCoverMostPassesIsNotWritten) {
    // The fault depends only on the data.
    const ProcessResult result = run_with_fault("(as_uint((float)input[0]) >> 31)", "--write-baseline known.toml");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.out, HasSubstr("no baseline entry was drafted for the wrong-value finding"));
    EXPECT_EQ(run_with_fault("1", "--baseline known.toml").status, 1) << read_file("known.toml");
}

TEST(CiExamples, SaveTheCacheWhenTheRunFails) {
    EXPECT_THAT(read_project_file("examples/ci/github.yml"),
                HasSubstr("actions/cache/save@v4\n        if: ${{ !cancelled() }}"));
    EXPECT_THAT(read_project_file("examples/ci/gitlab.yml"), HasSubstr("paths: [.cache]\n    when: always"));
}

}  // namespace
}  // namespace clvet::testing
