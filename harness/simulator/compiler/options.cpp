#include "harness/simulator/compiler/options.hpp"

#include <algorithm>
#include <array>

#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

using namespace std::string_view_literals;

// These allow a compiler to do less. The simulator computes the same with and without them.
constexpr std::array math_permissions{
    "-cl-denorms-are-zero"sv,  "-cl-no-signed-zeros"sv, "-cl-no-signed-zeroes"sv,         "-cl-finite-math-only"sv,
    "-cl-fast-relaxed-math"sv, "-cl-no-subgroup-ifp"sv, "-cl-unsafe-math-optimizations"sv};
constexpr std::array ignored_options{"-cl-opt-disable"sv,     "-cl-mad-enable"sv,
                                     "-cl-strict-aliasing"sv, "-g"sv,
                                     "-cl-kernel-arg-info"sv, "-cl-fp32-correctly-rounded-divide-sqrt"sv};
constexpr std::array vendor_prefixes{"-qcom-"sv, "-cl-intel-"sv, "-ze-"sv, "-cl-arm-"sv};
constexpr std::array forwarded_options{"-w"sv, "-Werror"sv, "-cl-single-precision-constant"sv,
                                       "-cl-uniform-work-group-size"sv};
constexpr std::array language_options{"-cl-std=CL1.0"sv, "-cl-std=CL1.1"sv, "-cl-std=CL1.2"sv, "-cl-std=CL2.0"sv,
                                      "-cl-std=CL3.0"sv};

template <std::size_t size>
bool contains(const std::array<std::string_view, size>& options, std::string_view option) {
    return std::ranges::find(options, option) != options.end();
}

std::vector<std::string> split_arguments(std::string_view text) {
    llvm::BumpPtrAllocator allocator;
    llvm::StringSaver saver(allocator);
    llvm::SmallVector<const char*> tokens;
    llvm::cl::TokenizeGNUCommandLine(text, saver, tokens);
    return {tokens.begin(), tokens.end()};
}

std::vector<std::string> get_target_arguments(const CompilerTarget& target) {
    std::vector<std::string> arguments = split_arguments(
        CLVET_OPENCL_ABI_FLAGS
        // -O1 gives lifetime markers, and the bodies of inline functions. No optimisation runs before instrumentation.
        " -O1 -relaxed-aliasing -no-enable-noundef-analysis -discard-value-names -debug-info-kind=line-tables-only"
        " -fdebug-compilation-dir=. -cl-kernel-arg-info -ferror-limit 20 -nostdsysteminc -nobuiltininc"
        // Vendors' compilers accept what these warn about.
        " -Wno-psabi -Wno-error=incompatible-pointer-types -Wno-undefined-inline -Wno-static-in-inline"
        " -D__IMAGE_SUPPORT__=1 -U__x86_64__ -U__x86_64 -U__amd64__ -U__amd64 -U__linux__ -U__linux -U__unix__"
        " -U__SSE__ -U__SSE2__");
    arguments.push_back(format_text("-D__OPENCL_VERSION__={}", target.opencl_version));
    std::string extensions = "-cl-ext=-all";
    for (const std::string& extension : target.extensions) {
        extensions += ",+" + extension;
        // Clang defines the macros of the extensions that it knows, and of some only from OpenCL C 2.0 on.
        if (extension.starts_with("cl_") || extension.starts_with("__opencl_c_integer_dot_product")) {
            arguments.push_back("-D" + extension);
        }
    }
    arguments.push_back(extensions);
    if (target.half_sub_group_size != 0) {
        arguments.push_back(
            format_text(R"(-Dqcom_reqd_sub_group_size(size)=annotate("{}", (size)[0] == 'h' ? {} : {}))",
                        sub_group_size_annotation, target.half_sub_group_size, target.full_sub_group_size));
    }
    return arguments;
}

}  // namespace

CompileOptions parse_compile_options(std::string_view options, const CompilerTarget& target) {
    CompileOptions result{get_target_arguments(target)};
    std::string language = "-cl-std=CL1.2";
    const std::vector<std::string> tokens = split_arguments(options);
    for (std::size_t index = 0; index < tokens.size(); ++index) {
        const std::string& token = tokens[index];
        const auto is_prefix = [&](std::string_view prefix) { return token.starts_with(prefix); };
        if (token == "-D" || token == "-I" || token == "-U") {
            if (++index == tokens.size()) {
                throw InvalidOptionError(format_text("option '{}' needs a value", token));
            }
            result.clang_arguments.insert(result.clang_arguments.end(), {token, tokens[index]});
        } else if (is_prefix("-D") || is_prefix("-I") || is_prefix("-U") || contains(forwarded_options, token)) {
            result.clang_arguments.push_back(token);
        } else if (contains(language_options, token)) {
            language = token;
        } else if (token == "-cl-fast-relaxed-math") {
            result.clang_arguments.emplace_back("-D__FAST_RELAXED_MATH__");
        } else if (token == "-cl-denorms-are-zero") {
            result.flushes_subnormals = true;
        } else if (!contains(math_permissions, token) && !contains(ignored_options, token) &&
                   std::ranges::none_of(vendor_prefixes, is_prefix)) {
            throw InvalidOptionError(format_text("unknown compiler option '{}'", token));
        }
    }
    result.clang_arguments.push_back(language);
    return result;
}

BinaryType parse_link_options(std::string_view options) {
    BinaryType type = BinaryType::executable;
    bool enables_link_options = false;
    for (const std::string& token : split_arguments(options)) {
        if (token == "-create-library") {
            type = BinaryType::library;
        } else if (token == "-enable-link-options") {
            enables_link_options = true;
        } else if (!contains(math_permissions, token) && !contains(ignored_options, token)) {
            throw InvalidOptionError(format_text("unknown linker option '{}'", token));
        }
    }
    if (enables_link_options && type != BinaryType::library) {
        throw InvalidOptionError("option '-enable-link-options' needs '-create-library'");
    }
    return type;
}

}  // namespace clvet::simulator
