#include "harness/executor/discovery.hpp"

#include <dlfcn.h>
#include <link.h>
#include <poll.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <fstream>
#include <set>
#include <sstream>

#include "harness/device/query.hpp"
#include "harness/device/workarounds.hpp"
#include "harness/executor/messages.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/process.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr int load_timeout_ms = 30000;

/// Like the ICD loaders, treats an empty variable as unset.
std::string get_loader_variable(const char* name, const char* default_value = "") {
    const std::string value = get_environment_variable(name).value_or("");
    return value.empty() ? default_value : value;
}

std::vector<std::string> split_search_path(const std::string& search_path) {
    std::vector<std::string> entries;
    std::istringstream stream(search_path);
    for (std::string entry; std::getline(stream, entry, ':');) {
        entries.push_back(entry);
    }
    return entries;
}

/// Returns the first line that is not blank, trimmed.
std::string parse_icd_text(std::istream&& text) {  // NOLINT(*-rvalue-reference-param-not-moved)
    std::string library;
    std::getline(text >> std::ws, library);
    return library.erase(library.find_last_not_of(" \t\r") + 1);
}

std::vector<std::string> read_icd_directory(const fs::path& directory) {
    std::vector<std::string> libraries;
    std::error_code error;
    for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(directory, error), {})) {
        if (file.extension() == ".icd") {
            libraries.push_back(parse_icd_text(std::ifstream(file)));
        }
    }
    return libraries;
}

std::vector<std::string> list_vendor_libraries() {
    const fs::path system_directory = get_loader_variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
    const fs::path vendors = get_loader_variable("OCL_ICD_VENDORS", system_directory.c_str());
    std::error_code error;
    if (vendors.extension() == ".icd") {
        return {parse_icd_text(std::ifstream(fs::exists(vendors, error) ? vendors : system_directory / vendors))};
    }
    if (!fs::is_directory(vendors, error)) {
        return vendors == system_directory ? std::vector<std::string>{} : std::vector{vendors.string()};
    }
    return read_icd_directory(vendors);
}

/// Oclgrind installs no .icd file. Its library has a known path relative to its program.
std::string find_oclgrind_library() {
    for (const fs::path directory : split_search_path(get_loader_variable("PATH"))) {
        for (const char* relative_path : {"../lib/oclgrind", "../lib", "../lib64"}) {
            const fs::path library = (directory / relative_path / "liboclgrind-rt-icd.so").lexically_normal();
            std::error_code error;
            if (fs::exists(directory / "oclgrind", error) && fs::exists(library, error)) {
                return library;
            }
        }
    }
    return {};
}

bool has_label_substring(const Device& device, std::string_view text) {
    const auto to_lower = [](unsigned char character) { return std::tolower(character); };
    return std::ranges::contains_subrange(device.get_search_text(), text, {}, to_lower, to_lower);
}

std::string resolve_symlinks(const std::string& library) {
    std::error_code error;
    const fs::path file = library.contains('/') ? fs::canonical(library, error) : fs::path();
    return file.empty() ? library : file.string();
}

std::vector<std::string> remove_duplicate_libraries(std::vector<std::string> libraries) {
    std::set<std::string> seen{""};
    std::erase_if(libraries,
                  [&](const std::string& library) { return !seen.insert(resolve_symlinks(library)).second; });
    return libraries;
}

std::optional<std::string> receive_reply(Process& query, bool& has_replied) {
    pollfd reply{query.get_channel().get_descriptor(), POLLIN, 0};
    has_replied = poll(&reply, 1, load_timeout_ms) > 0;
    return has_replied ? query.get_channel().receive() : std::nullopt;
}

/// A driver reads its settings once, so this needs another process.
std::string find_tuned_name(const Device& device) {
    if (!device.has_tuning()) {
        return {};
    }
    Process query([&](const Channel& parent) { parent.send(query_tuned_name(device)); });
    bool has_replied = false;
    const std::string name = receive_reply(query, has_replied).value_or("");
    return name == device.name ? "" : name;
}

/// Reports and --device identify a device by its label, so identical cards must differ in theirs.
void add_with_unique_label(std::vector<Device>& devices, Device device) {
    const std::string name = device.name;
    for (int number = 2; std::ranges::contains(devices, device.get_label(), &Device::get_label); ++number) {
        device.name = format_text("{} #{}", name, number);
    }
    devices.push_back(std::move(device));
}

}  // namespace

