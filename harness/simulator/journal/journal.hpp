// Writes the journal that format.hpp describes, if the environment turns it on. The caller holds the API lock.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/simulator/engine.hpp"
#include "harness/simulator/extension.hpp"

namespace clvet::simulator::journal {

/// The kernel that a failed call concerns.
struct ErrorSubject {
    const Program* program = nullptr;  ///< Null if there is no such kernel, whose name is then `argument_name`.
    std::size_t kernel_index = 0;
    std::string argument_name{};
    std::optional<Launch> launch{};  ///< Set if the call would have made it.
    std::vector<std::size_t> unset_arguments{};
};

constexpr RecordKind to_record_kind(FindingKind kind) {
    constexpr std::array kinds{RecordKind::out_of_bounds, RecordKind::race,       RecordKind::divergence,
                               RecordKind::uninitialised, RecordKind::misaligned, RecordKind::undefined_behaviour,
                               RecordKind::hang};
    return kinds.at(static_cast<std::size_t>(kind));
}

bool is_enabled();

void record_program(const Program& program);
/// Like run_kernel. A kernel that has hung several times does not run, and its result has `has_timed_out` at once.
LaunchResult run_and_record_launch(Program& program, Launch launch);
/// For the findings that a read by the host reveals.
void record_late_findings(std::span<const Finding> findings);
/// For an API error or a failure of the simulator. `subject` may be null.
void record_error(const Record& record, std::string_view error_name, const ErrorSubject* subject);

}  // namespace clvet::simulator::journal
