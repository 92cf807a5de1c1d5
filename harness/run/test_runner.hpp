#pragma once

#include "harness/run/failure_class.hpp"
#include "harness/run/schedule.hpp"

namespace clvet {

struct RunSettings {
    DeviceSelection selection;
    PlanSettings plan;
    Shard shard{};
    /// No planned case starts after this. Unless `plan.cases` is set, cases are generated until then.
    std::optional<std::chrono::duration<double>> time_limit{};
    /// Replaces `make_plan`.
    std::function<Plan(const Contract&)> planner{};
};

/// A call of an engine costs far more than one launch, so a host contract has its own default for `settings.cases`.
PlanSettings apply_case_count(const Contract& contract, PlanSettings settings);

/// Tests the contracts of the executor's context: plans and runs cases, then classifies and shrinks the failures.
class TestRunner {
public:
    TestRunner(Executor& executor, const Baseline& baseline, const ResultBuilder& builder, RunSettings settings);

    /// One row for each kernel that has a planned case in this shard.
    Task<std::vector<Row>> run_tests();

    [[nodiscard]] std::string format_progress() const;
    [[nodiscard]] const std::deque<KernelRun>& get_kernel_runs() const { return runs_; }
    /// The kernel's planned cases that could have shown the finding's signature, and whether each did.
    [[nodiscard]] std::vector<Sample> list_samples(const std::string& kernel, const Finding& finding) const;

    /// Called for each row as soon as it is final.
    std::function<void(const Row&)> on_row;
    /// Called for the first new failure, before it is confirmed and shrunk.
    std::function<void(const Contract&, const Fault&)> on_first_failure;

private:
    Task<> run_schedule(Schedule schedule);
    Task<> run_chunks(Schedule& schedule);
    Task<BatchResult> run_chunk(const Schedule::Chunk& chunk, const Device& device);
    Task<BatchResult> delegate_skipped_cases(KernelRun& run, BatchResult& results);
    Task<> run_other_shards(const std::vector<KernelRun*>& runs);
    Task<> finish_source(const Source* source);
    Task<> finish_kernel(KernelRun& run);
    Task<> report_known_entry(ResultCollector& collector, const BaselineEntry& entry);

    Executor& executor_;
    const Baseline& baseline_;
    RunSettings settings_;
    std::deque<KernelRun> runs_;
    Clock::time_point deadline_ = Clock::time_point::max();
    std::map<const Source*, Index> remaining_counts_;  ///< Of each source whose rows are not yet being made.
    std::map<const KernelRun*, Row> rows_;
    Index planned_count_ = 0;
    Index completed_count_ = 0;
    Index failed_count_ = 0;
    std::string first_failed_kernel_;
};

}  // namespace clvet
