#include "harness/support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <optional>

#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

/// N, if `resolved_path` is /proc/self/fd/N.
std::optional<int> parse_descriptor(const fs::path& resolved_path) {
    std::error_code ignored;
    const std::string name = resolved_path.filename();
    int descriptor = 0;
    return resolved_path.parent_path() == fs::canonical("/proc/self/fd", ignored) &&
                   std::from_chars(name.data(), name.data() + name.size(), descriptor).ec == std::errc{}
               ? std::optional(descriptor)
               : std::nullopt;
}

/// Follows symbolic links, dangling ones too, but stops at a descriptor of this process.
fs::path resolve_links(const fs::path& path) {
    constexpr int max_link_count = 40;
    std::error_code error;
    fs::path resolved = fs::absolute(path, error);
    for (int link_count = 0; link_count < max_link_count; ++link_count) {
        if (const fs::path directory = fs::weakly_canonical(resolved.parent_path(), error); !error) {
            resolved = directory / resolved.filename();
        }
        if (parse_descriptor(resolved) || !fs::is_symlink(resolved, error)) {
            break;
        }
        resolved = resolved.parent_path() / fs::read_symlink(resolved, error);
    }
    return resolved;
}

fs::path make_temporary_path(const fs::path& target) { return format_text("{}.{}.tmp", target.string(), getpid()); }

InputError make_write_error(const fs::path& path, int error_number) {
    return InputError("cannot write {}: {}", path.string(), std::strerror(error_number));
}

/// Writes `content` and closes `descriptor`, which may be the -1 of a failed call. Returns 0 or an errno value.
int write_and_close(int descriptor, std::string_view content) {
    if (descriptor < 0) {
        return errno;
    }
    int error_number = 0;
    while (!content.empty() && error_number == 0) {
        if (const ssize_t size = write(descriptor, content.data(), content.size()); size >= 0) {
            content.remove_prefix(size);
        } else if (errno != EINTR) {
            error_number = errno;
        }
    }
    return close(descriptor) != 0 ? errno : error_number;
}

/// Creates the file that will replace `target`, with the mode of `target` if that exists. Returns its descriptor.
int create_replacement(const fs::path& target) {
    struct stat status{};
    const bool exists = stat(target.c_str(), &status) == 0;
    const int descriptor = open(make_temporary_path(target).c_str(),
                                O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, exists ? 0600 : 0666);
    if (descriptor >= 0 && exists) {
        fchmod(descriptor, status.st_mode & ACCESSPERMS);
    }
    return descriptor;
}

}  // namespace

std::string read_bytes(const fs::path& path, std::size_t max_bytes) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error) {
        throw InputError("cannot read {}: {}", path.string(), error.message());
    }
    if (size > max_bytes) {
        throw InputError("{} has {} bytes, over the limit of {} MiB", path.string(), size, max_bytes >> 20U);
    }
    std::string bytes(size, '\0');
    if (!std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes))) {
        throw InputError("cannot read {}: {}", path.string(), std::strerror(errno));
    }
    return bytes;
}

std::string read_text(const fs::path& path, std::size_t max_bytes) {
    std::string text = read_bytes(path, max_bytes);
    if (text.contains('\0')) {
        throw InputError("{} holds NUL bytes; save it as UTF-8 text", path.string());
    }
    return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

bool is_stream(const fs::path& path) {
    std::error_code ignored;
    return fs::is_other(path, ignored) || parse_descriptor(resolve_links(path));
}

std::string identify_file(const fs::path& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? format_text("{}:{}", status.st_dev, status.st_ino)
                                            : resolve_links(path).string();
}

void require_writable(const fs::path& path) {
    const fs::path target = resolve_links(path);
    std::error_code ignored;
    if (const auto descriptor = parse_descriptor(target)) {
        if (const int flags = fcntl(*descriptor, F_GETFL); flags < 0 || (flags & O_ACCMODE) == O_RDONLY) {
            throw make_write_error(path, EBADF);
        }
    } else if (fs::is_directory(target, ignored)) {
        throw make_write_error(path, EISDIR);
    } else if (access(path.c_str(), W_OK) != 0 && (errno != ENOENT || path.empty())) {
        throw make_write_error(path, errno);
    } else if (!is_stream(path)) {
        if (const int error_number = write_and_close(create_replacement(target), "")) {
            throw make_write_error(path, error_number);
        }
        fs::remove(make_temporary_path(target), ignored);
    }
}

void write_file(const fs::path& path, std::string_view content) {
    const fs::path target = resolve_links(path);
    int error_number = 0;
    if (is_stream(path)) {
        // A duplicate shares the file offset, so output that the shell redirects to a file stays in order.
        const auto descriptor = parse_descriptor(target);
        error_number =
            write_and_close(descriptor ? dup(*descriptor) : open(path.c_str(), O_WRONLY | O_APPEND), content);
    } else {
        const fs::path temporary_path = make_temporary_path(target);
        error_number = write_and_close(create_replacement(target), content);
        if (error_number == 0 && rename(temporary_path.c_str(), target.c_str()) != 0) {
            error_number = errno;
        }
        unlink(temporary_path.c_str());
    }
    if (error_number != 0) {
        throw make_write_error(path, error_number);
    }
}

std::uint64_t hash_bytes(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace clvet
