#include "harness/commands/conform/blame.hpp"

#include <gmock/gmock.h>

#include "harness/report/merge.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/error.hpp"
#include "properties/families.hpp"

namespace clvet {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// Devices with detectors.
constexpr const char* detector = "Detector 1";
constexpr const char* fp32_detector = "Detector 2";

bool has_detectors(const std::string& device) { return device == detector || device == fp32_detector; }

Finding make_finding(Kind kind, int channels, const std::string& condition = "",
                     const std::string& precision = "fp32") {
    Finding finding;
    finding.fault.signature = {kind, "output"};
    finding.case_line =
        format_text("conv_transe_c4_c1 precision={} n=1 c={} h=1 w=1 left=0 right=0 lx=0 ly=0 lz=0 data=exact.1:0",
                    precision, channels);
    finding.condition = condition;
    finding.cases = 3;
    return finding;
}

/// One device's run. Its driver is the first word of its label.
Report make_report(const std::string& device, std::vector<Finding> findings = {}, std::uint64_t seed = 1) {
    Report report;
    report.conformance = true;
    report.columns = {{.label = device,
                       .driver = device.substr(0, device.find(' ')),
                       .has_detectors = has_detectors(device),
                       .has_fp16 = device != fp32_detector}};
    report.parts = {{.parameters = {.seed = seed}, .kernels_hash = "all", .device = device}};
    Row& row = report.rows.emplace_back();
    row.kernel = "conv_transe_c4_c1";
    row.device = device;
    row.cases = 30;
    row.variants = 1;
    row.variants_offered = 3;
    row.findings = std::move(findings);
    for (Finding& finding : row.findings) {
        finding.device = device;
        finding.from_detector = has_detectors(device);
    }
    return report;
}

Report make_shard(int index, int count, std::vector<Finding> findings = {}) {
    Report report = make_report("A 1", std::move(findings));
    report.parts[0].shard = index;
    report.parts[0].shard_count = count;
    return report;
}

/// Of the first finding of the first report.
std::optional<Blame> get_merged_blame(std::vector<Report> reports) {
    Report report = merge_reports(std::move(reports));
    assign_blame(report, make_built_in_catalog(list_built_in_families()).contracts);
    return report.rows.at(0).findings.at(0).blame;
}

std::optional<Blame> get_blame_with_evidence(std::vector<DeviceResult> evidence) {
    Finding finding = make_finding(Kind::wrong_value, 1);
    finding.evidence = std::move(evidence);
    Report report = make_report("A 1", {finding});
    report.columns.push_back({.label = "A 2", .driver = "A"});
    return get_merged_blame({report});
}

DeviceResult make_pass(const std::string& device, bool twin = false) {
    return {.device = device, .status = Status::pass, .has_detectors = has_detectors(device), .twin = twin};
}
DeviceResult make_failure(const std::string& device, Kind kind = Kind::wrong_value) {
    return {.device = device, .status = Status::fail, .kinds = {kind}, .has_detectors = has_detectors(device)};
}

TEST(Blame, UndefinedBehaviourBlamesTheKernelEvenIfAnotherDevicePasses) {
    EXPECT_EQ(get_blame_with_evidence({make_failure(detector, Kind::race), make_pass("B 1")}), Blame::kernel);
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1", Kind::out_of_bounds)}), Blame::undecided);
}

TEST(Blame, IndependentDriversMustFailAlikeWithNonePassing) {
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1")}), Blame::kernel);
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1"), make_pass(detector, true)}), Blame::kernel);
    EXPECT_EQ(get_blame_with_evidence({make_failure("A 2")}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1", Kind::crash)}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1"), make_pass("C 1")}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_failure("B 1"), make_pass(detector)}), Blame::undecided);
}

TEST(Blame, BlamingADriverRequiresPassesWithDetectorsAndOnAnotherDevice) {
    EXPECT_EQ(get_blame_with_evidence({make_pass(detector), make_pass("A 2")}), Blame::driver);
    EXPECT_EQ(get_blame_with_evidence({make_pass(detector, true), make_pass("B 1")}), Blame::driver);
    EXPECT_EQ(get_blame_with_evidence({}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_pass(detector)}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_pass("B 1")}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({{.device = detector}, make_pass("B 1")}), Blame::undecided);
    EXPECT_EQ(get_blame_with_evidence({make_failure(detector), make_pass("B 1")}), Blame::undecided);
}

TEST(Blame, InfersResultsFromTheRowsOfAnotherMachine) {
    const Report lab = make_report("A 1", {make_finding(Kind::wrong_value, 5, "leftover == 1")});
    EXPECT_EQ(get_merged_blame({lab, make_report("B 1"), make_report(detector)}), Blame::driver);
    EXPECT_EQ(get_merged_blame(
                  {lab, make_report("B 1"), make_report(detector, {make_finding(Kind::race, 1, "leftover == 1")})}),
              Blame::kernel);
    EXPECT_EQ(get_merged_blame({lab, make_report("B 1", {make_finding(Kind::wrong_value, 1, "leftover == 1")})}),
              Blame::kernel);
    EXPECT_EQ(get_merged_blame({lab, make_report("B 1", {make_finding(Kind::wrong_value, 2, "leftover == 2")}),
                                make_report(detector)}),
              Blame::driver);
}

