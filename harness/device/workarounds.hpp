#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <span>
#include <string>
#include <string_view>

namespace clvet {

/// How a driver reports races and invalid accesses.
enum class DetectorInterface : std::uint8_t { none, oclgrind_log, simulator_extension };

struct EnvironmentVariable {
    const char* name;
    const char* value;
};

/// What clvet must know about a driver and cannot query. No other code tests a driver's name.
struct DriverWorkarounds {
    std::string_view platform_name{};  ///< CL_PLATFORM_NAME.
    std::string_view short_name{};     ///< In device labels.
    bool is_default = false;           ///< Preferred when the user names no device.
    DetectorInterface detectors = DetectorInterface::none;
    double max_launch_work = std::numeric_limits<double>::infinity();
    bool has_broken_half = false;  ///< It lists cl_khr_fp16 and builds half arithmetic, but computes it wrongly.
    bool has_incomplete_compiler = false;   ///< It rejects valid programs, so a failed build is no finding.
    bool compiles_each_local_size = false;  ///< Unless `cpu_tuning` is applied.
    /// If not null, returns the directory without which every build fails.
    std::filesystem::path (*get_cache_directory)() = nullptr;
    std::span<const EnvironmentVariable> environment{};
    /// For testing kernels rather than the driver. It leaves the driver with one device, a CPU.
    std::span<const EnvironmentVariable> cpu_tuning{};
};

/// By platform name or short name. A driver that is not in the table gets the defaults.
const DriverWorkarounds& get_workarounds(std::string_view driver);

/// Prepares the environment for loading the ICD `library`: removes the inherited variables that change verdicts.
void reset_driver_environment(const std::string& library);

/// Where ci/drivers installs drivers for this program alone: `drivers`, beside its `bin`.
std::string get_private_driver_directory();

/// Throws InputError unless a file can be written in `directory`, and `min_free_bytes` are available there.
void require_usable_cache(const std::filesystem::path& directory, std::uintmax_t min_free_bytes = 16U << 20U);

}  // namespace clvet
