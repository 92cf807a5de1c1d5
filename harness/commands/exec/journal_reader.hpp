#pragma once

#include <filesystem>
#include <map>

#include "harness/simulator/journal/format.hpp"

namespace clvet {

/// The journals of all processes together.
struct Journal {
    struct Program {
        simulator::journal::ProgramEntry entry;
        std::map<std::uint32_t, std::uint64_t> counters;  ///< By CoveragePoint::counter_index.
    };
    struct Kernel {
        simulator::journal::KernelEntry entry;
        Index launch_count = 0;
        Index refused_count = 0;  ///< Those launches that did not run, after earlier hangs.
    };
    struct Event {
        simulator::journal::FindingEntry entry;
        Index launch_count = 0;  ///< Or the number of calls.
        Index occurrence_count = 0;
    };

    std::filesystem::path directory;
    std::map<std::string, Program> programs;  ///< By id.
    std::vector<Kernel> kernels;
    std::vector<Event> events;  ///< Findings, notes and failures of the simulator.
    Index running_process_count = 0;

    /// Throws InputError.
    static Journal read_directory(const std::filesystem::path& directory);
    /// The launch of `entry` with its program and memory, which must have been saved. Throws InputError.
    [[nodiscard]] LaunchRecord read_launch(const simulator::journal::FindingEntry& entry) const;
};

}  // namespace clvet
