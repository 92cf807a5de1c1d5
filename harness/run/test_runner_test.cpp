#include "harness/run/test_runner.hpp"

#include <gmock/gmock.h>

#include <numeric>
#include <thread>

#include "harness/testing/fake_job_runner.hpp"

namespace clvet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// Plans, classification, shrinking and coverage, on devices that need no driver.
class TestRunnerTest : public ::testing::Test {
protected:
    Row run_tests(FakeDevice fake) {
        Executor executor(context, 1, std::make_unique<FakeJobRunner>(context.generator, std::move(fake)));
        const ResultBuilder builder{context};
        TestRunner runner(executor, baseline, builder, settings);
        return executor.wait_for(runner.run_tests()).at(0);
    }
    static bool is_half(const Case& c) { return Contract::precision_of(c) == Precision::fp16; }
    static FakeLaunch fail_if(bool condition, Kind kind = Kind::unwritten) {
        return condition ? FakeLaunch::make_fault(kind) : FakeLaunch::make_pass();
    }

    std::shared_ptr<FakeContract> contract = std::make_shared<FakeContract>();
    Device device = make_fake_device("device");
    Device simulator = make_fake_device("simulator", true);
    RunContext context{.devices = {}, .contracts = {contract}, .generator = {.seed = 1}};
    Baseline baseline;
    RunSettings settings{.selection = {&device, &simulator}, .plan = {.tier = Tier::smoke}};
};

TEST_F(TestRunnerTest, APassCountsWhatWasChecked) {
    const Row row = run_tests([](const Job&, const Case&) { return FakeLaunch::make_pass(); });
    EXPECT_EQ(row.status(), Status::pass);
    EXPECT_EQ(row.coverage.launched_cases, row.cases);
    EXPECT_EQ(row.coverage.checked_elements, row.cases);
    EXPECT_EQ(row.coverage.detector_variants, row.variants);
    EXPECT_EQ(row.coverage.value_only_variants, 0);
    EXPECT_THAT(row.coverage.max_parameters.at("rows"), ::testing::AllOf(::testing::Gt(90), ::testing::Le(100)));
}

TEST_F(TestRunnerTest, TwoDefectsAreTwoMinimalFindingsWithTheirConditions) {
    settings.plan.tier = Tier::ci;
    const Row row = run_tests([&](const Job&, const Case& c) {
        return fail_if((c[contract->remainder] == 3 && c[contract->rows] >= 5) ||
                       (c[contract->mode] == 2 && c[contract->remainder] == 0));
    });
    ASSERT_EQ(row.findings.size(), 2);
    std::map<std::string, std::string> conditions;
    for (const Finding& finding : row.findings) {
        EXPECT_TRUE(finding.minimal);
        conditions[finding.case_line] = finding.condition;
    }
    EXPECT_EQ(conditions["fake precision=fp32 mode=0 rows=5 columns=3 data=exact.1:0"], "remainder == 3");
    EXPECT_THAT(conditions["fake precision=fp32 mode=2 rows=1 columns=4 data=exact.1:0"],
                ::testing::AllOf(HasSubstr("mode == 2"), HasSubstr("remainder == 0")));
}

TEST_F(TestRunnerTest, TheDefaultDeviceRunsEachOptionValueAndTheSimulatorTheOtherVariants) {
    settings.plan.tier = Tier::ci;
    const auto run_and_list_variants = [&](Row& row) {
        std::set<Case> variants;
        row = run_tests([&](const Job& job, const Case& c) {
            if (job.target.device == &device) {
                variants.insert(contract->variant_of(c));
            }
            return FakeLaunch::make_pass();
        });
        return variants;
    };
    Row named;
    EXPECT_EQ(run_and_list_variants(named).size(), 6);
    settings.selection.is_default_device = true;
    Row delegated;
    std::set<Index> modes;
    std::set<bool> precisions;
    for (const Case& variant : run_and_list_variants(delegated)) {
        modes.insert(variant[contract->mode]);
        precisions.insert(is_half(variant));
    }
    EXPECT_EQ(modes.size(), 3);
    EXPECT_EQ(precisions.size(), 2);
    EXPECT_EQ(delegated.delegated_variants, 3);
    EXPECT_EQ(delegated.simulator_only_variants, 0);
    EXPECT_EQ(delegated.coverage.launched_cases, named.coverage.launched_cases);
    EXPECT_GT(delegated.coverage.detector_cases, named.coverage.detector_cases);
}

TEST_F(TestRunnerTest, TheDefaultDeviceRunsAVariantThatExceedsTheLimitsOfTheSimulator) {
    settings.plan.tier = Tier::ci;
    settings.selection.is_default_device = true;
    const Row row = run_tests([&](const Job& job, const Case&) {
        return job.target.device == &simulator ? FakeLaunch::make_skip(SkipReason::device_limit)
                                               : FakeLaunch::make_pass();
    });
    EXPECT_EQ(row.variants, 6);
    EXPECT_EQ(row.delegated_variants, 0);
}

