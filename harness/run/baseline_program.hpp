#pragma once

#include <filesystem>
#include <optional>

#include "harness/contract/case_result.hpp"

namespace clvet {

/// A finding of `clvet exec`, as a baseline sees it.
struct ProgramFault {
    std::string kernel;
    Kind kind = Kind::api_error;
    std::string argument;
    std::string message;
    std::string device;
    std::string function;    ///< The function that contains `line`.
    std::string line;        ///< The text of the source line.
    int occurrence = 0;      ///< Among the equal lines of `function`, from 1.
    std::string call;        ///< The OpenCL function that failed.
    std::string diagnostic;  ///< The part of a failed call's message that does not vary.
};

/// A known defect that `clvet exec` finds. It names a line by its text, so edits elsewhere do not affect it. An empty
/// member matches anything.
struct ProgramBaselineEntry {
    std::vector<std::string> kernel_globs;
    std::vector<Kind> kinds;
    std::vector<std::string> arguments{};
    std::string function{};
    std::string line{};
    int occurrence = 1;
    std::string call{};
    std::string message{};
    std::string device{};
    std::string reason{};

    /// An entry for `fault`, on any of `arguments`.
    static ProgramBaselineEntry make_draft(const ProgramFault& fault, std::vector<std::string> arguments);
    [[nodiscard]] bool matches_fault(const ProgramFault& fault) const;
};

/// The entries of a baseline that have no witness. Throws InputError.
std::vector<ProgramBaselineEntry> load_program_baseline(const std::filesystem::path& path);

/// A baseline file that gains entries for the findings of a program. Its existing text is preserved.
class ProgramBaselineDraft {
public:
    /// Starts from the text of `path` or, if that does not exist, of `active_baseline`. Throws InputError.
    ProgramBaselineDraft(std::filesystem::path path, const std::optional<std::filesystem::path>& active_baseline);

    /// Writes the file with those of `entries` that it lacks, and returns a note on the result. Throws InputError.
    std::string write_entries(const std::vector<ProgramBaselineEntry>& entries);

private:
    std::filesystem::path path_;
    std::string text_;
    std::vector<ProgramBaselineEntry> entries_;
};

}  // namespace clvet
