// Runs a launch, and repeats it from its initial memory where a finding needs that.
#include <algorithm>
#include <array>
#include <mutex>

#include "harness/simulator/runtime/execution.hpp"

namespace clvet::simulator {
namespace {

// The first run reads uninitialised bytes as 0. In every floating-point type these give a NaN, a large positive and a
// large negative number, since min, max and comparisons can ignore any one of them.
constexpr std::array<std::uint8_t, 3> fill_patterns{0xFF, 0x7B, 0xFB};
// Finding out which of several uninitialised objects matters takes a run for each.
constexpr std::size_t max_separate_objects = 16;

class LaunchRunner {
public:
    explicit LaunchRunner(const BoundLaunch& launch) : launch_(launch), shadows_(launch.objects.get_shadows()) {}

    LaunchResult run_with_checks(const LaunchObserver& observer) {
        first_run_ = run_once(launch_, {});
        if (first_run_.needs_lock_step) {
            repeat_in_lock_step();
        }
        drop_irrelevant_reads();
        if (!launch_.launch.are_checks_enabled) {
            first_run_.launch.findings.clear();
        } else if (!first_run_.race_queries.empty() || !first_run_.uninitialised_reads.empty()) {
            find_earlier_accesses();
            vary_uninitialised_memory();
        }
        if (observer) {
            observer(first_run_.launch, [this] { undo_launch(); });
        }
        if (are_results_saved_) {
            std::ranges::for_each(shadows_, &ShadowMemory::restore_results);
        }
        std::vector<Finding> origins;
        origins.reserve(first_run_.uninitialised_reads.size());
        for (UninitialisedRead& read : first_run_.uninitialised_reads) {
            origins.push_back(std::move(read.finding));
        }
        for (ShadowMemory& shadow : shadows_) {
            shadow.commit(origins);
        }
        return std::move(first_run_.launch);
    }

private:
    struct Effects {
        bool changes_memory = false;
        bool changes_behaviour = false;  // What it prints, or whether it terminates.
    };

    void undo_launch() {
        if (!std::exchange(are_results_saved_, true)) {
            std::ranges::for_each(shadows_, &ShadowMemory::save_results);
        }
        std::ranges::for_each(shadows_, &ShadowMemory::restore_originals);
    }

    RunResult run_again(RunOptions options) {
        undo_launch();
        std::ranges::for_each(shadows_, &ShadowMemory::clear_cells);
        options.is_lock_step = is_lock_step_;
        return run_once(launch_, options);
    }

    // Interleaving is slow, and changes nothing unless the work-items of a sub-group communicate without a barrier.
    void repeat_in_lock_step() {
        std::vector<Finding> earlier_findings = std::move(first_run_.launch.findings);
        is_lock_step_ = true;
        first_run_ = run_again({});
        are_results_saved_ = false;
        std::vector<Finding>& findings = first_run_.launch.findings;
        for (Finding& note : earlier_findings) {
            const auto has_same_subject = [&](const Finding& finding) {
                return finding.kind == note.kind && finding.object == note.object &&
                       finding.access.location.line == note.access.location.line;
            };
            if (note.is_note && std::ranges::none_of(findings, has_same_subject)) {
                findings.push_back(std::move(note));
            }
        }
    }

    // A read that overtakes the write it races with sees uninitialised memory, which is no second fault. A
    // launch that has timed out has no results to vary.
    void drop_irrelevant_reads() {
        std::erase_if(first_run_.uninitialised_reads, [&](const UninitialisedRead& read) {
            return first_run_.launch.has_timed_out ||
                   std::ranges::any_of(first_run_.race_queries, [&](const RaceQuery& query) {
                       return first_run_.launch.findings[query.finding_index].object == read.finding.object;
                   });
        });
    }

    void find_earlier_accesses() {
        if (first_run_.race_queries.empty()) {
            return;
        }
        RunOptions options;
        options.is_repetition = true;
        options.race_queries = first_run_.race_queries;
        run_again(std::move(options));
        for (const RaceQuery& query : first_run_.race_queries) {
            if (query.answer) {
                FindingLog::add_other_access(first_run_.launch.findings[query.finding_index], *query.answer);
            }
        }
    }

    // Labels the bytes that change with the first of `reads`.
    Effects run_with_pattern(std::span<const UninitialisedRead> reads, std::uint8_t pattern) {
        RunOptions options;
        options.is_repetition = true;
        options.max_step_count = 16 * first_run_.launch.step_count + 100'000;
        options.fill_patterns.resize(launch_.objects.get_objects().size());
        for (const UninitialisedRead& read : reads) {
            options.fill_patterns[read.tag] = pattern;
        }
        const RunResult result = run_again(std::move(options));
        Effects effects;
        effects.changes_behaviour = !result.is_complete || result.launch.printed_text != first_run_.launch.printed_text;
        const auto label = static_cast<std::uint8_t>(reads.data() - first_run_.uninitialised_reads.data() + 1);
        for (ShadowMemory& shadow : shadows_) {
            effects.changes_memory |= result.is_complete && shadow.label_differences(label);
        }
        return effects;
    }

    // Reading uninitialised memory is harmless unless a result changes with its content. Changed bytes are tainted, and
    // become a finding when the host reads them.
    void vary_uninitialised_memory() {
        const std::span<const UninitialisedRead> reads = first_run_.uninitialised_reads;
        std::optional<std::uint8_t> effective_pattern;
        const UninitialisedRead* cause = nullptr;  // Of a change of behaviour.
        for (const std::uint8_t pattern : fill_patterns) {
            const Effects effects = reads.empty() ? Effects{} : run_with_pattern(reads, pattern);
            if (effects.changes_behaviour || (effects.changes_memory && !effective_pattern)) {
                effective_pattern = pattern;
            }
            cause = effects.changes_behaviour ? reads.data() : cause;
        }
        for (std::size_t index = 1; effective_pattern && index < std::min(reads.size(), max_separate_objects);
             ++index) {
            cause =
                run_with_pattern(reads.subspan(index, 1), *effective_pattern).changes_behaviour ? &reads[index] : cause;
        }
        if (cause != nullptr) {
            first_run_.launch.findings.push_back(cause->finding);
        }
        for (const UninitialisedRead& read : reads) {
            if (effective_pattern && !read.is_inherited) {
                first_run_.launch.taint_origins.push_back(read.finding);
            }
        }
    }

    const BoundLaunch& launch_;
    std::deque<ShadowMemory>& shadows_;
    bool is_lock_step_ = false;
    bool are_results_saved_ = false;
    RunResult first_run_;
};

}  // namespace

LaunchResult run_kernel(Program& program, const Launch& launch, const LaunchObserver& observer) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    TieredKernel& code = program.get_kernel(
        launch.kernel_index,
        {.flushes_half_subnormals = launch.flushes_half_subnormals, .counts_coverage = launch.counts_coverage});
    ObjectTable objects(program, code.get_description(), launch);
    const BoundLaunch bound_launch{launch, program.get_binary().kernels[launch.kernel_index].name, code, objects};
    return LaunchRunner(bound_launch).run_with_checks(observer);
}

}  // namespace clvet::simulator
