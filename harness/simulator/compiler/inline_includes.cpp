#include "harness/simulator/compiler/inline_includes.hpp"

#include <map>

#include <clang/Basic/SourceManager.h>
#include <llvm/Support/Regex.h>

#include "harness/simulator/compiler/program_module.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

// For each file, the files that it included, by the line of the directive.
using IncludeTree = std::map<clang::FileID, std::map<unsigned, clang::FileID>>;

std::string format_line_directive(const clang::PresumedLoc& location, unsigned line_offset) {
    llvm::StringRef file = location.getFilename();
    file.consume_front(header_directory);
    return format_text("#line {} \"{}\"\n", location.getLine() + line_offset, file.str());
}

void append_expanded_file(const clang::SourceManager& sources, IncludeTree& tree, clang::FileID file,
                          llvm::StringRef text, std::string& output) {
    // An #include that added no file was inactive, or was skipped by an include guard.
    const llvm::Regex obsolete_directive("^[ \t]*#[ \t]*(include|pragma[ \t]+once)");
    text.consume_front("\xEF\xBB\xBF");
    for (unsigned line_number = 1; !text.empty(); ++line_number) {
        const auto [line, remainder] = text.split('\n');
        text = remainder;
        const auto included = tree[file].find(line_number);
        if (included == tree[file].end()) {
            output.append(obsolete_directive.match(line) ? "" : line).push_back('\n');
            continue;
        }
        const clang::FileID child = included->second;
        output += format_line_directive(sources.getPresumedLoc(sources.getLocForStartOfFile(child)), 0);
        append_expanded_file(sources, tree, child, sources.getBufferData(child), output);
        output += format_line_directive(sources.getPresumedLoc(sources.getIncludeLoc(child)), 1);
    }
}

}  // namespace

std::string inline_includes(const clang::SourceManager& sources, std::string_view source) {
    IncludeTree tree;
    for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
        const clang::SrcMgr::SLocEntry& entry = sources.getLocalSLocEntry(index);
        if (entry.isFile() && entry.getFile().getIncludeLoc().isValid()) {
            const clang::SourceLocation directive = sources.getExpansionLoc(entry.getFile().getIncludeLoc());
            tree[sources.getFileID(directive)][sources.getExpansionLineNumber(directive)] =
                sources.getFileID(clang::SourceLocation::getFromRawEncoding(entry.getOffset()));
        }
    }
    if (!tree.contains(sources.getMainFileID())) {
        return std::string(source);
    }
    std::string text;
    append_expanded_file(sources, tree, sources.getMainFileID(), source, text);
    return text;
}

}  // namespace clvet::simulator
