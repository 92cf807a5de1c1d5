#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "harness/commands/mutate/score.hpp"
#include "harness/source/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr std::string_view sample_source = R"(#define STEP(v, n) v += 2 * n; \
v = -v;
float unused(float a) { return a / 5; }
float helper(float a) { return a * 7; }  // 11 + 12
__kernel void k(__global float4* out, __local float4* shared, int2 size, int in_h, int in_w) {
    const int i = get_local_id(0);
    if (i >= size.x || i < in_h) return;
    float4 sum = 0;
#if WIDE > 3
    sum = mad(out[i >> 2].s0123,
              out[i & 15].s1, sum);
#else
    STEP(sum, helper(1));
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) out[i] = sum;
}
)";

std::vector<Mutation> mutate_text(const std::string& text) { return list_mutations(text, tokenize_source(text)); }

/// The id of the mutation that turns the first `from` into `to`.
std::string find_mutant_id(const std::string& text, std::string_view from, std::string_view to) {
    for (const Mutation& mutation : mutate_text(text)) {
        if (mutation.edit.apply_to(text) == replace_first(text, from, to)) {
            return mutation.id;
        }
    }
    throw std::invalid_argument("no mutation produces " + std::string(to));
}

TEST(Mutations, CoverEveryOperatorInMacrosAndInBothBranches) {
    const std::string text(sample_source);
    std::vector<std::string> mutated;
    for (const Mutation& mutation : mutate_text(text)) {
        mutated.push_back(mutation.edit.apply_to(text));
        EXPECT_NE(mutated.back(), text);
        EXPECT_EQ(std::ranges::count(mutated.back(), '\n'), std::ranges::count(text, '\n'));
        for (const char* unchanged :
             {"#if WIDE > 3", "// 11 + 12", "#define STEP(v, n)", "float4* out, __local float4*"}) {
            EXPECT_THAT(mutated.back(), HasSubstr(unchanged));
        }
    }
    const std::vector<std::array<std::string_view, 2>> expected{
        {"i >= size", "i > size"},
        {"2 * n", "3 * n"},
        {"2 * n", "2 + n"},
        {"v += 2", "v = 2"},
        {"= -v", "=  v"},
        {"v = -v;", ";"},
        {".s0123", ".s1023"},
        {".s1,", ".s0,"},
        {"size.x", "size.y"},
        {"< in_h", "< in_w"},
        {"i >> 2", "i << 2"},
        {"& 15", "& 7"},
        {") return;", ") ;"},
        {"|| i < in_h", ""},
        {"(i == 0)", "(1)"},
        {"helper(1)", "helper(0)"},
        {"local_id(0)", "local_id(1)"},
        {"barrier(CLK_LOCAL_MEM_FENCE)", ""},
        {", sum);", ", sum), sum = sizeof(sum) > 2 * vec_step(sum) ? sum + sum * 8192 - sum * 8192 : sum;"}};
    for (const auto& [from, to] : expected) {
        EXPECT_TRUE(std::ranges::contains(mutated, replace_first(text, from, to))) << from << " to " << to;
    }
}

std::vector<std::string> list_mutated_texts(const std::string& text, std::string_view kind) {
    std::vector<std::string> texts;
    for (const Mutation& mutation : mutate_text(text)) {
        if (mutation.kind == kind) {
            texts.push_back(mutation.edit.apply_to(text));
        }
    }
    return texts;
}

TEST(Mutations, DropEachInitialiserOfAVariable) {
    EXPECT_THAT(list_mutated_texts("{ T a = f(1, 2), b, c[2] = {0, 0}; const int d = 1; a = 2; }", "initialiser"),
                ElementsAre("{ T a , b, c[2] = {0, 0}; const int d = 1; a = 2; }",
                            "{ T a = f(1, 2), b, c[2] ; const int d = 1; a = 2; }"));
    EXPECT_THAT(list_mutated_texts("{ for (int i = 0; ; j = 1) {} for (i = 0;;) {} }", "initialiser"),
                ElementsAre("{ for (int i ; ; j = 1) {} for (i = 0;;) {} }"));
    EXPECT_THAT(list_mutated_texts("constant int n = 1; void f(int x) { case 1: x = 2; }", "initialiser"), IsEmpty());
}

