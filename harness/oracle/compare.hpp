#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/contract/case_result.hpp"
#include "harness/contract/launch.hpp"
#include "harness/oracle/elements.hpp"
#include "harness/oracle/expected_output.hpp"

namespace clvet {

/// The result of comparing one output with its expected values.
struct OutputComparison {
    std::vector<Index> wrong;  ///< Row-major indices, as in `unwritten`.
    std::vector<Index> unwritten;
    ValueCoverage coverage;

    [[nodiscard]] bool has_mismatch() const { return !wrong.empty() || !unwritten.empty(); }
};

/// Counts the elements of output number `output_index` whose bound can fail, as docs/oracle.md defines it.
ValueCoverage measure_coverage(const ExpectedOutput& expected, int output_index);

OutputComparison compare_values(const Argument& argument, const ExpectedOutput& expected, const Region& before,
                                const Region& after);

/// Adds the coverage, and a fault for each kind of mismatch with its first element and the pattern of the others.
void record_comparison(const OutputComparison& comparison, const Argument& argument, const Output& output,
                       const ExpectedOutput& expected, const Region& after, CaseResult& result);

/// Compares a pipeline's output with `expected` in the 2-norm, and adds the coverage and any fault.
void compare_normwise(const Output& output, const Reals& expected, double bound, const Reals& actual,
                      CaseResult& result);

/// Copies to `before` what the kernel must or may write of one tensor. `expected` is null unless it is an output.
void accept_writes(const Argument& view, const ExpectedOutput* expected, const Region& before, const Region& after);

/// Finds a change that `accept_writes` has left.
std::optional<Fault> find_out_of_bounds_write(const Argument& argument, const Region& before, const Region& after);

/// Describes an offset relative to a buffer: "element 12 of output, which has 8".
std::string describe_element(const Argument& argument, Index byte_offset);

/// The shortest text that distinguishes `value` from its neighbours in `type`.
std::string format_element(double value, Type type);

}  // namespace clvet
