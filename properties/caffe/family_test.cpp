#include "properties/caffe/family.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/Random.h>

#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/contract/pipeline.hpp"
#include "harness/run/reduction.hpp"

namespace clvet::caffe {
namespace {

const Contracts& get_contracts() {
    static const Contracts all = make_fft_family().make_contracts(std::make_shared<Source>());
    return all;
}

const Contract& find_contract(std::string_view name) {
    return **std::ranges::find(get_contracts(), name, &Contract::name);
}

/// The first draws of a generator, admitted or not.
std::vector<Case> draw_cases(const Contract& contract, int count, int size, Domain domain) {
    std::vector<Case> cases(count);
    rc::Random random(1);
    for (Case& c : cases) {
        rc::Random stream = random.split();
        Draw draw(stream, size, domain);
        contract.generate(c, draw);
        contract.derive(c);
    }
    return cases;
}

/// The simplest case, with these parameters changed.
Case make_case(const Contract& contract, std::initializer_list<std::pair<std::string_view, Index>> settings) {
    Case c;
    std::ranges::transform(contract.fields(), c.values.begin(), &FieldInfo::simplest);
    for (const auto& [name, value] : settings) {
        c[contract.field_named(name)] = value;
    }
    contract.derive(c);
    return c;
}

Reals round_tensor(Type type, Reals tensor) {
    for (double& value : tensor.values) {
        value = std::isnan(value) ? 0 : round_to(type, value);
    }
    return tensor;
}

/// Replaces a correct device, and checks that the host domain of each kernel has the stage's case.
class ReferenceStages : public Stages {
public:
    explicit ReferenceStages(Domain domain) : domain_(domain) {}

