#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/device/device.hpp"

namespace clvet::manifest {

/// The arguments of `clvet init`.
struct DraftRequest {
    std::filesystem::path source;
    std::filesystem::path manifest;  ///< Paths in the draft are relative to it.
    std::string kernel;              ///< May be empty, if the source has only one.
    std::string options;
    std::vector<std::filesystem::path> prelude;
    std::vector<std::filesystem::path> include;
};

/// Builds the source on the device, in a process of its own, and drafts a manifest from the kernel's signature.
/// The draft is invalid until its user has written the reference. Throws InputError.
std::string draft_manifest(const DraftRequest& request, const Device& device);

}  // namespace clvet::manifest
