#include <iostream>
#include <ranges>

#include "harness/commands/command_inputs.hpp"
#include "harness/commands/commands.hpp"
#include "harness/commands/exec/journal_directory.hpp"
#include "harness/commands/exec/program_results.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/executor/discovery.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

struct ExecOptions {
    std::optional<std::filesystem::path> draft_path;
    std::optional<std::filesystem::path> export_directory;
    double timeout_seconds = 20;
};

/// Also checks the profile and the sub-group size, which the program would only see as a missing platform.
Device load_simulator_device(const Options& options) {
    const std::string library = find_simulator_library();
    const DeviceInventory inventory =
        library.empty() ? DeviceInventory{} : discover_devices({library}, options.profile);
    const std::optional<Device> device = inventory.find_simulator();
    if (!device) {
        throw InputError("clvet's simulator is not usable: {}",
                         inventory.failures.empty() ? "it is not installed" : inventory.failures.front().cause);
    }
    if (options.sub_group_size &&
        !std::ranges::contains(device->sub_group_sizes, static_cast<unsigned>(*options.sub_group_size))) {
        throw InputError("profile {} has no sub-group size {}", options.profile, *options.sub_group_size);
    }
    return *device;
}

/// Reads the inputs and checks the outputs, so that a usage error does not waste a long run.
ProgramResultSettings load_exec_inputs(const Options& options, const ExecOptions& exec) {
    ProgramResultSettings settings;
    settings.includes_coverage = options.coverage || options.html;
    settings.export_directory = exec.export_directory;
    settings.files = options.kernels ? read_source_texts(*options.kernels) : SourceTexts{};
    const auto baseline_files =
        options.baseline ? list_toml_files(*options.baseline) : std::vector<std::filesystem::path>{};
    for (const std::filesystem::path& file : baseline_files) {
        std::ranges::move(load_program_baseline(file), std::back_inserter(settings.baseline));
    }
    std::vector<OutputFile> outputs;
    if (exec.draft_path) {
        outputs.push_back({"--write-baseline", *exec.draft_path, OutputFormat::baseline});
    }
    if (exec.export_directory) {
        outputs.push_back({"--export", *exec.export_directory / "(finding)" / "repro.c", OutputFormat::reproducer});
    }
    std::vector<std::filesystem::path> inputs{options.program_arguments.front(), options.profile};
    std::ranges::copy(settings.files | std::views::keys, std::back_inserter(inputs));
    check_output_files(options, outputs, inputs, baseline_files);
    const Device device = load_simulator_device(options);
    settings.device = device.get_label();
    settings.simulator = {std::filesystem::absolute(device.library), options.profile, options.sub_group_size,
                          options.jobs};
    return settings;
}

int run_exec_command(const Options& options, const ExecOptions& exec) {
    if (options.program_arguments.empty()) {
        throw InputError("name the program after '--', as in: clvet exec -- ./program");
    }
    const auto start_time = std::chrono::steady_clock::now();
    ProgramResultSettings settings = load_exec_inputs(options, exec);
    std::optional<ProgramBaselineDraft> draft;
    if (exec.draft_path) {
        draft.emplace(*exec.draft_path, options.baseline);
    }
    const JournalDirectory journal(
        {settings.includes_coverage, exec.export_directory.has_value(), exec.timeout_seconds});
    select_simulator(settings.simulator, journal.get_path());
    const ProgramOutcome outcome = is_interrupted() ? ProgramOutcome{"", true} : run_program(options.program_arguments);

    ProgramResults results = collect_program_results(journal.get_path(), outcome, std::move(settings));
    Report& report = results.report;
    report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time).count();
    report.commands.push_back(join_strings(options.program_arguments | std::views::transform(quote_shell_word), " "));
    report.update_completeness(outcome.was_interrupted);
    std::cerr << "\n";
    // The findings come last, where a long list of passes cannot hide them.
    for (const Status status : {Status::pass, Status::skip, Status::known, Status::fail}) {
        for (const Row& row : report.rows) {
            std::cerr << (row.status() == status ? show(row) : "");
        }
    }
    std::ranges::for_each(results.export_errors, print_error);
    const bool is_draft_written =
        !draft || try_write_output([&] { report.notes.push_back(draft->write_entries(results.drafts)); });
    const int exit_status = publish_report(options, report, std::cerr);
    return is_draft_written && results.export_errors.empty() ? exit_status : 2;
}

}  // namespace

void add_exec_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command =
        *app.add_subcommand("exec", "Run any OpenCL program on the simulator: exec [OPTIONS] -- PROGRAM [ARGS]");
    command.footer(
        "Examples:\n  clvet exec -- python3 test_kernels.py\n"
        "  clvet exec --profile adreno --kernels src --html report.html -- ./test-backend-ops -o MUL_MAT");
    const auto exec = std::make_shared<ExecOptions>();
    add_profile_options(command, options, "the profile's");
    command.add_option("--jobs", options.jobs, "Threads that run work-groups [the available cores]")
        ->type_name("N")
        ->transform(make_range_transform(1, 1024));
    command.add_option("--timeout", exec->timeout_seconds, "CPU time after which one work-group is a hang; s, m or h")
        ->type_name("20s")
        ->transform(convert_duration);
    command.add_option("--kernels", options.kernels, "The files that the program's sources come from")
        ->type_name("PATH")
        ->check(make_path_validator());
    add_baseline_option(command, options);
    add_draft_option(command, exec->draft_path);
    command.add_option("--export", exec->export_directory, "Write a reproducer of each finding into this directory")
        ->type_name("DIR")
        ->check(make_path_validator());
    add_report_options(command, options);
    add_coverage_option(command, options);
    command.allow_extras();
    command.callback([&, exec] {
        if (command.remaining_size() > 0) {
            throw InputError("'{}' is no option of exec; put '--' before the program", command.remaining().front());
        }
        exit_status = run_exec_command(options, *exec);
    });
}

}  // namespace clvet