TEST(Mutations, NarrowTheScopeOfABarrier) {
    EXPECT_THAT(list_mutated_texts("barrier(A | B);", "barrier-scope"),
                ElementsAre("sub_group_barrier(A | B);", "barrier(0);"));
    EXPECT_THAT(list_mutated_texts("work_group_barrier(A, scope);", "barrier-scope"),
                ElementsAre("sub_group_barrier(A, scope);", "work_group_barrier(0, scope);"));
    EXPECT_THAT(list_mutated_texts("sub_group_barrier(A);", "barrier-scope"), ElementsAre("sub_group_barrier(0);"));
    EXPECT_THAT(list_mutated_texts("sub_group_barrier(0); int barrier;", "barrier-scope"), IsEmpty());
}

TEST(Mutations, ChangeARequiredOrAssumedSubGroupSize) {
    const auto list_texts = [](const std::string& text) { return list_mutated_texts(text, "sub-group-size"); };
    EXPECT_THAT(list_texts("__attribute__((intel_reqd_sub_group_size(16)))"),
                ElementsAre(HasSubstr("size(8))"), HasSubstr("size(32))")));
    EXPECT_THAT(list_texts(R"(#define A __attribute__((qcom_reqd_sub_group_size("half"))))"),
                ElementsAre(HasSubstr(R"(size("full"))")));
    EXPECT_THAT(list_texts("#define N_SIMDWIDTH 64\n#define TILE 64"),
                ElementsAre(HasSubstr("WIDTH 32\n"), HasSubstr("WIDTH 128\n")));
    EXPECT_THAT(list_texts("i += get_sub_group_size();"), ElementsAre("i += 32U;"));
}

TEST(Mutations, KeepTheirIdsWhenSpacingCommentsOrOtherFunctionsChange) {
    const std::string text(sample_source);
    std::string reformatted;
    for (const char character : replace_first(text, "const int i", "const /* a */\tint i")) {
        reformatted += character == '\n' ? "\r\n" : std::string(1, character);
    }
    const auto list_ids = [](const std::string& source) {
        std::multiset<std::string> ids;
        std::ranges::transform(mutate_text(source), std::inserter(ids, ids.end()), &Mutation::id);
        return ids;
    };
    const auto ids = list_ids(text);
    EXPECT_EQ(list_ids(reformatted), ids);
    EXPECT_EQ(std::ranges::adjacent_find(ids), ids.end());
    // Lists of equivalent mutants contain these, so they must never change.
    EXPECT_EQ(find_mutant_id(replace_first(text, "a / 5", "a"), "i >= size", "i > size"), "983fe470197a");
    EXPECT_THAT(list_ids(replace_first(text, "(i == 0)", "(i == 1)")), Not(Contains("983fe470197a")));
}

TEST(TokenUsage, FollowsBranchesMacrosAndCalls) {
    const Source source{"k.cl", std::string(sample_source)};
    const auto tokens = tokenize_source(source.text);
    const std::vector<Program> programs{
        {"k", "-DWIDE=4", ""}, {"k", "", "#define WIDE 1"}, {"k", "-DWIDE=4", "#define mad(a, b, c) unused(1)"}};
    const auto usage = compute_token_usage(source, tokens, programs, 1);
    const auto get_usage = [&](std::string_view text) {
        const auto token = std::ranges::find(tokens, sample_source.find(text), &Token::begin) - tokens.begin();
        return std::array{usage.at(0).at(token), usage.at(1).at(token), usage.at(2).at(token)};
    };
    using enum TokenUsage;
    EXPECT_THAT(get_usage("mad("), ElementsAre(compiled, skipped, compiled));
    EXPECT_THAT(get_usage("STEP(sum"), ElementsAre(skipped, compiled, skipped));
    EXPECT_THAT(get_usage("-v"), ElementsAre(unreferenced, compiled, unreferenced));
    EXPECT_THAT(get_usage("* 7"), ElementsAre(unreferenced, compiled, unreferenced));
    EXPECT_THAT(get_usage("/ 5"), ElementsAre(unreferenced, unreferenced, compiled));
    EXPECT_THAT(get_usage("barrier"), ElementsAre(compiled, compiled, compiled));
}

TEST(Score, ComputesTheWilsonInterval) {
    const auto [low, high] = compute_confidence_interval(81, 263);
    EXPECT_NEAR(low, 0.2553, 5e-5);
    EXPECT_NEAR(high, 0.3662, 5e-5);
    EXPECT_NEAR(compute_confidence_interval(0, 20).second, 0.1611, 5e-5);
}

/// Runs `clvet mutate` on a copy of a built-in kernel with some lines added.
class Mutate : public ::testing::Test {
protected:
    void add_lines(const std::string& lines) {
        text = replace_first(text, "    FLOAT lanes[4];", lines + "\n    FLOAT lanes[4];");
    }

