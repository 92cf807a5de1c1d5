// Several manifests in one run, large cases, and the commands around a manifest.

#include <gmock/gmock.h>

#include <set>

#include "harness/manifest/manifest.hpp"
#include "harness/manifest/reading.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view scaling_source = R"(
    kernel void twice(global const float* x, global float* y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }
    kernel void thrice(global const float* x, global float* y) { y[get_global_id(0)] = 3 * x[get_global_id(0)]; }
    kernel void other(global float* y) {})";

std::string make_scaling_manifest(const std::string& keys) {
    return keys + R"toml(
        source = "../k.cl"
        global = ["n"]
        arguments = [{name = "x", shape = ["n"]}, {name = "y", shape = ["n"]}]
        parameters.n.max = 9
        derived.factor = 2
        reference = {output = "y(i)", term = "factor * x(i)"})toml";
}

class ManifestSuite : public ::testing::Test {
protected:
    ManifestSuite() {
        directory.write("k.cl", scaling_source);
        directory.write("a/clvet.toml",
                        make_scaling_manifest("kernels = ['twice', {kernel = 'thrice', derived.factor = 3}]"));
    }

    [[nodiscard]] testing::ProcessResult run_suite() const {
        return testing::run_clvet(
            {"run", "--manifest", directory.path(), "--device", "clvet simulator", "--cases", "20"});
    }

    testing::TemporaryDirectory directory;
};

TEST_F(ManifestSuite, HasARowForEachKernelBelowTheDirectory) {
    const testing::ProcessResult result = run_suite();
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("pass +twice"));
    EXPECT_THAT(result.out, ContainsRegex("pass +thrice"));
}

TEST_F(ManifestSuite, IgnoresManifestsBelowOneOfItsOwn) {
    directory.write("clvet.toml", testing::replace_first(make_scaling_manifest("kernel = 'twice'"), "../", ""));
    const testing::ProcessResult result = run_suite();
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, Not(HasSubstr("thrice")));
}

TEST_F(ManifestSuite, ReportsEachBadManifestBesideTheResults) {
    directory.write("b/clvet.toml", "kernel = [");
    directory.write("c/clvet.toml", make_scaling_manifest("kernel = 'other'"));
    directory.write("d/clvet.toml", make_scaling_manifest("kernel = 'thrice'\nname = 'wrong'"));
    directory.write("e/clvet.toml", make_scaling_manifest("kernel = 'twice'"));
    const testing::ProcessResult result = run_suite();
    EXPECT_EQ(result.status, 2) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("pass +twice"));
    EXPECT_THAT(result.out, ContainsRegex("FAIL +wrong"));
    EXPECT_THAT(result.out, HasSubstr("b/clvet.toml:1"));
    EXPECT_THAT(result.out, HasSubstr("it has 1 arguments"));
    EXPECT_THAT(result.out, HasSubstr("e/clvet.toml: two kernels are called twice"));
}

TEST_F(ManifestSuite, ReplayPrintsTheDataAndMarksWrongElements) {
    directory.write("b/clvet.toml", "kernel = [");
    directory.write("k.cl", testing::replace_first(std::string(scaling_source), "2 * x[get_global_id(0)]",
                                                   "get_global_id(0) ? 1e6f : 2 * x[0]"));
    const testing::ProcessResult result =
        testing::run_clvet({"replay", "twice precision=fp32 n=2 data=exact.1:0", "--print", "--manifest",
                            directory.path(), "--device", "clvet simulator"});
    EXPECT_EQ(result.status, 1) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("input x: float.2.\n.*actual y: float.2.\n +[-0-9.]+ +\\*1e.06\nexpected y"));
}

TEST_F(ManifestSuite, TierCiReachesTheMaximumOfEachParameter) {
    directory.write("k.cl", testing::replace_first(std::string(scaling_source), "2 * x[get_global_id(0)]",
                                                   "2 * x[get_global_id(0) & 0x3FFFF]"));
    directory.write("a/clvet.toml",
                    testing::replace_first(make_scaling_manifest("kernel = 'twice'"), "max = 9", "max = 262145"));
    const testing::ProcessResult result =
        testing::run_clvet({"run", "--manifest", directory.path(), "--no-oclgrind", "--seed", "1"});
    EXPECT_EQ(result.status, 1) << result.out << result.err;
    EXPECT_THAT(result.out, HasSubstr(" n=262145 "));
}

TEST_F(ManifestSuite, TierCiRunsTheLargestOutputWithDetectors) {
    // Neither parameter reaches the fault alone, and no value shows it.
    directory.write("k.cl", R"(kernel void twice(global const float* x, global float* y) {
        y[get_global_id(0)] = 2 * x[get_global_id(0)] + (get_global_id(0) == 700 * 700 - 1 ? mul24(1 << 24, 0) : 0); })");
    const std::string manifest = make_scaling_manifest("kernel = 'twice'\nderived.n = 'h * w'");
    directory.write("a/clvet.toml", testing::replace_first(manifest, "parameters.n.max = 9",
                                                           "parameters = {h.max = 700, w.max = 700}"));
    const testing::ProcessResult result = testing::run_clvet({"run", "--manifest", directory.path(), "--seed", "1"});
    EXPECT_EQ(result.status, 1) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("undefined-behaviour.* h=700 w=700 "));
}

