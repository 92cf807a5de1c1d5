#pragma once

#include "harness/commands/output_files.hpp"
#include "harness/commands/sources.hpp"

namespace clvet {

/// The contracts and the baseline that a command's options select.
struct CommandInputs {
    /// Selects the kernels that match `glob`. Throws InputError.
    CommandInputs(const Options& options, const std::string& glob);

    /// Calls `check_output_files` with the files that were read and `other_inputs`.
    void check_outputs(std::vector<OutputFile> outputs = {},
                       std::vector<std::filesystem::path> other_inputs = {}) const;

    const Options& options;
    ContractCatalog catalog;
    std::vector<std::filesystem::path> baseline_files;
    Baseline baseline;
};

/// The .toml files of a directory, or `path` itself. Throws InputError if there is none.
std::vector<std::filesystem::path> list_toml_files(const std::filesystem::path& path);

}  // namespace clvet
