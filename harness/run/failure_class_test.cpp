#include "harness/run/failure_class.hpp"

#include <gmock/gmock.h>

#include "harness/testing/fake_job_runner.hpp"

namespace clvet::testing {
namespace {

TEST(FailureClass, TakesTheConditionThatSeparatesBestAndNotOneThatOnlyExcludesMorePasses) {
    const FakeContract contract;
    std::vector<Sample> samples;
    const auto add_samples = [&](std::size_t count, Index mode, Index columns, bool failed) {
        Case c;
        c[Contract::precision] = std::to_underlying(Precision::fp32);
        c[contract.mode] = mode;
        c[contract.rows] = 1;
        c[contract.columns] = columns;
        contract.derive(c);
        samples.insert(samples.end(), count, {c, failed});
    };
    add_samples(100, 0, 1, true);
    add_samples(20, 0, 2, true);
    add_samples(10, 0, 2, false);
    add_samples(100, 1, 2, false);
    add_samples(100, 2, 2, false);
    EXPECT_EQ(learn_failure_class(contract, samples[0].c, Domain::host, samples).format_condition(contract),
              "mode == 0");
}

}  // namespace
}  // namespace clvet::testing
