#include "harness/report/defects.hpp"

#include <gmock/gmock.h>

#include "harness/report/json.hpp"
#include "harness/report/terminal.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Defects : public ::testing::Test {
protected:
    Defects() { row.kernel = "copy"; }

    Finding& add_finding(Kind kind, std::string condition, std::string case_line = "copy w=5 data=exact.1:0") {
        Finding& finding = row.findings.emplace_back();
        finding.fault = {{kind, "y"}, "message " + std::to_string(row.findings.size())};
        finding.condition = std::move(condition);
        finding.case_line = std::move(case_line);
        return finding;
    }
    [[nodiscard]] std::vector<std::vector<Index>> group_indices() const {
        std::vector<std::vector<Index>> groups;
        for (const DefectFindings& defect : group_findings(row)) {
            std::ranges::transform(defect, std::back_inserter(groups.emplace_back()),
                                   [&](const Finding* finding) { return finding - row.findings.data(); });
        }
        return groups;
    }

    Report report;
    Row& row = report.rows.emplace_back();
};

TEST_F(Defects, AFindingJoinsAnotherKindWhoseConditionItImplies) {
    add_finding(Kind::race, "strided == 0 && tail == 1");
    add_finding(Kind::wrong_value, "tail == 1");
    add_finding(Kind::out_of_bounds, "tail == 1");
    add_finding(Kind::out_of_bounds, "unaligned_tail == 1");
    EXPECT_THAT(group_indices(), ElementsAre(ElementsAre(1, 2, 0), ElementsAre(3)));
}

TEST_F(Defects, TwoClassesOfOneSignatureStayApartUnlessOneContainsTheOther) {
    add_finding(Kind::wrong_value, "bits == 4 && tail == 1", "copy w=7 data=exact.1:0");
    add_finding(Kind::wrong_value, "bits == 4");
    add_finding(Kind::wrong_value, "tail == 1 && wide == 1");
    add_finding(Kind::wrong_value, "");
    EXPECT_THAT(group_indices(), ElementsAre(ElementsAre(1, 0), ElementsAre(2), ElementsAre(3)));
    EXPECT_THAT(show(row), AllOf(HasSubstr("also     wrong-value: message 1"), HasSubstr("in copy w=7")));
}

TEST_F(Defects, AFindingInEveryCaseExplainsOnlyThoseWithItsSmallestCase) {
    add_finding(Kind::wrong_value, "");
    add_finding(Kind::race, "tail == 1");
    add_finding(Kind::out_of_bounds, "", "copy w=5 data=exact.1:3");
    add_finding(Kind::uninitialised, "", "copy w=64 data=exact.1:0");
    EXPECT_THAT(group_indices(), ElementsAre(ElementsAre(0, 2), ElementsAre(1), ElementsAre(3)));
}

TEST_F(Defects, BuildErrorsKnownFindingsAndOtherBlameStayApart) {
    add_finding(Kind::wrong_value, "tail == 1");
    add_finding(Kind::build, "tail == 1");
    add_finding(Kind::race, "tail == 1").known = true;
    add_finding(Kind::crash, "tail == 1").blame = Blame::driver;
    EXPECT_EQ(group_indices().size(), 4);
}

TEST_F(Defects, AReportShowsEverySignatureAndEndsWithALineForEachDefect) {
    add_finding(Kind::wrong_value, "tail == 1");
    add_finding(Kind::race, "rows > 1 && tail == 1", "copy h=2 w=5 data=exact.1:0");
    Finding& known = add_finding(Kind::out_of_bounds, "");
    known.known = true;
    known.reason = "an old defect";
    EXPECT_THAT(show(row), AllOf(HasSubstr("also     race: message 2"), HasSubstr("in copy h=2 w=5")));
    EXPECT_THAT(format_summary(report), ContainsRegex("new +copy +wrong-value,race +tail == 1\n"
                                                      "known +copy +out-of-bounds +an old defect\n\n1 new finding:"));
    std::string json = to_json(report);
    std::erase_if(json, [](char character) { return character == ' ' || character == '\n'; });
    EXPECT_THAT(json, HasSubstr(R"("defects":[[0,1],[2]])"));
}

}  // namespace
}  // namespace clvet::testing
