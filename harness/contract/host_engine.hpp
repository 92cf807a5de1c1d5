#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>

#include "harness/contract/contract.hpp"

namespace clvet {

/// A file of an adapter, embedded in the program. Each file that ends in .cpp is compiled.
struct AdapterFile {
    std::string_view path;  ///< As other files of the adapter include it.
    std::string_view text;
};

/// One checkout and build of an engine.
struct HostInstallation {
    std::vector<std::filesystem::path> include_directories{};
    /// Linked in this order, whether or not the adapter names one of their symbols.
    std::vector<std::filesystem::path> libraries{};
    std::vector<std::string> compile_options{};  ///< They follow clvet's own, which select C++17 and -O1.
    std::vector<std::string> link_options{};
    /// The files of OpenCL C whose entry points the report lists. Empty if there is no checkout.
    std::vector<std::filesystem::path> kernel_files{};
    std::set<std::string, std::less<>> features{};  ///< Optional parts of the build, for the engine's contracts.
    std::vector<std::string> notes{};               ///< Warnings for the report.
    /// A launch that asks for an event on a profiling queue is a trial of the engine's tuner, whose output is unused.
    bool has_tuning_trials = false;
};

/// One of an installation's `kernel_files`.
struct KernelFile {
    std::string name;  ///< Without its directory.
    std::string text;
    std::set<std::string> entry_points;
};

/// An engine as a run tests it.
struct Host {
    std::string name;
    std::vector<AdapterFile> adapter_files;
    HostInstallation installation;
    std::vector<KernelFile> kernel_files;
    std::shared_ptr<const Source> source;  ///< The text of all its kernel files.
};

/// What `--host NAME` selects.
struct HostEngine {
    std::string name;
    std::vector<AdapterFile> adapter_files;
    /// Finds the engine in the directory of `--host NAME=DIRECTORY`, which exists and is absolute, or on the system.
    /// Throws InputError, which names the build option if a library is missing or lacks OpenCL.
    std::function<HostInstallation(const std::optional<std::filesystem::path>&)> locate_installation;
    /// Also called with an empty installation, to read a baseline. It must then give every contract, and the fields of
    /// a contract must not depend on the installation.
    std::function<Contracts(const std::shared_ptr<const Host>&)> make_contracts;
};

}  // namespace clvet
