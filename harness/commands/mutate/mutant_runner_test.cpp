#include "harness/commands/mutate/mutant_runner.hpp"

#include <gmock/gmock.h>

#include "harness/testing/fake_job_runner.hpp"

namespace clvet::testing {
namespace {

/// Runs one mutant on fake devices, whose behaviour depends on which source a job has.
class MutantRunnerTest : public ::testing::Test {
protected:
    static FakeDevice make_faulting_device(Kind kind) {
        return [kind](const Job&, const Case&) { return FakeLaunch::make_fault(kind); };
    }

    MutantResult run_mutant(std::optional<double> tolerance = {}) {
        const Contract* const contract = context.contracts.front().get();
        const Case variant = contract->variants(Domain::host).front();
        origin.batches = {{contract, {variant, Scale::usual, 0, 40}}, {contract, {variant, Scale::tiny, 0, 4, true}}};
        origin.token_usage.assign(2, std::vector(origin.tokens.size(), TokenUsage::compiled));
        const auto dispatch_launch = [this](const Job& job, const Case& c) {
            const std::optional<std::string>& text = job.target.options.source_text;
            const FakeDevice& variant_device = text && text->contains("volatile") ? on_probe : on_mutant;
            return (text && !text->contains("clvet_control") ? variant_device : on_control)(job, c);
        };
        Executor executor(context, 1, std::make_unique<FakeJobRunner>(context.generator, dispatch_launch));
        MutationSession session(executor, {&context.devices.front(), &context.devices.back()}, baseline);
        MutantResult result{{&origin, list_mutations(source.text, origin.tokens).back(), contract}};
        result.skips_device = skips_device;
        run_mutants({&result, 1}, session, tolerance);
        return result;
    }

