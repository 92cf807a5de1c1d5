#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/run/test_runner.hpp"

namespace clvet {

/// A baseline file that gains entries for new findings. Its existing text is preserved, including comments.
class BaselineDraft {
public:
    /// Starts from the text of `path` or, if that does not exist, of `active_baseline`. Throws InputError.
    BaselineDraft(std::filesystem::path path, const std::optional<std::filesystem::path>& active_baseline,
                  Contracts contracts);

    /// Drafts entries for the new findings of `rows`, which `runner` produced. Drafts none that would cover most of
    /// the passing cases.
    void add_entries(const std::vector<Row>& rows, const TestRunner& runner);
    /// Writes the file. A run with the new entries draws other cases, so the kernels that failed run again, and gain
    /// entries, until two consecutive runs add none. Returns notes on the result. Throws InputError.
    std::vector<std::string> complete_draft(RunContext context, RunSettings settings, int job_count);

private:
    /// The drafts for one failure signature of one kernel, and for one common kernel of an engine.
    struct SignatureHistory {
        std::vector<std::string> conditions;
        std::vector<Sample> first_samples;  ///< Later runs draw few cases that satisfy `get_options`.
        std::string rejection;              ///< Why a finding got no entry.
    };

    /// Returns whether an entry was added.
    bool add_row_entries(const Row& row, const TestRunner& runner);
    /// Returns `std::nullopt` if the entries for the finding's signature would cover most passing cases.
    std::optional<std::string> draft_condition(const Contract& contract, const Finding& finding,
                                               std::vector<Sample> samples);
    [[nodiscard]] bool is_covered(const Contract& contract, const Case& c, const Finding& finding) const;
    void save_file();

    std::filesystem::path path_;
    Contracts contracts_;
    std::string text_;
    Baseline saved_;
    std::map<std::tuple<std::string, FailureSignature, std::string>, SignatureHistory> histories_;
    std::map<std::string, int> remaining_runs_;  ///< For each kernel, the runs that must still add no entry.
};

}  // namespace clvet
