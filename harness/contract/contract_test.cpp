#include <gmock/gmock.h>

#include <vector>

#include "harness/contract/case_line.hpp"
#include "harness/contract/operator.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<Index> list_offsets(const Layout& layout) {
    std::vector<Index> offsets;
    layout.for_each([&](Index offset) { offsets.push_back(offset); });
    return offsets;
}

TEST(Layout, VisitsDenseStridedAndBlockedAxesInRowMajorOrder) {
    EXPECT_THAT(list_offsets(Layout::dense({2, 1, 2}, 3)), ElementsAre(3, 4, 5, 6));
    EXPECT_THAT(list_offsets(Layout::dense({2, 3}).with_extent(1, 2)), ElementsAre(0, 1, 3, 4));
    const Layout blocked{.axes = {{2, 2}, {3, 4, 2, 1}}, .size = 8};
    EXPECT_THAT(list_offsets(blocked), ElementsAre(0, 1, 4, 2, 3, 6));
    EXPECT_EQ(blocked.offset({1, 2}), 6);
}

TEST(Layout, IsContiguousOnlyInRowMajorOrderWithNoGap) {
    EXPECT_TRUE(Layout::dense({2, 1, 3}, 5).is_contiguous());
    EXPECT_TRUE((Layout{.axes = {{1, 7}}}).is_contiguous());
    EXPECT_FALSE(Layout::dense({2, 3}).with_extent(1, 2).is_contiguous());
    EXPECT_FALSE((Layout{.axes = {{2, 1}, {3, 2}}}).is_contiguous());
    EXPECT_FALSE((Layout{.axes = {{4, 1, 2, 2}}}).is_contiguous());
}

class ParameterContract : public Contract {
public:
    ParameterContract() : Contract("k", std::make_shared<Source>()) {}

    [[nodiscard]] bool offers(const Case& /*variant*/, Domain /*domain*/) const override { return true; }
    void generate(Case& /*c*/, Draw& /*draw*/) const override {}
    void derive(Case& c) const override { c[is_odd] = c[length] % 2; }
    [[nodiscard]] bool admits(const Case& c, Domain /*domain*/) const override { return c[length] != 7; }
    [[nodiscard]] Problem problem(const Case& /*c*/) const override { return {}; }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {}; }

    Field length = parameter("length", 1, 9);
    Field gap = defaulting(parameter("gap", 0, 9), 2);
    Field is_odd = feature("is_odd");
};

TEST(Contract, AValueBetweenThoseOfAChoiceIsOutsideTheDomain) {
    struct ChoiceContract : ParameterContract {
        Field block = choice_of("block", {2, 8});
    };
    const ChoiceContract contract;
    Case c = parse_case(contract, "k precision=fp32 length=3 block=8 data=exact.1:0");
    EXPECT_TRUE(contract.complete(c, Domain::full));
    c[contract.block] = 3;
    EXPECT_FALSE(contract.complete(c, Domain::full));
}

TEST(CaseLine, RoundTrips) {
    const ParameterContract contract;
    for (const char* line : {"k precision=fp16 length=3 gap=0 data=wide.1:42",
                             "k precision=fp32 length=1 gap=9 sub_group_size=16 data=small.1:0"}) {
        EXPECT_EQ(format_case_line(contract, parse_case(contract, line)), line);
    }
}

TEST(CaseLine, FillsInDefaultsAndFeatures) {
    const ParameterContract contract;
    const Case c = parse_case(contract, "k  data=exact.1:5 length=3 precision=fp32\r\n");
    EXPECT_EQ(c[contract.gap], 2);
    EXPECT_EQ(c[contract.is_odd], 1);
}

TEST(CaseLine, ErrorsNameTheirCause) {
    const ParameterContract contract;
    const std::vector<std::pair<std::string, std::string>> errors{
        {"data=exact.1:0", "lacks 'length'"},
        {"length=10 data=exact.1:0", "from 1 to 9"},
        {"length=7 data=exact.1:0", "outside the domain"},
        {"lenght=1 data=exact.1:0", "did you mean 'length'"},
        {"length=1 length=1 data=exact.1:0", "given twice"},
        {"length=1 data=exact.2:0", "fill version 2"},
        {"length=1 sub_group_size=3 data=exact.1:0", "'sub_group_size' must be one of"}};
    for (const auto& [settings, message] : errors) {
        EXPECT_THAT([&] { return parse_case(contract, "k precision=fp32 " + settings); },
                    ::testing::ThrowsMessage<InputError>(HasSubstr(message)));
    }
}

TEST(Operator, GivesTheProblemAndTheReferenceOfACall) {
    const Operator& product = get_operator("quantised_product");
    const OperatorCall call{{{1, 2}, {1, 2}, {1, 1}, {}, {1}}};
    const Problem problem = product.make_problem(call, Type::f16, Type::f32, 4);
    ASSERT_EQ(problem.inputs.size(), 4);
    EXPECT_EQ(problem.terms, 2);
    EXPECT_TRUE(problem.inputs[0].masks_terms);
    const Operands operands{Reals({1, 2}, {1, 2}), Bytes({1, 2}, {3, -4}), Reals({1, 1}, 0.5), Reals({1}, 10)};
    EXPECT_THAT(product.evaluate(call, Evaluation<double>{problem, operands, {}})[0].values, ElementsAre(7.5));
}

}  // namespace
}  // namespace clvet
