#pragma once

#include <map>
#include <set>

#include "harness/contract/family.hpp"

namespace clvet {

/// A kernel function in a file under the user's path.
struct EntryPoint {
    std::filesystem::path file;
    std::string name;
    std::string kernel;  ///< The name of the contract that tests it. Empty if there is none.
};

struct InvalidManifest {
    std::string name;  ///< Of its kernel, or else its path.
    std::string message;
};

/// Contracts, bound to the sources that they will test.
struct ContractCatalog {
    Contracts contracts;
    Contracts known_contracts;             ///< Those that a baseline may name, whether selected or not.
    std::vector<std::string> not_found;    ///< Kernels with no source under the user's path.
    std::vector<std::string> assumptions;  ///< What was inferred about hosts whose source is absent.
    std::vector<std::string> notes;
    std::vector<InvalidManifest> invalid_manifests;
    bool is_suite = false;  ///< Manifests describe several kernels, so an error in one does not end a run.
    std::vector<EntryPoint> entry_points;            ///< All under the user's path, whether selected or not.
    std::vector<std::filesystem::path> input_files;  ///< All that were read.

    /// Keeps the kernels whose names match. Throws InputError if none that has a source does.
    void select_kernels(const std::string& glob);
    /// Records that the contract `kernel` tests the entry point `name` of `file`.
    void assign_entry_point(const std::filesystem::path& file, const std::string& name, const std::string& kernel);
};

ContractCatalog make_built_in_catalog(const std::vector<Family>& families);

/// Finds each family's source in a file, a directory or a checkout. A built-in kernel never replaces a missing one.
/// A family with no kernel that matches `glob` gets no contracts, so its host is not read. Throws InputError.
ContractCatalog locate_kernels(const std::vector<Family>& families, const std::filesystem::path& path,
                               const std::string& glob = "*");

bool matches_glob(const std::string& glob, const std::string& name);

std::vector<std::string> list_names(const Contracts& contracts);

/// The text of each file with one of `extensions` under `directory`, outside hidden directories. An unreadable file has
/// an empty text, and is an error only if it is later selected as a kernel's source.
std::map<std::filesystem::path, std::string> read_kernel_files(const std::filesystem::path& directory,
                                                               const std::set<std::filesystem::path>& extensions = {
                                                                   ".cl"});

}  // namespace clvet
