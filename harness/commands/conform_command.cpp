#include "harness/commands/commands.hpp"
#include "harness/commands/conform/conformance.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/report/progress.hpp"

namespace clvet {
namespace {

/// Gives each driver that failed to load a row of skipped cases for each kernel.
void add_unusable_driver_rows(const TestSession& session, std::vector<Row>& rows) {
    for (const auto& contract : session.context.contracts) {
        for (const DeviceColumn& column : session.report.columns) {
            const auto tested_row = std::ranges::find(rows, contract->name(), &Row::kernel);
            if (!column.failure.empty() && tested_row != rows.end()) {
                Row row = ResultBuilder::make_empty_row(*contract, *session.selection.device);
                row.device = column.label;
                row.cases = tested_row->cases;
                row.skips[{SkipReason::driver_unusable, "the driver is not usable: " + column.failure}] = row.cases;
                row.variants_offered = tested_row->variants_offered;
                rows.push_back(std::move(row));
            }
        }
    }
}

std::vector<Row> run_on_all_devices(const CommandInputs& inputs, const TestSession& session) {
    const RunSettings settings = session.make_run_settings();
    ProgressDisplay progress;
    progress.print(session.format_heading());
    Executor executor(session.context, inputs.options.jobs);
    ConformanceRunner runner(executor, inputs.baseline, session.builder, settings);
    executor.on_tick = [&] { progress.update([&] { return runner.format_progress(); }); };
    return executor.wait_for(runner.run_tests());
}

int run_conform_command(const Options& options) {
    const CommandInputs inputs(options, options.glob);
    inputs.check_outputs();
    TestSession session(inputs, DeviceScope::all_devices);
    std::vector<Row> rows = run_on_all_devices(inputs, session);
    add_unusable_driver_rows(session, rows);
    return session.finish_report(std::move(rows));
}

}  // namespace

void add_conform_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand(
        "conform", "Run the same cases on every device, and blame each fault on the kernel or the driver");
    command.footer(
        "Examples:\n  clvet conform --tier smoke --html matrix.html\n"
        "  clvet conform 'gemm_*' --icd ~/mesa/rusticl.icd --device rusticl --device pocl\n"
        "Every device is tested, unless --device selects some; it may be repeated.");
    add_glob_argument(command, options);
    add_source_options(command, options);
    add_execution_options(command, options);
    add_plan_options(command, options);
    add_report_options(command, options);
    command.callback([&] {
        options.reports_invalid_manifests = true;
        exit_status = run_conform_command(options);
    });
}

}  // namespace clvet
