// Coverage, and the matching of programs to files.
#include "harness/commands/exec/source_matcher.hpp"
#include "harness/commands/exec/testing/exec_fixture.hpp"

namespace clvet::testing {
namespace {

constexpr std::string_view branching_source =
    "// <b>Two</b> kernels.\n"
    "kernel void clip(global int* y, int n) {\n"
    "    const int i = get_global_id(0);\n"
    "    if (i >= n) {\n"
    "        return;\n"
    "    }\n"
    "    if (n > 100) {\n"
    "        y[i] = 0;\n"
    "    }\n"
    "    y[i + 4] += 1;\n"
    "}\n"
    "kernel void unused(global int* y) {\n"
    "    y[0] = 1;\n"
    "}\n";

TEST_F(Exec, CountsLinesAndBranchesOfEmbeddedSources) {
    directory.write("src/a.cl", branching_source);
    directory.write("src/never.cl", "kernel void never(global int* y) {\n    y[0] = 1;\n}\n");
    directory.write("embedded", "#define PREFIX 1\n\n\n" + std::string(branching_source));
    const ProcessResult result = run_steps("build:embedded kernel:clip buffer:8 int:5 launch:8:4",
                                           "--kernels src --coverage c.info --html r.html");
    EXPECT_EQ(read_file("c.info"),
              "TN:clvet\nSF:src/a.cl\nBRDA:4,0,0,3\nBRDA:4,0,1,5\nBRDA:7,0,0,0\nBRDA:7,0,1,5\nBRF:4\nBRH:3\n"
              "DA:3,8\nDA:4,8\nDA:5,3\nDA:7,5\nDA:8,0\nDA:10,5\nDA:13,0\nLF:7\nLH:5\nend_of_record\n"
              "SF:src/never.cl\nBRF:0\nBRH:0\nDA:2,0\nLF:1\nLH:0\nend_of_record\n");
    EXPECT_THAT(result.err, HasSubstr("never ran in src/a.cl: unused\nnever ran in src/never.cl: never\n"));
    const std::string page = read_file("r.html");
    EXPECT_THAT(page, HasSubstr(R"(<span class="uncovered" id="source0-8">)"));
    EXPECT_THAT(page, HasSubstr(R"(<span class="marked" id="source0-10">)"));
    EXPECT_THAT(page, HasSubstr(R"(<a href="#source0-10">)"));
    EXPECT_THAT(page, HasSubstr("// &lt;b&gt;Two"));

    std::filesystem::rename(directory.path() / "r.json", directory.path() / "first.json");
    run_steps("build:src/a.cl kernel:unused buffer:8 launch:1:1 kernel:clip buffer:8 int:5 launch:6:2",
              "--kernels src --coverage c.info");
    const ProcessResult merged = run_command("clvet report first.json r.json --coverage all.info");
    EXPECT_THAT(merged.out, HasSubstr("1 new finding"));
    EXPECT_THAT(merged.out, Not(HasSubstr("never ran in src/a.cl")));
    EXPECT_THAT(read_file("all.info"), HasSubstr("DA:10,10\nDA:13,1\n"));
}

TEST_F(Exec, ListsTheUnlaunchedKernelsThatMacrosDefine) {
    directory.write("k.cl",
                    "#define FILL(name, T) kernel void fill_##name(global T* y) { y[0] = 1; }\n"
                    "#define TYPED(name, T) name##_##T\n"
                    "FILL(first, int)\nFILL(second, int)\n"
                    "kernel void TYPED(clear, int)(global int* y) { y[0] = 0; }\n");
    run_steps("build:k.cl kernel:fill_first buffer:1 launch:1:1 kernel:clear_int buffer:1 launch:1:1", "--kernels .");
    EXPECT_THAT(report.unlaunched_entry_points["k.cl"], ElementsAre("FILL(second,int)"));
}

TEST_F(Exec, RunWritesCoverageOfFusedVariants) {
    const ProcessResult result = run_command(
        "clvet run 'depthwise_conv2d_c4h1w4' --device 'clvet simulator' --cases 40 --seed 1 --coverage c.info --json "
        "r.json");
    EXPECT_EQ(result.status, 0) << result.err;
    report = load_report(directory.path() / "r.json");
    ASSERT_EQ(report.sources.size(), 1U);
    EXPECT_EQ(report.sources[0].name, "kernels/depthwise_conv2d_buf.cl");
    EXPECT_THAT(report.sources[0].line_counts, ::testing::Contains(::testing::Pair(::testing::_, ::testing::Gt(0U))));
    EXPECT_THAT(read_file("c.info"), HasSubstr("BRDA:"));
}

std::string find_file_line(SourceMatcher& matcher, std::string_view program, const std::string& file, int line) {
    const SourcePosition position = matcher.find_position(program, file, line);
    return format_text("{}:{}: {}", position.file->is_given ? position.file->name : "?", position.line,
                       position.get_line().text);
}

TEST(SourceMatcher, FindsFilesThatTheHostHasMinifiedOrConcatenated) {
    SourceMatcher matcher({{"a.cl", "// A.\r\n\r\n#define F(x) \\\r\n    (x + 1)\r\nint a = F( 2 );\r\n"},
                           {"b.opencl", "R\"(\nint b;\n)\"\n\nR\"(\nint c;\n)\"\n"},
                           {"part.cl", "int c;\n"}});
    constexpr std::string_view program = "int prefix;\n#define F(x) (x+1)\nint a=F(2);\n\nint b;\nint c;\n";
    EXPECT_EQ(find_file_line(matcher, program, "", 1), "?:1: int prefix;");
    EXPECT_EQ(find_file_line(matcher, program, "", 3), "a.cl:5: int a = F( 2 );");
    EXPECT_EQ(find_file_line(matcher, program, "", 6), "b.opencl:6: int c;");
}

TEST(SourceMatcher, FollowsLineDirectives) {
    SourceMatcher matcher(SourceTexts{{"main.cl", "int a;\n#include \"h.h\"\nint b;\n"}});
    constexpr std::string_view program =
        "int a;\n#line 1 \"h.h\"\n\nint h;\n#line 3 \"input.cl\"\nint b;\n#line 900\nint c;\n";
    EXPECT_EQ(find_file_line(matcher, program, "", 3), "main.cl:3: int b;");
    EXPECT_EQ(find_file_line(matcher, program, "h.h", 2), "?:2: int h;");
    EXPECT_EQ(find_file_line(matcher, program, "", 900), "?:900: int c;");
    EXPECT_EQ(find_file_line(matcher, program, "absent.h", 4), "?:4: ");
}

TEST(SourceIndex, IdentifiesLinesWithinTheirFunction) {
    const SourceIndex index(
        "void helper(int i) {\n i++;\n}\n"
        "__attribute__((reqd_work_group_size(1, 1, 1))) kernel void k(int i) {\n i++;\n if (f(i)) {\n i ++ ;\n }\n}\n");
    EXPECT_EQ(index.get_line(2).identity, (LineIdentity{"helper", "i++;", 1}));
    EXPECT_EQ(index.get_line(5).identity, (LineIdentity{"k", "i++;", 1}));
    EXPECT_EQ(index.get_line(7).identity, (LineIdentity{"k", "i++;", 2}));
}

}  // namespace
}  // namespace clvet::testing
