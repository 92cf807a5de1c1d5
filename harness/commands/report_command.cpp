#include <iostream>

#include "harness/commands/commands.hpp"
#include "harness/commands/conform/blame.hpp"
#include "harness/commands/conform/evidence.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/report/json.hpp"
#include "harness/report/merge.hpp"
#include "harness/report/source_listing.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

struct ReportOptions {
    std::vector<std::filesystem::path> files;
    bool recheck = false;
};

/// Runs each finding's case on the local devices, and adds the results to its evidence.
void recheck_findings(const CommandInputs& inputs, Report& report) {
    const TestSession session(inputs, DeviceScope::all_devices);
    const Contracts& contracts = session.context.contracts;
    for (const Row& row : report.rows) {
        const auto contract = std::ranges::find(contracts, row.kernel, &Contract::name);
        const bool has_same_source =
            contract != contracts.end() &&
            ResultBuilder::make_empty_row(**contract, *session.selection.device).source_hash == row.source_hash;
        if (!row.findings.empty() && !has_same_source) {
            throw InputError(
                "--recheck needs the source that {} was tested from, {} ({}); give --kernels or --manifest", row.kernel,
                row.source, row.source_hash);
        }
    }
    for (const DeviceColumn& column : session.report.columns) {
        if (!std::ranges::contains(report.columns, column.label, &DeviceColumn::label)) {
            report.columns.push_back(column);
        }
    }
    report.conformance = true;
    Executor executor(session.context, inputs.options.jobs);
    executor.wait_for(gather_evidence(executor, report.rows));
    report.update_completeness(is_interrupted());
}

int run_report_command(const Options& options, const ReportOptions& report_options) {
    if (report_options.files.empty()) {
        throw InputError("name the JSON reports to merge");
    }
    if (!report_options.recheck && (options.kernels || !options.devices.empty() || !options.icds.empty() ||
                                    options.profile != default_profile || options.sub_group_size)) {
        throw InputError("--kernels, --device, --icd, --profile and --sub-group-size have no effect without --recheck");
    }
    if (options.baseline) {
        throw InputError("a report keeps the verdicts of its runs; give --baseline to those");
    }
    const CommandInputs inputs(options, "*");
    inputs.check_outputs({}, report_options.files);
    std::vector<Report> reports;
    std::ranges::transform(report_options.files, std::back_inserter(reports), load_report);
    Report report = merge_reports(std::move(reports));
    if (options.coverage && format_source_coverage(report.sources).empty()) {
        throw InputError("the reports have no coverage; give --coverage to their runs");
    }
    if (report_options.recheck && !report.commands.empty()) {
        throw InputError("--recheck cannot run the findings of exec; give --export to exec, and run the reproducers");
    }
    if (report_options.recheck) {
        recheck_findings(inputs, report);
    }
    if (report.conformance) {
        assign_blame(report, inputs.catalog.known_contracts);
        std::cout << format_matrix(report);
    } else {
        for (const Row& row : report.rows) {
            std::cout << show(row);
        }
    }
    return publish_report(options, report);
}

}  // namespace

void add_report_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command =
        *app.add_subcommand("report", "Merge the JSON of shards or machines, and write any report from it");
    command.footer(
        "Examples:\n  clvet report shard-*.json --junit all.xml\n"
        "  clvet report lab.json here.json --recheck --html matrix.html");
    const auto report_options = std::make_shared<ReportOptions>();
    command.add_option("FILE", report_options->files, "Reports that --json wrote")->type_name("");
    add_report_options(command, options);
    add_coverage_option(command, options);
    command.add_flag("--recheck", report_options->recheck,
                     "Run each finding's case on the local devices, to decide its blame");
    add_source_options(command, options);
    add_execution_options(command, options);
    command.callback([&, report_options] { exit_status = run_report_command(options, *report_options); });
}

}  // namespace clvet
