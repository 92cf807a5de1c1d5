#include "harness/run/baseline_condition.hpp"

#include <gmock/gmock.h>

#include "harness/contract/expression.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

/// Has parameters, and no features.
class FeaturelessContract : public Contract {
public:
    FeaturelessContract() : Contract("featureless", std::make_shared<Source>()) {}

    [[nodiscard]] bool offers(const Case& /*variant*/, Domain /*domain*/) const override { return true; }
    void generate(Case& /*c*/, Draw& /*draw*/) const override {}
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& /*c*/) const override { return {}; }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {}; }

    Field rows = parameter("rows", 1);
    Field columns = parameter("columns", 1);
    Field stride = parameter("stride", 1);
};

class BaselineCondition : public ::testing::Test {
protected:
    /// Random cases, of which those fail that satisfy the expression `defect`.
    [[nodiscard]] std::vector<Sample> draw_samples(const std::string& defect, std::uint64_t seed) const {
        const Expression fails(defect, contract.fields());
        SplitMix64 random{seed};
        std::vector<Sample> samples(600);
        for (Sample& sample : samples) {
            sample.c[contract.rows] = random.between(1, 24);
            sample.c[contract.columns] = random.between(1, 24);
            sample.c[contract.stride] = random.between(1, 4);
            sample.failed = fails(sample.c) != 0;
        }
        return samples;
    }

    [[nodiscard]] std::string learn_condition(const std::vector<Sample>& samples,
                                              const std::string& class_condition = "") const {
        const Case witness = std::ranges::find(samples, true, &Sample::failed)->c;
        return learn_baseline_condition(contract, witness, class_condition, samples);
    }

    FeaturelessContract contract;
};

TEST_F(BaselineCondition, PredictsTheFailuresOfAnotherSeed) {
    for (const std::string defect :
         {"rows > 16", "mod(columns, 4) != 0", "mod(rows, 8) == 3", "rows > columns", "rows == columns",
          "mod(rows, stride) != 0", "rows > 8 && mod(columns, 2) == 1", "rows == 1 || columns > 20"}) {
        const std::string condition = learn_condition(draw_samples(defect, 1));
        ASSERT_FALSE(condition.empty()) << defect;
        const Expression predicts_failure(condition, contract.fields());
        EXPECT_TRUE(std::ranges::all_of(
            draw_samples(defect, 2),
            [&](const Sample& sample) { return (predicts_failure(sample.c) != 0) == sample.failed; }))
            << defect << " was learned as " << condition;
    }
}

TEST_F(BaselineCondition, NarrowsTheFailureClassOnlyIfThatExcludesPasses) {
    EXPECT_EQ(learn_condition(draw_samples("stride == 2", 1), "stride == 2"), "stride == 2");
    EXPECT_EQ(learn_condition(draw_samples("stride == 2 && rows > 9", 1), "stride == 2"), "stride == 2 && rows >= 10");
}

TEST_F(BaselineCondition, IsEmptyIfFailuresDoNotDependOnParameters) {
    std::vector<Sample> samples = draw_samples("1", 1);
    EXPECT_EQ(learn_condition(samples), "");
    EXPECT_EQ(count_covered_passes(contract, "", samples), 0);
    for (std::size_t i = 0; i < samples.size(); ++i) {
        samples[i].failed = i % 5 == 0;
    }
    EXPECT_EQ(learn_condition(samples), "");
    EXPECT_EQ(count_covered_passes(contract, "", samples), 480);
}

}  // namespace
}  // namespace clvet
