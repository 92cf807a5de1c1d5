#include <gmock/gmock.h>

#include "harness/executor/discovery.hpp"
#include "harness/report/json.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* channel_loop = "min(4 * block + 4, input_channel)";
constexpr const char* short_loop = "min(4 * block + 3, input_channel)";

/// Runs the program on PoCL, the simulator, and PoCL again behind the faulty driver.
class Conform : public ::testing::Test {
protected:
    void set_fault(const std::string& fault, const std::string& from = channel_loop,
                   const std::string& to = short_loop) {
        environment = format_text("CLVET_FAULT={} CLVET_FAULT_FROM={} CLVET_FAULT_TO={}", fault, quote_shell_word(from),
                                  quote_shell_word(to));
    }

    /// In the temporary directory. A compile for each local size would be most of the time.
    [[nodiscard]] ProcessResult run_command(const std::string& command) const {
        return run_shell(format_text("cd {} && export POCL_WORK_GROUP_SPECIALIZATION=0 {} && {}",
                                     scratch.path().string(), environment, command));
    }

    Report load_written_report(const std::string& arguments, int status, const std::string& file = "report.json") {
        last = run_command(format_text("{} {} --json {}", program, arguments, file));
        EXPECT_EQ(last.status, status) << last.out << last.err;
        return load_report(scratch.path() / file);
    }

    Report run_conform(const std::string& arguments, int status, const std::string& file = "report.json") {
        return load_written_report("conform conv_transe_c4_c1 --seed 1 --cases 24 " + arguments, status, file);
    }

    /// The first finding of the faulty driver, which must be the only one to fail.
    Finding make_driver_fault(const std::string& arguments = "--precision fp32") {
        const Report report = run_conform(format_text("{} {} {}", faulty, right, arguments), 1);
        EXPECT_TRUE(report.rows.at(1).findings.empty() && report.rows.at(2).findings.empty()) << last.out;
        for (const Finding& finding : report.rows[0].findings) {
            EXPECT_EQ(finding.blame, Blame::driver) << last.out;
        }
        return report.rows[0].findings.at(0);
    }

    /// Exports and builds a reproducer in the directory `repro`.
    void export_from(const std::string& replay, int status) const {
        const ProcessResult exported = run_command(replay + " --export repro");
        ASSERT_EQ(exported.status, status) << exported.out << exported.err;
        const ProcessResult built =
            run_command("cd repro && " CLVET_C_COMPILER " -Wall -Wextra -Werror -o repro repro.c -lOpenCL");
        ASSERT_EQ(built.status, 0) << built.err;
    }

    [[nodiscard]] ProcessResult run_reproducer(const std::string& prefix = "") const {
        return run_command("cd repro && " + prefix + " ./repro");
    }

    /// The option that tests the transpose kernels with one edit.
    [[nodiscard]] std::string plant_fault(const std::string& from, const std::string& to) const {
        return "--kernels " +
               scratch.write("edited.cl", replace_first(read_project_file("kernels/input_transe_buf.cl"), from, to));
    }

    TemporaryDirectory scratch;
    std::string environment = "CLVET_FAULT=";
    ProcessResult last;
    std::string program = quote_shell_word(CLVET_PROGRAM);
    std::string icd =
        quote_shell_word((std::filesystem::path(CLVET_PROGRAM).parent_path().parent_path() / "faulty.icd").string());
    std::string faulty = "--icd " + icd + " --device faulty";
    std::string right = "--device pthread";
    std::string on_faulty = "OCL_ICD_VENDORS=" + icd;
};