    ProcessResult run_mutate(std::vector<std::string> arguments) {
        const std::string kernels = directory.write("copy.cl", text);
        arguments.insert(arguments.begin(),
                         {"mutate", "conv_transe_c4_c1", "--kernels", kernels, "--tier", "smoke", "--precision",
                          precision, "--seed", "1", "--fates", status_path, "--json", report_path});
        const ProcessResult result = run_clvet(arguments);
        EXPECT_EQ(read_text(kernels, max_source_bytes), text);
        return result;
    }

    [[nodiscard]] std::map<std::string, std::string> read_statuses() const {
        std::istringstream lines(read_text(status_path, max_source_bytes));
        std::map<std::string, std::string> ids;
        for (std::string id, rest; lines >> id && lines >> ids[id] && std::getline(lines, rest);) {
        }
        return ids;
    }

    /// Runs only the mutants of `expected`, and returns the standard output.
    std::string expect_statuses(const std::map<std::string, std::string>& expected,
                                std::vector<std::string> arguments = {}) {
        for (const auto& [id, status] : expected) {
            arguments.insert(arguments.end(), {"--mutant", id});
        }
        const ProcessResult result = run_mutate(arguments);
        EXPECT_EQ(result.status, 0) << result.err;
        EXPECT_EQ(read_statuses(), expected);
        return result.out;
    }

    [[nodiscard]] nlohmann::json read_summary() const {
        return nlohmann::json::parse(read_text(report_path, max_source_bytes))["results"][0]["mutants"];
    }

    TemporaryDirectory directory;
    std::string precision = "fp32";
    std::string text = read_project_file("kernels/input_transe_buf.cl");
    std::string status_path = directory.path() / "fates.tsv";
    std::string report_path = directory.path() / "report.json";
};

TEST_F(Mutate, AssignsEachStatus) {
    add_lines(R"(#ifdef NEVER
    output[41] = 0;
#endif
    if (batch < 0) output[42] = 0;
    const int idle = 43;
    const int2 pair = (int2)(0, 0);
    if (pair.s1 > 0 || input_width > 1000 || input_height > 2000) return;)");
    const std::map<std::string, std::string> expected{
        {find_mutant_id(text, "[41]", "[40]"), "not-compiled"},
        {find_mutant_id(text, "[42]", "[43]"), "not-executed"},
        {find_mutant_id(text, "= 43", "= 44"), "same-code"},
        {find_mutant_id(text, "(0, 0);\n    if (pair.s1 > 0", "(0, 1);\n    if (pair.s1 > 0"), "killed"},
        {find_mutant_id(text, "block >= global", "block > global"), "killed"},
        {find_mutant_id(text, "lanes[4]", "lanes[3]"), "killed"},
        {find_mutant_id(text, "batch + n) * pixels", "batch + n) + pixels"), "killed"},
        {find_mutant_id(text, "> 1000", "> 1001"), "survived"},
        {find_mutant_id(text, "> 2000", "> 2001"), "equivalent"}};
    std::vector<std::string> arguments{
        "--tolerance", "0.01", "--equivalents",
        directory.write(
            "same.toml",
            format_text("format = 1\n[[equivalent]]\nmutants = ['{}']\nreason = 'the host sends no such height'",
                        find_mutant_id(text, "> 2000", "> 2001")))};
    EXPECT_THAT(expect_statuses(expected, arguments),
                ::testing::AllOf(HasSubstr(": killed 4 of 5, 80.0%"),
                                 HasSubstr("without the list of equivalents, killed 4 of 6, 66.7%")));
    EXPECT_EQ(read_summary()["killed"], 4);
    EXPECT_EQ(read_summary()["survived"], 1);
    EXPECT_EQ(read_summary()["apart"], 3);
    EXPECT_THAT(read_summary()["killed_by_tolerance"].get<int>(), ::testing::AllOf(::testing::Ge(2), ::testing::Le(3)));
    EXPECT_THAT(read_summary()["survivors"].dump(), HasSubstr("input_width > 1001 ||"));
}

