#pragma once

#include <string>
#include <vector>

#include "harness/report/report.hpp"

// The wording that the terminal, JUnit and HTML reports share.
namespace clvet {

std::string get_status_name(Status status);

/// "passes: 30 cases of the same plan", without the device.
std::string format_device_result(const DeviceResult& device_result);
/// "driver: why", and whether the case passes with -cl-opt-disable. Empty if the finding has no blame.
std::string format_blame(const Finding& finding);
/// "40 killed, 2 survived", and the mutants that are excluded from the score.
std::string format_mutation_summary(const MutationSummary& mutants);
/// "3 failing cases with tail == 1". Empty for a class of one case.
std::string format_failure_class(const Finding& finding);
/// "file.cl:12: y[i] = x[i];". Empty if the finding has no line.
std::string format_finding_source(const Finding& finding);
/// "3 launches" for a row of `clvet exec`, and "3 cases" for any other.
std::string format_case_count(Index count, bool is_from_program);
/// "seed 1, tier ci, domain host", then each parameter that differs from its default.
std::string format_run_parameters(const RunParameters& parameters);
/// The last line of a report.
std::string format_verdict(const Report& report);

/// One line each for what was checked and was not, fixed baseline entries, skips and notes.
std::vector<std::string> list_row_remarks(const Row& row);
/// One line each for the entry points, assumptions, notes and kernels with no source file.
std::vector<std::string> list_report_remarks(const Report& report);

}  // namespace clvet
