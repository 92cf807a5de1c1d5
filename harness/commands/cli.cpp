#include "harness/commands/cli.hpp"

#include "harness/commands/commands.hpp"
#include "harness/commands/output_files.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/support/error.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

void add_devices_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("devices", "Show what is installed, and what each device supports");
    command.footer("Examples:\n  clvet devices\n  clvet devices --icd ~/mesa/rusticl.icd");
    add_driver_options(command, options);
    command.callback([&] { exit_status = run_devices_command(options); });
}

void add_list_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("list", "Show the contracts, their variants and domains");
    command.footer("Examples:\n  clvet list\n  clvet list 'gemv*'\n  clvet list --kernels ~/MNN");
    add_glob_argument(command, options);
    add_source_options(command, options);
    command.callback([&] { exit_status = run_list_command(options); });
}

}  // namespace

int run_cli(int argc, const char* const* argv, const std::vector<Family>& families,
            const std::vector<HostEngine>& engines) {
    protect_standard_streams();
    install_interrupt_handlers();
    CLI::App app("Does this OpenCL kernel, on this driver, compute what it should for every shape?", "clvet");
    app.set_version_flag("--version", "clvet " CLVET_VERSION);
    app.footer(
        "Exit status: 0 no new finding; 1 a new finding; 2 wrong usage, bad input, no device or an incomplete run.");
    app.require_subcommand(0, 1);
    app.option_defaults()->take_last();
    Options options;
    options.program = argv[0];
    options.families = families;
    options.engines = engines;
    int exit_status = -1;
    for (const auto add_command :
         {add_devices_command, add_list_command, add_run_command, add_exec_command, add_replay_command,
          add_golden_command, add_conform_command, add_mutate_command, add_report_command, add_init_command}) {
        add_command(app, options, exit_status);
    }
    // CLI11 would interpret some of the program's arguments, such as "[a,b]".
    if (const std::span words(argv, argc); argc > 1 && words[1] == std::string_view("exec")) {
        const auto separator = std::ranges::find(words, std::string_view("--"));
        options.program_arguments.assign(separator + (separator != words.end()), words.end());
        argc = static_cast<int>(separator - words.begin());
    }
    try {
        app.parse(argc, argv);
        return exit_status < 0 ? throw InputError("name a command; --help lists them") : exit_status;
    } catch (const CLI::Success& help_request) {
        return app.exit(help_request);
    } catch (const std::exception& error) {
        print_error(error.what());
        return 2;
    }
}

}  // namespace clvet
