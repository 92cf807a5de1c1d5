#include "harness/source/fusion.hpp"

#include <gmock/gmock.h>

namespace clvet {
namespace {

constexpr std::string_view simple_source = R"(
    #define TWICE(x) \
        (2 * (x))
    __constant int table[2] = {1, 2};  // UNUSED in a comment
    #ifdef EXTRA
    static int* helper(int* p) { return p; }
    #endif
    __attribute__((vec_type_hint(int))) __kernel void k(__global T* y) { y[0] = TWICE(table[0]); }
)";

TEST(VariantFuser, RemovesOnlyMacrosThatTheSourceCannotExpand) {
    const Program program{"k", "-DT=ALIAS -DALIAS=int -DUNUSED=3 -DEXTRA -D__reserved -w", ""};
    EXPECT_EQ(VariantFuser(simple_source).remove_unused_macros(program).options,
              "-DT=ALIAS -DALIAS=int -DEXTRA -D__reserved -w ");
    for (const char* prefix : {"#include \"other.h\"\n", "#define JOIN(a, b) a##b\n", "#ifdef UNU\\\nSED\n#endif\n"}) {
        EXPECT_THAT(VariantFuser(prefix + std::string(simple_source)).remove_unused_macros(program).options,
                    ::testing::HasSubstr("-DUNUSED"))
            << prefix;
    }
}

TEST(VariantFuser, GivesEachCopyItsOwnNamesAndMacros) {
    const VariantFuser fuser(simple_source);
    ASSERT_TRUE(fuser.can_fuse("k"));
    const std::vector<Program> variants{{"k", "-DT=int -DEXTRA -w", ""}, {"k", "-DT=float -w", ""}};
    const VariantFuser::FusedProgram fused = fuser.fuse_variants(variants);
    EXPECT_EQ(fused.options, "-w ");
    const std::string between =
        fused.text.substr(fused.text.find("#undef"), fused.text.rfind("#define TWICE") - fused.text.find("#undef"));
    for (const char* line :
         {"#undef EXTRA\n", "#undef TWICE\n", "#undef T\n", "#define T float\n", "#define helper helper_clvet_copy1\n",
          "#define table table_clvet_copy1\n", "#define k k_clvet_copy1\n"}) {
        EXPECT_THAT(between, ::testing::HasSubstr(line));
    }
}

TEST(VariantFuser, AttributesBuildErrorsToCopies) {
    const std::vector<Program> variants(12, {"k", "-DT=int", ""});
    EXPECT_THAT(VariantFuser(simple_source).fuse_variants(variants).text,
                ::testing::HasSubstr("#line 1 \"file_clvet_copy11\"\n"));
    const std::string log = "warning: file_clvet_copy0:3:1: unused\nerror: file_clvet_copy11:8:2: undeclared\n";
    EXPECT_TRUE(VariantFuser::has_error_in_copy(log, 11));
    EXPECT_FALSE(VariantFuser::has_error_in_copy(log, 0));
    EXPECT_FALSE(VariantFuser::has_error_in_copy(log, 1));
}

TEST(VariantFuser, RejectsSourcesWhoseCopiesCouldInteract) {
    for (const char* prefix :
         {"typedef int number;\n", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n", "__constant int a = 1, b = 2;\n",
          "#define MAKE(f) void f() {}\nMAKE(g)\n", "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\n}\n",
          "void f() {}\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n", "#pragma OPENCL FP_CONTRACT OFF\n",
          "#ifdef helper\n#endif\n", "#define QUOTE(x) #x\n",
          "#define INNER constant int a = 1;\n#define OUTER INNER\nOUTER\n"}) {
        EXPECT_FALSE(VariantFuser(prefix + std::string(simple_source)).can_fuse("k")) << prefix;
    }
    EXPECT_FALSE(VariantFuser::are_compatible({"k", "-w", ""}, {"k", "-cl-fast-relaxed-math", ""}));
    EXPECT_FALSE(VariantFuser::are_compatible({"k", "-Dcl_khr_fp64", ""}, {"k", "", ""}));
}

TEST(VariantFuser, FailsTheBuildIfAModifiedNameIsPredefined) {
    const std::string source = "#undef NAN\n#error \"text\"\n" + std::string(simple_source);
    const VariantFuser fuser(source);
    ASSERT_TRUE(fuser.can_fuse("k"));
    const std::string text = fuser.fuse_variants(std::vector<Program>{{"k", "-DM_PI=3", ""}}).text;
    for (const char* guard : {"#ifdef NAN\n#error", "#ifdef TWICE\n#error", "#ifdef M_PI\n#error",
                              "#ifdef helper\n#error", "enum { helper };"}) {
        EXPECT_LT(text.find(guard), text.find("#define")) << guard;
    }
}

TEST(VariantFuser, ExcludesACopyWhoseExtensionPragmaMayDiffer) {
    const std::string source =
        "#ifdef HALF\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n" + std::string(simple_source);
    const VariantFuser fuser(source);
    ASSERT_TRUE(fuser.can_fuse("k"));
    const std::vector<Program> variants{
        {"k", "-DHALF -DT=int", ""}, {"k", "-DHALF -DT=half", ""}, {"k", "-DT=half", ""}};
    EXPECT_THAT(fuser.fuse_variants(variants).text, ::testing::AllOf(::testing::HasSubstr("copy1\"\n#ifdef HALF"),
                                                                     ::testing::HasSubstr("copy2\"\n#error")));
}

}  // namespace
}  // namespace clvet
