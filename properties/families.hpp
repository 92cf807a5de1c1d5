#pragma once

#include "harness/contract/family.hpp"
#include "harness/contract/host_engine.hpp"

namespace clvet {

/// Every family that clvet knows without being told.
std::vector<Family> list_built_in_families();

/// Every engine that --host can name.
std::vector<HostEngine> list_host_engines();

}  // namespace clvet
