#pragma once

#include <map>
#include <tuple>

#include "harness/commands/mutate/population.hpp"
#include "harness/run/result_collector.hpp"

namespace clvet {

/// What all mutants of a run share: the executor, and the results of the unmutated kernels, called controls.
class MutationSession {
public:
    MutationSession(Executor& executor, const DeviceSelection& selection, const Baseline& baseline,
                    Clock::time_point deadline = Clock::time_point::max());

    [[nodiscard]] Executor& get_executor() const { return executor_; }
    /// Whether the run was interrupted, is past its deadline, or has lost a device.
    [[nodiscard]] bool is_stopped() const;
    [[nodiscard]] bool is_device_disabled() const { return is_device_disabled_; }

    /// The contract and device of `planned`, with `source_text` as the source.
    [[nodiscard]] Target make_target(const PlannedBatch& planned, const std::string& source_text) const;
    /// These two move `target` to the simulator if only that can build the variant, and end at the first fault of
    /// `stop_kind`. A hang on a device with detectors is not confirmed.
    Task<BatchResult> run_batch(Target& target, Batch batch, Kind stop_kind);
    Task<BatchResult> run_cases(Target& target, std::vector<Case> cases, std::optional<Kind> stop_kind = {});
    /// The result of the case on the unmutated source. It is cached.
    Task<CaseResult> run_control(Target target, Case c);
    /// Whether the unmutated source builds and runs the case so quickly that neither explains a brief timeout.
    Task<bool> is_control_quick(Target target, Case c);

    [[nodiscard]] bool is_known_fault(const Target& target, const Case& c, const Fault& fault) const;
    /// Whether `result` has a fault that no baseline entry covers.
    [[nodiscard]] bool has_new_fault(const Target& target, const Case& c, const CaseResult& result) const;
    /// Whether a known defect may corrupt the values of the case.
    [[nodiscard]] bool is_masked(const Target& target, const Case& c) const;

private:
    Task<BatchResult> run_with_fallback(Target& target, std::optional<Kind> stop_kind,
                                        std::function<Task<BatchResult>(Target, BatchControl)> run);

    Executor& executor_;
    DeviceSelection selection_;
    ResultBuilder builder_;
    std::map<const Contract*, ResultCollector> collectors_;
    Clock::time_point deadline_;
    bool is_device_disabled_ = false;
    std::map<std::tuple<const Contract*, const Device*, Case>, CaseResult> controls_;
};

/// The cases of `batch` from `first` that one job should run. Chunks start small, since a mutant may crash in each
/// case.
Batch make_chunk(Batch batch, Index first);

}  // namespace clvet