std::string find_simulator_library() {
    if (const auto library = get_environment_variable("CLVET_SIMULATOR_LIBRARY")) {
        return *library;
    }
    Dl_info symbol{};
    link_map* object = nullptr;
    dladdr1(&load_timeout_ms, &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    for (const char* binary : {"/proc/self/exe", object != nullptr ? object->l_name : ""}) {
        std::error_code error;
        const fs::path directory = fs::canonical(binary, error).parent_path();
        for (const char* relative_path : {"../lib", "../lib/clvet", "clvet"}) {
            const fs::path library = (directory / relative_path / "libclvet-simulator.so").lexically_normal();
            if (!directory.empty() && fs::exists(library, error)) {
                return library;
            }
        }
    }
    return {};
}

std::string read_icd_file(const fs::path& icd) {
    std::string library = parse_icd_text(std::istringstream(read_text(icd, std::size_t{1} << 20U)));
    if (library.empty()) {
        throw InputError("{} is empty; an .icd file holds the path of a driver's library", icd.string());
    }
    return library;
}

std::vector<std::string> list_all_drivers(const std::vector<fs::path>& icds) {
    std::vector<std::string> libraries;
    std::ranges::transform(icds, std::back_inserter(libraries), read_icd_file);
    std::ranges::move(list_installed_drivers(), std::back_inserter(libraries));
    // A user who sets this variable has chosen the drivers.
    if (get_loader_variable("OCL_ICD_VENDORS").empty()) {
        std::ranges::move(read_icd_directory(get_private_driver_directory()), std::back_inserter(libraries));
    }
    return remove_duplicate_libraries(std::move(libraries));
}

std::vector<std::string> list_installed_drivers() {
    std::vector<std::string> libraries = split_search_path(get_loader_variable("OCL_ICD_FILENAMES"));
    std::ranges::move(list_vendor_libraries(), std::back_inserter(libraries));
    libraries.push_back(find_simulator_library());
    libraries.push_back(find_oclgrind_library());
    return remove_duplicate_libraries(std::move(libraries));
}

DeviceInventory discover_devices(const std::vector<std::string>& libraries, const std::string& profile) {
    std::deque<Process> queries;
    for (const std::string& library : libraries) {
        queries.emplace_back([&](const Channel& parent) { parent.send(encode(query_devices(library, profile))); });
    }
    DeviceInventory inventory;
    std::set<std::pair<std::string, int>> seen;
    for (std::size_t index = 0; Process& query : queries) {
        bool has_replied = false;
        const auto message = receive_reply(query, has_replied);
        auto devices = message ? decode<std::vector<Device>>(*message) : std::vector<Device>{};
        if (devices.empty()) {
            std::string cause = message ? "it has no device" : query.read_stderr_tail();
            cause = cause.empty() ? "it terminated with " + query.end() : cause.substr(0, cause.find('\n'));
            inventory.failures.push_back({libraries[index], has_replied ? cause : "it hangs when loaded"});
        }
        for (Device& device : devices) {
            if (seen.emplace(resolve_symlinks(device.library), device.position).second) {
                device.tuned_name = find_tuned_name(device);
                add_with_unique_label(inventory.devices, std::move(device));
            }
        }
        ++index;
    }
    if (profile != default_simulator_profile && !inventory.find_simulator()) {
        const auto failure = std::ranges::find(inventory.failures, find_simulator_library(), &LoadFailure::library);
        throw InputError("cannot use the profile '{}': {}", profile,
                         failure == inventory.failures.end() ? "the simulator is not installed" : failure->cause);
    }
    return inventory;
}

const Device& DeviceInventory::choose_device(std::string_view text) const {
    if (const auto exact = std::ranges::find(devices, text, &Device::get_label); exact != devices.end()) {
        return *exact;
    }
    const std::string failure =
        failures.empty() ? "" : format_text(" ({}: {})", failures[0].library, failures[0].cause);
    std::string labels;
    for (const Device& device : devices) {
        if (text.empty() ? device.is_default_driver() : has_label_substring(device, text)) {
            return device;
        }
        labels += format_text("{}'{}'", labels.empty() ? "" : ", ", device.get_label());
    }
    if (!text.empty()) {
        throw InputError("no device matches '{}'; found {}{}", text, labels.empty() ? "none" : labels, failure);
    }
    // A device with detectors must not silently replace a driver that is missing.
    const auto first = std::ranges::find(devices, false, &Device::has_detectors);
    if (first == devices.end()) {
        throw InputError("no OpenCL device found{}; install a driver, such as Debian's pocl-opencl-icd", failure);
    }
    return *first;
}

std::vector<Device> DeviceInventory::choose_devices(const std::vector<std::string>& texts) const {
    std::set<std::string> labels;
    for (const std::string& text : texts.empty() ? std::vector<std::string>{""} : texts) {
        const bool is_exact = choose_device(text).get_label() == text;
        for (const Device& device : devices) {
            if (is_exact ? device.get_label() == text : has_label_substring(device, text)) {
                labels.insert(device.get_label());
            }
        }
    }
    std::vector<Device> chosen = devices;
    std::erase_if(chosen, [&](const Device& device) { return !labels.contains(device.get_label()); });
    return chosen;
}

std::optional<Device> DeviceInventory::find_simulator() const {
    const auto found = std::ranges::find_if(devices, &Device::is_simulator);
    return found == devices.end() ? std::nullopt : std::optional(*found);
}

}  // namespace clvet
