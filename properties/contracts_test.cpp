#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/oracle/elements.hpp"
#include "harness/oracle/expected_output.hpp"
#include "harness/run/gtest.hpp"
#include "harness/run/plan.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/any.hpp"
#include "properties/families.hpp"

namespace clvet {
namespace {

using SharedContract = std::shared_ptr<const Contract>;
using testing::draw_integer;

const Contracts& get_all_contracts() {
    static const Contracts contracts = make_built_in_catalog(list_built_in_families()).contracts;
    return contracts;
}

const KernelContract& find_kernel(std::string_view name) {
    return *(*std::ranges::find(get_all_contracts(), name, &Contract::name))->get_kernel();
}

Case draw_any_case(const Contract& contract, const std::vector<Case>& variants, Domain domain) {
    const CaseGenerator generator{.seed = *rc::gen::arbitrary<std::uint64_t>(), .domain = domain};
    const auto c = generator.draw_case(
        contract, {variants[draw_integer(0, std::ssize(variants) - 1)], *rc::gen::element(Scale::tiny, Scale::usual)},
        draw_integer(0, 999));
    RC_ASSERT(c.has_value());
    return c.value_or(Case{});
}

/// The tracked reference must confirm the fill parameters: no step rounds in an exact fill, and none overflows.
void check_fill(const KernelContract& kernel, const Case& c) {
    const Problem problem = kernel.problem(c);
    const InputGenerator input_generator(problem, c.data);
    const TestVector test_vector = draw_test_vector(kernel, c, problem, input_generator,
                                                    draw_integer(0, input_generator.get_round_count() - 1), {});
    const ExpectedOutput tracked = compute_expected_outputs(kernel, c, problem, test_vector.operands, {}).at(0);
    for (Index i = 0; i < tracked.value.size(); ++i) {
        RC_ASSERT(tracked.bound[i] <= (c.data.exact() ? 0 : std::numeric_limits<double>::max()));
        RC_ASSERT(std::isnan(tracked.value[i]) || tracked.value[i] == test_vector.expected[0].value[i]);
    }
}

class BuiltInContract : public ::testing::TestWithParam<SharedContract> {};

TEST_P(BuiltInContract, KernelSatisfiesItsContract) { EXPECT_TRUE(holds(GetParam())); }

TEST_P(BuiltInContract, CasesAreValidAndExactFillsDoNotRound) {
    const Contract& contract = *GetParam();
    const std::array variants{contract.variants(Domain::host), contract.variants(Domain::full)};
    rc::detail::checkGTest([&] {
        const Domain domain = *rc::gen::element(Domain::host, Domain::full);
        const Case c = draw_any_case(contract, variants.at(std::to_underlying(domain)), domain);
        const std::string line = format_case_line(contract, c);
        RC_LOG(line);
        // Parsing also checks that the host's domain lies within the full one.
        RC_ASSERT(parse_case(contract, line) == c);
        const auto* kernel = contract.get_kernel();
        if (kernel != nullptr && !kernel->problem(c).outputs.empty()) {
            check_fill(*kernel, c);
        }
    });
}

INSTANTIATE_TEST_SUITE_P(Contracts, BuiltInContract, ::testing::ValuesIn(get_all_contracts()),
                         [](const auto& test) { return test.param->name(); });

/// Every pair of values that two fields take together in the given cases.
std::set<std::array<Index, 4>> collect_option_pairs(const Contract& contract, const std::vector<Case>& cases) {
    std::set<std::array<Index, 4>> pairs;
    for (const Case& c : cases) {
        for (Index a = 0; a < std::ssize(contract.fields()); ++a) {
            for (Index b = 0; b < a && contract.fields()[a].option; ++b) {
                if (contract.fields()[b].option) {
                    pairs.insert({a, c.values[a], b, c.values[b]});
                }
            }
        }
    }
    return pairs;
}

TEST(Plans, TierCiCoversEveryPairAndStructureAndTierFullEveryVariant) {
    const Contract& gemv = find_kernel("gemv_conv_c8_buf");
    const std::vector<Case> offered = gemv.variants(Domain::host);
    EXPECT_EQ(offered.size(), 3 * 2472);
    std::vector<Case> usual;
    std::set<Case> structures;
    Device simulator;
    simulator.has_detectors = simulator.has_native_half = true;
    for (const Batch& batch : make_plan(gemv, {}, {}, {.simulator = &simulator}).batches) {
        if (batch.scale == Scale::usual && !batch.needs_detectors) {
            usual.push_back(batch.variant);
        } else if (batch.scale == Scale::tiny) {
            structures.insert(gemv.structure(batch.variant));
        }
    }
    EXPECT_EQ(collect_option_pairs(gemv, usual), collect_option_pairs(gemv, offered));
    EXPECT_LT(usual.size(), 60);
    EXPECT_TRUE(std::ranges::all_of(offered, [&](const Case& variant) {
        return Contract::precision_of(variant) != Precision::fp32 || structures.contains(gemv.structure(variant));
    }));
    EXPECT_EQ(std::ranges::count(make_plan(gemv, {.tier = Tier::full}, {}).batches, Scale::usual, &Batch::scale),
              offered.size());
}

TEST(Plans, TierCiReachesEveryTileRemainder) {
    const Contract& contract = find_kernel("depthwise_conv2d_s1_c8h1w4");
    std::set<std::array<Index, 3>> remainders;
    for (const Batch& batch : make_plan(contract, {}, {}).batches) {
        for (Index index = 0; index < batch.count && batch.scale == Scale::usual; ++index) {
            const Case c = CaseGenerator{}.draw_case(contract, batch, index).value_or(Case{});
            remainders.insert(
                {c[Contract::precision], c[contract.field_named("c")] % 8, c[contract.field_named("ow")] % 4});
        }
    }
    EXPECT_EQ(remainders.size(), 3 * 8 * 4);
}

TEST(Plans, CasesReachTheEdgeOfAKnownDefect) {
    const Contract& crop = find_kernel("copy2buffer_left_top_out_2d");
    // Few layers have a filter whose centre lies beyond their last output column.
    const CaseGenerator generator{.is_masked = [](const Contract& contract, const Case& c) {
        return c[contract.field_named("cw")] <= c[contract.field_named("w")];
    }};
    const Case variant = crop.variants(Domain::host).front();
    const auto is_unmasked = [&](Index index) {
        const auto c = generator.draw_case(crop, {variant}, index);
        return c && !generator.is_masked(crop, *c);
    };
    EXPECT_GT(std::ranges::count_if(std::views::iota(0, 400), is_unmasked), 100);
}

TEST(Fills, EachOf4096QuantisedHalfTermsChangesAnExactOutput) {
    const KernelContract& gemv = find_kernel("gemv_conv_c8_buf");
    for (const char* layer :
         {"bits=8 asymmetric=1", "bits=8 asymmetric=0", "bits=4 asymmetric=1", "bits=2 asymmetric=0"}) {
        const Case c = parse_case(
            gemv, format_text("gemv_conv_c8_buf precision=fp16 act=relu6 {} m=1 ic=4096 oc=1 block=64 batch=0 wgs=64 "
                              "weights=buffer input=buffer lx=0 ly=0 data=exact.1:5",
                              layer));
        const Problem problem = gemv.problem(c);
        const InputGenerator input_generator(problem, c.data);
        std::set<Index> detected_terms;
        for (Index index = 0; index < input_generator.get_round_count(); ++index) {
            TestVector test_vector = draw_test_vector(gemv, c, problem, input_generator, index, {});
            ASSERT_EQ(compute_expected_outputs(gemv, c, problem, test_vector.operands, {})[0].bound[0], 0);
            auto& x = std::get<Reals>(test_vector.operands[0]);
            for (Index term = 0; term < x.size(); ++term) {
                if (const double original = std::exchange(x[term], 0); original != 0) {
                    if (gemv.evaluate(c, Evaluation<double>{problem, test_vector.operands, {}})[0][0] !=
                        test_vector.expected[0].value[0]) {
                        detected_terms.insert(term);
                    }
                    x[term] = original;
                }
            }
        }
        EXPECT_EQ(detected_terms.size(), 4096) << layer;
    }
}

// Stored case lines rely on these bits. A change needs a new fill version, with the old one kept.
TEST(Fills, Version1IsPinned) {
    std::string bytes;
    for (const Type storage : {Type::f16, Type::f32, Type::f64}) {
        for (const Role weight : {Role::copied, Role::weight, Role::scale}) {
            Problem problem{.inputs = {{"x", {2, 700}, storage, Role::signal, true},
                                       {"w", {9}, storage, weight},
                                       {"b", {3}, storage, Role::addend}},
                            .outputs = {},
                            .terms = weight == Role::copied ? 0 : 700,
                            .accumulator = storage};
            if (weight == Role::scale) {
                problem.code_bits = 4;
                problem.inputs.insert(problem.inputs.end(),
                                      {{"q", {13}, Type::i8, Role::code}, {"z", {9}, storage, Role::offset}});
            }
            for (const Fill fill : {Fill::exact, Fill::wide, Fill::bounded, Fill::large, Fill::small}) {
                for (const Operand& operand : InputGenerator(problem, {fill, 17}).draw(1, 2)) {
                    std::visit(
                        [&](const auto& tensor) {
                            const auto raw = std::as_bytes(std::span(tensor.values));
                            bytes.append(reinterpret_cast<const char*>(raw.data()), raw.size());
                        },
                        operand);
                }
            }
        }
    }
    EXPECT_EQ(hash_bytes(bytes), 10734942550038584288U);
}

TEST(Halves, ConvertAsTheCompilersOwnTypeDoes) {
    for (unsigned bits = 0; bits <= 0x7C00U; ++bits) {
        const auto value = static_cast<double>(std::bit_cast<_Float16>(static_cast<std::uint16_t>(bits)));
        ASSERT_EQ(Half(value).bits, bits);
        ASSERT_EQ(static_cast<double>(Half(-value)), -value);
        for (const double part : {0.25, 0.5, 0.75}) {
            const double between = value + (std::isinf(value) ? 0 : part * get_half_spacing(value));
            ASSERT_EQ(round_to(Type::f16, between), static_cast<double>(static_cast<_Float16>(between)));
        }
    }
}

RC_GTEST_PROP(Layouts, BlockedChannelsRoundTrip, ()) {
    const KernelContract& copy = find_kernel("conv_transe_c4_c16");
    const Case c = draw_any_case(copy, copy.variants(Domain::full), Domain::full);
    for (const Argument& argument : copy.launch(c).arguments) {
        if (argument.is_memory()) {
            std::vector<Index> memory(argument.layout.size, -1);
            Index count = 0;
            argument.layout.for_each([&](Index offset) { memory.at(offset) = count++; });
            const Index element = draw_integer(0, count - 1);
            RC_ASSERT(memory.at(argument.layout.offset(get_coordinates(argument.layout.shape(), element))) == element);
            RC_ASSERT(std::ranges::count(memory, -1) == argument.layout.size - count);
        }
    }
}

}  // namespace
}  // namespace clvet