    Reals run(std::string_view stage, const KernelContract& kernel, Case c, Operands inputs) override {
        EXPECT_TRUE(kernel.complete(c, domain_)) << stage << ": " << format_case_line(kernel, c);
        const Problem problem = kernel.problem(c);
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            EXPECT_EQ(std::get<Reals>(inputs[i]).shape, problem.inputs.at(i).shape) << stage;
            inputs[i] = round_tensor(problem.inputs.at(i).type, std::get<Reals>(inputs[i]));
        }
        return round_tensor(problem.outputs[0].type, kernel.evaluate(c, Evaluation<double>{problem, inputs, {}})[0]);
    }

private:
    Domain domain_;
};

Operands make_inputs(const Problem& problem) {
    Operands inputs;
    double angle = 0;
    for (const Input& input : problem.inputs) {
        Reals tensor(input.shape);
        std::ranges::generate(tensor.values, [&] { return 1.5 + std::sin(++angle); });
        inputs.emplace_back(round_tensor(input.type, tensor));
    }
    return inputs;
}

TEST(CaffeContracts, CoverEveryEntryPointAndBothPipelines) {
    EXPECT_EQ(make_fft_family().entry_points.size(), 23U);
    EXPECT_EQ(get_contracts().size(), 25U);
}

TEST(CaffeContracts, OfferDoubleInTheFullDomainOnly) {
    for (const auto& contract : get_contracts()) {
        EXPECT_EQ(contract->variants(Domain::host).size(), 1U);
        const Case last = contract->variants(Domain::full).back();
        EXPECT_THAT(contract->program(last).entry_point, testing::EndsWith("_double"));
    }
}

TEST(CaffeContracts, ConstructCasesOfTheirDomain) {
    for (const auto& contract : get_contracts()) {
        for (const Domain domain : {Domain::host, Domain::full}) {
            for (const int size : {Draw::tiny_size, Draw::nominal_size, Draw::model_size}) {
                int admitted = 0;
                for (Case c : draw_cases(*contract, 100, size, domain)) {
                    admitted += contract->complete(c, domain) && contract->complete(c, Domain::full);
                }
                // A stretched axis may pass a limit.
                EXPECT_GE(admitted, size == Draw::nominal_size ? 95 : 100) << contract->name() << " at size " << size;
            }
        }
    }
}

TEST(CaffeContracts, DrawExplicitAndNullLocalSizes) {
    const auto& kernel = *find_contract("complex_conjugate_multiplication_2d").get_kernel();
    std::set<Index> group_sizes;
    for (const Case& c : draw_cases(kernel, 100, Draw::nominal_size, Domain::host)) {
        const Shape local = kernel.launch(c).local;
        group_sizes.insert(local.rank() == 0 ? 0 : count_elements(local));
    }
    EXPECT_THAT(group_sizes, testing::IsSupersetOf({0, 1, 2, 4, 6}));
}

TEST(CaffeContracts, TheHostDomainExcludesShapesThatNoLayerProduces) {
    const Contract& pad = find_contract("copy2buffer_left_top_in_2d");
    const auto is_in_host_domain = [](const Contract& contract, Case c) { return contract.complete(c, Domain::host); };
    EXPECT_TRUE(is_in_host_domain(pad, make_case(pad, {{"fh", 16}, {"fw", 16}, {"pw", 6}})));
    EXPECT_FALSE(is_in_host_domain(pad, make_case(pad, {{"fh", 16}, {"fw", 16}, {"pw", 7}})));
    EXPECT_FALSE(is_in_host_domain(pad, make_case(pad, {{"fh", 16}, {"fw", 24}})));
    EXPECT_FALSE(is_in_host_domain(pad, make_case(pad, {{"fh", 16}, {"fw", 16}, {"pw", 1}, {"sh", 2}})));
    const Contract& tiled = find_contract("complex_multiplication_2d_SLM");
    EXPECT_TRUE(is_in_host_domain(tiled, make_case(tiled, {{"pairs", 72}, {"lx", 16}, {"ly", 2}})));
    EXPECT_FALSE(is_in_host_domain(tiled, make_case(tiled, {{"pairs", 64}, {"lx", 16}, {"ly", 2}})));
    EXPECT_FALSE(is_in_host_domain(tiled, make_case(tiled, {{"pairs", 72}, {"lx", 16}, {"ly", 3}})));
}

TEST(CaffeContracts, ShrinkingReachesEachSmallerSpectrumOfTheHost) {
    const Contract& dot = find_contract("batchedCdotc");
    const Field bins = dot.field_named("bins");
    std::vector<Index> offered;
    for (const Case& c : reduce_parameter(dot, make_case(dot, {{"bins", 544}}), bins.slot, Domain::host)) {
        offered.push_back(c[bins]);
    }
    EXPECT_THAT(offered, testing::ElementsAre(16 * 9, 16 * 17, 32 * 9, 16 * 33));
}

TEST(CaffeContracts, QuadFeaturesMatchAnExhaustiveEnumeration) {
    const Contract& pad = find_contract("copy2buffer_left_top_in");
    for (const Case& c : draw_cases(pad, 500, Draw::nominal_size, Domain::full)) {
        const auto get_value = [&](std::string_view name) { return c[pad.field_named(name)]; };
        const Index w = get_value("w");
        bool straddles = false;
        bool unaligned = false;
        for (Index t = 0; t + 4 <= get_value("h") * w; t += 4) {
            const Index index = (t / w * get_value("sh") + get_value("ph")) * get_value("fw") +
                                t % w * get_value("sw") + get_value("pw");
            straddles |= t / w != (t + 3) / w;
            unaligned |= t / w == (t + 3) / w && index % 4 != 0;
        }
        EXPECT_EQ(get_value("straddles"), straddles) << format_case_line(pad, c);
        EXPECT_EQ(get_value("unaligned"), unaligned) << format_case_line(pad, c);
    }
}

TEST(CaffePipelines, MatchTheDirectConvolutionAndDetectAMissingTap) {
    const auto& host = *find_contract("fft_convolution_host").get_pipeline();
    const auto& naive = *find_contract("fft_convolution_naive").get_pipeline();
    // The naive generator draws layers freely, and both pipelines have the same parameters.
    for (int index = 0; Case c : draw_cases(naive, 120, Draw::tiny_size, Domain::host)) {
        const bool in_double = ++index % 3 == 0;
        const Pipeline& pipeline = in_double ? naive : host;
        c[Contract::precision] = std::to_underlying(in_double ? Precision::fp64 : Precision::fp32);
        pipeline.derive(c);
        Operands inputs = make_inputs(pipeline.problem(c));
        const NormwiseResult expected = pipeline.reference(c, inputs, {});
        ReferenceStages stages(in_double ? Domain::full : Domain::host);
        const Reals actual = pipeline.chain(c, inputs, stages);
        ASSERT_EQ(actual.shape, expected.value.shape);
        EXPECT_LE(compute_distance(actual, expected.value), expected.bound) << format_case_line(pipeline, c);

        // One tap too few is far outside the bound, unless that tap only ever meets padding.
        std::get<Reals>(inputs[1])[0] = 0;
        const double change = compute_distance(pipeline.reference(c, inputs, {}).value, expected.value);
        EXPECT_TRUE(change == 0 || change > 10 * expected.bound) << format_case_line(pipeline, c);
    }
}

}  // namespace
}  // namespace clvet::caffe
