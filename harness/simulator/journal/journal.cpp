#include "harness/simulator/journal/journal.hpp"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "harness/simulator/journal/journal_files.hpp"
#include "harness/simulator/journal/launch_capture.hpp"

namespace clvet::simulator::journal {
namespace {

// After its first hang, a kernel has a tenth of the timeout. After this many, it does not run.
constexpr int max_hang_count = 3;

struct Settings {
    std::string directory = read_variable(directory_variable);
    bool counts_coverage = !read_variable(coverage_variable).empty();
    bool captures_memory = !read_variable(capture_variable).empty();
    // In milliseconds, since the host's locale decides how a fraction is parsed.
    std::chrono::milliseconds timeout{std::strtoll(read_variable(timeout_variable).c_str(), nullptr, 10)};

    static std::string read_variable(const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr ? value : "";
    }
};

const Settings& get_settings() {
    static const auto* const settings = new Settings;
    return *settings;
}

FindingEntry make_entry(const Finding& finding) {
    const SourceLocation other_location = finding.other_access ? finding.other_access->location : SourceLocation{};
    const std::size_t location_length = other_location.line != 0 ? format_location(other_location).size() : 0;
    return {.severity = finding.is_note ? Severity::note : Severity::finding,
            .kind = to_record_kind(finding.kind),
            .program_id = finding.program_id,
            .kernel = finding.kernel,
            .object = finding.object,
            .message = finding.message.substr(0, finding.message.size() - location_length),
            .location = finding.access.location,
            .other_location = other_location};
}

/// The launch in which some findings occurred. Its memory is saved at most once, and only if a finding needs it.
struct CurrentLaunch {
    LaunchCapture capture;
    std::function<void()> undo_launch;
    std::shared_ptr<const std::filesystem::path> data_file{};
};

class Journal {
public:
    struct ProgramState {
        std::uint64_t first_coverage_counter = 0;
        std::size_t coverage_counter_count = 0;
        std::map<std::size_t, std::uint64_t> launch_counters;  ///< By kernel index.
    };

    ProgramState& add_program(const Program& program) {
        const auto [state, is_new] = programs_.try_emplace(get_program_id(program));
        if (is_new) {
            const std::span<const SourceUnit> units = get_source_units(program);
            ProgramEntry entry{state->first, {units.begin(), units.end()}, {}};
            if (get_settings().counts_coverage) {
                entry.coverage_points = list_coverage_points(program);
            }
            std::size_t& counter_count = state->second.coverage_counter_count;
            for (const CoveragePoint& point : entry.coverage_points) {
                counter_count = std::max<std::size_t>(counter_count, point.counter_index + 1);
            }
            entry.first_counter = state->second.first_coverage_counter = files_.allocate_counters(counter_count);
            files_.append_entry(std::move(entry));
        }
        return state->second;
    }

    LaunchResult run_launch(Program& program, Launch launch) {
        ProgramState& state = add_program(program);
        const KernelInfo& kernel = get_kernels(program)[launch.kernel_index];
        const auto [counter, is_new] = state.launch_counters.try_emplace(launch.kernel_index);
        if (is_new) {
            counter->second = files_.allocate_counters(2);
            files_.append_entry(KernelEntry{get_program_id(program), kernel.name, kernel.location, counter->second});
        }
        ++files_.get_counter(counter->second);
        int& hang_count = hang_counts_[kernel.name];
        LaunchResult result;
        if (hang_count == max_hang_count) {
            ++files_.get_counter(counter->second + 1);
            result.has_timed_out = true;
            return result;
        }
        launch.counts_coverage = get_settings().counts_coverage;
        launch.timeout = get_settings().timeout * (hang_count == 0 ? 1 : 0.1);
        result = run_kernel(program, launch, [&](const LaunchResult& observed, const std::function<void()>& undo) {
            if (!observed.findings.empty() || !observed.taint_origins.empty()) {
                add_launch_findings(observed, kernel.name, {{kernel, launch, {}}, undo});
            }
        });
        hang_count += result.has_timed_out;
        for (std::size_t index = 0; index < std::min(result.counters.size(), state.coverage_counter_count); ++index) {
            files_.get_counter(state.first_coverage_counter + index) += result.counters[index];
        }
        return result;
    }

