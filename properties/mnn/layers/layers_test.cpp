#include <gmock/gmock.h>

#include "harness/contract/case_line.hpp"
#include "harness/executor/case_generator.hpp"
#include "harness/host/host_catalog.hpp"
#include "harness/oracle/expected_output.hpp"
#include "harness/run/baseline.hpp"
#include "harness/testing/program.hpp"
#include "properties/mnn/engine.hpp"

namespace clvet::testing {
namespace {

const Contracts& get_mnn_layers() {
    static const Contracts contracts = list_host_contracts(std::array{mnn::make_engine()});
    return contracts;
}

class MnnLayer : public ::testing::TestWithParam<std::shared_ptr<const Contract>> {};

TEST_P(MnnLayer, EachVariantHasCasesThatReplayAndAReferenceThatRejectsZeros) {
    const KernelContract& layer = *GetParam()->get_kernel();
    Index nonzero_count = 0;
    for (const Case& variant : layer.variants(Domain::host)) {
        const Case c = CaseGenerator{.seed = 1}.draw_case(layer, {variant, Scale::tiny}, 0).value_or(Case{});
        const std::string line = format_case_line(layer, c);
        SCOPED_TRACE(line);
        ASSERT_EQ(layer.variant_of(c), variant);
        ASSERT_EQ(parse_case(layer, line), c);
        const Problem problem = layer.problem(c);
        const TestVector drawn = draw_test_vector(layer, c, problem, InputGenerator(problem, c.data), 0, {});
        ASSERT_EQ(drawn.expected.size(), problem.outputs.size());
        for (std::size_t index = 0; const ExpectedOutput& output : drawn.expected) {
            ASSERT_EQ(output.value.size(), count_elements(problem.outputs[index++].shape));
            for (Index element = 0; element < output.value.size(); ++element) {
                nonzero_count += !output.accepts(element, 0);
            }
        }
    }
    EXPECT_GT(nonzero_count, 0);
}

INSTANTIATE_TEST_SUITE_P(Layers, MnnLayer, ::testing::ValuesIn(get_mnn_layers()),
                         [](const auto& test) { return test.param->name().substr(4); });

TEST(MnnEngine, TheBaselineAndItsWitnessesFitTheContracts) {
    EXPECT_FALSE(Baseline::load(CLVET_SOURCE_DIR "/golden/baselines/mnn_host.toml", get_mnn_layers()).entries.empty());
}

TEST(MnnEngine, AnUnfitBuildNamesTheCauseAndTheOptions) {
    const TemporaryDirectory build;
    const auto expect_error = [&](const std::string& cause) {
        const ProcessResult result = run_clvet({"run", "--host", "mnn=" + build.path().string()});
        EXPECT_EQ(result.status, 2);
        EXPECT_THAT(result.err, ::testing::AllOf(::testing::HasSubstr(cause), ::testing::HasSubstr("-DMNN_OPENCL=ON")));
    };
    expect_error("with libMNN.so");
    std::ignore = build.write("libMNN.so", "");
    std::ignore = build.write("CMakeCache.txt", "MNN_OPENCL:BOOL=OFF\n");
    expect_error("lacks OpenCL");
    std::ignore = build.write("CMakeCache.txt", "MNN_OPENCL:BOOL=on\nMNN_SEP_BUILD:BOOL=ON\n");
    expect_error("libMNN_CL.so is missing");
}

}  // namespace
}  // namespace clvet::testing
