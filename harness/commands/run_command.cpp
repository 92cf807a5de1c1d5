#include "harness/commands/commands.hpp"
#include "harness/commands/exec/run_coverage.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/report/progress.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/baseline_draft.hpp"
#include "harness/run/failure_cache.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

std::vector<Row> test_kernels(const CommandInputs& inputs, TestSession& session, const RunSettings& settings,
                              std::optional<BaselineDraft>& draft) {
    ProgressDisplay progress;
    progress.print(session.format_heading());
    Executor executor(session.context, inputs.options.jobs);
    FailureCache cache(executor, session.selection, inputs.baseline, session.builder);
    if (!inputs.options.seed) {
        progress.print(executor.wait_for(cache.retry_cases(inputs.options.precision)));
    }
    TestRunner runner(executor, inputs.baseline, session.builder, settings);
    runner.on_row = [&](Row row) {
        cache.merge_findings(row);
        progress.print(show(row));
    };
    runner.on_first_failure = [&](const Contract& contract, const Fault& fault) {
        progress.print_notice(format_text("first failure, not yet shrunk: {}: {}: {}\n", contract.name(),
                                          get_kind_name(fault.signature.kind), fault.message));
    };
    executor.on_tick = [&] { progress.update([&] { return runner.format_progress(); }); };
    std::vector<Row> rows = executor.wait_for(runner.run_tests());
    for (Row& row : rows) {
        cache.merge_findings(row);
    }
    if (auto note = cache.store_findings(rows)) {
        session.report.notes.push_back(std::move(*note));
    }
    // After an interrupt, the failure classes are not yet learned.
    if (is_interrupted()) {
        draft.reset();
    } else if (draft) {
        draft->add_entries(rows, runner);
    }
    return rows;
}

int run_test_command(const Options& options, const std::optional<std::filesystem::path>& draft_path) {
    const CommandInputs inputs(options, options.glob);
    std::optional<BaselineDraft> draft;
    if (draft_path) {
        inputs.check_outputs({{"--write-baseline", *draft_path, OutputFormat::baseline}});
        draft.emplace(*draft_path, options.baseline, inputs.catalog.known_contracts);
    } else {
        inputs.check_outputs();
    }
    TestSession session(inputs, options.tier == Tier::smoke ? DeviceScope::one_device : DeviceScope::require_detectors);
    const RunSettings settings = session.make_run_settings();
    std::optional<JournalDirectory> journal;
    if (options.coverage) {
        if (std::ranges::none_of(session.context.devices, &Device::is_simulator) ||
            (options.no_oclgrind && !session.selection.device->is_simulator())) {
            throw InputError("--coverage counts the cases that run on clvet's simulator, which this run does not use");
        }
        journal.emplace(JournalSettings{.counts_coverage = true});
    }
    std::vector<Row> rows = test_kernels(inputs, session, settings, draft);
    if (journal) {
        session.report.sources = read_run_coverage(*journal, session.context.contracts, options.kernels, rows);
        journal.reset();
    }
    const bool is_draft_written = !draft || try_write_output([&] {
        std::ranges::move(draft->complete_draft(session.context, settings, options.jobs),
                          std::back_inserter(session.report.notes));
    });
    const int exit_status = session.finish_report(std::move(rows));
    return is_draft_written ? exit_status : 2;
}

}  // namespace

void add_run_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("run", "Test kernels on random shapes, and shrink what fails");
    command.footer(
        "Examples:\n  clvet run --tier smoke\n"
        "  clvet run 'depthwise*' --kernels ~/MNN --baseline known.toml --json report.json");
    const auto draft_path = std::make_shared<std::optional<std::filesystem::path>>();
    add_glob_argument(command, options);
    add_source_options(command, options);
    add_execution_options(command, options);
    add_plan_options(command, options);
    add_report_options(command, options);
    add_coverage_option(command, options);
    add_draft_option(command, *draft_path);
    command.callback([&, draft_path] {
        options.reports_invalid_manifests = true;
        exit_status = run_test_command(options, *draft_path);
    });
}

}  // namespace clvet
