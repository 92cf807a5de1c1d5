#include "harness/report/html.hpp"

#include <sstream>

#include "embedded/page_script.hpp"
#include "embedded/page_style.hpp"
#include "harness/report/defects.hpp"
#include "harness/report/descriptions.hpp"
#include "harness/report/markup.hpp"
#include "harness/report/source_listing.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

std::string get_blame_name(std::optional<Blame> blame) {
    return blame ? std::string(blame_names.at(std::to_underlying(*blame))) : "";
}

/// The distinct blames of a row, with spaces between.
std::string format_row_blames(const Row& row) {
    std::string names;
    for (const Blame blame : {Blame::kernel, Blame::driver, Blame::undecided}) {
        if (std::ranges::contains(row.findings, blame, &Finding::blame)) {
            names += (names.empty() ? "" : " ") + get_blame_name(blame);
        }
    }
    return names;
}

bool has_details(const Row& row) { return !row.findings.empty() || !list_row_remarks(row).empty() || row.mutants; }

void add_definition(MarkupElement list, const std::string& name, const std::string& value, const char* tag = "span") {
    if (!value.empty()) {
        list.add_child("dt").add_text(name);
        list.add_child("dd").add_child(tag).add_text(value);
    }
}

void add_picture(MarkupElement parent, const std::string& picture) {
    std::istringstream lines(picture);
    std::string wrong_path;
    std::size_t width = 1;
    std::size_t height = 0;
    for (std::string line; std::getline(lines, line); ++height) {
        width = std::max(width, line.size());
        for (auto x = line.find('#'); x != std::string::npos; x = line.find('#', x + 1)) {
            wrong_path += format_text("M{} {}h1v1h-1z", x, height);
        }
    }
    std::string grid;
    for (std::size_t line = 0; line <= std::max(width, height); ++line) {
        grid += format_text("M{0} 0V{1}M0 {0}H{2}", line, height, width);
    }
    const std::size_t scale = std::clamp<std::size_t>(256 / std::max(width, height), 1, 24);
    const MarkupElement figure = parent.add_child("figure", {{"class", "picture"}});
    const MarkupElement svg = figure.add_child("svg", {{"viewBox", format_text("0 0 {} {}", width, height)},
                                                       {"width", std::to_string(width * scale)},
                                                       {"height", std::to_string(height * scale)},
                                                       {"role", "img"},
                                                       {"aria-label", "The output, with its wrong elements marked"}});
    svg.add_child("path", {{"class", "wrong"}, {"d", wrong_path}});
    svg.add_child("path", {{"class", "grid"}, {"d", grid}});
    figure.add_child("figcaption").add_text("Wrong elements are red. The last axis runs across, and the others down.");
}

void add_finding(MarkupElement parent, const Finding& finding, const std::string& line_anchor) {
    const MarkupElement article = parent.add_child(
        "article",
        {{"class", finding.known ? "finding known" : "finding fail"}, {"data-blame", get_blame_name(finding.blame)}});
    const MarkupElement body = article.add_child("div");
    const MarkupElement heading = body.add_child("p");
    heading.add_child("strong").add_text(
        format_text("{}{}: ", finding.known ? "known " : "", get_kind_name(finding.fault.signature.kind)));
    heading.add_text(finding.fault.message);
    const MarkupElement definitions = body.add_child("dl");
    add_definition(definitions, "baseline", finding.reason);
    if (!line_anchor.empty()) {
        definitions.add_child("dt").add_text("source");
        definitions.add_child("dd")
            .add_child("a", {{"href", "#" + line_anchor}})
            .add_text(format_finding_source(finding));
    }
    add_definition(definitions, finding.minimal ? "smallest case" : "case", finding.case_line, "code");
    add_definition(definitions, "device", finding.device);
    add_definition(definitions, finding.occurrences > 0 ? "count" : "class", format_failure_class(finding));
    add_definition(definitions, "blame", format_blame(finding), "strong");
    if (!finding.evidence.empty()) {
        definitions.add_child("dt").add_text("evidence");
        const MarkupElement list = definitions.add_child("dd").add_child("ul");
        for (const DeviceResult& device_result : finding.evidence) {
            const MarkupElement item = list.add_child("li").add_text(device_result.device + ": ");
            item.add_child("span", {{"class", "device-result " + get_status_name(device_result.status)}})
                .add_text(format_device_result(device_result));
        }
    }
    add_definition(definitions, "replay", finding.replay, "code");
    const MarkupElement details = body.add_child("details");
    details.add_child("summary").add_text(finding.fault.log.empty() ? "Build options" : "Build options and log");
    details.add_child("pre").add_text(finding.build_options + "\n\n" + finding.fault.log);
    if (!finding.fault.picture.empty()) {
        add_picture(article, finding.fault.picture);
    }
}

