#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/device/device.hpp"

namespace clvet {

/// A driver that failed to load, or has no device.
struct LoadFailure {
    std::string library;
    std::string cause;
};

struct DeviceInventory {
    std::vector<Device> devices;
    std::vector<LoadFailure> failures;

    /// The first device whose label contains `text`, in any case. With no text: PoCL if present, else the first.
    /// Throws InputError.
    [[nodiscard]] const Device& choose_device(std::string_view text) const;
    /// Every device whose label contains one of the texts, or all if there is none. Throws InputError.
    [[nodiscard]] std::vector<Device> choose_devices(const std::vector<std::string>& texts) const;
    /// clvet's own simulator; empty if its library is not installed or does not load.
    [[nodiscard]] std::optional<Device> find_simulator() const;
};

/// The driver libraries that either ICD loader would load, the simulator's and Oclgrind's.
std::vector<std::string> list_installed_drivers();

/// Those, after the drivers that these .icd files name and before the ones that ci/drivers put beside the program.
/// Throws InputError.
std::vector<std::string> list_all_drivers(const std::vector<std::filesystem::path>& icds);

/// The value of CLVET_SIMULATOR_LIBRARY if it is set. Otherwise the simulator's library relative to the running program
/// or to libclvet.so; empty if there is none.
std::string find_simulator_library();

/// The library that an .icd file names. Throws InputError.
std::string read_icd_file(const std::filesystem::path& icd);

/// Queries each driver in a process of its own, so that a crash or hang affects only that driver.
/// `profile` is the name or path of the simulator's profile. If it is not the default and cannot be used, throws
/// InputError.
DeviceInventory discover_devices(const std::vector<std::string>& libraries,
                                 const std::string& profile = default_simulator_profile);

}  // namespace clvet