TEST(Blame, InfersNoPassForADeviceThatMayHaveMissedTheFault) {
    const Report lab = make_report("A 1", {make_finding(Kind::wrong_value, 5, "leftover == 1")});
    EXPECT_EQ(get_merged_blame(
                  {lab, make_report("B 1"), make_report(detector, {make_finding(Kind::race, 2, "leftover == 2")})}),
              Blame::undecided);
    EXPECT_EQ(get_merged_blame({lab, make_report("B 1", {}, 2), make_report(detector)}), Blame::undecided);
    Report skipping = make_report("B 1");
    skipping.rows[0].skips = {{{SkipReason::unsupported_fp16, "the device has no fp16"}, 10}};
    EXPECT_EQ(get_merged_blame({lab, skipping, make_report(detector)}), Blame::driver);
    EXPECT_EQ(get_merged_blame({make_report("A 1", {make_finding(Kind::wrong_value, 5, "", "fp16")}), skipping,
                                make_report(detector)}),
              Blame::undecided);
    skipping.rows[0].skips = {{{SkipReason::device_limit, "a buffer is too large for the device"}, 3}};
    EXPECT_EQ(get_merged_blame({lab, skipping, make_report(detector)}), Blame::undecided);
}

TEST(Blame, UsesTheFp32CaseOnlyOnADetectorWithoutFp16) {
    const Report lab = make_report("A 1", {make_finding(Kind::wrong_value, 5, "", "fp16")});
    const Finding fp32_race = make_finding(Kind::race, 1, "precision == fp32");
    EXPECT_EQ(get_merged_blame({lab, make_report(fp32_detector, {fp32_race})}), Blame::kernel);
    EXPECT_EQ(get_merged_blame({lab, make_report(detector, {fp32_race})}), Blame::undecided);
}

TEST(Merge, AddsCoverageAndKeepsWhatWasNotChecked) {
    std::vector<Report> shards{make_shard(1, 2), make_shard(2, 2), make_shard(2, 2)};
    shards[0].rows[0].coverage = {30, 100, 5, 10, 1, 0, {{"n", 7}, {"c", 2}}, {}};
    shards[1].rows[0].coverage = shards[2].rows[0].coverage = {30, 200, 0, 0, 0, 1, {{"n", 3}, {"c", 9}}, {}};
    shards[1].rows[0].simulator_only_variants = 1;
    shards[0].rows[0].unchecked = {"no usable bound"};
    shards[0].update_completeness(false);
    shards[1].assumptions = {"release 3"};
    shards[0].entry_points = shards[1].entry_points = {260, {"conv_transe_c4_c1", "absent"}};
    const Report report = merge_reports(shards);
    const Coverage& coverage = report.rows.at(0).coverage;
    EXPECT_THAT(coverage, ::testing::FieldsAre(60, 300, 5, 10, 1, 1, std::map<std::string, Index>{{"n", 7}, {"c", 9}},
                                               ::testing::IsEmpty()));
    EXPECT_EQ(report.rows[0].simulator_only_variants, 1);
    EXPECT_EQ(report.assumptions, shards[1].assumptions);
    EXPECT_EQ(report.count_tested_entry_points(), 1);
    EXPECT_THAT(report.incomplete, HasSubstr("no usable bound"));
    EXPECT_EQ(report.get_exit_status(), 2);

    shards[1].rows[0].findings = {make_finding(Kind::wrong_value, 1)};
    EXPECT_EQ(merge_reports(shards).get_exit_status(), 1);
    EXPECT_EQ(merge_reports({shards[1]}).get_exit_status(), 2);
}

TEST(Merge, ShardsAddTheirCountsAndShareTheirFindings) {
    const Finding finding = make_finding(Kind::wrong_value, 1);
    const Report report =
        merge_reports({make_shard(2, 2, {finding}), make_shard(1, 2, {finding, make_finding(Kind::race, 1)}),
                       make_shard(2, 2, {finding})});
    ASSERT_EQ(report.rows.size(), 1);
    EXPECT_EQ(report.rows[0].cases, 60);
    EXPECT_EQ(report.rows[0].variants, 2);
    ASSERT_EQ(report.rows[0].findings.size(), 2);
    EXPECT_EQ(report.rows[0].findings[0].cases, 6);
    EXPECT_EQ(report.get_exit_status(), 1);
}

TEST(Merge, IsIncompleteWhileAShardIsMissing) {
    const Report partial = merge_reports({make_shard(1, 3), make_shard(3, 3), make_shard(3, 3)});
    EXPECT_THAT(partial.incomplete, HasSubstr("missing shard 2/3"));
    EXPECT_EQ(partial.get_exit_status(), 2);
    EXPECT_EQ(merge_reports({partial, make_shard(2, 3)}).get_exit_status(), 0);
    Report other_seed = make_shard(2, 3);
    other_seed.parts[0].parameters.seed = 2;
    EXPECT_EQ(merge_reports({partial, other_seed}).get_exit_status(), 2);
    Report interrupted = make_shard(2, 3);
    interrupted.update_completeness(true);
    EXPECT_EQ(merge_reports({partial, interrupted}).get_exit_status(), 2);
}

TEST(Merge, RejectsIncompatibleReports) {
    EXPECT_THAT([] { merge_reports({make_shard(1, 2), make_shard(1, 3)}); },
                ThrowsMessage<InputError>(HasSubstr("different ways")));
    EXPECT_THAT([] { merge_reports({make_shard(1, 2), merge_reports({make_shard(1, 2), make_shard(2, 2)})}); },
                ThrowsMessage<InputError>(HasSubstr("share some")));
    Report edited = make_report("B 1");
    edited.rows[0].source_hash = "other";
    EXPECT_THAT([&] { merge_reports({make_report("A 1"), edited}); },
                ThrowsMessage<InputError>(HasSubstr("different sources")));
}

}  // namespace
}  // namespace clvet
