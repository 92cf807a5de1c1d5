#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace clvet {

/// The device that programs see.
struct SimulatorSettings {
    std::string library;
    std::string profile;
    std::optional<int> sub_group_size;
    int thread_count = 1;
};

/// Makes the simulator the only OpenCL device of the programs that this process starts. Puts the files that this needs
/// in `directory`.
void select_simulator(const SimulatorSettings& settings, const std::filesystem::path& directory);

struct ProgramOutcome {
    std::string failure;           ///< Such as "exited with status 3"; empty if it succeeded.
    bool was_interrupted = false;  ///< It failed after a signal had asked it to end.
};

/// Runs a program with this process's standard streams, and forwards signals to it. Throws InputError if it cannot
/// start.
ProgramOutcome run_program(std::vector<std::string> arguments);

}  // namespace clvet
