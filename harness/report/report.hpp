#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "harness/contract/case_result.hpp"

namespace clvet {

enum class Status : std::uint8_t { pass, fail, known, skip };
inline constexpr std::array<std::string_view, 4> status_names{"pass", "fail", "known", "skip"};

enum class Blame : std::uint8_t { kernel, driver, undecided };
inline constexpr std::array<std::string_view, 3> blame_names{"kernel", "driver", "undecided"};

/// The result of a finding's case on another device.
struct DeviceResult {
    std::string device;
    Status status = Status::skip;
    std::vector<Kind> kinds{};  ///< Of its faults.
    std::string detail{};
    bool has_detectors = false;
    bool twin = false;      ///< It has no fp16, and ran the same shape in fp32.
    bool inferred = false;  ///< It did not run this case; the result is inferred from its row.
};

struct Finding {
    Fault fault;
    std::string case_line;
    std::string variant;
    std::string build_options;
    std::string device;          ///< The device that produced it.
    bool from_detector = false;  ///< That device has detectors.
    std::string replay;          ///< A shell command.
    std::string condition;       ///< What the failures of its class share, as a baseline's condition.
    std::string common_kernel;   ///< A kernel of the engine on which the failures of its class depend, if any.
    Index cases = 0;             ///< Planned cases in its class that failed.
    bool minimal = false;
    bool known = false;
    std::string reason;        ///< The baseline's, if known.
    double work = 0;           ///< Roughly, the operations of its case.
    bool from_repeat = false;  ///< It occurred only when a passing case was repeated with other settings.

    // Only a finding of `clvet exec` has these. Its `cases` are launches or calls, and its `case_line` describes one.
    std::string source_file;
    int source_line = 0;
    std::string source_text;  ///< Of that line.
    Index occurrences = 0;

    std::optional<Blame> blame;
    std::string blame_reason;
    std::vector<DeviceResult> evidence;
    std::optional<bool> passes_with_opt_disable;
};

/// A mutant that no check detected.
struct SurvivingMutant {
    std::string file;
    Index line = 0;
    std::string before;  ///< The line as it is, and as it was mutated.
    std::string after;
    std::string equivalent;  ///< Why it changes nothing, if it is listed as equivalent.
};

/// The results of one kernel's mutants.
struct MutationSummary {
    Index killed = 0;
    std::vector<SurvivingMutant> survivors;
    std::map<std::string, Index> apart;  ///< Mutants excluded from the score, by reason.
    /// If measured: the mutants that a fixed tolerance with no other check also kills.
    std::optional<Index> killed_by_tolerance;
};

/// What the planned cases of one kernel checked. The counts of shards add up.
struct Coverage {
    Index launched_cases = 0;
    Index checked_elements = 0;    ///< Output elements that were compared under a bound that can fail.
    Index unchecked_elements = 0;  ///< Those whose bound accepts every value.
    Index detector_cases = 0;      ///< Cases that ran with the memory and race checks.
    Index detector_variants = 0;   ///< Variants with such a case.
    /// Variants that no available device with detectors can run, so that only their values were checked.
    Index value_only_variants = 0;
    std::map<std::string, Index> max_parameters;  ///< The largest launched value of each numeric parameter.
    /// For each kernel that an engine launched, the cases that launched it and had their values checked.
    std::map<std::string, Index> kernel_cases;

    /// Adds the coverage of other cases.
    void add(const Coverage& other);
};

/// One kernel on one device.
struct Row {
    std::string kernel;
    std::string device;
    std::string source;
    std::string source_hash;
    Index cases = 0;    ///< Planned cases that were tried, skips included.
    Index repeats = 0;  ///< Runs of those cases with other local sizes or on a busy queue.
    Index variants = 0;
    Index variants_offered = 0;
    std::map<Skip, Index> skips;  ///< Case counts.
    Coverage coverage;
    /// The planned checks that a limit of clvet prevented, each with its cause. Any entry makes the run incomplete.
    std::vector<std::string> unchecked;
    /// Variants that the device cannot build, whose verdict is the simulator's alone.
    Index simulator_only_variants = 0;
    Index delegated_variants = 0;  ///< Those that the simulator ran in place of the device, to save their builds.
    bool is_from_program = false;  ///< `clvet exec` made it: a case is a launch, and a variant is a build.
    bool emulated = false;         ///< Its fp16 results come from an emulation.
    double error_share = 0;        ///< The worst error within its bound, as a share of it.
    std::vector<Finding> findings;
    std::vector<std::string> fixed;  ///< The reasons of baseline entries whose witness now passes.
    std::vector<std::string> notes;
    std::optional<MutationSummary> mutants;

