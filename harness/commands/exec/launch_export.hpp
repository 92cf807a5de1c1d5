#pragma once

#include "harness/commands/exec/program_process.hpp"
#include "harness/contract/launch_record.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// "scale global=64 local=32 sub-group=16 x=buffer(256) n=64". The sizes of memory are in bytes.
std::string format_launch(const std::string& kernel, const LaunchRecord& record);

/// Writes a reproducer of `finding` into a subdirectory of `directory`, and returns the shell command that runs it on
/// the simulator. Replaces no file. Throws InputError.
std::string export_launch(const std::filesystem::path& directory, const LaunchRecord& record, const Finding& finding,
                          const SimulatorSettings& simulator);

}  // namespace clvet