TEST_F(Mutate, ExcludesMutantsThatDoNotCompileOrChangeTheSignature) {
    text = replace_first(text, "__global const FLOAT *input", "INPUT input");
    text.insert(0,
                "#define PLAIN 1\n#if PLAIN\n#define INPUT __global const FLOAT *\n#else\n"
                "#define INPUT __global FLOAT *other, __global const FLOAT *\n#endif\n");
    add_lines("    typedef char checked[PLAIN + 2 == 3 || PLAIN == 0 ? 1 : -1];");
    const std::map<std::string, std::string> expected{
        {find_mutant_id(text, "PLAIN 1", "PLAIN 0"), "does-not-compile"},
        {find_mutant_id(text, "PLAIN + 2", "PLAIN + 3"), "does-not-compile"},
        {find_mutant_id(text, "batch + n) * pixels", "batch + n) + pixels"), "killed"}};
    expect_statuses(expected);
    EXPECT_TRUE(read_summary()["killed_by_tolerance"].is_null());
}

TEST_F(Mutate, IgnoresFindingsOfTheUnmutatedKernel) {
    add_lines("    if (batch == 3) { output[0] = 77; return; }\n    if (input_width > 1000) return;");
    expect_statuses({{find_mutant_id(text, "= 77", "= 78"), "only-in-known-defect"},
                     {find_mutant_id(text, "> 1000", "> 1001"), "survived"}});
}

TEST_F(Mutate, DetectsAnOutOfBoundsReadInHalfPrecisionBeyondTinySizes) {
    precision = "fp16";
    add_lines(
        "    const FLOAT table[2] = {0, 0};\n    const FLOAT unused = table[input_width * input_height > 200 ? 1 : "
        "0];");
    expect_statuses({{find_mutant_id(text, "200 ? 1", "200 ? 2"), "killed"}});
    EXPECT_THAT(read_text(status_path, max_source_bytes), HasSubstr("\tout-of-bounds\t"));
}

TEST_F(Mutate, ComparesTheCodeOfAFunctionThatIsNotInlined) {
    text.insert(0, "__attribute__((noinline)) inline bool is_huge(int width) { return width > 1000; }\n");
    add_lines("    if (is_huge(input_width)) return;");
    expect_statuses({{find_mutant_id(text, "> 1000", "> 1001"), "survived"}});
}

TEST_F(Mutate, FollowsTheExtensionsOfTheProfile) {
    add_lines(R"(#ifdef cl_intel_required_subgroup_size
    if (batch == 41) return;
#elif defined(cl_qcom_reqd_sub_group_size)
    if (batch == 0) return;
#endif)");
    expect_statuses({{find_mutant_id(text, "== 41", "!= 41"), "not-compiled"},
                     {find_mutant_id(text, "batch == 0", "batch != 0"), "killed"}},
                    {"--profile", "adreno"});
}

TEST_F(Mutate, ReportsAWrongEntryInTheListOfEquivalents) {
    ASSERT_EQ(run_mutate({"--sample", "1"}).status, 0);
    const auto [id, status] = *read_statuses().begin();
    ASSERT_EQ(status, "killed");
    const std::string list =
        directory.write("same.toml", format_text("format = 1\n[[equivalent]]\nmutants = ['{}']\nreason = 'wrong'", id));
    EXPECT_THAT(run_mutate({"--sample", "1", "--equivalents", list}).out,
                HasSubstr(id + " is listed as equivalent, but was killed"));
}

TEST_F(Mutate, ShardsPartitionTheSample) {
    ASSERT_EQ(run_mutate({"--sample", "6"}).status, 0);
    const auto unsharded = read_statuses();
    std::map<std::string, std::string> sharded;
    for (const char* shard : {"1/2", "2/2"}) {
        run_mutate({"--sample", "6", "--shard", shard});
        EXPECT_EQ(read_statuses().size(), 3);
        sharded.merge(read_statuses());
    }
    EXPECT_EQ(sharded, unsharded);
}

TEST_F(Mutate, RejectsInvalidInputAndARunWithNoScoredMutant) {
    const std::string no_reason =
        directory.write("same.toml", "format = 1\n[[equivalent]]\nmutants = ['a']\nreason = ''");
    const std::vector<std::pair<std::vector<std::string>, std::string>> invalid_inputs{
        {{"--mutant", "abc"}, "no mutant 'abc'"},
        {{"--kind", "barrier"}, "no mutant of the kind 'barrier'"},
        {{"--sample", "0"}, "--sample"},
        {{"--equivalents", no_reason}, "same.toml:4: reason"},
        {{"--time", "0.001"}, "incomplete"}};
    for (const auto& [arguments, cause] : invalid_inputs) {
        const ProcessResult result = run_mutate(arguments);
        EXPECT_EQ(result.status, 2) << cause;
        EXPECT_THAT(result.err, HasSubstr(cause));
    }
}

TEST(MutateManifest, KillsMutantsOfTheExample) {
    const ProcessResult result = run_clvet(
        {"mutate", "--manifest", std::string(CLVET_SOURCE_DIR) + "/examples/row_sum", "--tier", "smoke", "--seed", "1",
         "--mutant", find_mutant_id(read_project_file("examples/row_sum/row_sum.cl"), "row * pitch", "row + pitch")});
    EXPECT_EQ(result.status, 0) << result.err;
    EXPECT_THAT(result.out, HasSubstr("killed 1 of 1"));
}

TEST(MutateManifest, MutatesIncludedFilesAndUsesThePrelude) {
    const TemporaryDirectory directory;
    const std::string header = "// Used only through the prelude's macro.\nfloat twice(float v) { return v * 2; }\n";
    const std::string kernel = R"(kernel void scale(global const REAL* x, global REAL* y) {
    const int i = get_global_id(0);
    y[i] = APPLY(x[i]);
}
)";
    directory.write("twice.h", header);
    directory.write("prelude.h", "#define REAL float\n#define APPLY twice\n");
    directory.write("scale.cl", "#include \"twice.h\"\n" + kernel);
    const std::string manifest = directory.write("clvet.toml", R"toml(source = "scale.cl"
prelude = "prelude.h"
kernel = "scale"
global = ["n"]
arguments = [{ name = "x", shape = ["n"] }, { name = "y", shape = ["n"] }]
parameters.n = { max = 8 }
reference = { output = "y(i)", term = "2 * x(i)" }
)toml");
    const std::string status_path = directory.path() / "fates.tsv";
    const ProcessResult result =
        run_clvet({"mutate", "--manifest", manifest, "--tier", "smoke", "--seed", "1", "--fates", status_path});
    EXPECT_EQ(result.status, 0) << result.err;
    const std::string statuses = read_text(status_path, max_source_bytes);
    EXPECT_THAT(statuses, HasSubstr(find_mutant_id(header, "v * 2", "v + 2") + "\tkilled\ttwice.h:2\t"));
    EXPECT_THAT(statuses, HasSubstr(find_mutant_id(kernel, "id(0)", "id(1)") + "\tkilled\tscale.cl:3\t"));
}