void add_mutants(MarkupElement parent, const MutationSummary& mutants) {
    parent.add_child("p").add_text("Mutants: " + format_mutation_summary(mutants));
    for (const SurvivingMutant& survivor : mutants.survivors) {
        const MarkupElement article =
            parent.add_child("article", {{"class", survivor.equivalent.empty() ? "survivor fail" : "survivor known"}});
        article.add_child("p").add_text(
            format_text("{}:{} {}", survivor.file, survivor.line,
                        survivor.equivalent.empty() ? "survived" : "is equivalent: " + survivor.equivalent));
        const MarkupElement diff = article.add_child("pre");
        diff.add_child("del").add_text("- " + survivor.before + "\n");
        diff.add_child("ins").add_text("+ " + survivor.after);
    }
}

class PageRenderer {
public:
    explicit PageRenderer(const Report& report)
        : report_(report), columns_(report.list_devices()), kernels_(report.list_kernels()) {}

    void render_page(MarkupElement body) const {
        add_heading(body);
        add_filters(body.add_child("form", {{"id", "filters"}}));
        add_matrix(body.add_child("div", {{"class", "scroll"}}).add_child("table", {{"id", "matrix"}}));
        if (std::ranges::any_of(report_.rows, has_details)) {
            body.add_child("h2").add_text("Findings and coverage");
        }
        // Failures come first, so that a long list of passes does not hide them.
        for (const Status status : {Status::fail, Status::known, Status::skip, Status::pass}) {
            for (const Row& row : report_.rows) {
                if (row.status() == status && has_details(row)) {
                    add_details(body, row);
                }
            }
        }
        add_source_listings(body, report_);
        if (report_.commands.empty()) {
            add_plots(body);
        }
    }

private:
    [[nodiscard]] std::string make_anchor(const Row& row) const {
        return format_text("row{}", &row - report_.rows.data());
    }

    /// The attributes that the filters read.
    static MarkupElement::Attributes make_filter_attributes(const Row& row, std::string classes) {
        return {{"class", std::move(classes)},
                {"data-kernel", row.kernel},
                {"data-device", row.device},
                {"data-status", get_status_name(row.status())},
                {"data-blame", format_row_blames(row)}};
    }

    void add_heading(MarkupElement body) const {
        body.add_child("h1").add_text(report_.conformance ? "clvet conformance report" : "clvet report");
        body.add_child("p", {{"id", "verdict"}})
            .add_text(format_verdict(report_) + (report_.commands.empty()
                                                     ? format_text("; tier {}; domain {}", report_.tier, report_.domain)
                                                     : ""));
        for (const std::string& command : report_.commands) {
            body.add_child("p").add_child("code").add_text(command);
        }
        if (!report_.incomplete.empty()) {
            body.add_child("p", {{"class", "banner fail"}}).add_text("Incomplete: " + report_.incomplete);
        }
        for (const std::string& remark : list_report_remarks(report_)) {
            body.add_child("p", {{"class", "muted"}}).add_text(remark);
        }
    }

    void add_filters(MarkupElement form) const {
        form.add_child("label").add_text("Kernel ").add_child("input", {{"name", "kernel"}, {"type", "search"}});
        const auto add_choice = [&](const std::string& label, const std::string& name,
                                    const std::vector<std::string>& values) {
            const MarkupElement select =
                form.add_child("label").add_text(label + " ").add_child("select", {{"name", name}});
            select.add_child("option", {{"value", ""}}).add_text("any");
            for (const std::string& value : values) {
                select.add_child("option", {{"value", value}}).add_text(value);
            }
        };
        std::vector<std::string> devices;
        std::ranges::transform(columns_, std::back_inserter(devices), &DeviceColumn::label);
        add_choice("Device", "device", devices);
        add_choice("Status", "status", {status_names.begin(), status_names.end()});
        if (report_.conformance) {
            add_choice("Blame", "blame", {blame_names.begin(), blame_names.end()});
        }
    }

    void add_matrix(MarkupElement table) const {
        const MarkupElement head = table.add_child("thead").add_child("tr");
        head.add_child("th").add_text("Kernel");
        for (const DeviceColumn& column : columns_) {
            const MarkupElement cell = head.add_child("th", {{"data-device", column.label}}).add_text(column.label);
            cell.add_child("small").add_text(column.failure);
        }
        const MarkupElement body = table.add_child("tbody");
        for (const std::string& kernel : kernels_) {
            const MarkupElement line = body.add_child("tr");
            line.add_child("th", {{"scope", "row"}}).add_text(kernel);
            for (const DeviceColumn& column : columns_) {
                if (const Row* const row = report_.find_row(kernel, column.label)) {
                    add_cell(line.add_child("td", make_filter_attributes(*row, get_status_name(row->status()))), *row);
                } else {
                    line.add_child("td", {{"data-device", column.label}}).add_child("small").add_text("not run");
                }
            }
        }
    }

