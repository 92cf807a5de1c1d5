#pragma once

#include <filesystem>
#include <optional>

#include "harness/oracle/expected_output.hpp"

namespace clvet {

/// NaN marks the elements that the kernel must not write.
struct StoredOutput {
    std::optional<Reals> expected;
    std::optional<Reals> bound;     ///< Without it, today's reference checks both the device and `expected`.
    std::optional<Reals> observed;  ///< What a device returned.
};

/// One launch. A case whose sums need several rounds is stored once for each.
struct StoredCase {
    Case c;
    Operands inputs;
    std::vector<StoredOutput> outputs;
};

/// The content of a golden file, which docs/formats.md specifies.
struct GoldenFile {
    std::filesystem::path file;
    std::shared_ptr<const KernelContract> contract;
    std::vector<StoredCase> cases{};
    std::string device{};  ///< With `source_hash`, where the observed outputs came from. Empty if there are none.
    std::string source_hash{};

    /// The current reference's result for a case's inputs.
    [[nodiscard]] std::vector<ExpectedOutput> reference(const StoredCase& stored,
                                                        const Arithmetic& arithmetic = {}) const;
    /// What a device with `arithmetic` must return: the stored values, with the stored bounds widened by as much as
    /// that arithmetic widens those of `reference(stored)`, which is `default_reference`.
    [[nodiscard]] std::vector<ExpectedOutput> compute_expectations(const StoredCase& stored,
                                                                   const std::vector<ExpectedOutput>& default_reference,
                                                                   const Arithmetic& arithmetic) const;
    /// Appends each round of a case, with the reference's answers.
    void add(const Case& c);
    [[nodiscard]] std::string encode() const;
};

/// Reads a golden file, or all those of a directory, for the `selected` kernels. Files of other `known` kernels are
/// skipped. Throws InputError, with the file and the cause.
std::vector<GoldenFile> read_golden_files(const std::filesystem::path& path, const Contracts& selected,
                                          const Contracts& known);

/// The set that comes with the program.
std::filesystem::path get_built_in_golden_directory();

}  // namespace clvet
