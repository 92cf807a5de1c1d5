#include <gmock/gmock.h>

#include "harness/report/terminal.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kernel = "depthwise_conv2d_s1_c4h1w4";

/// A layer as a user would dump it, with the answer that NumPy gives.
constexpr const char* dumped_layer = R"(
import io, zipfile, numpy as np
rng = np.random.default_rng(1)
x, f, b = (rng.standard_normal(shape).astype(np.float32) for shape in [(1, 5, 6, 7), (5, 2, 3), (5,)])
y = np.einsum("nchwij,cij->nchw", np.lib.stride_tricks.sliding_window_view(x, (2, 3), (2, 3)), f) + b[:, None, None]
line = "depthwise_conv2d_s1_c4h1w4 precision=fp32 act=none n=1 c=5 h=6 w=7 kh=2 kw=3 sh=1 sw=1 dh=1 dw=1 pt=0 pb=0 pl=0 pr=0 lx=0 ly=0"
a = {"format": 1, "cases": [line], "0/input/input": x, "0/input/filter": f, "0/input/bias": b, "0/expected/output": y}
def forge(name, header):
    del a[name]
    np.savez("layer.npz", **a)
    member = io.BytesIO()
    np.lib.format.write_array_header_1_0(member, {"descr": "<f4", "fortran_order": False, **header})
    with zipfile.ZipFile("layer.npz", "a") as archive:
        archive.writestr(name + ".npy", member.getvalue())
    raise SystemExit
)";

class Golden : public ::testing::Test {
protected:
    [[nodiscard]] std::string get_path(const std::string& name) const { return temporary_directory.path() / name; }

    void run_python(const std::string& script) const {
        const ProcessResult ran =
            run_shell("cd " + quote_shell_word(get_path("")) + " && /usr/bin/python3 -c " + quote_shell_word(script));
        ASSERT_EQ(ran.status, 0) << ran.err;
    }

    [[nodiscard]] ProcessResult check_layer(const std::string& change) const {
        run_python(dumped_layer + change + "\nnp.savez('layer.npz', **a)");
        return run_clvet({"golden", "check", "--dir", get_path("layer.npz")});
    }

    /// The built-in depthwise kernels, with each output passed through `change` on its way to memory.
    [[nodiscard]] std::string write_modified_source(const std::string& change) const {
        return temporary_directory.write("depthwise_conv2d_buf.cl",
                                         "#undef CONVERT_FLOAT4\n#define CONVERT_FLOAT4(v) (" + change + ")\n" +
                                             read_project_file("kernels/depthwise_conv2d_buf.cl"));
    }

    [[nodiscard]] int run_diff(const std::string& a, const std::string& b) const {
        return run_shell("diff -r " + quote_shell_word(get_path(a)) + " " + quote_shell_word(get_path(b))).status;
    }

    TemporaryDirectory temporary_directory;
};

TEST_F(Golden, RecordingTwiceGivesTheSameBytesInAnyTimeZone) {
    for (const std::string zone : {"UTC0", "XXX-13"}) {
        ASSERT_EQ(run_shell("TZ=" + zone + " " + quote_shell_word(CLVET_PROGRAM) + " golden record 'gemm_*' --dir " +
                            quote_shell_word(get_path(zone)))
                      .status,
                  0);
    }
    EXPECT_EQ(run_diff("UTC0", "XXX-13"), 0);
    run_python(R"(
import numpy as np
file = np.load("UTC0/gemm_conv.npz")
assert file["format"] == 1 and file["cases"][0].startswith("gemm_conv ") and file["0/input/codes"].dtype == np.int8
assert all(file[name].size for name in file.files))");
}

TEST_F(Golden, OnlyUpdateReplacesADifferingFile) {
    ASSERT_EQ(run_clvet({"golden", "record", kernel, "--dir", get_path("a")}).status, 0);
    fs::copy(get_path("a"), get_path("b"));
    EXPECT_THAT(run_clvet({"golden", "record", kernel, "--dir", get_path("a")}).out,
                HasSubstr("0 written, 1 unchanged"));
    const ProcessResult rejected =
        run_clvet({"golden", "record", "depthwise_conv2d_s1_*", "--dir", get_path("a"), "--seed", "2"});
    EXPECT_EQ(rejected.status, 2);
    EXPECT_THAT(rejected.err, HasSubstr("--update"));
    EXPECT_EQ(run_diff("a", "b"), 0);
    EXPECT_EQ(run_clvet({"golden", "record", kernel, "--dir", get_path("a"), "--seed", "2", "--update"}).status, 0);
    EXPECT_THAT(run_clvet({"golden", "diff", get_path("a"), get_path("b")}).out, HasSubstr("only in A"));
}

