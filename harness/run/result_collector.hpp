#pragma once

#include "harness/run/baseline.hpp"
#include "harness/run/launch_index.hpp"
#include "harness/run/result_builder.hpp"
#include "harness/run/variant_coverage.hpp"

namespace clvet {

/// Failures that are grouped separately even if their signatures are equal.
enum class FailureOrigin : std::uint8_t { reference, device, drift };

struct FailureGroupKey {
    const BaselineEntry* known_entry = nullptr;
    FailureSignature signature{};  ///< Not set for known failures.
    FailureOrigin origin = FailureOrigin::device;

    auto operator<=>(const FailureGroupKey&) const = default;
};

/// The failures of one signature or baseline entry. Only the first few thousand are stored, to bound memory.
struct FailureGroup {
    using Entry = std::pair<const CaseKey, Failure>;

    std::map<CaseKey, Failure> stored;
    Index total_count = 0;
    Index shard_count = 0;  ///< Those in this shard's batches.

    /// Whether `stored` has this case if it failed.
    [[nodiscard]] bool covers_key(CaseKey key) const {
        return std::ssize(stored) == total_count || key <= stored.rbegin()->first;
    }
};

/// Collects the results of one kernel. It is the only code that applies a baseline, counts coverage and makes the
/// findings, skips and unchecked entries from which a row's status follows.
class ResultCollector {
public:
    ResultCollector(const Contract& contract, const DeviceSelection& selection, const Baseline& baseline,
                    const ResultBuilder& builder);

    [[nodiscard]] const Contract& get_contract() const { return contract_; }
    [[nodiscard]] const DeviceSelection& get_selection() const { return selection_; }
    [[nodiscard]] const LaunchIndex& get_launch_index() const { return launch_index_; }

    /// Declares a check. Unless it gets results, the row reports it as unchecked.
    void add_planned_batch(const Batch& batch) { coverage_.add_planned_batch(batch); }
    /// Adds the results of `batch`, which has `batch_index` in its plan. Results of another shard are not counted, and
    /// serve only to classify failures. Returns the number of counted cases with a new failure.
    Index add_results(const Batch& batch, std::size_t batch_index, BatchResult results, bool is_in_shard = true);
    /// Adds the results of running, on the device with detectors, cases that are already counted.
    void add_detector_rerun(const Case& variant, std::size_t batch_index, BatchResult results);
    void add_failure(CaseKey key, Failure failure, FailureOrigin origin, bool is_in_shard = true);
    /// Counts as skipped the build failures for which `find_skip` gives a reason.
    void skip_build_failures(const std::function<std::optional<Skip>(const Fault&)>& find_skip);

    /// The baseline entry that covers a failure; null if the failure is new.
    [[nodiscard]] const BaselineEntry* find_known_entry(const Failure& failure) const;
    [[nodiscard]] const std::map<FailureGroupKey, FailureGroup>& get_groups() const { return groups_; }
    /// The failure with the least work, and of those the one with the most detail.
    [[nodiscard]] const FailureGroup::Entry& find_smallest_failure(const FailureGroup& group) const;
    /// False if the case was skipped or had a fatal fault, so that it shows no other fault.
    [[nodiscard]] bool is_conclusive(CaseKey key) const;
    /// For a case that has a result.
    [[nodiscard]] bool has_passed(CaseKey key) const;
    /// Whether a known defect may corrupt the case's values, and so hide a new one.
    [[nodiscard]] bool masks_value_checks(const Case& c) const { return baseline_.masks_value_checks(contract_, c); }
    [[nodiscard]] bool is_in_shard(CaseKey key) const { return !other_shard_batches_.contains(key.batch); }

    /// Reports a failure that stands for `case_count` cases.
    Finding& add_finding(const Failure& failure, Index case_count);
    /// An empty note is ignored.
    void add_note(std::string note) { notes_.insert(std::move(note)); }
    void add_fixed_entry(const BaselineEntry& entry) { row_.fixed.push_back(entry.reason); }
    [[nodiscard]] Row make_row(Index variants_offered) const;

private:
    const Contract& contract_;
    DeviceSelection selection_;
    const Baseline& baseline_;
    const ResultBuilder& builder_;
    VariantCoverage coverage_;
    LaunchIndex launch_index_;
    std::map<FailureGroupKey, FailureGroup> groups_;
    std::map<std::size_t, std::vector<bool>> inconclusive_cases_;  ///< By batch and index.
    std::set<std::size_t> other_shard_batches_;
    std::set<std::string> notes_;
    Row row_;
};

}  // namespace clvet
