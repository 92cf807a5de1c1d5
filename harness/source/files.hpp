#pragma once

#include <memory>

#include "harness/contract/source.hpp"
#include "harness/support/files.hpp"

namespace clvet {

constexpr std::size_t max_source_bytes = std::size_t{16} << 20U;

/// What a source needs besides its own file.
struct SourceDependencies {
    std::vector<std::filesystem::path> prelude_files;
    /// Searched after the directory of the including file, and before the working directory.
    std::vector<std::filesystem::path> include_directories;
};

/// Reads a file of OpenCL C and its preludes. Included files are inlined, so that the source hash and a reproducer
/// contain them; an #include that is not found is left to the compiler. Throws InputError.
std::shared_ptr<const Source> load_source(const std::filesystem::path& path,
                                          const SourceDependencies& dependencies = {});

/// "xxh3:" and a hash of the source's text and prelude.
std::string compute_source_hash(const Source& source);

}  // namespace clvet