TEST_F(Conform, AMiscompileIsTheDriversAndItsReproducerShowsItThereOnly) {
    set_fault("miscompile");
    const Finding finding = make_driver_fault();
    EXPECT_EQ(finding.fault.signature.kind, Kind::unwritten);
    EXPECT_THAT(finding.case_line, HasSubstr(" n=1 c=4 h=1 w=1 "));
    EXPECT_EQ(finding.passes_with_opt_disable, true);
    export_from(finding.replay, 1);
    EXPECT_THAT(run_reproducer(on_faulty).out, HasSubstr("FAULT: output[3]"));
    EXPECT_EQ(run_reproducer(on_faulty).status, 1);
    EXPECT_EQ(run_reproducer(on_faulty + " OPTIONS=-cl-opt-disable").status, 0);
    EXPECT_EQ(run_reproducer().status, 0);
    EXPECT_EQ(run_reproducer("OCL_ICD_VENDORS=/nowhere").status, 2);

    scratch.write("repro/kernel.cl", "edited");
    EXPECT_THAT(run_command(finding.replay + " --export repro").err, HasSubstr("kernel.cl exists and differs"));
    EXPECT_EQ(run_command("cat repro/kernel.cl").out, "edited");
}

TEST_F(Conform, AnFp16RaceIsBlamedOnTheKernelByTheSimulatorAlone) {
    const std::string kernels = plant_fault("FLOAT lanes[4];", "FLOAT lanes[4]; local int shared; shared = pixel;");
    const Report report = run_conform(format_text("--precision fp16 {} {}", right, kernels), 1);
    EXPECT_EQ(report.rows.at(0).status(), Status::skip);
    const Finding& finding = report.rows.at(1).findings.at(0);
    EXPECT_EQ(finding.fault.signature.kind, Kind::race);
    EXPECT_EQ(finding.blame, Blame::kernel);
}

TEST_F(Conform, ACrashIsTheDrivers) {
    set_fault("crash");
    const Finding finding = make_driver_fault("--precision fp32 --cases 2");
    EXPECT_EQ(finding.fault.signature.kind, Kind::crash);
    export_from(finding.replay + " --no-oclgrind", 1);
    EXPECT_EQ(run_reproducer(on_faulty).status, 1);
}

TEST_F(Conform, AFlakeIsTheDrivers) {
    set_fault("flake");
    EXPECT_EQ(make_driver_fault().fault.signature.kind, Kind::flaky);
}

TEST_F(Conform, ALostContextCostsOneCase) {
    set_fault("lost-context");
    const Row row = run_conform("--precision fp32 --no-oclgrind " + faulty, 1).rows.at(0);
    Index failed = 0;
    for (const Finding& finding : row.findings) {
        EXPECT_EQ(finding.fault.signature.kind, Kind::api_error) << last.out;
        failed += finding.cases;
    }
    EXPECT_LT(failed, row.cases * 2 / 3) << last.out;
}

TEST_F(Conform, ABusyQueueShowsWhatAnIdleOneHides) {
    set_fault("busy");
    const Finding finding = make_driver_fault();
    EXPECT_THAT(finding.fault.message, HasSubstr("on a busy queue"));
    export_from(finding.replay, 1);
    EXPECT_EQ(run_reproducer(on_faulty).status, 1);
    EXPECT_EQ(run_reproducer().status, 0);
}

TEST_F(Conform, OtherLocalSizesShowWhatThePlanMisses) {
    set_fault("wide-group");
    const Finding finding = make_driver_fault("--precision fp32 --cases 120");
    EXPECT_TRUE(finding.from_repeat);
    EXPECT_THAT(finding.case_line, HasSubstr(" lx=32 ly=1 lz=1 "));
}

TEST_F(Conform, AnOptionThatTheHostDoesNotPassFailsNoKernel) {
    set_fault("no-argument-info");
    EXPECT_EQ(run_conform("--precision fp32 --no-oclgrind " + faulty, 0).rows.at(0).status(), Status::pass);
}

TEST_F(Conform, ADriverUnderTwoNamesIsOneColumn) {
    scratch.write("bare.icd", "libpocl.so.2");
    EXPECT_EQ(run_conform("--precision fp32 --no-oclgrind --icd bare.icd " + right, 0).rows.size(), 1);
}