    void add_cell(MarkupElement cell, const Row& row) const {
        const MarkupElement label = has_details(row) ? cell.add_child("a", {{"href", "#" + make_anchor(row)}}) : cell;
        const std::string blames = format_row_blames(row);
        label.add_text(get_status_name(row.status()) + (blames.empty() ? "" : ": " + blames));
        std::string counts = format_case_count(row.cases - row.count_skipped_cases(), row.is_from_program);
        counts += row.count_skipped_cases() > 0 ? format_text(", {} skipped", row.count_skipped_cases()) : "";
        counts += row.emulated ? ", fp16 emulated" : "";
        counts += row.coverage.value_only_variants > 0 ? ", races not fully checked" : "";
        counts += row.simulator_only_variants > 0 ? ", some on the simulator only" : "";
        counts += row.unchecked.empty() ? "" : ", incomplete";
        cell.add_child("small").add_text(row.mutants ? format_mutation_summary(*row.mutants) : counts);
    }

    void add_details(MarkupElement body, const Row& row) const {
        MarkupElement::Attributes attributes = make_filter_attributes(row, "row");
        attributes.emplace_back("id", make_anchor(row));
        const MarkupElement section = body.add_child("section", attributes);
        section.add_child("h3")
            .add_text(row.kernel)
            .add_child("small")
            .add_text(format_text("{}; {}", row.device, row.source) +
                      (row.source_hash.empty() ? "" : " (" + row.source_hash + ")"));
        for (const DefectFindings& defect : group_findings(row)) {
            MarkupElement parent = section;
            for (const Finding* const finding : defect) {
                add_finding(parent, *finding, find_line_anchor(report_, *finding));
                if (finding == defect.front() && defect.size() > 1) {
                    parent = section.add_child("details");
                    parent.add_child("summary").add_text(format_count(std::ssize(defect) - 1, "further symptom"));
                }
            }
        }
        if (row.mutants) {
            add_mutants(section, *row.mutants);
        }
        for (const std::string& remark : list_row_remarks(row)) {
            section.add_child("p", {{"class", "muted"}}).add_text(remark);
        }
    }

    void add_plots(MarkupElement body) const {
        std::vector<std::string> inexact_kernels = kernels_;
        std::erase_if(inexact_kernels, [&](const std::string& kernel) {
            return std::ranges::none_of(report_.rows,
                                        [&](const Row& row) { return row.kernel == kernel && row.error_share > 0; });
        });
        body.add_child("h2").add_text("Error against bound");
        body.add_child("p", {{"class", "muted"}})
            .add_text(
                "The worst error of each kernel's correct elements, as a share of that element's bound. An error past "
                "100% is a finding. Kernels that were exact everywhere are left out.");
        const MarkupElement plots = body.add_child("div", {{"class", "plots"}});
        for (const DeviceColumn& column : columns_) {
            if (column.failure.empty()) {
                const MarkupElement figure =
                    plots.add_child("figure", {{"class", "plot"}, {"data-device", column.label}});
                figure.add_child("figcaption").add_text(column.label);
                add_plot(figure, column, inexact_kernels);
            }
        }
    }

    void add_plot(MarkupElement figure, const DeviceColumn& column, const std::vector<std::string>& kernels) const {
        constexpr int left = 250;
        constexpr int bar_width = 200;
        constexpr int row_height = 15;
        const Index bottom = row_height * std::ssize(kernels) + 4;
        const MarkupElement svg = figure.add_child(
            "svg", {{"width", std::to_string(left + bar_width + 45)}, {"height", std::to_string(bottom + 18)}});
        const auto add_label = [&](double x, Index y, const char* anchor, const std::string& text) {
            svg.add_child("text", {{"x", format_text("{:.1f}", x)}, {"y", std::to_string(y)}, {"text-anchor", anchor}})
                .add_text(text);
        };
        for (const int percent : {0, 50, 100}) {
            const int x = left + bar_width * percent / 100;
            svg.add_child("path",
                          {{"class", percent == 100 ? "bound" : "tick"}, {"d", format_text("M{} 0V{}", x, bottom)}});
            add_label(x, bottom + 13, "middle", percent == 100 ? "bound" : format_text("{}%", percent));
        }
        for (Index y = 0; const std::string& kernel : kernels) {
            y += row_height;
            add_label(left - 6, y - 3, "end", kernel);
            const Row* const row = report_.find_row(kernel, column.label);
            if (row == nullptr || row->status() == Status::skip) {
                add_label(left + 4, y - 3, "start", "not run");
                continue;
            }
            const double length = bar_width * std::clamp(row->error_share, 0.0, 1.0);
            svg.add_child("path", {{"class", "bar"}, {"d", format_text("M{} {}h{:.1f}", left, y - 7, length)}});
            add_label(left + length + 4, y - 3, "start", format_text("{:.0f}%", 100 * row->error_share));
        }
    }

    const Report& report_;
    std::vector<DeviceColumn> columns_;
    std::vector<std::string> kernels_;
};

}  // namespace

std::string to_html(const Report& report) {
    const MarkupDocument document;
    PageRenderer(report).render_page(document.get_root().add_child("main"));
    return format_text(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>clvet report</title>
<style>
{}</style>
</head>
<body>
{}
<script>
{}</script>
</body>
</html>
)",
                       embedded::page_style, document.to_html(), embedded::page_script);
}

}  // namespace clvet
