#include "harness/commands/mutate/libclang.hpp"

#include <clang-c/Index.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <span>
#include <sstream>

#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

void* load_libclang_symbol(const char* name) {
    static void* const library = dlopen(
        get_environment_variable("CLVET_LIBCLANG").value_or("libclang-22.so.22").c_str(), RTLD_LAZY | RTLD_LOCAL);
    void* const symbol = library == nullptr ? nullptr : dlsym(library, name);
    if (symbol == nullptr) {
        throw InputError("mutate needs libclang (apt-get install libclang1-22, or set CLVET_LIBCLANG to its path): {}",
                         dlerror());
    }
    return symbol;
}

// NOLINTNEXTLINE(*-macro-usage): only a macro gives a function's name both as a type and as text
#define CLANG(name)                                                                                                   \
    ([] {                                                                                                             \
        static const auto function = reinterpret_cast<decltype(&clang_##name)>(load_libclang_symbol("clang_" #name)); \
        return function;                                                                                              \
    }())

/// The offset of `location`, or of the macro expansion that produced it. Empty if that is not in `file`.
std::optional<std::uint32_t> find_offset(CXSourceLocation location, CXFile file) {
    CXFile location_file = nullptr;
    unsigned offset = 0;
    CLANG(getExpansionLocation)(location, &location_file, nullptr, nullptr, &offset);
    return CLANG(File_isEqual)(location_file, file) != 0 ? std::optional(offset) : std::nullopt;
}

struct OutlineVisitor {
    CXFile file = nullptr;
    SourceOutline outline{};

    static CXChildVisitResult visit_cursor(CXCursor cursor, CXCursor /*parent*/, CXClientData data) {
        auto& [file, outline] = *static_cast<OutlineVisitor*>(data);
        const bool is_macro = cursor.kind == CXCursor_MacroDefinition;
        if (is_macro || CLANG(isDeclaration)(cursor.kind) != 0) {
            if (const auto begin = find_offset(CLANG(getRangeStart)(CLANG(getCursorExtent)(cursor)), file)) {
                const CXString name = CLANG(getCursorSpelling)(cursor);
                outline.definitions.push_back({CLANG(getCString)(name), *begin, is_macro});
                CLANG(disposeString)(name);
            }
        }
        return CXChildVisit_Continue;
    }
};

}  // namespace

std::vector<std::string> make_clang_arguments(const Program& program) {
    std::vector<std::string> arguments{"-xcl", "--target=spir64",          "-cl-std=CL1.2",
                                       "-w",   "-D__OPENCL_VERSION__=120", "-D__IMAGE_SUPPORT__=1"};
    std::istringstream options(program.options);
    bool is_option_value = false;
    for (std::string option; options >> option;) {
        if (is_option_value || option.starts_with("-D") || option.starts_with("-I") || option.starts_with("-cl-std=")) {
            arguments.push_back(option);
        }
        is_option_value = option == "-D" || option == "-I";
    }
    return arguments;
}

SourceOutline parse_outline(const Source& source, const Program& program) {
    constexpr const char* source_name = "/clvet/source.cl";
    constexpr const char* preamble_name = "/clvet/preamble.h";
    static void* const index = CLANG(createIndex)(0, 0);
    const std::vector<std::string> arguments = make_clang_arguments(program);
    std::vector<const char*> argv{"-include", preamble_name, "-ferror-limit=0", "-fno-spell-checking"};
    std::ranges::transform(arguments, std::back_inserter(argv), &std::string::c_str);
    std::array<CXUnsavedFile, 2> files{{{source_name, source.text.data(), source.text.size()},
                                        {preamble_name, program.preamble.data(), program.preamble.size()}}};
    const std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)> unit(
        CLANG(parseTranslationUnit)(
            index, source_name, argv.data(), static_cast<int>(argv.size()), files.data(), files.size(),
            unsigned{CXTranslationUnit_DetailedPreprocessingRecord} | unsigned{CXTranslationUnit_SkipFunctionBodies} |
                unsigned{CXTranslationUnit_KeepGoing}),
        CLANG(disposeTranslationUnit));
    if (!unit) {
        throw InputError("libclang cannot parse {}", source.path.string());
    }

    OutlineVisitor visitor{CLANG(getFile)(unit.get(), source_name)};
    CXSourceRangeList* const skipped = CLANG(getSkippedRanges)(unit.get(), visitor.file);
    for (const CXSourceRange& range : std::span(skipped->ranges, skipped->count)) {
        visitor.outline.skipped_ranges.push_back({find_offset(CLANG(getRangeStart)(range), visitor.file).value_or(0),
                                                  find_offset(CLANG(getRangeEnd)(range), visitor.file).value_or(0)});
    }
    CLANG(disposeSourceRangeList)(skipped);
    CLANG(visitChildren)(CLANG(getTranslationUnitCursor)(unit.get()), OutlineVisitor::visit_cursor, &visitor);
    return std::move(visitor.outline);
}

}  // namespace clvet