TEST(MutateManifest, KillsWrongSubGroupSizesBarrierScopesAndInitialisers) {
    const TemporaryDirectory directory;
    directory.write("sum.cl", R"(#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#define SUB_GROUP_SIZE 16
__attribute__((intel_reqd_sub_group_size(16)))
kernel void sum(int n, global const float* x, global float* y) {
    local float partial[8];
    float total = 0;
    for (int i = get_local_id(0); i < n; i += 2 * SUB_GROUP_SIZE) total += x[i];
    total = sub_group_reduce_add(total);
    if (get_sub_group_local_id() == 0) partial[get_sub_group_id()] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) y[0] = partial[0] + partial[1];
}
)");
    const std::string manifest = directory.write("clvet.toml", R"toml(source = "sum.cl"
kernel = "sum"
options = "-cl-std=CL2.0"
global = [32]
local = [32]
arguments = ["n", { name = "x", shape = ["n"] }, { name = "y", shape = [1] }]
parameters.n = { max = 100, tile = 32 }
reference = { output = "y(j)", over = "i", term = "x(i)" }
)toml");
    const ProcessResult result =
        run_clvet({"mutate", "--manifest", manifest, "--tier", "smoke", "--seed", "1", "--kind", "sub-group-size",
                   "--kind", "barrier-scope", "--kind", "initialiser"});
    EXPECT_THAT(result.out, HasSubstr("killed 8 of 8")) << result.err;
}

TEST(MutateWithoutClang, NamesTheMissingPackageAndDoesNotAffectOtherCommands) {
    const std::string program = "CLVET_LIBCLANG=/no/such/library '" CLVET_PROGRAM "' ";
    const ProcessResult result = run_shell(program + "mutate --tier smoke");
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("mutate needs libclang"));
    EXPECT_THAT(run_shell("PATH=/no/such/directory '" CLVET_PROGRAM "' mutate conv_transe_c4_c1 --tier smoke").err,
                HasSubstr("mutate needs the program clang-22"));
    EXPECT_EQ(run_shell(program + "run conv_transe_c4_c1 --tier smoke --precision fp32").status, 0);
}

}  // namespace
}  // namespace clvet::testing
