#include <gmock/gmock.h>

#include <random>

#include "harness/report/html.hpp"
#include "harness/report/json.hpp"
#include "harness/report/junit.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view markup = R"(</script></pre>]]>"'&amp;<img src=x onerror="document.title='run'">)";

/// Written by the first release. Never edit it.
std::string read_released_report() { return read_project_file("harness/report/samples/format-1.json"); }

Report parse_report(std::string_view text) {
    const TemporaryDirectory directory;
    return load_report(directory.write("report.json", text));
}

Report make_report_with_markup() {
    const std::string text = std::string(markup) + std::string("\x01\x1b[2J\xff\0\uFFFF\u009BJ", 13);
    Report report;
    report.conformance = true;
    report.notes = {text};
    report.not_run = {text};
    report.mark_incomplete(IncompleteReason::interrupted, text);
    report.assumptions = {text};
    const auto add_row = [&](const std::string& kernel, const std::string& device) -> Row& {
        Row& row = report.rows.emplace_back();
        row.kernel = kernel;
        row.device = device;
        row.cases = 2;
        row.error_share = 0.5;
        return row;
    };
    Finding finding;
    finding.fault = {{Kind::build, text}, text, text, 0, "#.\n.#\n"};
    finding.case_line = finding.replay = finding.device = finding.blame_reason = text;
    finding.blame = Blame::driver;
    finding.evidence = {{.device = text, .detail = text}};
    add_row("bad" + text, "one" + text).findings = {finding};
    add_row("good", "one" + text).mutants = MutationSummary{3, {{text, 7, "a < b", "a <= b", ""}}, {{text, 1}}, 2};
    add_row("good", "two").skips = {{{SkipReason::device_limit, text}, 2}};
    finding.known = true;
    finding.blame = Blame::kernel;
    add_row("old", "two").findings = {finding};
    return report;
}

TEST(Json, AReleasedReportOpensWithAllItsContent) {
    const Report report = parse_report(read_released_report());
    ASSERT_EQ(report.rows.size(), 3);
    EXPECT_EQ(report.columns.at(0).driver, "PoCL");
    EXPECT_EQ(report.parts.at(0).shard_count, 1);
    const Finding& finding = report.rows[0].findings.at(0);
    EXPECT_EQ(finding.fault.signature, (FailureSignature{Kind::unwritten, "output"}));
    EXPECT_EQ(finding.blame, Blame::driver);
    EXPECT_EQ(finding.passes_with_opt_disable, true);
    EXPECT_EQ(finding.evidence.at(1).status, Status::pass);
    EXPECT_THAT(finding.fault.picture, HasSubstr("#"));
}

TEST(Json, TheMessagesOfAReleasedReportBecomeFields) {
    std::string text =
        replace_first(read_released_report(), R"("incomplete": "")", R"("incomplete": "missing shard 2/2")");
    text =
        replace_first(text, R"("skips": {})", R"("skips": {"the device has no fp16": 2, "an image is too large": 1})");
    text = replace_first(text, "cases 24, conform", "time 1.5, max-elements 9, baseline 0123, with Oclgrind");
    const Report report = parse_report(text);
    EXPECT_EQ(report.incomplete_reason, IncompleteReason::missing_shard);
    EXPECT_EQ(report.rows[0].skips,
              (std::map<Skip, Index>{{{SkipReason::unsupported_fp16, "the device has no fp16"}, 2},
                                     {{SkipReason::device_limit, "an image is too large"}, 1}}));
    RunParameters expected{
        .seed = 1, .tier = "ci", .domain = "host", .precision = "fp32", .cases = 24, .conformance = true};
    EXPECT_EQ(report.parts.at(1).parameters, expected);
    expected = {.seed = 1,
                .tier = "ci",
                .domain = "host",
                .precision = "fp32",
                .time_seconds = 1.5,
                .max_elements = 9,
                .baseline_hash = "0123",
                .with_detectors = true};
    EXPECT_EQ(report.parts[0].parameters, expected);
    EXPECT_TRUE(!report.columns[1].has_detectors && report.columns[2].has_detectors && !report.columns[2].has_fp16);
    EXPECT_TRUE(report.rows[0].findings[0].evidence[1].has_detectors);
}

TEST(Coverage, AppearsInEveryFormatAfterAJsonRoundTrip) {
    Report original;
    original.entry_points = {260, {"copy", "copy", "absent"}};
    original.assumptions = {"the host is release 3"};
    Row& row = original.rows.emplace_back();
    row.kernel = "copy";
    row.cases = 21;
    row.coverage = {20, 500, 7, 8, 2, 3, {{"offset", -4}}, {}};
    row.simulator_only_variants = 4;
    row.unchecked = {"output y has no usable bound"};
    row.skips = {{{SkipReason::missing_builtin, "no exp"}, 1}};
    original.update_completeness(false);
    EXPECT_THAT(to_json(original), AllOf(HasSubstr(R"("complete": false)"), HasSubstr(R"("no exp": 1)")));
    const Report report = parse_report(to_json(original));
    EXPECT_EQ(report.get_exit_status(), 2);
    EXPECT_EQ(report.rows[0].coverage.max_parameters.at("offset"), -4);
    for (const std::string& text :
         {show(report.rows[0]) + format_summary(report), format_matrix(report) + format_summary(report),
          to_junit(report), to_html(report)}) {
        for (const char* expected :
             {"500 output elements in 20 launched cases (7 more", "races in 8 cases of 2 variants",
              "3 variants checked for values, but not for races", "4 variants ran on the simulator only",
              "output y has no usable bound", "no exp [missing-builtin]", "2 of 260 entry points", "is release 3"}) {
            EXPECT_THAT(text, HasSubstr(expected));
        }
    }
}

