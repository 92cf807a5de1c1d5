#pragma once

#include "harness/run/result_collector.hpp"

namespace clvet {

/// One error fails the build of every kernel in a source, but is one finding. It stays with the kernel that contains
/// its line, or else with the first. The other kernels' cases count as skipped.
void merge_build_errors(std::span<ResultCollector* const> collectors);

}  // namespace clvet
