#pragma once

#include <functional>
#include <map>

#include "harness/contract/case_result.hpp"
#include "harness/contract/contract.hpp"

namespace clvet {

/// Decides when a class of crashes, hangs or device faults of one kernel on one device is established. Each such
/// failure costs a process, and device faults can disable a GPU, so further cases of that class are not launched.
class FailureLimiter {
public:
    /// Returns the index of the baseline entry that expects a fatal failure of the case, if there is one.
    using KnownClassifier = std::function<std::optional<std::size_t>(const Case&)>;

    /// With `has_fallback`, another device runs the cases that this one skips, so the limit is lower.
    FailureLimiter(const Contract& contract, KnownClassifier find_known_class, bool has_fallback = false)
        : contract_(contract), find_known_class_(std::move(find_known_class)), max_cost_(has_fallback ? 16 : 64) {}

    void record_failure(const Case& c, Kind kind, bool is_device_fault);
    /// For a case that ran to its end, whether or not it passed.
    void record_completion(const Case& c);
    [[nodiscard]] bool is_established(const Case& c) const;
    [[nodiscard]] Index get_failure_count() const { return failure_count_; }

private:
    struct ClassCounts {
        Index failures = 0;
        Index completions = 0;
        Index device_faults = 0;
        Index cost = 0;
    };
    /// The case with only its features, choices and options.
    [[nodiscard]] Case get_class_key(const Case& c) const;

    const Contract& contract_;
    KnownClassifier find_known_class_;
    /// Features may not separate the failing cases from the others, so the total has a limit too. A crash costs 1.
    Index max_cost_;
    std::map<Case, ClassCounts> feature_classes_;
    std::map<std::optional<std::size_t>, ClassCounts>
        baseline_classes_;  ///< Empty key: all cases outside the baseline.
    Index failure_count_ = 0;
};

}  // namespace clvet
