#pragma once

#include "harness/run/schedule.hpp"

namespace clvet {

/// Gives the simulator most variants in place of the device, since it compiles them many times as fast. The device
/// keeps a variant of every kernel, and each value of each option in some kernel of every source file. At tier full
/// it keeps every pair of values in every kernel.
void delegate_variants(std::deque<KernelRun>& runs, Tier tier, const Device& device, const CaseGenerator& generator);

}  // namespace clvet
