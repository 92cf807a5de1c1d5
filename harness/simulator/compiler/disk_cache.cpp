#include "harness/simulator/compiler/disk_cache.hpp"

#include <link.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <span>
#include <vector>

#include "harness/support/cache_directory.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t hash_length = 32;
// Entries are spread over 256 directories, so that a write scans only one. In all they hold 1 GiB.
constexpr std::uintmax_t max_directory_size = 4 << 20;

// Appends the ELF notes, which hold the build id, of this library and of Clang's and LLVM's.
int append_build_notes(dl_phdr_info* library, std::size_t /*size*/, void* output) {
    const std::span headers(library->dlpi_phdr, library->dlpi_phnum);
    const auto own_address = reinterpret_cast<std::uintptr_t>(&append_build_notes) - library->dlpi_addr;
    const bool is_simulator = std::ranges::any_of(headers, [&](const auto& header) {
        return header.p_type == PT_LOAD && own_address - header.p_vaddr < header.p_memsz;
    });
    const std::string_view name = library->dlpi_name;
    if (is_simulator || name.contains("libLLVM.so.22") || name.contains("libclang-cpp.so.22")) {
        for (const auto& header : headers) {
            if (header.p_type == PT_NOTE) {
                // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
                const auto* notes = reinterpret_cast<const char*>(library->dlpi_addr + header.p_vaddr);
                static_cast<std::vector<std::string_view>*>(output)->emplace_back(notes, header.p_memsz);
            }
        }
    }
    return 0;
}

std::uint64_t get_build_id() {
    static const std::uint64_t build_id = [] {
        std::vector<std::string_view> notes;
        dl_iterate_phdr(append_build_notes, &notes);
        std::uint64_t sum = 0;  // Independent of the order in which the libraries were loaded.
        for (const std::string_view note : notes) {
            sum += XXH3_64bits(note.data(), note.size());
        }
        return sum;
    }();
    return build_id;
}

std::optional<std::string> read_file(const fs::path& path) {
    std::error_code error;
    const std::uintmax_t size = fs::file_size(path, error);
    if (error) {
        return std::nullopt;
    }
    std::string content(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content))) {
        return std::nullopt;
    }
    return content;
}

// Empty if the environment names no cache directory.
fs::path get_entry_path(std::string_view key) {
    const fs::path directory = get_cache_directory();
    const std::string name = compute_hash(key);
    return directory.empty() ? directory : directory / "simulator" / name.substr(0, 2) / name;
}

void evict_least_recently_used(const fs::path& directory) {
    std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
        entries.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
    }
    std::ranges::sort(entries, std::greater{});
    std::uintmax_t total_size = 0;
    for (const auto& [time, size, path] : entries) {
        total_size += size;
        if (total_size > max_directory_size) {
            fs::remove(path);
        }
    }
}

}  // namespace

std::string compute_hash(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), get_build_id());
    return format_text("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string compute_file_fingerprint(const std::string& path) {
    if (const auto content = read_file(path)) {
        return compute_hash(*content);
    }
    std::error_code error;
    return fs::is_directory(path, error) ? "directory" : "missing";
}

std::string add_checksum(std::string_view payload) { return compute_hash(payload).append(payload); }

std::optional<std::string_view> remove_checksum(std::string_view bytes) {
    if (bytes.size() < hash_length || !bytes.starts_with(compute_hash(bytes.substr(hash_length)))) {
        return std::nullopt;
    }
    return bytes.substr(hash_length);
}

std::optional<std::string> read_cache_entry(std::string_view key) {
    const fs::path path = get_entry_path(key);
    const auto content = read_file(path);
    const auto payload = content ? remove_checksum(*content) : std::nullopt;
    const std::string name = path.filename();
    if (!payload || !payload->starts_with(name)) {
        return std::nullopt;
    }
    std::error_code error;
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    return std::string(payload->substr(name.size()));
}

void write_cache_entry(std::string_view key, std::string_view payload) {
    const fs::path path = get_entry_path(key);
    if (path.empty()) {
        return;
    }
    const fs::path temporary_path = format_text("{}.{}", path.string(), gettid());
    try {
        fs::create_directories(path.parent_path());
        // The checksum rejects a file that a full disk has truncated.
        std::ofstream(temporary_path, std::ios::binary) << add_checksum(path.filename().string().append(payload));
        fs::rename(temporary_path, path);
        evict_least_recently_used(path.parent_path());
    } catch (const fs::filesystem_error&) {
        std::error_code error;
        fs::remove(temporary_path, error);
    }
}

}  // namespace clvet::simulator
