#include <iostream>

#include "harness/commands/case_printer.hpp"
#include "harness/commands/commands.hpp"
#include "harness/commands/conform/reproducer.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/executor/case_executor.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/replay.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

struct ReplayOptions {
    std::string case_line;
    std::optional<std::filesystem::path> export_directory;
    bool prints_data = false;
    ExecutionOptions execution;
};

std::vector<OutputFile> list_reproducer_files(const ReplayOptions& replay) {
    std::vector<OutputFile> files;
    for (const char* name : {"README.md", "repro.c", "data.bin", "kernel.cl", "busy.cl"}) {
        if (replay.export_directory) {
            files.push_back({"--export", *replay.export_directory / name, OutputFormat::reproducer});
        }
    }
    return files;
}

int run_replay_command(const Options& options, const ReplayOptions& replay) {
    const std::string kernel = parse_kernel_name(replay.case_line);
    const CommandInputs inputs(options, kernel);
    const Contract& contract = *inputs.catalog.contracts.front();
    if (contract.name() != kernel) {
        throw InputError("a case starts with the name of one kernel, not '{}'", kernel);
    }
    if (options.host && replay.export_directory) {
        throw InputError("--export writes the launches of a kernel contract, and cannot be combined with --host");
    }
    const Case c = parse_case(contract, replay.case_line);
    if (replay.prints_data) {
        require_printable_case(contract, c);
    }
    inputs.check_outputs(list_reproducer_files(replay));
    TestSession session(inputs, DeviceScope::one_device);
    const DeviceSelection& selection = session.selection;
    const bool needs_simulator =
        selection.simulator != nullptr && selection.device->find_unsupported_type(Contract::storage_type(c));
    const Device& device = needs_simulator ? *selection.simulator : *selection.device;
    if (const auto skip = get_skip_reason(device, c, contract.problem(c))) {
        throw InputError("{} cannot run the case: {}", device.get_label(), skip->message);
    }
    session.builder.replay_options += options.driver_defaults ? " --driver-defaults" : "";
    session.builder.replay_options += replay.execution.busy_queue ? " --busy-queue" : "";
    session.report.not_run.clear();
    session.report.entry_points.reset();
    session.report.host_entry_points.clear();
    session.report.parts.clear();
    session.report.seed = c.data.seed;

    Executor executor(session.context, options.jobs);
    const Row row = executor.wait_for(
        replay_case(executor, selection, inputs.baseline, session.builder, contract, c, replay.execution));
    if (replay.prints_data) {
        ExecutionOptions observing = replay.execution;
        observing.observe = true;
        const BatchResult result = executor.wait_for(selection.run_with_fallback(device, [&](const Device& chosen) {
            return executor.run_cases(selection.make_target(contract, chosen, observing), {c});
        }));
        std::cout << sanitize_text(
            format_case_data(*contract.get_kernel(), c, *result.device,
                             result.records.empty() ? CaseResult{} : result.records.front().result));
    }
    std::cout << show(row);
    const bool is_exported = !replay.export_directory || is_interrupted() || try_write_output([&] {
        export_reproducer(*replay.export_directory, contract, c, device, replay.execution.busy_queue, row);
        std::cout << sanitize_text(format_text("wrote a reproducer to {}\n", replay.export_directory->string()));
    });
    const int exit_status = session.finish_report({row});
    return is_exported ? exit_status : 2;
}

}  // namespace

void add_replay_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("replay", "Run one case again, or write a standalone reproducer");
    command.footer(
        "Examples:\n  clvet replay 'conv_transe_c4_c1 precision=fp32 n=1 c=5 h=1 w=7 left=0 right=0 lx=0 ly=0 lz=0 "
        "data=exact.1:0'");
    const auto replay = std::make_shared<ReplayOptions>();
    command.add_option("CASE", replay->case_line, "A case line, in quotes")->type_name("")->required();
    command.add_option("--export", replay->export_directory, "Also write a reproducer that needs no clvet")
        ->type_name("DIR")
        ->check(make_path_validator());
    command.add_flag("--print", replay->prints_data, "Print the inputs, and the actual and expected outputs");
    command.add_flag("--driver-defaults", options.driver_defaults,
                     "Keep the driver's default settings, as conform does");
    command.add_flag("--busy-queue", replay->execution.busy_queue, "Let other work compete for the device");
    add_source_options(command, options);
    add_execution_options(command, options);
    add_report_options(command, options);
    command.callback([&, replay] { exit_status = run_replay_command(options, *replay); });
}

}  // namespace clvet
