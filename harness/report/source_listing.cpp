#include "harness/report/source_listing.hpp"

#include <algorithm>
#include <ranges>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

Index count_nonzero(const auto& counts) {
    return std::ranges::count_if(counts, [](const auto& entry) { return entry.second > 0; });
}

std::string make_line_anchor(const Report& report, const SourceListing& source, int line) {
    return format_text("source{}-{}", &source - report.sources.data(), line);
}

/// "1 of 2 branches taken", or empty if all of the line's branches were.
std::string describe_missed_branches(const SourceListing& source, int line) {
    const std::ranges::subrange branches(source.branch_counts.lower_bound({line, 0, 0}),
                                         source.branch_counts.lower_bound({line + 1, 0, 0}));
    const Index branch_count = std::ranges::distance(branches);
    return count_nonzero(branches) < branch_count
               ? format_text("{} of {} branches taken", count_nonzero(branches), branch_count)
               : "";
}

void add_source_line(MarkupElement code, const Report& report, const SourceListing& source, int line,
                     std::string_view text) {
    const auto count = source.line_counts.find(line);
    const auto marks = source.marks.find(line);
    const bool has_count = count != source.line_counts.end();
    const std::string prefix = format_text("{:>5} {:>9}  ", line, has_count ? std::to_string(count->second) : "");
    std::string remark = describe_missed_branches(source, line);
    std::string classes = remark.empty() ? "" : "partial";
    if (has_count && count->second == 0) {
        classes = "uncovered";
        remark.clear();
    }
    if (marks != source.marks.end()) {
        classes = "marked";
        remark = join_strings(marks->second, "; ");
    }
    if (classes.empty()) {
        code.add_text(prefix + std::string(text) + "\n");
        return;
    }
    const MarkupElement element =
        code.add_child("span", {{"class", classes}, {"id", make_line_anchor(report, source, line)}});
    element.add_text(prefix + std::string(text));
    if (!remark.empty()) {
        element.add_child("em").add_text(remark);
    }
    element.add_text("\n");
}

}  // namespace

std::string format_source_coverage(std::span<const SourceListing> sources) {
    std::array<Index, 4> totals{};
    for (const SourceListing& source : sources) {
        totals[0] += count_nonzero(source.line_counts);
        totals[1] += std::ssize(source.line_counts);
        totals[2] += count_nonzero(source.branch_counts);
        totals[3] += std::ssize(source.branch_counts);
    }
    return totals[1] == 0 ? ""
                          : format_text("covered {} of {} lines and {} of {} branches", totals[0], totals[1], totals[2],
                                        totals[3]);
}

std::string to_lcov(const Report& report) {
    std::string text = "TN:clvet\n";
    for (const SourceListing& source : report.sources) {
        if (source.line_counts.empty()) {
            continue;
        }
        std::string name = source.name;
        std::ranges::replace(name, '\n', '?');
        text += format_text("SF:{}\n", name);
        for (const auto& [branch, count] : source.branch_counts) {
            const auto line = source.line_counts.find(branch[0]);
            const bool has_line_run = line != source.line_counts.end() && line->second > 0;
            text += format_text("BRDA:{},{},{},{}\n", branch[0], branch[1], branch[2],
                                has_line_run ? std::to_string(count) : "-");
        }
        text += format_text("BRF:{}\nBRH:{}\n", source.branch_counts.size(), count_nonzero(source.branch_counts));
        for (const auto& [line, count] : source.line_counts) {
            text += format_text("DA:{},{}\n", line, count);
        }
        text +=
            format_text("LF:{}\nLH:{}\nend_of_record\n", source.line_counts.size(), count_nonzero(source.line_counts));
    }
    return text;
}

std::string find_line_anchor(const Report& report, const Finding& finding) {
    const auto source = std::ranges::find(report.sources, finding.source_file, &SourceListing::name);
    return source != report.sources.end() ? make_line_anchor(report, *source, finding.source_line) : "";
}

void add_source_listings(MarkupElement body, const Report& report) {
    if (report.sources.empty()) {
        return;
    }
    body.add_child("h2").add_text("Source");
    body.add_child("p", {{"class", "muted"}})
        .add_text(
            "Each line has its number and how often it ran. Lines with a finding are red, lines that never ran are "
            "amber, and lines with a branch that was never taken are blue.");
    for (const SourceListing& source : report.sources) {
        const MarkupElement details =
            source.marks.empty() ? body.add_child("details") : body.add_child("details", {{"open", ""}});
        const std::string coverage = format_source_coverage({&source, 1});
        details.add_child("summary").add_text(source.name + (coverage.empty() ? "" : ": " + coverage));
        const MarkupElement code = details.add_child("pre", {{"class", "source"}});
        for (int line = 0; const auto text : source.text | std::views::split('\n')) {
            add_source_line(code, report, source, ++line, std::string_view(text));
        }
    }
}

}  // namespace clvet
