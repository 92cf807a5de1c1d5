#pragma once

#include <filesystem>

#include "harness/simulator/journal/format.hpp"

namespace clvet::simulator::journal {

/// The files of one process. It holds no descriptor, which the host program could close. If a file cannot be written,
/// it terminates the process, since a finding that is lost would pass unnoticed.
class JournalFiles {
public:
    explicit JournalFiles(const std::filesystem::path& directory);

    void append_entry(const Entry& entry) const;
    /// Returns the index of the first of `count` new counters, which are 0.
    std::uint64_t allocate_counters(std::uint64_t count);
    [[nodiscard]] std::uint64_t& get_counter(std::uint64_t index) const { return counters_[index]; }
    /// Writes a new file, which is deleted with the last copy of the returned path.
    std::shared_ptr<const std::filesystem::path> save_launch(const LaunchRecord& record);

private:
    std::string path_prefix_;
    std::uint64_t* counters_ = nullptr;
    std::uint64_t counter_count_ = 0;
    std::uint64_t launch_file_count_ = 0;
};

}  // namespace clvet::simulator::journal
