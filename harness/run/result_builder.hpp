#pragma once

#include "harness/executor/run_context.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// A case, and how it fails.
struct Failure {
    const Device* device = nullptr;  ///< Null if today's reference disagrees with a stored output.
    Case c;
    Fault fault;
    bool is_minimal = false;
};

/// Describes kernels and failures for a report.
struct ResultBuilder {
    const RunContext& context;
    std::string program = "clvet";  ///< The first word of a replay command.
    std::string replay_options{};   ///< The words after its case line, already quoted.

    /// A row with no results.
    [[nodiscard]] static Row make_empty_row(const Contract& contract, const Device& device);
    [[nodiscard]] Finding make_finding(const Contract& contract, const Failure& failure) const;
};

}  // namespace clvet
