#include "harness/simulator/journal/journal_files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

namespace clvet::simulator::journal {
namespace {

// Of address space. The file has only the counters that are in use.
constexpr std::uint64_t max_counter_bytes = std::uint64_t{256} << 20U;

void require_written(bool has_succeeded, const std::string& path) {
    if (!has_succeeded) {
        const std::string cause = std::strerror(errno);
        std::fputs((platform_name + (": cannot write " + path) + ": " + cause + "\n").c_str(), stderr);
        _exit(2);
    }
}

void append_value(const std::string& path, const auto& value) {
    std::ofstream stream(path, std::ios::binary | std::ios::app);
    try {
        cereal::BinaryOutputArchive{stream}(value);
    } catch (const cereal::Exception&) {
        stream.setstate(std::ios::badbit);
    }
    require_written(stream.flush().good(), path);
}

}  // namespace

JournalFiles::JournalFiles(const std::filesystem::path& directory) {
    std::string path = (directory / "XXXXXX").string().append(counters_extension);
    const int descriptor = mkostemps(path.data(), counters_extension.size(), O_CLOEXEC);
    require_written(descriptor >= 0 && flock(descriptor, LOCK_SH) == 0, path);
    // The mapping keeps the lock until the process ends. A forked child starts files of its own.
    void* address = mmap(nullptr, max_counter_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    require_written(address != MAP_FAILED && madvise(address, max_counter_bytes, MADV_DONTFORK) == 0, path);
    close(descriptor);
    counters_ = static_cast<std::uint64_t*>(address);
    path_prefix_ = path.substr(0, path.size() - counters_extension.size());
}

void JournalFiles::append_entry(const Entry& entry) const {
    append_value(path_prefix_ + std::string(entries_extension), entry);
}

std::uint64_t JournalFiles::allocate_counters(std::uint64_t count) {
    const std::string path = path_prefix_ + std::string(counters_extension);
    const std::uint64_t first = std::exchange(counter_count_, counter_count_ + count);
    errno = EFBIG;
    require_written(counter_count_ * sizeof *counters_ <= max_counter_bytes, path);
    // Writing the zeros reserves their blocks, so that a full disk cannot fault an increment later.
    std::ofstream stream(path, std::ios::binary | std::ios::app);
    require_written((stream << std::string(count * sizeof *counters_, '\0')).flush().good(), path);
    return first;
}

std::shared_ptr<const std::filesystem::path> JournalFiles::save_launch(const LaunchRecord& record) {
    const std::string path = path_prefix_ + ".launch" + std::to_string(launch_file_count_++);
    append_value(path, record);
    return {new std::filesystem::path(path), [](const std::filesystem::path* file) {
                unlink(file->c_str());
                delete file;
            }};
}

}  // namespace clvet::simulator::journal