TEST_F(Conform, ADriverThatCannotLoadIsAColumnAndTheOthersFinish) {
    set_fault("crash-on-load");
    scratch.write("missing.icd", "\xEF\xBB\xBF/nowhere/libmissing.so \r\n");
    const Report report = run_conform("--precision fp32 --no-oclgrind --icd missing.icd --icd " + icd + " " + right, 2);
    ASSERT_EQ(report.rows.size(), 3);
    EXPECT_EQ(report.rows[0].status(), Status::pass);
    EXPECT_EQ(report.rows[1].device, "/nowhere/libmissing.so");
    EXPECT_THAT(report.rows[1].skips.begin()->first.message, HasSubstr("No such file"));
    EXPECT_THAT(report.rows[2].skips.begin()->first.message, HasSubstr("SIGABRT"));
}

TEST_F(Conform, ALabsLoneDriverIsUndecidedUntilAnotherMachineIsHeard) {
    set_fault("miscompile");
    const auto blame = [](const Report& report) { return report.rows.at(0).findings.at(0).blame; };
    EXPECT_EQ(blame(run_conform("--precision fp32 --no-oclgrind " + faulty, 1, "lab.json")), Blame::undecided);
    run_conform("--precision fp32 " + right, 0, "here.json");
    const Report merged = load_written_report("report lab.json here.json", 1);
    EXPECT_EQ(merged.list_devices().size(), 3);
    EXPECT_EQ(blame(merged), Blame::driver);
    EXPECT_EQ(merged.rows[0].findings[0].passes_with_opt_disable, true);
    EXPECT_EQ(blame(load_written_report("report lab.json --recheck " + right, 1)), Blame::driver);
    EXPECT_EQ(
        run_command(format_text("{} report lab.json --recheck {}", program, plant_fault(channel_loop, short_loop)))
            .status,
        2);
}

TEST_F(Conform, FourShardsGiveTheFindingsAndCountsOfOneRunAndBlameTheKernel) {
    const std::string arguments = format_text("{} {} --cases 60", right, plant_fault(channel_loop, short_loop));
    const auto essence = [](const Report& report) {
        std::multiset<std::string> lines;
        for (const Row& row : report.rows) {
            lines.insert(format_text("{} {} {} {} {}", row.device, row.cases, row.repeats, row.variants,
                                     row.count_skipped_cases()));
            for (const Finding& finding : row.findings) {
                EXPECT_EQ(finding.blame, Blame::kernel);
                lines.insert(format_text("{} {} {}", row.device, finding.case_line, finding.cases));
            }
        }
        return lines;
    };
    const Report whole = run_conform(arguments, 1);
    for (int shard = 1; shard <= 4; ++shard) {
        // The kernel has three variants, so the last shard is empty.
        run_conform(format_text("{} --shard {}/4", arguments, shard), shard < 4 ? 1 : 2, format_text("{}.json", shard));
    }
    EXPECT_EQ(essence(load_written_report("report 4.json 2.json 1.json 3.json", 1)), essence(whole));
    EXPECT_THAT(load_written_report("report 1.json 2.json 4.json", 2).incomplete, HasSubstr("missing shard 3/4"));
}

TEST_F(Conform, AReproducerShowsOutOfBoundsReadsAndRaces) {
    const std::string replay =
        program +
        " replay 'conv_transe_c4_c1 precision=fp32 n=1 c=4 h=1 w=8 left=0 right=0 lx=0 ly=0 lz=0 data=exact.1:0' ";
    export_from(
        replay + plant_fault("FLOAT lanes[4];", "FLOAT lanes[4]; volatile FLOAT unused = input[4 * pixel + 4];"), 1);
    EXPECT_THAT(run_reproducer().out, HasSubstr("accesses memory outside a buffer"));
    std::filesystem::remove_all(scratch.path() / "repro");
    export_from(replay + plant_fault("FLOAT lanes[4];", "FLOAT lanes[4]; volatile FLOAT racy = output[0];"), 1);
    EXPECT_EQ(run_reproducer().status, 0);
    const ProcessResult simulated = run_reproducer("OCL_ICD_VENDORS=" + quote_shell_word(find_simulator_library()));
    EXPECT_THAT(simulated.out + simulated.err, HasSubstr("race"));
}

}  // namespace
}  // namespace clvet::testing