    /// Counts `occurrence_count` occurrences in one launch or call. With 0, only remembers the launch.
    void add_finding(FindingEntry entry, std::uint64_t occurrence_count, CurrentLaunch* launch) {
        const bool has_distinct_message = entry.is_build_failure || entry.severity == Severity::failure;
        const auto [item, is_new] = findings_.try_emplace(
            {entry.severity, entry.kind, entry.location, entry.program_id, entry.kernel, entry.object,
             entry.call + entry.error_name + (has_distinct_message ? entry.message : "")});
        FindingState& state = item->second;
        if (is_new) {
            state.first_counter = files_.allocate_counters(2);
        }
        const bool is_smaller =
            launch != nullptr && (!state.launch || launch->capture.get_summary().is_smaller_than(*state.launch));
        if (is_new || is_smaller) {
            entry.first_counter = state.first_counter;
            // The file of the previous launch stays until the entry that replaces it is written.
            const auto previous_file = state.data_file;
            if (launch != nullptr) {
                state.data_file = entry.severity == Severity::finding ? save_memory(*launch) : nullptr;
                entry.launch = launch->capture.get_summary();
                entry.launch->data_file = state.data_file ? state.data_file->filename() : "";
                state.launch = entry.launch;
            }
            files_.append_entry(std::move(entry));
        }
        files_.get_counter(state.first_counter) += occurrence_count > 0;
        files_.get_counter(state.first_counter + 1) += occurrence_count;
    }

private:
    using FindingKey =
        std::tuple<Severity, RecordKind, SourceLocation, std::string, std::string, std::string, std::string>;
    struct FindingState {
        std::uint64_t first_counter = 0;
        std::optional<CapturedLaunch> launch;
        std::shared_ptr<const std::filesystem::path> data_file;
    };

    void add_launch_findings(const LaunchResult& result, const std::string& kernel_name, CurrentLaunch launch) {
        for (const Finding& origin : result.taint_origins) {
            add_finding(make_entry(origin), 0, &launch);
        }
        for (const Finding& finding : result.findings) {
            // A use of uninitialised memory may be that of an earlier kernel.
            add_finding(make_entry(finding), finding.count, finding.kernel == kernel_name ? &launch : nullptr);
        }
    }

    std::shared_ptr<const std::filesystem::path> save_memory(CurrentLaunch& launch) {
        if (!launch.data_file && get_settings().captures_memory &&
            launch.capture.get_summary().byte_count <= max_captured_bytes) {
            launch.undo_launch();
            launch.data_file = files_.save_launch(launch.capture.read_record());
        }
        return launch.data_file;
    }

    JournalFiles files_{get_settings().directory};
    std::map<std::string, ProgramState> programs_;  ///< By id.
    std::map<std::string, int> hang_counts_;        ///< By the name of the kernel, for all its builds.
    std::map<FindingKey, FindingState> findings_;
};

// Never destroyed: hosts launch from their static destructors, and a forked child must not delete its parent's files.
Journal* process_journal = nullptr;

Journal& get_journal() {
    [[maybe_unused]] static const int status = pthread_atfork(nullptr, nullptr, [] { process_journal = nullptr; });
    if (process_journal == nullptr) {
        process_journal = new Journal;
    }
    return *process_journal;
}

}  // namespace

bool is_enabled() { return !get_settings().directory.empty(); }

void record_program(const Program& program) {
    if (is_enabled() && get_binary_type(program) == BinaryType::executable) {
        get_journal().add_program(program);
    }
}

LaunchResult run_and_record_launch(Program& program, Launch launch) {
    return is_enabled() ? get_journal().run_launch(program, launch) : run_kernel(program, launch);
}

void record_late_findings(std::span<const Finding> findings) {
    for (const Finding& finding : is_enabled() ? findings : std::span<const Finding>{}) {
        get_journal().add_finding(make_entry(finding), 1, nullptr);
    }
}

void record_error(const Record& record, std::string_view error_name, const ErrorSubject* subject) {
    if (!is_enabled()) {
        return;
    }
    constexpr std::array build_errors{CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_LINK_PROGRAM_FAILURE};
    FindingEntry entry{.severity = record.severity,
                       .kind = record.kind,
                       .message = record.detail,
                       .call = record.function_name,
                       .error_name = std::string(error_name),
                       .is_build_failure = std::ranges::contains(build_errors, record.error_code)};
    std::optional<CurrentLaunch> launch;
    entry.object = subject != nullptr ? subject->argument_name : "";
    if (subject != nullptr && subject->program != nullptr) {
        const KernelInfo& kernel = get_kernels(*subject->program)[subject->kernel_index];
        get_journal().add_program(*subject->program);
        entry.program_id = get_program_id(*subject->program);
        entry.kernel = kernel.name;
        if (subject->launch) {
            launch = {{kernel, *subject->launch, subject->unset_arguments}, [] {}};
        }
    }
    get_journal().add_finding(std::move(entry), 1, launch ? &*launch : nullptr);
}

}  // namespace clvet::simulator::journal
