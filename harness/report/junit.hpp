#pragma once

#include "harness/report/report.hpp"

namespace clvet {

/// A suite for each device, with a test for each kernel. Known defects count as skipped, as expected failures do.
std::string to_junit(const Report& report);

}  // namespace clvet
