#pragma once

#include <filesystem>
#include <optional>

namespace clvet {

/// The CPU quota of this process's cgroup (v1 or v2) and its ancestors, in cores, rounded up. `std::nullopt` if there
/// is no quota. `root` is the directory that contains proc/ and sys/.
std::optional<int> read_cpu_quota(const std::filesystem::path& root);

/// The number of cores that the affinity mask and the CPU quota allow; at least 1.
int count_available_cores();

}  // namespace clvet
