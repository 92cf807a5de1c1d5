#include <gmock/gmock.h>

#include "embedded/test_engine.hpp"
#include "harness/commands/cli.hpp"
#include "harness/contract/host_contract.hpp"
#include "harness/report/host_coverage.hpp"
#include "harness/report/json.hpp"
#include "harness/testing/program.hpp"
#include "properties/families.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* engine_source = R"(kernel void transfer(global const float* input, global float* output) {
    output[get_global_id(0)] = input[get_global_id(0)];
}
kernel void copy_forward(global const float* input, global float* output) {
    output[get_global_id(0)] = input[get_global_id(0)];
}
kernel void copy_backward(global const float* input, global float* output) {
    const int index = get_global_size(0) - 1 - get_global_id(0);
    output[index] = input[index];
}
kernel void unused(global float* output) {}
)";

class CopyContract final : public HostOperatorContract {
public:
    explicit CopyContract(std::shared_ptr<const Host> host)
        : HostOperatorContract(std::move(host), "copy", get_operator("copy")) {}

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) == Precision::fp32;
    }
    void generate(Case& c, Draw& draw) const override { c[n] = draw.between(1, 20); }
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] OperatorCall make_call(const Case& c) const override { return {{{c[n]}}}; }
    [[nodiscard]] bool is_transfer_kernel(std::string_view name) const override { return name == "transfer"; }
    [[nodiscard]] bool has_state(const Case& c) const override { return c[n] == 16; }
    [[nodiscard]] Index get_case_count() const override { return 60; }

private:
    const Field n = parameter("n", 1);
};

class HostRun : public ::testing::Test {
protected:
    HostRun() {
        // The checkout has a header that the engine's embedded copy lacks, and another file with the same kernel name.
        checkout.write("copy.cl", std::string("// Copies.\n\n") + engine_source);
        checkout.write("other.cl", "kernel void copy_forward(global int* values) {}\n");
        setenv("TEST_ENGINE_SOURCE", engine_source, 1);
        unsetenv("TEST_ENGINE_FAULT");
    }

    /// Runs a command on the test engine, and returns its exit status.
    int run_command(std::vector<std::string> arguments) {
        const HostEngine engine{
            "test",
            {embedded::test_engine.begin(), embedded::test_engine.end()},
            [](const std::optional<std::filesystem::path>& directory) {
                return HostInstallation{.link_options = {"-lOpenCL"},
                                        .kernel_files = {directory.value() / "copy.cl", directory.value() / "other.cl"},
                                        .has_tuning_trials = true};
            },
            [](const std::shared_ptr<const Host>& host) { return Contracts{std::make_shared<CopyContract>(host)}; }};
        arguments.insert(arguments.begin(), "clvet");
        arguments.insert(arguments.end(), {"--host", "test=" + checkout.path().string()});
        std::vector<const char*> words;
        std::ranges::transform(arguments, std::back_inserter(words), &std::string::c_str);
        return run_cli(static_cast<int>(words.size()), words.data(), list_built_in_families(), {engine});
    }

    Report run_for_report(std::vector<std::string> arguments, int expected_status) {
        const std::filesystem::path path = get_path("report.json");
        arguments.insert(arguments.end(), {"--json", path});
        EXPECT_EQ(run_command(std::move(arguments)), expected_status);
        return load_report(path);
    }

    /// The findings of a run, which must have some.
    std::vector<Finding> run_for_findings() { return run_for_report({"run", "--seed", "1"}, 1).rows.at(0).findings; }

    static void plant_backward_fault() {
        const std::string source = replace_first(engine_source, "= input[index]", "= index == 6 ? 0 : input[index]");
        setenv("TEST_ENGINE_SOURCE", source.c_str(), 1);
    }

    [[nodiscard]] std::string get_path(const char* name) const { return checkout.path() / name; }

    TemporaryDirectory checkout;
};

TEST_F(HostRun, ChecksEveryCandidateAndCountsFallbacksApart) {
    for (const char* device : {"clvet simulator", "pocl"}) {
        const Report report = run_for_report({"run", "copy", "--seed", "1", "--device", device}, 0);
        const Row& row = report.rows.at(0);
        const HostCoverage host = summarise_host_coverage(report);
        EXPECT_THAT(host.checked, ElementsAre("copy.cl:copy_backward", "copy.cl:copy_forward", "copy.cl:transfer"));
        EXPECT_THAT(host.never_ran, ElementsAre("copy.cl:unused", "other.cl:copy_forward"));
        EXPECT_GT(host.cpu_fallback_count, 0);
        EXPECT_EQ(row.coverage.launched_cases + host.cpu_fallback_count, 60);
        // A trial does not count, so each case has one winner.
        EXPECT_EQ(row.coverage.kernel_cases.at("copy.cl:copy_forward") +
                      row.coverage.kernel_cases.at("copy.cl:copy_backward"),
                  row.coverage.launched_cases);
        EXPECT_GT(row.coverage.detector_cases, 0);
    }
}

TEST_F(HostRun, DoesNotPassWithoutAKernel) {
    for (const auto& [fault, reason] :
         {std::pair{"cpu", SkipReason::cpu_fallback}, {"unsupported", SkipReason::host_unsupported}}) {
        setenv("TEST_ENGINE_FAULT", fault, 1);
        const Report report = run_for_report({"run", "--seed", "1"}, 2);
        EXPECT_EQ(report.rows.at(0).skips.begin()->first.reason, reason);
        EXPECT_TRUE(summarise_host_coverage(report).checked.empty());
    }
}

