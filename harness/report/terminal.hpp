#pragma once

#include <string>

#include "harness/report/report.hpp"

namespace clvet {

/// A kernel's status line, then its findings, coverage, skips and notes.
std::string show(const Row& row);

/// Each finding once, the coverage of each device, then a table with kernels as rows and devices as columns.
std::string format_matrix(const Report& report);

/// The last lines of a report: what was assumed, what was not run, and the verdict.
std::string format_summary(const Report& report);

}  // namespace clvet
