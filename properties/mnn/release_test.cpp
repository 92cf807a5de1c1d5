#include "properties/mnn/release.hpp"

#include <gmock/gmock.h>

#include "harness/source/files.hpp"
#include "harness/support/error.hpp"
#include "harness/testing/program.hpp"

namespace clvet::mnn {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using testing::read_project_file;
using testing::replace_first;
using testing::TemporaryDirectory;
using ::testing::ThrowsMessage;

constexpr std::string_view fold_statement = "if (mNumQuantBit == 4) { o -= 8.0f * s; }";

/// A miniature of host code that fills a scale table. `factor` follows each stored value.
std::string make_table_loops(bool folds_origin, std::string_view factor, std::string_view symmetric_offset) {
    return format_text(R"(
        for (int j = 0; j < blockSize; ++j) {{
            float o = srcZ[2 * j + 0]; float s = srcZ[2 * j + 1];  // Not yet o -= 8.0f * s;
            {0} table[2 * j] = s{1}; table[2 * j + 1] = o{1};
        }}
        for (int j = 0; j < blockSize; ++j) {{ table[2 * j] = srcZ[j]{1}; {2} }})",
                       folds_origin ? fold_statement : "", factor, symmetric_offset);
}

std::string make_gemm_host(bool folds_origin) {
    return make_table_loops(
        folds_origin, "",
        folds_origin ? "table[2 * j + 1] = (mNumQuantBit == 4) ? -8.0f * srcZ[j] : 0.0f;" : "table[2 * j + 1] = 0.0f;");
}

/// Our gemm_int.cl for the hosts that do not fold the origin.
std::string make_signed_gemm_kernel() {
    return replace_first(read_project_file("kernels/gemm_int.cl"),
                         "return (convert_int4(vload2(index, weight).s0011) >> (int4)(4, 0, 4, 0)) & 15;",
                         "return ((convert_int4(vload2(index, weight).s0011) >> (int4)(4, 0, 4, 0)) & 15) - 8;");
}

class MnnRelease : public ::testing::Test {
protected:
    std::string write_file(const std::string& name, std::string_view text) {
        return checkout.write("source/backend/opencl/execution/" + name, text);
    }

    TemporaryDirectory checkout;
};

TEST_F(MnnRelease, TheGemmVerdictFollowsTheHost) {
    for (const bool host_folds : {false, true}) {
        for (const bool kernel_subtracts : {false, true}) {
            write_file("image/ConvLowMemoryExecution.cpp", make_gemm_host(host_folds));
            write_file("cl/gemm_int.cl",
                       kernel_subtracts ? make_signed_gemm_kernel() : read_project_file("kernels/gemm_int.cl"));
            const std::string line =
                "gemm_conv precision=fp32 act=none bits=4 m=1 ic=1 oc=1 block=0 pooled=0 needless_guard=0 lx=0 ly=0 "
                "data=exact.1:0";
            const testing::ProcessResult result =
                testing::run_clvet({"replay", line, "--no-oclgrind", "--kernels", checkout.path()});
            EXPECT_EQ(result.status, host_folds == kernel_subtracts ? 1 : 0) << result.out << result.err;
        }
    }
}

TEST_F(MnnRelease, AnUnrecognisedGemmHostIsAnError) {
    const Source source{write_file("cl/gemm_int.cl", ""), ""};
    const auto detect_conventions = [&] { detect_gemm_conventions(source); };
    write_file("buffer/Other.cpp", "");
    EXPECT_THAT(detect_conventions, ThrowsMessage<InputError>(HasSubstr("the file is missing")));
    for (const std::string& host : {std::string(), replace_first(make_gemm_host(true), "{ o -= 8", "{ o -= 7"),
                                    replace_first(make_gemm_host(true), fold_statement, "")}) {
        write_file("image/ConvLowMemoryExecution.cpp", host);
        EXPECT_THAT(detect_conventions, ThrowsMessage<InputError>(HasSubstr("is not recognised"))) << host;
    }
}

TEST_F(MnnRelease, GemvConventionsAreReadFromBothHostFiles) {
    const Source source{write_file("cl/gemv_conv1x1_buf.cl", ""), ""};
    const std::string unfolded = make_table_loops(false, " * coef", "");
    const std::string folded = make_table_loops(true, " * coef", "");
    write_file("buffer/ConvBufLowMemoryExecution.cpp",
               "allocate({ROUND_UP(mResource->mBlockSize, 4), numAlphaPack, soSize});" + unfolded + unfolded);
    EXPECT_THAT(detect_gemv_conventions(source),
                ::testing::FieldsAre(false, false, false, TableAllocation::blocks_rounded_up, 8, ::testing::_));

    write_file("buffer/ConvBufLowMemoryExecution.cpp", folded + R"(
        size = mResource->mBlockSize * numAlphaPack * fpBytes * soSize + sizeof(float);
        mNumQuantBit = 2; add("-DUSE_IMAGE1D_INPUT"); int candidates[] = {64, 128, 256}; packDequantScaleOffsetFp16();)");
    write_file("../core/OpenCLWeightRepack.cpp", folded);
    const GemvConventions conventions = detect_gemv_conventions(source);
    EXPECT_THAT(conventions,
                ::testing::FieldsAre(true, true, true, TableAllocation::coefficient_appended, 64, ::testing::_));
    EXPECT_THAT(conventions.inspection, ::testing::FieldsAre(IsEmpty(), IsEmpty(), ::testing::SizeIs(2)));

    write_file("../core/OpenCLWeightRepack.cpp", unfolded);
    EXPECT_THROW(detect_gemv_conventions(source), InputError);
}

TEST_F(MnnRelease, AKernelFileAloneNamesTheAssumedReleases) {
    const auto list_assumptions = [&](const std::string& text) {
        return detect_gemm_conventions({checkout.path() / "gemm_int.cl", text}).inspection.assumptions;
    };
    EXPECT_THAT(list_assumptions(read_project_file("kernels/gemm_int.cl")), ElementsAre(HasSubstr("MNN 3.6.3")));
    for (const std::string& text : {make_signed_gemm_kernel(), std::string("w = convert(codes) * scale + offset;")}) {
        EXPECT_THAT(list_assumptions(text), ElementsAre(HasSubstr("MNN 3.2.0 to 3.6.2")));
    }
}

TEST_F(MnnRelease, AGeneratedCopyIsStaleOnlyIfItsCodeDiffers) {
    const auto source = load_source(write_file("cl/a.cl", "#define A \\\n 1\n#error \"a, b\"\nint x = A;  // Text\n"));
    const std::string copy = R"(#include "map.hpp"
        const char* a =
            "#define A " " 1\n"
            "#error \"a,b\"\n"
            "int x=A; // Text\n";)";
    write_file("cl/a_mnn_cl.cpp", copy);
    EXPECT_THAT(inspect_generated_copy(*source, {}).notes, IsEmpty());
    write_file("cl/a_mnn_cl.cpp", replace_first(copy, "x=A", "x=-A"));
    EXPECT_THAT(inspect_generated_copy(*source, {}).notes, ElementsAre(HasSubstr("is stale")));
}

}  // namespace
}  // namespace clvet::mnn