TEST(Terminal, NoFormatContainsControlCharacters) {
    const Report report = make_report_with_markup();
    for (const std::string& text : {show(report.rows[0]), format_matrix(report), format_summary(report),
                                    to_json(report), to_junit(report), to_html(report)}) {
        EXPECT_THAT(text, AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\u009B"))));
    }
}

TEST(Json, RoundTripIsLossless) {
    for (const std::string& text :
         {to_json(parse_report(read_released_report())), to_json(make_report_with_markup())}) {
        EXPECT_EQ(to_json(parse_report(text)), text);
    }
}

TEST(Json, InvalidInputIsRejectedWithItsCause) {
    const std::vector<std::pair<std::string, std::string>> inputs{
        {read_released_report().substr(0, 500), "parse error"},
        {"[]", "not an object"},
        {R"({"format": 1})", "no 'results'"},
        {replace_first(read_released_report(), R"("format": 1)", R"("format": 2)"), "format 2"},
        {replace_first(read_released_report(), R"("unwritten")", R"("odd")"), "results[0].findings[0].kind"},
        {replace_first(read_released_report(), R"("cases": )", R"("cases": -)"), "results[0].cases is not a count"},
        {replace_first(read_released_report(), R"("status": "fail")", R"("status": "pass")"), "does not follow"},
        {replace_first(read_released_report(), R"("shard": 1)", R"("shard": 2)"), "no shard 2/1"},
        {std::string(100000, '['), "nested"}};
    for (const auto& [text, cause] : inputs) {
        EXPECT_THAT([&] { parse_report(text); },
                    ::testing::ThrowsMessage<InputError>(AllOf(HasSubstr("report.json"), HasSubstr(cause))));
    }
}

TEST(Json, ACorruptReportIsRejectedOrRendered) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
    const std::string original = read_released_report();
    int rejected_count = 0;
    for (int i = 0; i < 200; ++i) {
        std::string text = original;
        text[random() % text.size()] = std::string_view("09-e\"[{,x").at(random() % 9);
        try {
            EXPECT_THAT(to_html(parse_report(text)), HasSubstr("</html>"));
        } catch (const InputError&) {
            ++rejected_count;
        }
    }
    EXPECT_THAT(rejected_count, AllOf(::testing::Gt(20), ::testing::Lt(200)));
}

TEST(Junit, AStrictParserReadsItsCountsAndText) {
    const TemporaryDirectory directory;
    const std::string file = directory.write("junit.xml", to_junit(make_report_with_markup()));
    const auto run_xpath = [&](const std::string& path) {
        const ProcessResult result = run_shell(format_text("xmllint --xpath {} {}", quote_shell_word(path), file));
        EXPECT_EQ(result.status, 0) << result.err;
        return result.out;
    };
    EXPECT_EQ(run_xpath("concat(/*/@tests, /*/@failures, /*/@errors, /*/@skipped)"), "6113\n");
    EXPECT_EQ(run_xpath("concat(count(//testcase), count(//failure), count(//error), count(//skipped))"), "6113\n");
    EXPECT_EQ(run_xpath("concat(sum(//testsuite/@tests), count(//img))"), "60\n");
    EXPECT_THAT(run_xpath("string(//testcase[failure]/@name)"), HasSubstr("bad" + std::string(markup)));
    EXPECT_THAT(run_xpath("string(//failure)"), HasSubstr("replay   " + std::string(markup)));
}

TEST(Terminal, SurvivorsShowAsFileLineAndDiff) {
    Row row;
    row.mutants =
        MutationSummary{3, {{"a.cl", 7, "a < b", "a <= b", ""}, {"a.cl", 9, "x", "+x", "the same value"}}, {}, 2};
    EXPECT_THAT(show(row), AllOf(HasSubstr("3 killed, 1 survived, 1 listed as equivalent"),
                                 HasSubstr("a.cl:7\n      - a < b\n      + a <= b\n"), Not(HasSubstr("a.cl:9"))));
}

TEST(Html, ChromiumShowsTextAsTextAndFiltersWork) {
    const std::string probe = R"(<script>
        const countVisible = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility()).length;
        const counts = () => ["#matrix tbody tr", "#matrix td", ".finding", ".plot"].map(countVisible).join("");
        const filtered = (name, value) => {
            form.reset();
            form.elements[name].value = value;
            form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
            return counts();
        };
        const text = document.querySelector(".finding code").textContent;
        document.body.textContent = [
            "all", counts(), "pictures", countVisible(".picture .wrong"), "diffs", countVisible(".survivor ins"),
            "injected", document.querySelectorAll("img").length, text.startsWith("<" + "/script></pre>]]>\"'&amp;<img"),
            "kernel", filtered("kernel", "GOOD"), "status", filtered("status", "fail"),
            "blame", filtered("blame", "kernel"), "device", filtered("device", "two"),
        ].join(" ");
        </script></body>)";
    const TemporaryDirectory directory;
    const std::string page = to_html(make_report_with_markup());
    EXPECT_THAT(page, AllOf(Not(HasSubstr("http://")), Not(HasSubstr("https://"))));
    const ProcessResult result = run_shell(format_text(
        "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update "
        "--host-resolver-rules='MAP * ~NOTFOUND' --user-data-dir={} --dump-dom file://{}",
        (directory.path() / "profile").string(), directory.write("page.html", replace_first(page, "</body>", probe))));
    EXPECT_THAT(result.out,
                HasSubstr("all 3622 pictures 2 diffs 1 injected 0 true kernel 1202 status 1212 blame 1212 device 2211"))
        << result.err;
}

}  // namespace
}  // namespace clvet::testing