TEST_F(HostRun, ShrinksReplaysAndBaselinesAFaultInOneCandidate) {
    plant_backward_fault();
    const std::vector<Finding> findings = run_for_findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_THAT(findings[0].case_line, HasSubstr("test.copy precision=fp32 n=7 "));
    EXPECT_THAT(findings[0].fault.message, HasSubstr("launched copy.cl:transfer, copy.cl:copy_backward"));
    EXPECT_EQ(findings[0].common_kernel, "copy.cl:copy_backward");
    EXPECT_THAT(findings[0].replay, HasSubstr("--host"));
    EXPECT_EQ(run_command({"replay", findings[0].case_line}), 1);
    EXPECT_EQ(run_command({"replay", findings[0].case_line, "--device", "pocl", "--no-oclgrind"}), 1);
    EXPECT_EQ(run_command({"run", "--seed", "1", "--write-baseline", get_path("known.toml")}), 1);
    EXPECT_EQ(run_command({"run", "--seed", "2", "--baseline", get_path("known.toml")}), 0);
    // The entry does not cover the same fault in the other candidate.
    const std::string source =
        replace_first(engine_source, "copy_forward(global const float* input, global float* output) {",
                      "copy_forward(global const float* input, global float* output) { if (get_global_id(0) == 6) { "
                      "output[6] = 0; return; }");
    setenv("TEST_ENGINE_SOURCE", source.c_str(), 1);
    EXPECT_EQ(run_command({"run", "--seed", "2", "--cases", "600", "--baseline", get_path("known.toml")}), 1);
}

TEST_F(HostRun, ReportsADetectorFindingAtTheLineOfTheCheckout) {
    setenv("TEST_ENGINE_FAULT", "overrun", 1);
    const std::vector<Finding> findings = run_for_findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].fault.signature, (FailureSignature{Kind::out_of_bounds, "copy_forward"}));
    EXPECT_THAT(findings[0].fault.message, HasSubstr("at copy.cl:7,"));
    EXPECT_THAT(findings[0].case_line, HasSubstr(" n=5 "));
}

TEST_F(HostRun, ExecutesTrialsForSomeSeedsAndInEveryCaseWithAState) {
    setenv("TEST_ENGINE_FAULT", "late_trial", 1);
    EXPECT_EQ(run_command({"replay", "test.copy precision=fp32 n=15 data=exact.1:0"}), 0);
    EXPECT_EQ(run_command({"replay", "test.copy precision=fp32 n=15 data=exact.1:63"}), 1);
    EXPECT_EQ(run_command({"replay", "test.copy precision=fp32 n=16 data=exact.1:0"}), 1);
}

TEST_F(HostRun, ReportsAFailedLaunchThatTheEngineIgnores) {
    setenv("TEST_ENGINE_FAULT", "local_size", 1);
    const std::vector<Finding> findings = run_for_findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].fault.signature.kind, Kind::api_error);
    EXPECT_THAT(findings[0].fault.message, AllOf(HasSubstr("CL_INVALID_WORK_GROUP_SIZE"), HasSubstr("kernel copy_")));
}

TEST_F(HostRun, ReportsACrashOfTheEngine) {
    setenv("TEST_ENGINE_FAULT", "crash", 1);
    const std::vector<Finding> findings = run_for_findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_THAT(findings[0].fault.message, HasSubstr("the engine died of SIGABRT"));
    EXPECT_THAT(findings[0].case_line, HasSubstr(" n=5 "));
}

TEST_F(HostRun, ReportsAProgramThatDoesNotBuild) {
    setenv("TEST_ENGINE_SOURCE", replace_first(engine_source, "const int index", "const int other").c_str(), 1);
    const std::vector<Finding> findings = run_for_findings();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].fault.signature.kind, Kind::build);
    EXPECT_THAT(findings[0].fault.message, HasSubstr("'index'"));
}

TEST_F(HostRun, NeverBlamesTheEngineForItsAdapter) {
    setenv("TEST_ENGINE_FAULT", "adapter", 1);
    EXPECT_EQ(run_command({"run", "--seed", "1"}), 2);
}

TEST_F(HostRun, MergesTheCoverageOfShards) {
    const Report whole = run_for_report({"run", "--seed", "1"}, 0);
    run_command({"run", "--seed", "1", "--shard", "1/2", "--json", get_path("1.json")});
    run_command({"run", "--seed", "1", "--shard", "2/2", "--json", get_path("2.json")});
    const Report merged = run_for_report({"report", get_path("1.json"), get_path("2.json")}, 0);
    EXPECT_EQ(merged.rows.at(0).coverage.kernel_cases, whole.rows.at(0).coverage.kernel_cases);
    EXPECT_EQ(merged.host_entry_points, whole.host_entry_points);
}

TEST_F(HostRun, ChecksGoldenFiles) {
    EXPECT_EQ(run_command({"golden", "record", "--dir", get_path("golden")}), 0);
    EXPECT_EQ(run_command({"golden", "check", "--dir", get_path("golden")}), 0);
    setenv("TEST_ENGINE_SOURCE", replace_first(engine_source, "= input[", "= -input[").c_str(), 1);
    EXPECT_EQ(run_command({"golden", "check", "--dir", get_path("golden")}), 1);
}

TEST_F(HostRun, BlamesTheEngineForAFaultOnEveryDevice) {
    plant_backward_fault();
    const Report report = run_for_report({"conform", "--seed", "1", "--cases", "12", "--device", "pocl"}, 1);
    EXPECT_EQ(report.rows.at(0).findings.at(0).blame, Blame::kernel);
}

}  // namespace
}  // namespace clvet::testing