TEST_F(ManifestSuite, SamplesEveryValidPairOfALargeTuningSpace) {
    std::string keys = "kernel = 'twice'\nconstraints = ['p0 < p1', 'mod(p2 * p3, 2) == 0']\noptions = '";
    std::string parameters;
    for (int index = 0; index < 12; ++index) {
        keys += format_text(" -DP{0}={{p{0}}}", index);
        parameters += format_text("parameters.p{}.values = [1, 2, 3, 4]\n", index);
    }
    const auto contract = make_manifest_contract(
        manifest::ManifestFile(directory.write("a/clvet.toml", make_scaling_manifest(keys + "'\n" + parameters)))
            .read_kernel(0));
    const std::vector<Case> variants = contract->variants(Domain::host);
    EXPECT_LT(variants.size(), 60);
    const auto count_pairs = [&](std::string_view first, std::string_view second) {
        std::set<std::pair<Index, Index>> pairs;
        for (const Case& variant : variants) {
            EXPECT_TRUE(contract->offers(variant, Domain::host));
            pairs.emplace(variant[contract->field_named(first)], variant[contract->field_named(second)]);
        }
        return pairs.size();
    };
    EXPECT_EQ(count_pairs("p0", "p1"), 6);
    EXPECT_EQ(count_pairs("p2", "p3"), 12);
    EXPECT_EQ(count_pairs("p0", "p11"), 12);
    EXPECT_EQ(count_pairs("p3", "p7"), 16);
}

/// Drafts a manifest for `source`, fills in its empty terms in order, and runs it.
testing::ProcessResult run_completed_draft(std::string_view source,
                                           const std::vector<std::pair<std::string, std::string>>& edits) {
    const testing::TemporaryDirectory temporary;
    const std::vector<std::string> init{"init", temporary.write("a b.cl", source)};
    const testing::ProcessResult drafted = testing::run_clvet(init);
    EXPECT_EQ(drafted.status, 0) << drafted.err;
    EXPECT_THAT(testing::run_clvet(init).err, HasSubstr("exists"));
    const std::vector<std::string> run{"run",     "--manifest", temporary.path(), "--device", "clvet simulator",
                                       "--cases", "10"};
    EXPECT_THAT(testing::run_clvet(run).err, HasSubstr("term: write an expression here"));
    std::string text = testing::read_project_file(temporary.path() / "clvet.toml");
    for (const auto& [from, to] : edits) {
        text = testing::replace_first(text, from, to);
    }
    temporary.write("clvet.toml", text);
    return testing::run_clvet(run);
}

TEST(Init, DraftsEveryKernelOfAFileWithMissingMacros) {
    const testing::ProcessResult result =
        run_completed_draft(R"(
        typedef struct { int n; float by; } Settings;
        kernel void reads_only(global const float* x) {}
        kernel void scale(Settings settings, global const REAL* x, global REAL* y, local float* unused) {
            y[get_global_id(0)] = settings.by * x[get_global_id(0)];
        }
        kernel void fill(uint n, global REAL* y) { y[get_global_id(0)] = 1; })",
                            {{R"(term = "")", "term = 'by * x(i)'"}, {R"(term = "")", "term = '1'"}});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
    EXPECT_THAT(result.out, ContainsRegex("pass +fill"));
    EXPECT_THAT(result.out, ContainsRegex("pass +scale"));
}

TEST(Init, TakesByteStridesAndOffsetsForWhatTheyAre) {
    const testing::ProcessResult result = run_completed_draft(
        R"(
        kernel void negate(global char* src0, ulong offset0, global char* dst, ulong offsetd, int ne00, int ne01,
                           ulong nb00, ulong nb01, ulong nb1) {
            const int i = get_global_id(0), row = get_global_id(1);
            ((global float*)(dst + offsetd + row * nb1))[i] = -*(global float*)(src0 + offset0 + row * nb01 + i * nb00);
        })",
        {{R"(global = ["ne00"])", "global = ['ne00', 'ne01']"}, {R"(term = "")", "term = '-src0(i1, i0)'"}});
    EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST(Init, NamesTheErrorOfAFileThatDoesNotBuild) {
    const testing::TemporaryDirectory temporary;
    const std::string error =
        testing::run_clvet({"init", temporary.write("k.cl", "kernel void k(global float* y) { y[0] = missing; }")}).err;
    EXPECT_THAT(error, ContainsRegex("does not build; --options.*missing"));
}

}  // namespace
}  // namespace clvet
