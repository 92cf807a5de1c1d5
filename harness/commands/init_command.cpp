#include <iostream>

#include "harness/commands/commands.hpp"
#include "harness/commands/init/draft.hpp"
#include "harness/commands/output_files.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/executor/discovery.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace {

int run_init_command(const Options& options, manifest::DraftRequest request) {
    if (request.manifest.empty()) {
        request.manifest = request.source.parent_path() / "clvet.toml";
    }
    std::vector<std::filesystem::path> inputs = request.prelude;
    inputs.push_back(request.source);
    check_output_files(options, {{"--output", request.manifest, OutputFormat::manifest}}, inputs);
    const DeviceInventory inventory = discover_devices(list_all_drivers(options.icds));
    // The simulator also builds half and sub-group kernels.
    const auto simulator = options.devices.empty() ? inventory.find_simulator() : std::nullopt;
    const Device& device =
        simulator ? *simulator : inventory.choose_device(options.devices.empty() ? "" : options.devices.back());
    write_file(request.manifest, manifest::draft_manifest(request, device));
    if (!is_stream(request.manifest)) {
        std::cout << sanitize_text(
            format_text("Wrote {}. Complete it, then run: clvet run --tier smoke --manifest {}\n",
                        request.manifest.string(), quote_shell_word(request.manifest.string())));
    }
    return 0;
}

}  // namespace

void add_init_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("init", "Draft a manifest from the signatures of your own kernels");
    command.footer(
        "Examples:\n  clvet init scale.cl\n  clvet init blas.cl --kernel axpy --options=-DREAL=float --output "
        "axpy.toml");
    const auto request = std::make_shared<manifest::DraftRequest>();
    command.add_option("FILE", request->source, "A file of OpenCL C")->type_name("")->required();
    command.add_option("--kernel", request->kernel, "Only this entry point")->type_name("NAME");
    command.add_option("--options", request->options, "The build options that the file needs");
    command.add_option("--prelude", request->prelude, "A file that the host prepends; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command.add_option("--include", request->include, "A directory with files that it includes; may be repeated")
        ->type_name("DIR")
        ->allow_extra_args(false);
    command.add_option("--output", request->manifest, "Where to write; never replaced [clvet.toml beside the source]")
        ->type_name("FILE");
    command.add_option("--device", options.devices, "The device that compiles it [the simulator, else PoCL]")
        ->allow_extra_args(false);
    add_driver_options(command, options);
    command.callback([&, request] { exit_status = run_init_command(options, *request); });
}

}  // namespace clvet
