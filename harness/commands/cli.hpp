#pragma once

#include "harness/contract/family.hpp"
#include "harness/contract/host_engine.hpp"

namespace clvet {

/// The whole `clvet` program, for these families. Returns the exit status.
int run_cli(int argc, const char* const* argv, const std::vector<Family>& families,
            const std::vector<HostEngine>& engines = {});

}  // namespace clvet
