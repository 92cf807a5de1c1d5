#include "harness/source/files.hpp"

#include <algorithm>
#include <set>

#include "harness/support/c_lexer.hpp"
#include "harness/support/error.hpp"
#include "harness/support/regex.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_file_count = 1000;

std::string format_line_marker(std::ptrdiff_t line, const fs::path& file) {
    static const Regex unquotable(R"([^\w .+-])");
    return format_text("#line {} \"{}\"\n", line, unquotable.replace_all(file.filename().string(), "_"));
}

/// Some projects wrap each file in a C++ raw string literal, to include it in their host code.
std::string remove_raw_string_delimiters(std::string text) {
    static const Regex delimiter(R"re((R"\w*\(|\)\w*";?)\s*)re");
    constexpr std::size_t max_line_length = 1000;  // Regex recurses on each character.
    for (std::size_t quote = text.find('"'); quote != std::string::npos;) {
        const std::size_t begin = text.rfind('\n', quote) + 1;
        std::size_t end = std::min(text.find('\n', quote), text.size());
        if (end - begin < max_line_length && delimiter.match(text.substr(begin, end - begin))) {
            text.erase(begin, end - begin);
            end = begin;
        }
        quote = text.find('"', end);
    }
    return text;
}

std::string terminate_line(const std::string& text) {
    return text.empty() || text.ends_with('\n') ? text : text + '\n';
}

class IncludeExpander {
public:
    explicit IncludeExpander(std::vector<fs::path> directories) : directories_(std::move(directories)) {
        // Drivers search the working directory too.
        directories_.emplace_back(".");
    }

    [[nodiscard]] const std::vector<fs::path>& get_input_files() const { return input_files_; }

    std::string expand_file(const fs::path& file) {
        const std::string text = remove_raw_string_delimiters(read_text(file, max_source_bytes));
        input_files_.push_back(file);
        byte_count_ += text.size();
        if (byte_count_ > max_source_bytes || input_files_.size() > max_file_count) {
            throw InputError("with its includes, the source exceeds the limit of 16 MiB or {} files", max_file_count);
        }
        excluded_files_.insert(fs::canonical(file));
        bool has_pragma_once = false;
        std::string expanded;
        std::size_t offset = 0;
        const std::vector<Token> tokens = tokenize_source(text);
        for (const auto directive : list_directives(tokens)) {
            if (directive.size() != 3) {
                continue;
            }
            const std::string name = directive[1].get_spelling(text);
            const std::string operand = directive[2].get_spelling(text);
            const bool is_pragma_once = name == "pragma" && operand == "once";
            const fs::path included = name == "include" && directive[2].kind == Token::Kind::literal
                                          ? find_included_file(operand.substr(1, operand.size() - 2), file)
                                          : fs::path();
            if (!is_pragma_once && included.empty()) {
                continue;
            }
            has_pragma_once = has_pragma_once || is_pragma_once;
            expanded.append(text, offset, directive.front().begin - offset);
            offset = directive.back().end;
            if (!included.empty() && !excluded_files_.contains(fs::canonical(included))) {
                const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, offset), '\n');
                expanded += expand_with_marker(included) + format_line_marker(line, file);
            }
        }
        if (!has_pragma_once) {
            excluded_files_.erase(fs::canonical(file));
        }
        return expanded.append(text, offset);
    }

    std::string expand_with_marker(const fs::path& file) {
        return format_line_marker(1, file) + terminate_line(expand_file(file));
    }

private:
    /// Returns an empty path if no directory has the file.
    [[nodiscard]] fs::path find_included_file(const std::string& name, const fs::path& including_file) const {
        const auto has_file = [&](const fs::path& directory) {
            std::error_code ignored;
            return fs::is_regular_file(directory / name, ignored);
        };
        if (has_file(including_file.parent_path())) {
            return including_file.parent_path() / name;
        }
        const auto directory = std::ranges::find_if(directories_, has_file);
        return directory == directories_.end() ? fs::path() : *directory / name;
    }

    std::vector<fs::path> directories_;
    std::set<fs::path> excluded_files_;  ///< Those that are being expanded, or that have `#pragma once`.
    std::vector<fs::path> input_files_;
    std::size_t byte_count_ = 0;
};

}  // namespace

std::shared_ptr<const Source> load_source(const fs::path& path, const SourceDependencies& dependencies) {
    IncludeExpander expander(dependencies.include_directories);
    Source source{.path = path, .text = {}};
    for (const fs::path& file : dependencies.prelude_files) {
        source.prelude += expander.expand_with_marker(file);
    }
    source.text = expander.expand_file(path);
    source.input_files = expander.get_input_files();
    return std::make_shared<const Source>(std::move(source));
}

std::string compute_source_hash(const Source& source) {
    // Neither text can contain the separator, a NUL byte.
    return format_text("xxh3:{:016x}",
                       hash_bytes(source.prelude.empty() ? source.text : source.prelude + '\0' + source.text));
}

}  // namespace clvet
