#pragma once

#include "harness/run/result_collector.hpp"

namespace clvet {

/// The cases that failed in earlier runs. Each is a file in the user's cache directory, keyed by kernel, source path
/// and device, so that concurrent runs need no lock and a pass elsewhere removes nothing.
class FailureCache {
public:
    FailureCache(Executor& executor, const DeviceSelection& selection, const Baseline& baseline,
                 const ResultBuilder& builder);

    /// Runs the stored cases within this run's domain, precision and size limit, and removes those that pass.
    /// Returns a line for each that still fails.
    Task<std::string> retry_cases(std::optional<Precision> precision);
    /// Adds the findings of `retry_cases`, except those that a finding of the row already represents.
    void merge_findings(Row& row) const;
    /// Stores the new findings of these rows. Returns a note if the directory cannot be written.
    [[nodiscard]] std::optional<std::string> store_findings(const std::vector<Row>& rows) const;

private:
    Task<> retry_case(const Contract& contract, Case c, std::vector<std::filesystem::path> files);
    [[nodiscard]] std::filesystem::path get_directory(const Contract& contract, const Device& device) const;
    [[nodiscard]] const Contract& find_contract(const Row& row) const;

    Executor& executor_;
    DeviceSelection selection_;
    const Baseline& baseline_;
    const ResultBuilder& builder_;
    std::filesystem::path root_;  ///< Empty if the user has no cache directory.
    std::map<std::string, std::multimap<Case, Finding>> findings_;
};

}  // namespace clvet