TEST_F(Golden, AFaultFailsUnlessTheBaselineKnowsItAndIsNeverRecorded) {
    ASSERT_EQ(check_layer("").status, 0);
    const std::string wrong = write_modified_source("(v) + 0.01f");
    const ProcessResult failed = run_clvet({"golden", "check", "--dir", get_path("layer.npz"), "--kernels", wrong});
    EXPECT_EQ(failed.status, 1);
    EXPECT_THAT(failed.out, AllOf(HasSubstr("wrong-value: output["), HasSubstr("golden check --dir")));
    std::vector<std::string> record{"golden", "record",        "--observed", "--from", get_path("layer.npz"),
                                    "--dir",  get_path("new"), "--kernels",  wrong};
    EXPECT_EQ(run_clvet(record).status, 1);
    EXPECT_FALSE(fs::exists(get_path("new/layer.npz")));

    const std::string known = temporary_directory.write("known.toml", R"([[defect]]
kernel = "depthwise_conv2d_s1_c4h1w4"
kinds = ["wrong-value"]
reason = "adds a little"
witness = "depthwise_conv2d_s1_c4h1w4 precision=fp32 act=none n=1 c=1 h=1 w=1 kh=1 kw=1 sh=1 sw=1 dh=1 dw=1 pt=0 pb=0 pl=0 pr=0 lx=0 ly=0 data=exact.1:77")");
    record.insert(record.end(), {"--baseline", known});
    EXPECT_THAT(run_clvet(record).out, HasSubstr("known wrong-value: adds a little"));
    ASSERT_EQ(run_clvet({"golden", "record", kernel, "--dir", get_path("new"), "--baseline", known}).status, 0);
    run_python(R"(
import numpy as np
assert "0/observed/output" not in np.load("new/layer.npz")
assert np.load("new/depthwise_conv2d_s1_c4h1w4.npz")["cases"][-1].endswith("exact.1:77"))");
}

TEST_F(Golden, DriftWithinTheBoundFailsOnlyBitwise) {
    ASSERT_EQ(check_layer("").status, 0);
    EXPECT_EQ(run_clvet({"golden", "check", "--dir", get_path("layer.npz"), "--bitwise"}).status, 2);
    ASSERT_EQ(
        run_clvet({"golden", "record", "--observed", "--from", get_path("layer.npz"), "--dir", get_path("a")}).status,
        0);
    EXPECT_EQ(run_clvet({"golden", "check", "--dir", get_path("a"), "--bitwise"}).status, 0);
    EXPECT_EQ(run_clvet({"golden", "diff", get_path("a"), get_path("a")}).status, 0);

    const std::string perturbed = write_modified_source("nextafter(v, (float4)INFINITY)");
    const ProcessResult drifted = run_clvet({"golden", "check", "--dir", get_path("a"), "--kernels", perturbed});
    EXPECT_EQ(drifted.status, 0);
    EXPECT_THAT(drifted.out, AllOf(HasSubstr("drift since PoCL"), HasSubstr("125 elements, by up to 1 ulp")));
    EXPECT_EQ(run_clvet({"golden", "check", "--dir", get_path("a"), "--kernels", perturbed, "--bitwise"}).status, 1);

    ASSERT_EQ(run_clvet({"golden", "record", "--observed", "--from", get_path("a"), "--dir", get_path("b"), "--kernels",
                         perturbed})
                  .status,
              0);
    const ProcessResult diff = run_clvet({"golden", "diff", get_path("a"), get_path("b")});
    EXPECT_EQ(diff.status, 1);
    EXPECT_THAT(diff.out, AllOf(HasSubstr("125 elements, by up to 1 ulp"), HasSubstr("the source was xxh3:")));
}