TEST_F(TestRunnerTest, AFaultInADelegatedBatchWithManySkipsIsReported) {
    settings.plan.tier = Tier::ci;
    settings.selection.is_default_device = true;
    const Row row = run_tests([&](const Job& job, const Case& c) {
        const bool is_delegated = job.target.device == &simulator && !job.request.batch.needs_detectors;
        return is_delegated && c[contract->rows] % 2 == 0 ? FakeLaunch::make_skip(SkipReason::device_limit)
                                                          : fail_if(is_delegated, Kind::race);
    });
    EXPECT_EQ(row.status(), Status::fail);
}

TEST_F(TestRunnerTest, TheSimulatorRunsTheCasesThatKeepCrashingTheDevice) {
    Index crash_count = 0;
    const Row row = run_tests([&](const Job& job, const Case& c) {
        const bool has_crashed = job.target.device == &device && c[contract->rows] % 2 == 0;
        crash_count += has_crashed && job.request.cases.empty();
        return fail_if(has_crashed, Kind::crash);
    });
    EXPECT_EQ(row.status(), Status::fail);
    EXPECT_LE(crash_count, 16);
    EXPECT_EQ(row.count_skipped_cases(), 0);
    EXPECT_EQ(row.coverage.launched_cases, row.cases);
}

TEST_F(TestRunnerTest, ShrinkingBuildsNoFurtherVariantOnTheDeviceIfTheSimulatorFailsToo) {
    std::set<Case> device_variants;
    const Row row = run_tests([&](const Job& job, const Case& c) {
        if (job.target.device == &device && !job.request.cases.empty()) {
            device_variants.insert(contract->variant_of(c));
        }
        return fail_if(c[contract->mode] == 2 && c[contract->rows] >= 5);
    });
    ASSERT_EQ(row.findings.size(), 1);
    EXPECT_EQ(row.findings[0].case_line, "fake precision=fp32 mode=2 rows=5 columns=1 data=exact.1:0");
    EXPECT_EQ(row.findings[0].device, device.get_label());
    EXPECT_TRUE(row.findings[0].minimal);
    EXPECT_EQ(device_variants.size(), 1);
}

TEST_F(TestRunnerTest, ANewFailureStaysNewIfSmallerCasesShowAKnownDefect) {
    BaselineEntry& entry = baseline.entries.emplace_back();
    entry.conditions.emplace(contract->name(), Expression("1", contract->fields()));
    entry.kinds = {Kind::unwritten};
    entry.message = "known";
    const Row row = run_tests([&](const Job&, const Case& c) {
        FakeLaunch launch = fail_if(true);
        launch.result.faults.front().message = c[contract->rows] < 50 ? "known" : "other";
        return launch;
    });
    EXPECT_EQ(row.status(), Status::fail);
    for (const Finding& finding : row.findings) {
        EXPECT_EQ(finding.fault.message, finding.known ? "known" : "other");
    }
}

TEST_F(TestRunnerTest, ALimitOfClvetLeavesAVariantUncheckedAndADeviceLimitDoesNot) {
    const auto skip_half = [&](SkipReason reason) {
        return run_tests([&](const Job&, const Case& c) {
            return is_half(c) ? FakeLaunch::make_skip(reason) : FakeLaunch::make_pass();
        });
    };
    const Row limited = skip_half(SkipReason::missing_builtin);
    EXPECT_NE(limited.status(), Status::pass);
    EXPECT_THAT(limited.unchecked,
                ElementsAre(::testing::AllOf(HasSubstr("precision=fp16"), HasSubstr("missing-builtin"))));
    EXPECT_EQ(skip_half(SkipReason::device_limit).status(), Status::pass);
}

TEST_F(TestRunnerTest, AnOutputWhoseBoundCannotFailIsUnchecked) {
    const Row row = run_tests([&](const Job&, const Case& c) {
        FakeLaunch launch = FakeLaunch::make_pass();
        launch.result.coverage = is_half(c) ? ValueCoverage{.unchecked_elements = 1} : launch.result.coverage;
        return launch;
    });
    EXPECT_THAT(row.unchecked, ElementsAre(HasSubstr("no element of y was checked")));
}

TEST_F(TestRunnerTest, OneFailureOfTheDetectorMakesTheRunIncomplete) {
    Index detector_count = 0;
    const Row row = run_tests([&](const Job& job, const Case&) {
        return job.target.device == &simulator && ++detector_count == 5
                   ? FakeLaunch::make_skip(SkipReason::detector_failure)
                   : FakeLaunch::make_pass();
    });
    EXPECT_THAT(row.unchecked, ElementsAre(HasSubstr("detector-failure")));
}

TEST_F(TestRunnerTest, TheSimulatorChecksWhatTheDeviceCannotBuild) {
    for (const FakeLaunch& unbuildable :
         {FakeLaunch::make_skip(SkipReason::unsupported_fp16), FakeLaunch::make_fault(Kind::build)}) {
        const Row row = run_tests([&](const Job& job, const Case& c) {
            return job.target.device == &device && is_half(c) ? unbuildable : FakeLaunch::make_pass();
        });
        EXPECT_EQ(row.status(), Status::pass);
        EXPECT_THAT(row.skips, IsEmpty());
        EXPECT_GT(row.simulator_only_variants, 0);
    }
}

