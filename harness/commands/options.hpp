#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/contract/family.hpp"
#include "harness/host/host_catalog.hpp"
#include "harness/run/test_runner.hpp"
#include "harness/support/cpu_count.hpp"

namespace clvet {

inline constexpr std::string_view default_profile = "generic";

/// The command-line options that several commands share.
struct Options {
    std::string program;                         ///< argv[0].
    std::vector<std::string> program_arguments;  ///< The command line that `exec` runs.
    std::vector<Family> families;
    std::vector<HostEngine> engines;

    std::string glob = "*";
    std::optional<std::filesystem::path> kernels;
    std::vector<std::filesystem::path> manifests;
    bool reports_invalid_manifests = false;  ///< As rows beside the other kernels. Otherwise each is an error.
    std::optional<HostSelection> host;

    std::optional<std::filesystem::path> baseline;
    std::vector<std::string> devices;
    std::vector<std::filesystem::path> icds;
    bool driver_defaults = false;
    bool no_oclgrind = false;              ///< Disables the checks for races and out-of-bounds reads.
    std::string profile{default_profile};  ///< The name of a simulator profile, or the absolute path of its file.
    std::optional<int> sub_group_size;
    int jobs = count_available_cores();

    Domain domain = Domain::host;
    Tier tier = Tier::ci;
    std::optional<Precision> precision;
    std::optional<Index> cases;
    std::optional<double> seconds;
    std::optional<std::uint64_t> seed;
    Shard shard;
    Index max_elements = CaseGenerator{}.max_elements;

    std::optional<std::filesystem::path> json;
    std::optional<std::filesystem::path> junit;
    std::optional<std::filesystem::path> html;
    std::optional<std::filesystem::path> coverage;
};

}  // namespace clvet
