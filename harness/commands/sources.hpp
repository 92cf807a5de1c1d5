#pragma once

#include "harness/commands/options.hpp"
#include "harness/source/catalog.hpp"

namespace clvet {

/// The contracts that `options` and `glob` select, bound to their sources. Manifests replace the built-in kernels, and
/// take their source from --kernels where it has one. Throws InputError.
ContractCatalog load_catalog(const Options& options, const std::string& glob);

/// The options with which another command finds the same sources, quoted for a shell, each after a space.
std::string format_source_options(const Options& options);

/// An absolute path, quoted for a shell.
std::string quote_path(const std::filesystem::path& path);

}  // namespace clvet
