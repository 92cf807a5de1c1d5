#pragma once

#include <map>
#include <set>
#include <span>

#include "harness/contract/contract.hpp"

namespace clvet {

/// A planned case, and whether it showed the symptom in question.
struct Sample {
    Case c;
    bool failed = false;
};

/// The features that a group of failures share: for some features, the values that they may have.
struct FailureClass {
    std::map<std::size_t, std::set<Index>> allowed;

    [[nodiscard]] bool contains(const Case& c) const;
    /// As a baseline's condition, such as "bits == 4 && (leftover == 2 || leftover == 3)". Empty if there is no limit.
    [[nodiscard]] std::string format_condition(const Contract& contract) const;
};

/// The class of a minimal failing case. It starts from the features that shrinking could not make simplest, adds
/// those that set failures apart from passes, and takes in the values that fail alike.
FailureClass learn_failure_class(const Contract& contract, const Case& minimal, Domain domain,
                                 std::span<const Sample> samples);

}  // namespace clvet
