#pragma once

#include "harness/report/report.hpp"
#include "harness/run/plan_settings.hpp"

namespace clvet {

struct CheckSettings {
    std::uint64_t seed = 1;
    Domain domain = Domain::host;
    PlanSettings plan{.tier = Tier::smoke};
    std::string device{};             ///< Part of its label; empty for the default.
    bool oclgrind = true;             ///< Whether the memory and race checks run.
    std::string profile = "generic";  ///< The simulator's.
};

/// Tests one contract as `clvet run` does. It forks workers, so the calling process must not have used OpenCL itself.
/// Throws InputError.
Row check_contract(const std::shared_ptr<const Contract>& contract, const CheckSettings& settings = {});

}  // namespace clvet
