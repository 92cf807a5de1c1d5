#include "harness/host/kernel_locator.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Each line without its white space and trailing comment.
std::vector<std::string> normalise_lines(std::string_view text) {
    std::vector<std::string> lines;
    for (const auto range : std::views::split(text, '\n')) {
        const std::string_view line(range);
        std::erase_if(lines.emplace_back(line.substr(0, line.find("//"))),
                      [](unsigned char character) { return std::isspace(character) != 0; });
    }
    return lines;
}

std::set<std::string> collect_distinct_lines(std::string_view text) {
    const std::vector<std::string> lines = normalise_lines(text);
    return {lines.begin(), lines.end()};
}

}  // namespace

std::string format_entry_point(const KernelFile& file, std::string_view kernel_name) {
    return format_text("{}:{}", file.name, kernel_name);
}

std::set<std::string> list_host_entry_points(std::span<const KernelFile> files) {
    std::set<std::string> entry_points;
    for (const KernelFile& file : files) {
        for (const std::string& name : file.entry_points) {
            entry_points.insert(format_entry_point(file, name));
        }
    }
    return entry_points;
}

const KernelFile* find_kernel_file(std::span<const KernelFile> files, const std::string& kernel_name,
                                   std::string_view program_text) {
    std::vector<const KernelFile*> candidates;
    for (const KernelFile& file : files) {
        if (file.entry_points.contains(kernel_name)) {
            candidates.push_back(&file);
        }
    }
    if (candidates.size() < 2) {
        return candidates.empty() ? nullptr : candidates.front();
    }
    const std::set<std::string> program_lines = collect_distinct_lines(program_text);
    // The Jaccard index of the two sets of lines.
    return std::ranges::max(candidates, {}, [&](const KernelFile* file) {
        const std::set<std::string> lines = collect_distinct_lines(file->text);
        const auto common_count = static_cast<double>(
            std::ranges::count_if(lines, [&](const std::string& line) { return program_lines.contains(line); }));
        return common_count / (static_cast<double>(lines.size() + program_lines.size()) - common_count);
    });
}

std::string describe_program_line(const KernelFile* file, std::string_view program_text, std::size_t line_number) {
    const std::vector<std::string> program_lines = normalise_lines(program_text);
    if (line_number == 0 || line_number > program_lines.size()) {
        return format_text("line {} of the program", line_number);
    }
    const auto line = program_lines.begin() + static_cast<std::ptrdiff_t>(line_number - 1);
    const std::vector<std::string> file_lines = normalise_lines(file != nullptr ? file->text : "");
    // Among equal lines, the one whose preceding lines agree for longest. Either text may have extra blank lines.
    const auto list_preceding_lines = [](const std::vector<std::string>& lines, auto last) {
        return std::ranges::subrange(lines.begin(), last + 1) | std::views::reverse |
               std::views::filter([](const std::string& text) { return !text.empty(); });
    };
    std::pair<std::ptrdiff_t, std::ptrdiff_t> best_match{};  // The number of agreeing lines, and the line number.
    for (auto candidate = file_lines.begin(); candidate != file_lines.end(); ++candidate) {
        if (*candidate == *line) {
            auto in_file = list_preceding_lines(file_lines, candidate);
            auto in_program = list_preceding_lines(program_lines, line);
            const auto length = std::ranges::distance(in_file.begin(), std::ranges::mismatch(in_file, in_program).in1);
            best_match = std::max(best_match, {length, candidate - file_lines.begin() + 1});
        }
    }
    return file != nullptr && best_match.first > 0 ? format_text("{}:{}", file->name, best_match.second)
                                                   : format_text("line {} of the program, '{}'", line_number, *line);
}

}  // namespace clvet
