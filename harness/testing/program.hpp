#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clvet::testing {

/// A directory that exists as long as this object.
class TemporaryDirectory {
public:
    TemporaryDirectory();
    TemporaryDirectory(const TemporaryDirectory&) = delete;
    TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
    ~TemporaryDirectory();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    /// Makes a file and its parent directories, and returns its path.
    std::string write(const std::filesystem::path& name, std::string_view content) const;  // NOLINT(*-nodiscard)

private:
    std::filesystem::path path_;
};

struct ProcessResult {
    int status = 0;
    std::string out;
    std::string err;
};

/// Runs a command line in a new shell.
ProcessResult run_shell(const std::string& command);

/// Runs the built program, as a user would.
ProcessResult run_clvet(const std::vector<std::string>& arguments);

/// A file of the checkout, by its path from the top.
std::string read_project_file(const std::filesystem::path& name);

/// The text with its first `from` replaced. Throws if there is none, so that a planted fault cannot go missing.
std::string replace_first(std::string text, std::string_view from, std::string_view to);

}  // namespace clvet::testing
