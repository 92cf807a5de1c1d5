#include "harness/support/cpu_count.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr double no_quota = std::numeric_limits<double>::infinity();

/// The quota of one cgroup, in cores. Version 2 writes "max" for no quota, and version 1 writes -1.
double read_cgroup_quota(const fs::path& directory) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(directory / "cpu.max") >> quota >> period)) {
        std::ifstream(directory / "cpu.cfs_quota_us") >> quota;
        std::ifstream(directory / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? quota / period : no_quota;
}

}  // namespace

std::optional<int> read_cpu_quota(const fs::path& root) {
    double min_quota = no_quota;
    std::ifstream memberships(root / "proc/self/cgroup");
    std::string hierarchy_id;
    std::string controllers;
    std::string cgroup;
    while (std::getline(std::getline(std::getline(memberships, hierarchy_id, ':'), controllers, ':'), cgroup)) {
        if (!controllers.empty() && !("," + controllers + ",").contains(",cpu,")) {
            continue;
        }
        // A container may mount its own cgroup as the root, so some of these directories may not exist.
        fs::path directory = root / (controllers.empty() ? "sys/fs/cgroup" : "sys/fs/cgroup/cpu");
        min_quota = std::min(min_quota, read_cgroup_quota(directory));
        for (const fs::path& component : fs::path(cgroup).relative_path()) {
            min_quota = std::min(min_quota, read_cgroup_quota(directory /= component));
        }
    }
    return min_quota < CPU_SETSIZE ? std::optional(static_cast<int>(std::ceil(min_quota))) : std::nullopt;
}

int count_available_cores() {
    cpu_set_t affinity;
    const int core_count = sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : 1;
    return std::min(core_count, read_cpu_quota("/").value_or(core_count));
}

}  // namespace clvet