TEST_F(TestRunnerTest, ABuildErrorIsAFindingOnAGpuOrIfTheSimulatorHasItToo) {
    EXPECT_EQ(run_tests([](const Job&, const Case& c) { return fail_if(is_half(c), Kind::build); }).status(),
              Status::fail);
    device.cpu = false;
    EXPECT_EQ(run_tests([&](const Job& job, const Case&) {
                  return fail_if(job.target.device == &device, Kind::build);
              }).status(),
              Status::fail);
}

TEST_F(TestRunnerTest, AHangThatDoesNotRecurAloneIsFlaky) {
    const Row row = run_tests([&](const Job& job, const Case& c) {
        return fail_if(!job.use_fresh_process && job.target.device == &device && c[contract->remainder] == 1,
                       Kind::hang);
    });
    ASSERT_EQ(row.findings.size(), 1);
    EXPECT_EQ(row.findings[0].fault.signature.kind, Kind::flaky);
}

TEST_F(TestRunnerTest, AKernelThatAlwaysCrashesKeepsItsCaseCountWithFewLaunches) {
    const Index planned_count = run_tests([](const Job&, const Case&) { return FakeLaunch::make_pass(); }).cases;
    Index crash_count = 0;
    const Row row = run_tests([&](const Job& job, const Case&) {
        crash_count += job.target.device == &device;
        return fail_if(job.target.device == &device, Kind::crash);
    });
    EXPECT_EQ(row.status(), Status::fail);
    EXPECT_EQ(row.cases, planned_count);
    EXPECT_THAT(row.unchecked, IsEmpty());
    EXPECT_LT(crash_count, 50);
}

TEST_F(TestRunnerTest, ShardsPartitionTheCasesAndReportTheSameFinding) {
    const FakeDevice fake = [&](const Job&, const Case& c) { return fail_if(c[contract->remainder] == 2); };
    const Row whole = run_tests(fake);
    Index case_count = 0;
    for (settings.shard = {1, 2}; settings.shard.index <= 2; ++settings.shard.index) {
        const Row row = run_tests(fake);
        case_count += row.cases;
        EXPECT_EQ(row.findings.at(0).case_line, whole.findings.at(0).case_line);
        EXPECT_THAT(row.unchecked, IsEmpty());
    }
    EXPECT_EQ(case_count, whole.cases);
}

TEST_F(TestRunnerTest, ATimeLimitThatEndsBeforeCoverageMakesTheRunIncomplete) {
    settings.time_limit = std::chrono::milliseconds(20);
    const Row row = run_tests([](const Job&, const Case&) {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return FakeLaunch::make_pass();
    });
    EXPECT_THAT(row.unchecked, ::testing::Contains(HasSubstr("the time ran out")));
}

TEST_F(TestRunnerTest, TheFirstPassOfATimedRunCoversEveryBatchAndLaterPassesRepeatNoCase) {
    settings.plan.tier = Tier::ci;
    Executor executor(context, 1, nullptr);
    const ResultBuilder builder{context};
    std::deque<KernelRun> runs = TestRunner(executor, baseline, builder, settings).get_kernel_runs();
    std::vector<Index> next_indices;
    std::ranges::transform(runs.front().plan.batches, std::back_inserter(next_indices), &Batch::first);
    for (Index pass = 0; pass < 4; ++pass) {
        Schedule schedule = Schedule::order_by_pass(runs, pass);
        while (const auto chunk = schedule.take_chunk()) {
            EXPECT_EQ(chunk->batch.first, next_indices[chunk->batch_index]);
            next_indices[chunk->batch_index] += chunk->batch.count;
        }
        EXPECT_GT(std::ranges::min(next_indices), 0);
        EXPECT_EQ(std::ranges::max(next_indices) <= 30, pass == 0);
    }
}

TEST_F(TestRunnerTest, AnExplicitCaseCountIsExact) {
    for (const Index count : {1, 2, 7, 60, 100000}) {
        const Plan plan = make_plan(*contract, {.cases = count}, context.generator, settings.selection);
        EXPECT_EQ(std::transform_reduce(plan.batches.begin(), plan.batches.end(), Index{0}, std::plus(),
                                        std::mem_fn(&Batch::count)),
                  count);
    }
}

TEST_F(TestRunnerTest, TierCiCoversEveryPairOfOptionsOnBothDevices) {
    std::set<std::tuple<Index, Index, bool>> pairs;
    for (const Batch& batch : make_plan(*contract, {}, context.generator, settings.selection).batches) {
        pairs.emplace(batch.variant[Contract::precision], batch.variant[contract->mode], batch.needs_detectors);
    }
    EXPECT_EQ(pairs.size(), 2 * 3 * 2);
}

}  // namespace
}  // namespace clvet::testing
