#include "harness/commands/test_devices.hpp"

#include <algorithm>

#include "harness/executor/discovery.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

bool is_requested_driver(const Options& options, const LoadFailure& failure) {
    return std::ranges::contains(options.icds, failure.library, read_icd_file);
}

std::string format_load_failure(const LoadFailure& failure) {
    return format_text("the driver {} is not usable: {}", failure.library, failure.cause);
}

/// Loading a driver is slow, so those of ci/drivers are loaded only if the installed ones do not suffice.
DeviceInventory discover_needed_devices(const Options& options) {
    if (options.devices.empty() && options.icds.empty()) {
        if (DeviceInventory installed = discover_devices(list_installed_drivers(), options.profile);
            std::ranges::any_of(installed.devices, &Device::is_default_driver)) {
            return installed;
        }
    }
    return discover_devices(list_all_drivers(options.icds), options.profile);
}

std::vector<Device> select_one_device(const Options& options, DeviceScope scope, Report& report) {
    if (options.host && options.devices.empty() && options.icds.empty()) {
        const std::string library = find_simulator_library();
        const DeviceInventory inventory =
            discover_devices(std::vector(library.empty() ? 0 : 1, library), options.profile);
        if (inventory.devices.empty()) {
            throw InputError("--host runs on the simulator unless --device names another device, but {}",
                             library.empty() ? "it is not installed" : format_load_failure(inventory.failures.at(0)));
        }
        return inventory.devices;
    }
    const DeviceInventory inventory = discover_needed_devices(options);
    for (const LoadFailure& failure : inventory.failures) {
        if (options.devices.empty() && is_requested_driver(options, failure)) {
            throw InputError("{}", format_load_failure(failure));
        }
    }
    std::vector<Device> devices{inventory.choose_device(options.devices.empty() ? "" : options.devices.back())};
    devices[0].is_tuned = !options.driver_defaults;
    if (devices[0].has_detectors) {
        return devices;
    }
    if (const auto simulator = inventory.find_simulator()) {
        devices.push_back(*simulator);
    } else if (!options.no_oclgrind) {
        const auto failure = std::ranges::find(inventory.failures, find_simulator_library(), &LoadFailure::library);
        const std::string cause =
            failure == inventory.failures.end() ? "clvet's simulator is not installed" : format_load_failure(*failure);
        if (scope == DeviceScope::require_detectors) {
            throw InputError("{}; give --no-oclgrind to run without its checks", cause);
        }
        report.notes.emplace_back(cause + ", so races and some out-of-bounds reads were not checked");
    }
    return devices;
}

std::vector<Device> select_all_devices(const Options& options, Report& report) {
    const DeviceInventory inventory = discover_devices(list_all_drivers(options.icds), options.profile);
    std::vector<Device> devices = inventory.choose_devices(options.devices);
    std::erase_if(devices, [&](const Device& device) {
        return device.is_simulator() || (device.has_detectors && (options.no_oclgrind || options.host));
    });
    if (const auto simulator = inventory.find_simulator(); simulator && !options.no_oclgrind) {
        devices.push_back(*simulator);
    } else if (devices.empty()) {
        throw InputError("--no-oclgrind leaves no device to test");
    }
    for (const LoadFailure& failure : inventory.failures) {
        const bool is_requested = is_requested_driver(options, failure);
        if (!is_requested && failure.library == find_simulator_library()) {
            // It is not under test, and a lab's machine may lack LLVM.
            report.notes.push_back(format_load_failure(failure));
        } else if (is_requested || options.devices.empty()) {
            report.columns.push_back({.label = failure.library, .driver = failure.library, .failure = failure.cause});
        }
        if (is_requested) {
            report.mark_incomplete(IncompleteReason::driver_unusable, format_load_failure(failure));
        }
    }
    return devices;
}

}  // namespace

std::vector<Device> select_test_devices(const Options& options, DeviceScope scope, Report& report) {
    std::vector<Device> devices = scope == DeviceScope::all_devices ? select_all_devices(options, report)
                                                                    : select_one_device(options, scope, report);
    std::ranges::transform(devices, std::inserter(report.columns, report.columns.begin()), [](const Device& device) {
        return DeviceColumn{.label = device.get_label(),
                            .driver = device.driver,
                            .version = device.version,
                            .has_detectors = device.has_detectors,
                            .has_fp16 = !device.find_unsupported_type(Type::f16)};
    });
    return devices;
}

}  // namespace clvet
