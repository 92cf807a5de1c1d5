// The journal: what the simulator did in each process, in files that survive a crash of that process.
//
// A process has NAME.entries, a sequence of Entry in cereal's binary form, and NAME.counters, an array of 64-bit
// counters that it maps and keeps locked. Only the first occurrence of anything adds an entry, so neither file grows
// with the number of launches.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <cereal/archives/binary.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "harness/contract/launch_record.hpp"
#include "harness/simulator/extension.hpp"
#include "harness/simulator/source_map.hpp"

namespace clvet::simulator::journal {

/// Turns the journal on. Records then go there instead of to stderr.
inline constexpr const char* directory_variable = "CLVET_JOURNAL_DIRECTORY";
/// If set, launches count coverage.
inline constexpr const char* coverage_variable = "CLVET_JOURNAL_COVERAGE";
/// If set, the memory of each finding's smallest launch is saved.
inline constexpr const char* capture_variable = "CLVET_JOURNAL_CAPTURE";
/// The milliseconds of CPU time after which a work-group is a hang.
inline constexpr const char* timeout_variable = "CLVET_JOURNAL_TIMEOUT";

inline constexpr std::string_view entries_extension = ".entries";
inline constexpr std::string_view counters_extension = ".counters";
inline constexpr std::uint64_t max_captured_bytes = std::uint64_t{256} << 20U;

struct ProgramEntry {
    std::string id;
    std::vector<SourceUnit> units;
    std::vector<CoveragePoint> coverage_points;
    std::uint64_t first_counter = 0;  ///< The one that CoveragePoint::counter_index 0 refers to.

    void serialize(auto& archive) { archive(id, units, coverage_points, first_counter); }
};

struct KernelEntry {
    std::string program_id;
    std::string name;
    SourceLocation location;
    /// The index of the count of launches. The next counter has those of them that were refused after earlier hangs.
    std::uint64_t first_counter = 0;

    void serialize(auto& archive) { archive(program_id, name, location, first_counter); }
};

struct CapturedLaunch {
    LaunchRecord record;  ///< Without its program and its allocations.
    std::uint64_t work_item_count = 0;
    std::uint64_t byte_count = 0;
    std::string data_file;  ///< In the journal's directory: `record` with its allocations. Empty if it was not saved.

    [[nodiscard]] bool is_smaller_than(const CapturedLaunch& other) const {
        return std::pair(work_item_count, byte_count) < std::pair(other.work_item_count, other.byte_count);
    }
    void serialize(auto& archive) { archive(record, work_item_count, byte_count, data_file); }
};

/// A later entry with the same counter has a smaller launch, and replaces this one.
struct FindingEntry {
    Severity severity = Severity::finding;
    RecordKind kind = RecordKind::internal;
    std::string program_id{};  ///< Empty, like `kernel`, for an API error that concerns no kernel.
    std::string kernel{};
    std::string object{};   ///< The argument or variable.
    std::string message{};  ///< If `other_location` has a line, the message ends where its description belongs.
    SourceLocation location{};
    SourceLocation other_location{};
    std::string call{};  ///< Of an API error: the function, and the name of its error code.
    std::string error_name{};
    bool is_build_failure = false;  ///< `message` is the build log.
    std::optional<CapturedLaunch> launch{};
    /// The index of the count of launches or calls with the finding, which is 0 for a use of uninitialised memory whose
    /// results the host never read. The next counter has the occurrences within those launches.
    std::uint64_t first_counter = 0;

    void serialize(auto& archive) {
        archive(severity, kind, program_id, kernel, object, message, location, other_location, call, error_name,
                is_build_failure, launch, first_counter);
    }
};

using Entry = std::variant<ProgramEntry, KernelEntry, FindingEntry>;

}  // namespace clvet::simulator::journal
