#include "harness/device/workarounds.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <vector>

#include "harness/device/opencl.hpp"
#include "harness/simulator/extension.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

/// Follows pocl_cache_init_topdir.
std::filesystem::path get_pocl_cache_directory() {
    for (const auto& [name, suffix] : {EnvironmentVariable{"POCL_CACHE_DIR", ""},
                                       {"XDG_CACHE_HOME", "/pocl/kcache"},
                                       {"HOME", "/.cache/pocl/kcache"}}) {
        if (const char* const value = std::getenv(name); value != nullptr && *value != '\0') {
            return std::string(value) + suffix;
        }
    }
    return "/tmp/pocl/kcache";
}

constexpr std::array pocl_tuning{
    // Workers already occupy every core, so kernels execute in the calling thread.
    EnvironmentVariable{"POCL_DEVICES", "basic"}, EnvironmentVariable{"POCL_WORK_GROUP_SPECIALIZATION", "0"},
    // Vectorising across work-items takes longer than small cases gain from it.
    EnvironmentVariable{"POCL_WORK_GROUP_METHOD", "loops"}};

constexpr std::array oclgrind_environment{EnvironmentVariable{"OCLGRIND_DATA_RACES", "1"},
                                          // By default it stops reporting after 1,000 errors.
                                          EnvironmentVariable{"OCLGRIND_MAX_ERRORS", "2000000000"},
                                          EnvironmentVariable{"OCLGRIND_NUM_THREADS", "1"}};

constexpr std::array driver_workarounds{DriverWorkarounds{.platform_name = "Portable Computing Language",
                                                          .short_name = "PoCL",
                                                          .is_default = true,
                                                          .compiles_each_local_size = true,
                                                          .get_cache_directory = get_pocl_cache_directory,
                                                          .cpu_tuning = pocl_tuning},
                                        DriverWorkarounds{.platform_name = "Oclgrind",
                                                          .short_name = "Oclgrind",
                                                          .detectors = DetectorInterface::oclgrind_log,
                                                          .max_launch_work = 3e5,
                                                          .has_broken_half = true,
                                                          .has_incomplete_compiler = true,
                                                          .environment = oclgrind_environment},
                                        DriverWorkarounds{.platform_name = simulator::platform_name,
                                                          .short_name = simulator::platform_name,
                                                          .detectors = DetectorInterface::simulator_extension}};

/// A driver's name is known only after it has read its variables, so these prefixes are removed for every driver.
constexpr std::array removed_variable_prefixes{"OCLGRIND_",
                                               "POCL_EXTRA_BUILD_FLAGS",
                                               "POCL_OFFLINE_COMPILE",
                                               "POCL_SIGFPE_HANDLER",
                                               "POCL_STARTUP_DELAY",
                                               simulator::profile_variable,
                                               simulator::sub_group_size_variable};

}  // namespace

const DriverWorkarounds& get_workarounds(std::string_view driver) {
    static constexpr DriverWorkarounds defaults;
    const auto* const found = std::ranges::find_if(driver_workarounds, [&](const DriverWorkarounds& entry) {
        return driver == entry.platform_name || driver == entry.short_name;
    });
    return found == driver_workarounds.end() ? defaults : *found;
}

void reset_driver_environment(const std::string& library) {
    std::vector<std::string> removed_names;
    for (char* const* entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (std::ranges::any_of(removed_variable_prefixes,
                                [&](const char* prefix) { return text.starts_with(prefix); })) {
            removed_names.emplace_back(text.substr(0, text.find('=')));
        }
    }
    for (const std::string& name : removed_names) {
        unsetenv(name.c_str());
    }
    // ocl-icd takes a library in the first variable. Khronos's loader finds no directory there, and reads the second.
    setenv("OCL_ICD_VENDORS", library.c_str(), 1);
    setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
    // Rusticl lists its CPU device only on request. That would hide the GPUs of a system's own installation.
    if (library.starts_with(get_private_driver_directory() + "rusticl/")) {
        setenv("RUSTICL_ENABLE", "llvmpipe", 0);
    }
}

std::string get_private_driver_directory() {
    std::error_code error;
    const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
    return error ? "" : program.parent_path().parent_path() / "drivers/";
}

void require_usable_cache(const std::filesystem::path& directory, std::uintmax_t min_free_bytes) {
    std::error_code error;
    if (std::filesystem::create_directories(directory, error); !error) {
        std::string path = directory / "clvet-XXXXXX";
        const int descriptor = mkstemp(path.data());
        if (descriptor < 0 || write(descriptor, "", 1) < 0) {
            error.assign(errno, std::generic_category());
        } else if (std::filesystem::space(directory, error).available < min_free_bytes) {
            error = std::make_error_code(std::errc::no_space_on_device);
        }
        if (descriptor >= 0) {
            close(descriptor);
            unlink(path.c_str());
        }
    }
    if (error) {
        throw InputError("cannot write to the driver's compile cache {}: {}", directory.string(), error.message());
    }
}

}  // namespace clvet