    [[nodiscard]] Index count_skipped_cases() const;
    [[nodiscard]] Status status() const;
    /// Drops what repeats found if the planned cases found it too.
    void drop_redundant_repeats();
};

/// A device of the report, or a driver that failed to load.
struct DeviceColumn {
    std::string label;
    std::string driver{};  ///< Versions of one driver share their bugs, so blame counts them once.
    std::string version{};
    bool has_detectors = false;
    bool has_fp16 = true;
    std::string failure{};  ///< Why the driver did not load.
};

/// The settings that determine which cases a kernel gets. An empty member has its default.
struct RunParameters {
    std::uint64_t seed = 0;
    std::string tier{};
    std::string domain{};
    std::string precision{};
    std::optional<Index> cases{};
    std::optional<double> time_seconds{};
    std::optional<Index> max_elements{};
    std::string baseline_hash{};  ///< Cases are drawn away from a baseline's defects.
    std::string profile{};
    std::optional<Index> sub_group_size{};
    bool conformance = false;
    bool with_detectors = false;  ///< A second device ran the memory and race checks.

    auto operator<=>(const RunParameters&) const = default;
};

/// One shard of one run, on one device.
struct RunPart {
    RunParameters parameters;
    std::string kernels_hash;  ///< Of the kernels' names, which determine the assignment of cases to shards.
    std::string device;
    int shard = 1;
    int shard_count = 1;

    auto operator<=>(const RunPart&) const = default;
};

/// The entry points under --kernels.
struct EntryPointSummary {
    Index found_count = 0;
    std::multiset<std::string> kernels{};  ///< For each entry point that has a contract, that contract's name.
};

/// A source file with its coverage and findings. Lines count from 1.
struct SourceListing {
    std::string name;
    std::string text;
    std::map<int, std::uint64_t> line_counts;  ///< For each line with code, how often a work-item ran it.
    /// By line, the index of the branch on that line, and the index of its outcome.
    std::map<std::array<int, 3>, std::uint64_t> branch_counts;
    std::map<int, std::set<std::string>> marks;  ///< The findings that involve each line.
};

/// Why a run is incomplete, in increasing order of precedence.
enum class IncompleteReason : std::uint8_t {
    none,
    // These follow from the rows and parts, so merging computes them again.
    nothing_tested,
    unchecked,
    missing_shard,
    // These persist through merging.
    timeout,
    no_mutant_tested,
    driver_unusable,
    invalid_manifest,
    interrupted,
};
inline constexpr std::array<std::string_view, 9> incomplete_reason_names{
    "none",       "nothing-tested",   "unchecked",       "missing-shard",
    "timeout",    "no-mutant-tested", "driver-unusable", "invalid-manifest",
    "interrupted"};

struct Report {
    std::uint64_t seed = 0;
    std::string tier;
    std::string domain;
    double seconds = 0;
    IncompleteReason incomplete_reason = IncompleteReason::none;
    std::string incomplete;  ///< The message for `incomplete_reason`.
    std::vector<Row> rows;
    std::vector<std::string> not_run;  ///< Kernels with no source file.
    std::optional<EntryPointSummary> entry_points;
    std::set<std::string> host_entry_points;  ///< Those in the checkout of --host, each as FILE:KERNEL.
    std::vector<std::string> assumptions;     ///< About the host code, such as its release.
    std::vector<std::string> notes;
    bool conformance = false;  ///< It compares devices, and its findings have blame.
    std::vector<DeviceColumn> columns;
    std::vector<RunPart> parts;
    std::vector<std::string> commands;  ///< Those that `clvet exec` ran, for a shell.
    std::map<std::string, std::set<std::string>> unlaunched_entry_points;  ///< Of `clvet exec`, by file.
    std::vector<SourceListing> sources;

    /// In the order of their first rows.
    [[nodiscard]] std::vector<std::string> list_kernels() const;
    /// The devices that have rows: those of `columns`, then any others.
    [[nodiscard]] std::vector<DeviceColumn> list_devices() const;
    /// Null if the kernel was not run on the device.
    [[nodiscard]] const Row* find_row(std::string_view kernel, std::string_view device) const;

    /// The number of entry points whose kernel ran on some device.
    [[nodiscard]] Index count_tested_entry_points() const;

    /// Does nothing if the report is already incomplete for a reason of equal or higher precedence.
    void mark_incomplete(IncompleteReason reason, std::string message);
    /// Marks the report incomplete if the run was interrupted, left something unchecked, or tested nothing.
    void update_completeness(bool interrupted);
    /// 0 for no new finding, 1 for a new finding, 2 for an incomplete run. A new finding takes precedence over
    /// `IncompleteReason::unchecked` only.
    [[nodiscard]] int get_exit_status() const;
};

}  // namespace clvet
