// Findings, baselines and reproducers.
#include "harness/commands/exec/testing/exec_fixture.hpp"

namespace clvet::testing {
namespace {

TEST_F(Exec, GroupsByLineAndKeepsTheSmallestLaunch) {
    const ProcessResult result = run_steps(
        "build:k.cl kernel:shift buffer:64 buffer:62 launch:64:4 kernel:shift buffer:4 buffer:4 launch:4:2 "
        "build:k.cl:-DOTHER kernel:shift buffer:8 buffer:8 launch:8:4 launch:4:4",
        "--kernels k.cl --junit r.xml");
    EXPECT_EQ(result.status, 1);
    ASSERT_THAT(list_positions(), ElementsAre("out-of-bounds k.cl:3"));
    const Finding finding = list_findings()[0];
    EXPECT_EQ(finding.case_line, "shift global=4 local=2 sub-group=16 y=buffer(16) x=buffer(16)");
    EXPECT_EQ(finding.cases, 3);
    EXPECT_EQ(finding.occurrences, 5);
    EXPECT_EQ(report.rows[0].cases, 4);
    EXPECT_EQ(report.rows[0].variants, 2);
    EXPECT_THAT(read_file("r.xml"), HasSubstr("k.cl:3: y[i] = x[i + 1];"));
    EXPECT_EQ(result.out, "");
}

TEST_F(Exec, ReportsUninitialisedResultsOnlyIfTheHostReadsThem) {
    const std::string steps = "build:k.cl kernel:shift buffer:8 fresh:9 launch:8:4";
    EXPECT_EQ(run_steps(steps).status, 0);
    EXPECT_EQ(run_steps(steps + " read", "--kernels . --export out").status, 1);
    ASSERT_THAT(list_positions(), ElementsAre("uninitialised k.cl:3"));
    EXPECT_THAT(run_command(replace_first(list_findings()[0].replay, "cc -o", CLVET_C_COMPILER " -o")).out,
                HasSubstr("FAULT: clvet simulator: error: uninitialised"));
}

TEST_F(Exec, ReportsCallsThatTheProgramIgnores) {
    for (const auto& [steps, message] : std::vector<std::pair<std::string, std::string>>{
             {"buffer:8 buffer:9 int:1 launch:8:4", "clSetKernelArg gave CL_INVALID_ARG_INDEX"},
             {"buffer:8 short:1", "clSetKernelArg gave CL_INVALID_ARG_SIZE"},
             {"buffer:8 launch:8:4", "argument 1 (x) is not set"},
             {"buffer:8 buffer:9 release launch:8:4", "argument 1 (x) refers to a released object"},
             {"buffer:8 buffer:9 launch:8:3", "CL_INVALID_WORK_GROUP_SIZE"},
         }) {
        EXPECT_EQ(run_steps("build:k.cl kernel:shift " + steps).status, 1) << steps;
        ASSERT_THAT(list_positions(), ElementsAre("api-error :0")) << steps;
        EXPECT_EQ(report.rows[0].kernel, "shift");
        EXPECT_THAT(list_findings()[0].fault.message, HasSubstr(message));
    }
    EXPECT_EQ(run_steps(format_text("query {}", correct_steps)).status, 0);
}

TEST_F(Exec, BaselinesTheErrorsOfATuner) {
    directory.write("broken.cl", "kernel void broken() { undeclared(); }");
    const std::string steps = format_text("build:broken.cl {} launch:8:3 launch:8:5", correct_steps);
    EXPECT_EQ(run_steps(steps, "--write-baseline b.toml").status, 1);
    EXPECT_THAT(list_positions(), ElementsAre("build :0", "api-error :0"));
    EXPECT_EQ(run_steps(steps + " launch:8:7", "--baseline b.toml").status, 0);
    EXPECT_EQ(run_steps(steps + " release launch:8:4", "--baseline b.toml").status, 1);
    EXPECT_EQ(run_steps("build:broken.cl", "--baseline b.toml").status, 2);
    EXPECT_EQ(run_command("clvet report r.json").status, 2);
}

TEST_F(Exec, BaselineEntryOfAMissingKernelCoversOnlyThatName) {
    run_steps(format_text("{} kernel:optional", correct_steps), "--write-baseline b.toml");
    EXPECT_EQ(run_steps(format_text("{} kernel:optional", correct_steps), "--baseline b.toml").status, 0);
    EXPECT_EQ(run_steps(format_text("{} kernel:optional kernel:shfit", correct_steps), "--baseline b.toml").status, 1);
}

TEST_F(Exec, BaselineEntrySurvivesEditsAndCoversOnlyItsLine) {
    run_steps(faulty_steps, "--write-baseline b.toml");
    const std::string first_draft = read_file("b.toml");
    run_steps(faulty_steps, "--write-baseline b.toml");
    EXPECT_EQ(read_file("b.toml"), first_draft);
    const std::string edited =
        "void other(global int* y, global int* x, int i) {\n    y[i] = x[i + 1];\n}\n" +
        replace_first(std::string(shift_source), "y[i] = x[i + 1];", "\n\ty[i]=x[i+1]; // Known.\r");
    directory.write("k.cl", edited);
    EXPECT_EQ(run_steps(faulty_steps, "--baseline b.toml").status, 0);
    EXPECT_EQ(report.rows[0].status(), Status::known);
    // Another argument on the same line, and then an equal line.
    EXPECT_EQ(run_steps("build:k.cl kernel:shift buffer:7 buffer:8 launch:8:4", "--baseline b.toml").status, 1);
    directory.write("k.cl", replace_first(edited, "// Known.", "\ny[i] = x[i + 1];"));
    EXPECT_EQ(run_steps(faulty_steps, "--baseline b.toml").status, 1);
    EXPECT_EQ(list_findings().size(), 2U);
    EXPECT_EQ(run_command("clvet run batchedCdotc --cases 1 --tier smoke --device 'clvet simulator' --baseline b.toml")
                  .status,
              0);
}

TEST_F(Exec, ReportsAHangAndContinues) {
    directory.write("h.cl",
                    "kernel void spin(global int* y) {\n"
                    "    while (y[0] == 0) {\n"
                    "        for (int i = 0; i < 3; ++i) barrier(CLK_LOCAL_MEM_FENCE);\n"
                    "    }\n"
                    "}\n"
                    "kernel void jump(global int* y) {\n"
                    "    if (y[1]) goto b; a: y[2]++; b: if (y[0] == 0) goto a;\n"
                    "}\n");
    const ProcessResult result = run_steps(
        format_text("build:h.cl kernel:spin buffer:4 launch:8:4:50 kernel:jump buffer:4 launch:1:1 {}", faulty_steps),
        "--timeout 0.2s --kernels .");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(list_positions(), ElementsAre("hang h.cl:7", "out-of-bounds k.cl:3", "hang h.cl:2"));
    EXPECT_EQ(report.rows[2].count_skipped_cases(), 47);
}

TEST_F(Exec, IsIncompleteIfTheSimulatorCannotRunAKernel) {
    directory.write("u.cl", "void __attribute__((overloadable)) missing(int);\nkernel void call() { missing(1); }");
    const ProcessResult result = run_steps(format_text("{} build:u.cl kernel:call launch:1:1", correct_steps));
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(list_findings(), IsEmpty());
    EXPECT_THAT(result.err, HasSubstr("call was not fully checked"));
}

TEST_F(Exec, ExportsReproducersOfTheStateBeforeTheLaunch) {
    directory.write("include/step.h", "#pragma once\nint get_step(int x) { return x; }\n");
    directory.write(
        "k.cl",
        "#include \"step.h\"\n#include \"step.h\"\n"
        "kernel void walk(global int* y, global int* view, read_only image2d_t image, sampler_t sampler, int n) {\n"
        "    const int first = y[32];\n"
        "    view[0] = 0;\n"
        "    y[first + read_imagei(image, sampler, (int2)(1, 1)).x + get_step(n)] = y[32];\n"
        "}\n");
    run_steps("build:k.cl:-Iinclude kernel:walk buffer:64 view:32:8 image:3:2 sampler int:28 launch:1:1",
              "--export out --kernels k.cl");
    ASSERT_THAT(list_positions(), ElementsAre("out-of-bounds k.cl:6"));
    std::filesystem::remove_all(directory.path() / "include");
    const ProcessResult simulated =
        run_command(replace_first(list_findings()[0].replay, "cc -o", CLVET_C_COMPILER " -Wall -Wextra -Werror -o"));
    EXPECT_EQ(simulated.status, 1) << simulated.err;
    EXPECT_THAT(simulated.out, HasSubstr("y[64]"));
    const ProcessResult on_pocl = run_command("cd out/walk-out-of-bounds-6 && ./repro Portable");
    EXPECT_EQ(on_pocl.status, 1) << on_pocl.out;
    const ProcessResult repaired =
        run_command("cd out/walk-out-of-bounds-6 && sed -i 's/get_step(n)/0/' kernel.cl && ./repro Portable");
    EXPECT_EQ(repaired.status, 0) << repaired.out;
}

TEST_F(Exec, LocatesAndExportsFindingsOfLinkedPrograms) {
    directory.write("a.cl",
                    "int load(global int* x, int i);\nkernel void call(global int* y) { y[0] = load(y, 8); }\n");
    directory.write("b.cl", "\n\n\nint load(global int* x, int i) { return x[i]; }\n");
    run_steps("link:a.cl:b.cl kernel:call buffer:8 launch:1:1", "--kernels . --export out");
    ASSERT_THAT(list_positions(), ElementsAre("out-of-bounds b.cl:4"));
    EXPECT_EQ(report.rows[0].source, "a.cl");
    EXPECT_THAT(run_command(replace_first(list_findings()[0].replay, "cc -o", CLVET_C_COMPILER " -o")).out,
                HasSubstr("out-of-bounds"));
}

TEST_F(Exec, ThreadsChangeNoResult) {
    // Each launch is long enough to start the other threads before its faulty work-groups.
    directory.write("t.cl", R"(#define START const int i = get_global_id(0), l = get_local_id(0); uint sum = i; \
                for (int k = 0; k < 200; ++k) sum = sum * 31 + k;
kernel void reverse(global uint* y) { START local uint t[32]; t[l] = sum; barrier(CLK_LOCAL_MEM_FENCE); y[i] = t[31 - l]; }
kernel void overrun(global uint* y) { START y[i + 9000] = sum; }
kernel void collide(global uint* y) { START y[i == 32767 ? 20000 : i] = sum; }
kernel void observe(global uint* y) { START y[i] = sum + (i == 20000 ? y[32767] : 0); }
kernel void count(global uint* y) { START y[1 + atomic_inc(y) % 32767] = sum; }
kernel void stale(global uint* y) { START uint t[4]; t[0] = sum; y[i] = t[i > 30000 ? l % 4 : 0]; }
kernel void print(global uint* y) { START if (i % 8000 == 7999) printf("%u\n", sum); }
)");
    std::string steps = "build:t.cl";
    for (const char* kernel : {"reverse", "overrun", "collide", "observe", "count", "stale", "print"}) {
        steps += format_text(" kernel:{} buffer:32768 launch:32768:32 read", kernel);
    }
    const auto describe_run = [&](int thread_count) {
        const ProcessResult result =
            run_steps(steps, format_text("--kernels . --coverage c.info --jobs {}", thread_count));
        return result.out + result.err.substr(0, result.err.rfind(" launches in")) + read_file("c.info");
    };
    const std::string expected = describe_run(1);
    EXPECT_THAT(list_positions(), ::testing::IsSupersetOf(
                                      {"race t.cl:5", "race t.cl:6", "out-of-bounds t.cl:4", "uninitialised t.cl:8"}));
    EXPECT_EQ(describe_run(2), expected);
    EXPECT_EQ(describe_run(7), expected);
}

}  // namespace
}  // namespace clvet::testing