    RunContext context{
        {make_fake_device("real"), make_fake_device("simulator", true)}, {std::make_shared<const FakeContract>()}, {}};
    Baseline baseline;
    bool skips_device = false;
    Source source{"fake.cl", "kernel void fake(global int* y) { *y = 5; }"};
    AnalysedSource origin{&source, tokenize_source(source.text)};
    FakeDevice on_control = [](const Job&, const Case&) { return FakeLaunch::make_pass(); };
    FakeDevice on_mutant = on_control;
    FakeDevice on_probe = make_faulting_device(Kind::out_of_bounds);
};

TEST_F(MutantRunnerTest, StopsAtTheFirstNewFault) {
    on_mutant = [](const Job& job, const Case&) {
        EXPECT_TRUE(job.target.device->has_detectors);
        return FakeLaunch::make_fault(Kind::race);
    };
    const MutantResult result = run_mutant();
    EXPECT_EQ(result.status, MutantStatus::killed);
    EXPECT_EQ(result.killed_by, Kind::race);
    EXPECT_EQ(result.case_count, 1);
}

TEST_F(MutantRunnerTest, RunsTheSimulatorBeforeTheDevice) {
    origin.batches = {{nullptr, {{}, Scale::model, 0, 1}},
                      {nullptr, {{}, Scale::usual, 0, 1}},
                      {nullptr, {{}, Scale::usual, 0, 1, true}},
                      {nullptr, {{}, Scale::tiny, 0, 30, true}},
                      {nullptr, {{}, Scale::tiny, 0, 30, true}}};
    origin.token_usage.assign(5, {TokenUsage::compiled});
    std::vector<std::pair<Scale, bool>> order;
    for (const PlannedBatch* planned : sort_batches_by_priority({&origin, {}})) {
        order.emplace_back(planned->batch.scale, planned->batch.needs_detectors);
    }
    using enum Scale;
    const decltype(order) expected{{tiny, true}, {usual, true}, {tiny, true}, {usual, false}, {model, false}};
    EXPECT_EQ(order, expected);
}

TEST_F(MutantRunnerTest, IgnoresAFaultThatAFreshProcessDoesNotReproduce) {
    on_mutant = [](const Job& job, const Case&) {
        return job.target.device->has_detectors || job.use_fresh_process ? FakeLaunch::make_pass()
                                                                         : FakeLaunch::make_fault(Kind::wrong_value);
    };
    const MutantResult result = run_mutant();
    EXPECT_EQ(result.status, MutantStatus::survived);
    EXPECT_EQ(result.case_count, 44);
}

TEST_F(MutantRunnerTest, CanSkipTheBatchesOfTheDevice) {
    skips_device = true;
    const MutantResult result = run_mutant();
    EXPECT_EQ(result.status, MutantStatus::survived);
    EXPECT_EQ(result.case_count, 4);
}

TEST_F(MutantRunnerTest, ConfirmsATimeoutUnlessTheControlIsQuick) {
    on_mutant = [](const Job& job, const Case&) {
        return job.request.timeout_level == TimeoutLevel::brief ? FakeLaunch::make_fault(Kind::hang)
                                                                : FakeLaunch::make_pass();
    };
    EXPECT_EQ(run_mutant().killed_by, Kind::hang);
    on_control = [](const Job& job, const Case&) {
        const_cast<Job&>(job).result.elapsed = std::chrono::milliseconds(50);  // NOLINT(*-const-cast)
        return FakeLaunch::make_pass();
    };
    EXPECT_EQ(run_mutant().status, MutantStatus::survived);
}

TEST_F(MutantRunnerTest, IgnoresCasesThatTheControlFails) {
    on_control = make_faulting_device(Kind::wrong_value);
    on_mutant = make_faulting_device(Kind::unwritten);
    EXPECT_EQ(run_mutant().status, MutantStatus::only_in_known_defect);
}

TEST_F(MutantRunnerTest, ExcludesAMutantThatDoesNotBuild) {
    on_mutant = make_faulting_device(Kind::build);
    EXPECT_EQ(run_mutant().status, MutantStatus::does_not_compile);
}

TEST_F(MutantRunnerTest, ExcludesAStatementOnlyIfItsProbeRanAndPassed) {
    on_probe = on_control;
    EXPECT_EQ(run_mutant().status, MutantStatus::not_executed);
    on_probe = [](const Job&, const Case&) { return FakeLaunch::make_skip(SkipReason::detector_failure); };
    EXPECT_EQ(run_mutant().status, MutantStatus::survived);
}

TEST_F(MutantRunnerTest, UsesTheSimulatorForAVariantThatTheDeviceCannotBuild) {
    const auto make_launch = [](const Job& job, bool is_faulty) {
        if (!job.target.device->has_detectors) {
            return FakeLaunch::make_fault(Kind::build);
        }
        return is_faulty ? FakeLaunch::make_fault(Kind::wrong_value) : FakeLaunch::make_pass();
    };
    on_control = [&](const Job& job, const Case&) { return make_launch(job, false); };
    on_mutant = [&](const Job& job, const Case&) { return make_launch(job, job.request.batch.scale == Scale::usual); };
    EXPECT_EQ(run_mutant().status, MutantStatus::killed);
}

TEST_F(MutantRunnerTest, LeavesAMutantUndecidedOnADisabledDevice) {
    on_mutant = [](const Job&, const Case&) { return FakeLaunch::make_skip(SkipReason::device_disabled); };
    EXPECT_EQ(run_mutant().status, MutantStatus::undecided);
}

TEST_F(MutantRunnerTest, ScoresAFixedToleranceByTheRelativeError) {
    on_mutant = [](const Job&, const Case&) {
        FakeLaunch launch = FakeLaunch::make_fault(Kind::wrong_value);
        launch.result.faults.front().relative_error = 0.05;
        return launch;
    };
    EXPECT_TRUE(run_mutant(0.01).is_killed_by_tolerance);
    const MutantResult result = run_mutant(0.1);
    EXPECT_EQ(result.status, MutantStatus::killed);
    EXPECT_FALSE(result.is_killed_by_tolerance);
}

}  // namespace
}  // namespace clvet::testing