TEST_F(Golden, NumPyMaySaveInAnyOrderAndCompress) {
    run_python(std::string(dumped_layer) + R"(
np.savez("plain.npz", **a)
np.savez_compressed("fortran.npz", **{k: np.asfortranarray(v) for k, v in a.items()})
np.savez("big_endian.npz", **{k: np.asarray(v).astype(np.asarray(v).dtype.newbyteorder(">")) for k, v in a.items()})
np.savez("bytes.npz", **{**a, "cases": line.encode(), "0/bound/output": 1e-4})
del a["0/expected/output"]
np.savez("inputs_only.npz", **a))");
    const ProcessResult ran = run_clvet({"golden", "check", kernel, "--dir", get_path("")});
    EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
    EXPECT_THAT(ran.out, AllOf(HasSubstr("5 cases"), Not(HasSubstr("proves little"))));
    EXPECT_EQ(run_clvet({"golden", "diff", get_path("plain.npz"), get_path("fortran.npz")}).status, 0);
}

TEST_F(Golden, TheReferenceIsComparedWithTheFile) {
    const ProcessResult ran = check_layer("y[0, 4, 2, 1] += 0.01; a['0/bound/output'] = 1e-4");
    EXPECT_EQ(ran.status, 1);
    EXPECT_THAT(ran.out, AllOf(HasSubstr("today's reference gives"),
                               HasSubstr("wrong-value: output[image 0, channel 4, row 2, column 1] is")));
    EXPECT_EQ(check_layer("y[0, 4, 2, 1] += 0.01").status, 1);
    const ProcessResult unbounded = check_layer("a['0/bound/output'] = 1e9");
    EXPECT_EQ(unbounded.status, 2);
    EXPECT_THAT(unbounded.err, HasSubstr("no element of output was checked"));
}

TEST_F(Golden, ABadFileIsRejectedWithItsNameAndTheCause) {
    const std::vector<std::pair<std::string, std::string>> corruptions{
        {"a['format'] = 3", "format 3"},
        {"del a['0/input/bias']", "'0/input/bias' is missing"},
        {"a['0/input/bias'] = b.astype(float)", "type float64, and its case needs float32"},
        {"a['0/input/bias'] = b.astype(object)", "type '|O'"},
        {"a['0/input/input'] = x.transpose(0, 2, 3, 1)", "shape (1, 6, 7, 5), and its case needs (1, 5, 6, 7)"},
        {"b[3] = np.nan", "at (3,); inputs must be finite"},
        {"a['0/bound/output'] = -1", "0 or more"},
        {"a['0/expect/output'] = a.pop('0/expected/output')", "did you mean '0/expected/output'"},
        {"a['cases'] = [line.replace(' kh=2', '')]", "case 0: the case lacks 'kh'"},
        {"a['cases'] = [line.replace('h=6 w=7', 'h=99999 w=99999')]", "over the limit"},
        {"forge('0/input/bias', {'shape': (2**40, 2**40)})", "over the limit"},
        {"forge('0/input/bias', {'shape': (-5,)})", "negative"},
        {"forge('0/input/bias', {'shape': (5,)})", "cut short"}};
    for (const auto& [change, cause] : corruptions) {
        const ProcessResult ran = check_layer(change);
        EXPECT_EQ(ran.status, 2) << change;
        EXPECT_THAT(ran.err, AllOf(HasSubstr("layer.npz: "), HasSubstr(cause))) << change;
    }
    EXPECT_THAT(run_clvet({"golden", "check", "gemm_conv", "--dir", get_path("none")}).err, HasSubstr("cannot read"));
    fs::create_directory(get_path("none"));
    EXPECT_EQ(run_clvet({"golden", "check", "--dir", get_path("none")}).status, 2);
}

// These files stay as they are: what one release wrote, every later one must read.
TEST_F(Golden, FilesOfFormatOneStillOpen) {
    const std::string kept = CLVET_SOURCE_DIR "/harness/commands/golden/format1/";
    const ProcessResult check = run_clvet({"golden", "check", "--dir", kept, "--baseline", kept + "baseline.toml"});
    EXPECT_EQ(check.status, 0) << check.out << check.err;
    EXPECT_THAT(run_clvet({"golden", "diff", kept, kept}).out, HasSubstr("A: PoCL 3.1"));
    EXPECT_EQ(
        run_clvet({"replay", read_project_file("harness/commands/golden/format1/case.txt"), "--no-oclgrind"}).status,
        0);
}

}  // namespace
}  // namespace clvet::testing
