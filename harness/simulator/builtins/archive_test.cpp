#include <clang/AST/Attr.h>
#include <clang/AST/Mangle.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Sema/Lookup.h>
#include <clang/Tooling/Tooling.h>
#include <gmock/gmock.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "harness/simulator/builtin_abi.hpp"
#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator::builtins {
namespace {

constexpr const char* engine_functions =
    "^(get_(work_dim|(global|local|enqueued_local|group|sub_group|max_sub_group)_(id|size|offset|linear_id|local_id)|"
    "(enqueued_)?num_(sub_)?groups)|(work_group_|sub_group_)?barrier|(read_|write_)?mem_fence|atomic_work_item_fence)$";

// OpenCL C 2.0 always declares the functions of pipes and of device-side enqueue.
constexpr const char* unsupported_functions =
    "^(ndrange_.D|(retain|release|create_user|is_valid)_event|set_user_event_status|capture_event_profiling_info|"
    "enqueue_marker|get_default_queue|is_valid_reserve_id)$";

/// Those of the built-in profiles, and those that the library implements for users' profiles.
std::set<std::string> get_extensions(SimulatorTest& test) {
    std::set<std::string> extensions = {
        "__opencl_c_fp64",
        "cl_arm_integer_dot_product_int8",
        "cl_arm_integer_dot_product_accumulate_int8",
        "cl_arm_integer_dot_product_accumulate_int16",
        "cl_arm_integer_dot_product_accumulate_saturate_int8",
        "cl_intel_subgroup_local_block_io",
        "cl_intel_subgroups_char",
        "cl_intel_subgroups_long",
        "cl_khr_extended_bit_ops",
        "cl_khr_subgroup_rotate",
        "cl_qcom_dot_product8",
    };
    for (const char* name : {"generic", "adreno", "mali", "intel"}) {
        test.select_profile(name);
        for (const cl_device_info query : {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES}) {
            for (const cl_name_version& extension : query_array<cl_name_version>(clGetDeviceInfo, test.device, query)) {
                extensions.insert(extension.name);
            }
        }
    }
    return extensions;
}

std::unique_ptr<clang::ASTUnit> parse_declarations(const std::string& version,
                                                   const std::set<std::string>& extensions) {
    std::vector<std::string> arguments = {
        "-xcl",    "-cl-std=" + version, "-resource-dir",       CLVET_CLANG_RESOURCE_DIRECTORY,
        "-Xclang", "-cl-ext=-all",       "-Wno-macro-redefined"};
    for (const std::string& extension : extensions) {
        arguments.insert(arguments.end(), {"-D" + extension, "-Xclang", "-cl-ext=+" + extension});
    }
    return clang::tooling::buildASTFromCodeWithArgs(get_declarations(), arguments, "declarations.cl");
}

/// opencl-c.h contains the names of all built-in functions.
std::set<std::string> read_header_identifiers() {
    const auto header = llvm::MemoryBuffer::getFile(CLVET_CLANG_RESOURCE_DIRECTORY "/include/opencl-c.h");
    llvm::SmallVector<llvm::StringRef> identifiers;
    llvm::SplitString((*header)->getBuffer(), identifiers, " \t\n(),*;");
    return {identifiers.begin(), identifiers.end()};
}

/// Clang declares the overloads of a function when its name is looked up.
std::set<const clang::NamedDecl*> find_declarations(clang::ASTUnit& unit) {
    static const std::set<std::string> names = read_header_identifiers();
    std::set<const clang::NamedDecl*> declarations;
    for (const std::string& name : names) {
        clang::IdentifierInfo& identifier = unit.getASTContext().Idents.get(name);
        clang::LookupResult result(unit.getSema(), &identifier, {}, clang::Sema::LookupOrdinaryName);
        // The others are the compiler's own, such as to_global.
        if (identifier.getBuiltinID() == 0) {
            unit.getSema().LookupBuiltin(result);
        }
        declarations.insert(result.begin(), result.end());
    }
    for (const clang::Decl* declaration : unit.getASTContext().getTranslationUnitDecl()->decls()) {
        if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
            declarations.insert(function);
        }
    }
    return declarations;
}

void expect_all_overloads_defined(const std::string& version, const std::set<std::string>& extensions) {
    const std::unique_ptr<clang::ASTUnit> unit = parse_declarations(version, extensions);
    ASSERT_FALSE(unit->getDiagnostics().hasErrorOccurred());
    clang::ASTNameGenerator mangler(unit->getASTContext());
    const llvm::Regex defined_elsewhere(std::string(engine_functions) + "|" + unsupported_functions);
    std::size_t defined_count = 0;
    std::set<std::string> undefined_symbols;
    for (const clang::NamedDecl* declaration : find_declarations(*unit)) {
        if (!declaration->hasAttr<clang::OverloadableAttr>()) {
            continue;
        }
        const std::string symbol = mangler.getName(declaration);
        if (!find_bitcode(symbol).empty()) {
            ++defined_count;
        } else if (!defined_elsewhere.match(declaration->getName())) {
            undefined_symbols.insert(symbol);
        }
    }
    EXPECT_THAT(undefined_symbols, testing::IsEmpty());
    EXPECT_GT(defined_count, 10000);
}

using BuiltinArchive = SimulatorTest;

TEST_F(BuiltinArchive, DefinesEveryOverloadThatClangDeclares) {
    std::set<std::string> extensions = get_extensions(*this);
    expect_all_overloads_defined("CL2.0", extensions);
    expect_all_overloads_defined("CL3.0", extensions);
    // Without it, functions have an overload for each named address space.
    ASSERT_EQ(extensions.erase("__opencl_c_generic_address_space"), 1);
    expect_all_overloads_defined("CL1.2", extensions);
    expect_all_overloads_defined("CL3.0", extensions);
}

TEST_F(BuiltinArchive, HasOneModuleForEachFunctionName) {
    EXPECT_EQ(find_bitcode("_Z3madfff").data(), find_bitcode("_Z3madddd").data());
    EXPECT_NE(find_bitcode("_Z3madfff").data(), find_bitcode("_Z3fmafff").data());
    EXPECT_THAT(find_bitcode("_Z3madff"), testing::IsEmpty());
}

}  // namespace
}  // namespace clvet::simulator::builtins
