#pragma once

#include <filesystem>
#include <optional>

namespace clvet {

struct JournalSettings {
    bool counts_coverage = false;
    bool captures_memory = false;  ///< Of each finding's smallest launch.
    double timeout_seconds = 0;    ///< The CPU time after which a work-group is a hang; 0 for no limit.
};

/// A temporary directory in which the simulator keeps a journal for each process that starts while this object exists.
class JournalDirectory {
public:
    /// Throws InputError.
    explicit JournalDirectory(const JournalSettings& settings);
    JournalDirectory(const JournalDirectory&) = delete;
    JournalDirectory& operator=(const JournalDirectory&) = delete;
    ~JournalDirectory();

    [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace clvet
