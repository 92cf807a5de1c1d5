#pragma once

#include "harness/executor/executor.hpp"
#include "harness/report/report.hpp"
#include "harness/run/device_selection.hpp"

namespace clvet {

/// Counts what was checked in each variant of one kernel, against what was planned.
class VariantCoverage {
public:
    VariantCoverage(const Contract& contract, const DeviceSelection& selection)
        : contract_(contract), selection_(selection) {}

    void add_planned_batch(const Batch& batch);
    void add_results(const Batch& batch, const BatchResult& results);
    /// Sets the row's `variants`, `coverage`, `error_share` and `unchecked`.
    void write_to_row(Row& row) const;

private:
    /// One kind of check: of values, or of memory accesses and races.
    struct CheckState {
        bool is_planned = false;
        Index case_count = 0;
        bool is_excused = false;  ///< A limit of the device, or a reported failure, prevented a case.
        std::string clvet_limit;  ///< The limit of clvet that prevented a case, if any.

        /// Why the check is planned and had no case; empty if it had one, or could not have.
        [[nodiscard]] std::string find_missing_cause() const;
    };
    struct VariantState {
        CheckState values;
        CheckState detectors;
        ValueCoverage elements;
        bool is_simulator_only = false;
        bool is_delegated = false;
        bool is_on_device = false;
    };

    /// The name of an output of which no element was checked; empty if there is none.
    [[nodiscard]] std::string find_unchecked_output(const Case& variant, const ValueCoverage& elements) const;

    const Contract& contract_;
    DeviceSelection selection_;
    std::map<Case, VariantState> variants_;
    LaunchCoverage total_;
};

}  // namespace clvet
