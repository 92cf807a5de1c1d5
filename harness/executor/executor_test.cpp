#include "harness/executor/executor.hpp"

#include <gmock/gmock.h>

#include "harness/testing/fake_job_runner.hpp"

namespace clvet::testing {
namespace {

class ExecutorTest : public ::testing::Test {
protected:
    Executor make_executor(const FakeDevice& fake) {
        return {context, 1,
                std::make_unique<FakeJobRunner>(context.generator, [this, fake](const Job& job, const Case& c) {
                    ++launch_count;
                    return fake(job, c);
                })};
    }
    BatchResult run_batch(Executor& executor, Index count, FailureLimiter* limiter = nullptr) {
        return executor.wait_for(executor.run_batch(target, {.variant = {}, .count = count}, {.limiter = limiter}));
    }
    static Index count_skips(const BatchResult& results, SkipReason reason) {
        return std::ranges::count_if(results.records, [reason](const CaseRecord& record) {
            return record.result.skip && record.result.skip->reason == reason;
        });
    }

    FakeContract contract;
    Device device = make_fake_device("device");
    RunContext context;
    Target target{&contract, &device};
    FailureLimiter limiter{contract, [](const Case&) { return std::nullopt; }};
    Index launch_count = 0;
};

TEST_F(ExecutorTest, ACrashCostsOneCase) {
    Executor executor = make_executor([&](const Job&, const Case&) {
        return launch_count == 4 ? FakeLaunch::make_fault(Kind::crash) : FakeLaunch::make_pass();
    });
    const BatchResult results = run_batch(executor, 10, &limiter);
    EXPECT_EQ(results.case_count, 10);
    EXPECT_EQ(results.coverage.values.checked_elements, 9);
    ASSERT_EQ(results.records.size(), 1);
    EXPECT_EQ(results.records[0].index, 3);
}

TEST_F(ExecutorTest, AnEstablishedClassOfCrashesIsSkippedAndOtherClassesStillRun) {
    Executor executor = make_executor([&](const Job&, const Case& c) {
        return c[contract.remainder] == 3 ? FakeLaunch::make_fault(Kind::crash) : FakeLaunch::make_pass();
    });
    const BatchResult results = run_batch(executor, 1000, &limiter);
    EXPECT_EQ(results.case_count, 1000);
    EXPECT_EQ(limiter.get_failure_count(), 3);
    EXPECT_EQ(launch_count + count_skips(results, SkipReason::established_failure), 1000);
    EXPECT_TRUE(std::ranges::all_of(results.records,
                                    [&](const CaseRecord& record) { return record.c[contract.remainder] == 3; }));
}

TEST_F(ExecutorTest, CrashesThatNoFeatureSeparatesHaveATotalLimit) {
    Executor executor = make_executor([&](const Job&, const Case& c) {
        return c[contract.rows] % 7 == 0 ? FakeLaunch::make_fault(Kind::crash) : FakeLaunch::make_pass();
    });
    EXPECT_EQ(run_batch(executor, 5000, &limiter).case_count, 5000);
    EXPECT_LE(limiter.get_failure_count(), 64);
}

TEST_F(ExecutorTest, AKnownClassOfDeviceFaultsDoesNotStopTheCasesOutsideIt) {
    FailureLimiter known{
        contract, [&](const Case& c) { return c[contract.rows] > 50 ? std::optional<std::size_t>(0) : std::nullopt; }};
    Executor executor = make_executor([&](const Job&, const Case& c) {
        return c[contract.rows] > 50 ? FakeLaunch::make_fault(Kind::api_error) : FakeLaunch::make_pass();
    });
    const BatchResult results = run_batch(executor, 500, &known);
    EXPECT_EQ(known.get_failure_count(), 3);
    EXPECT_TRUE(
        std::ranges::all_of(results.records, [&](const CaseRecord& record) { return record.c[contract.rows] > 50; }));
}

TEST_F(ExecutorTest, ADeviceIsNotUsedAfterTooManyFaults) {
    device.cpu = device.tolerates_faults = false;
    Executor executor = make_executor([](const Job&, const Case&) { return FakeLaunch::make_fault(Kind::crash); });
    const BatchResult results = run_batch(executor, 100);
    EXPECT_EQ(launch_count, Executor::max_device_faults);
    EXPECT_EQ(count_skips(results, SkipReason::device_disabled), 100 - Executor::max_device_faults);
}

TEST_F(ExecutorTest, OnlyTheFirstHangOfAKernelIsConfirmed) {
    std::vector<TimeoutLevel> levels;
    Executor executor = make_executor([&](const Job& job, const Case&) {
        levels.push_back(job.request.timeout_level);
        return FakeLaunch::make_fault(Kind::hang);
    });
    EXPECT_EQ(run_batch(executor, 2).records.size(), 2);
    EXPECT_THAT(levels, ::testing::ElementsAre(TimeoutLevel::normal, TimeoutLevel::extended, TimeoutLevel::brief));
}

TEST_F(ExecutorTest, ATimeoutIsAPassOnlyIfTheRerunShowsThatTheCaseIsSlow) {
    for (const double rerun_seconds : {0.001, 2.0}) {
        launch_count = 0;
        Executor executor = make_executor([&](const Job&, const Case&) {
            return launch_count == 1 ? FakeLaunch::make_fault(Kind::hang)
                                     : FakeLaunch{FakeLaunch::make_pass().result, rerun_seconds};
        });
        const BatchResult results = run_batch(executor, 3);
        EXPECT_EQ(results.case_count, 3);
        EXPECT_EQ(count_skips(results, SkipReason::unconfirmed_hang), rerun_seconds < 1 ? 1 : 0);
    }
}

TEST_F(ExecutorTest, ACrashOfTheDetectorIsNoFinding) {
    device.has_detectors = true;
    Executor executor = make_executor([](const Job&, const Case&) { return FakeLaunch::make_fault(Kind::crash); });
    EXPECT_EQ(count_skips(run_batch(executor, 2), SkipReason::detector_failure), 2);
}

TEST_F(ExecutorTest, AFailureIsFlakyUnlessEveryRerunHasIt) {
    Case c;
    c[contract.rows] = c[contract.columns] = 1;
    const Fault fault{{Kind::wrong_value, ""}, "wrong"};
    const auto confirm = [&](Index period) {
        launch_count = 0;
        Executor executor = make_executor([&](const Job& job, const Case&) {
            EXPECT_TRUE(job.use_fresh_process);
            return launch_count % period == 0 ? FakeLaunch::make_fault(Kind::wrong_value) : FakeLaunch::make_pass();
        });
        const Confirmation confirmation = executor.wait_for(executor.confirm_failure(target, c, fault));
        return std::pair(confirmation.fault.signature.kind, confirmation.is_reproduced);
    };
    EXPECT_EQ(confirm(1), std::pair(Kind::wrong_value, true));
    EXPECT_EQ(confirm(3), std::pair(Kind::flaky, true));
    EXPECT_EQ(confirm(100), std::pair(Kind::flaky, false));
}

TEST(CaseGenerator, ACaseDependsOnItsIndexAndNotOnTheChunk) {
    const FakeContract contract;
    const CaseGenerator generator{.seed = 7};
    EXPECT_EQ(generator.draw_case(contract, {.variant = {}, .first = 40}, 2), generator.draw_case(contract, {}, 42));
    EXPECT_NE(generator.draw_case(contract, {}, 41), generator.draw_case(contract, {}, 42));
}

TEST(CaseGenerator, DrawsFewCasesThatAKnownDefectMasks) {
    const FakeContract contract;
    const CaseGenerator generator{
        .is_masked = [&](const Contract&, const Case& c) { return c[contract.remainder] > 1; }};
    Index masked_count = 0;
    for (Index index = 0; index < 1000; ++index) {
        masked_count += generator.draw_case(contract, {}, index).value_or(Case{})[contract.remainder] > 1;
    }
    EXPECT_THAT(masked_count, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(100)));
}

}  // namespace
}  // namespace clvet::testing
