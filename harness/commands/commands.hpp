#pragma once

#include "harness/commands/options.hpp"

namespace CLI {
class App;
}

namespace clvet {

// Each returns the exit status, or throws InputError.
int run_devices_command(const Options& options);
int run_list_command(const Options& options);

// Each adds a subcommand to `app`. Parsing fills `options`, runs the command and sets `exit_status`.
void add_run_command(CLI::App& app, Options& options, int& exit_status);
void add_exec_command(CLI::App& app, Options& options, int& exit_status);
void add_replay_command(CLI::App& app, Options& options, int& exit_status);
void add_golden_command(CLI::App& app, Options& options, int& exit_status);
void add_conform_command(CLI::App& app, Options& options, int& exit_status);
void add_mutate_command(CLI::App& app, Options& options, int& exit_status);
void add_report_command(CLI::App& app, Options& options, int& exit_status);
void add_init_command(CLI::App& app, Options& options, int& exit_status);

}  // namespace clvet
