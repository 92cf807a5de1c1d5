// The program's process, and the exit status.
#include "harness/commands/exec/testing/exec_fixture.hpp"

namespace clvet::testing {
namespace {

TEST_F(Exec, PassesArgumentsAndStreamsThrough) {
    const ProcessResult result = run_command(format_text(
        R"(echo in | clvet exec -- sh -c 'cat; printf "<%s>" "$@"; echo own >&2; host {}' sh '[a,b]' '' -- --json ++)",
        correct_steps));
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_EQ(result.out, "in\n<[a,b]><><--><--json><++>");
    EXPECT_THAT(result.err, ::testing::StartsWith("own\n"));
    EXPECT_THAT(result.err, HasSubstr("0 new findings: 1 pass"));
}

TEST_F(Exec, HidesOtherDevicesAndPresentsTheProfile) {
    directory.write("list.py", R"(import ctypes
loader = ctypes.CDLL("libOpenCL.so")
count, platform, device, name = ctypes.c_uint(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.create_string_buffer(99)
loader.clGetPlatformIDs(1, ctypes.byref(platform), ctypes.byref(count))
loader.clGetDeviceIDs(platform, ctypes.c_ulong(4), 1, ctypes.byref(device), None)
loader.clGetDeviceInfo(device, 0x102B, ctypes.c_size_t(99), name, None)
print(count.value, name.value.decode())
)");
    const ProcessResult result =
        run_command("OCL_ICD_FILENAMES=libpocl.so.2 clvet exec --profile mali -- /usr/bin/python3 list.py");
    EXPECT_EQ(result.out, "1 Mali-G610 r0p0\n");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("the program launched no kernel"));
}

TEST_F(Exec, FailsIfTheProgramFails) {
    const ProcessResult result = run_command("clvet exec --write-baseline b.toml --json r.json -- sh -c 'exit 3'");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("the program ended with exit status 3"));
    EXPECT_EQ(run_command("clvet report r.json").status, 1);
    directory.write("all.toml", "[[defect]]\nkernel = '*'\nkinds = 'crash'\nreason = 'any'\n");
    EXPECT_EQ(run_command("clvet exec --baseline all.toml -- false").status, 1);
}

TEST_F(Exec, KeepsTheFindingsBeforeACrash) {
    const ProcessResult result = run_steps(format_text("{} kill", faulty_steps), "--kernels .");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(list_positions(), ElementsAre("crash :0", "out-of-bounds k.cl:3"));
    EXPECT_THAT(result.err, HasSubstr("SIGKILL"));
}

TEST_F(Exec, AddsUpAllProcesses) {
    run_steps(format_text("{} fork launch:8:4", faulty_steps));
    ASSERT_EQ(report.rows.size(), 1U);
    EXPECT_EQ(report.rows[0].cases, 3);
    ASSERT_EQ(list_findings().size(), 1U);
    EXPECT_EQ(list_findings()[0].cases, 3);
}

TEST_F(Exec, IsIncompleteIfAProcessOutlivesTheProgram) {
    const ProcessResult result = run_command(format_text(
        "mkfifo launched && clvet exec -- sh -c 'host {} read block >launched & echo $! >pid; head -1 launched'; "
        "status=$?; kill $(cat pid); exit $status",
        correct_steps));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("still used the simulator"));
}

TEST_F(Exec, ForwardsSignals) {
    const auto send_signal = [&](std::string_view name, std::string_view trap) {
        return run_command(format_text("clvet exec -- sh -c '{} host {}; kill -{} $PPID; while :; do sleep 0.05; done'",
                                       trap, correct_steps, name));
    };
    const ProcessResult handled = send_signal("USR1", R"(trap "echo handled; exit 0" USR1;)");
    EXPECT_EQ(handled.out, "handled\n");
    EXPECT_EQ(handled.status, 0) << handled.err;
    const ProcessResult interrupted = send_signal("TERM", "");
    EXPECT_EQ(interrupted.status, 2);
    EXPECT_THAT(interrupted.err, HasSubstr("interrupted"));
    EXPECT_THAT(interrupted.err, HasSubstr("1 pass"));
}

TEST_F(Exec, RejectsBadInputBeforeItRuns) {
    directory.write("bad.toml", "[[defect]]\nkernel = 'k'\nkinds = 'race'\nlines = 'x'\nreason = 'r'\n");
    for (const auto& [arguments, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "name the program after '--'"},
             {"touch ran", "put '--' before the program"},
             {"-- ./missing", "cannot run ./missing: No such file"},
             {"--profile mali --sub-group-size 64 -- touch ran", "no sub-group size 64"},
             {"--baseline bad.toml -- touch ran", "did you mean 'line'"},
             {"--kernels bin -- touch ran", "has no .cl"},
             {"--coverage k.cl -- touch ran", "would overwrite k.cl"},
             {"--export k.cl -- touch ran", "k.cl"},
         }) {
        const ProcessResult result = run_command("clvet exec " + arguments);
        EXPECT_EQ(result.status, 2) << arguments;
        EXPECT_THAT(result.err, HasSubstr(cause));
    }
    EXPECT_FALSE(std::filesystem::exists(directory.path() / "ran"));
}

TEST_F(Exec, JournalDoesNotGrowWithLaunches) {
    const ProcessResult result =
        run_command(format_text("for count in 10 5000; do clvet exec --export out -- sh -c \"host {}:$count; cat "
                                "\\$CLVET_JOURNAL_DIRECTORY/??????.* | wc -c\"; done | uniq | wc -l",
                                faulty_steps));
    EXPECT_EQ(result.out, "1\n");
    EXPECT_THAT(result.err, HasSubstr("5000 times in 5000 launches"));
}

}  // namespace
}  // namespace clvet::testing
