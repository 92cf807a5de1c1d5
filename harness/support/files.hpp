#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace clvet {

/// Reads a file of any content. Throws InputError if it is missing or larger than `max_bytes`.
std::string read_bytes(const std::filesystem::path& path, std::size_t max_bytes);

/// Reads a text file, without its byte-order mark. Throws InputError if it is missing, larger than `max_bytes`, or
/// binary.
std::string read_text(const std::filesystem::path& path, std::size_t max_bytes);

/// Whether `path` is a device, a pipe or an open descriptor such as /dev/stdout. `write_file` appends to those.
bool is_stream(const std::filesystem::path& path);

/// Equal for paths that name one file, directly or through symbolic or hard links. The file need not exist.
std::string identify_file(const std::filesystem::path& path);

/// Throws InputError unless `write_file` can write `path`. Does not modify the file.
void require_writable(const std::filesystem::path& path);

/// Replaces a file atomically, and keeps its mode. Throws InputError.
void write_file(const std::filesystem::path& path, std::string_view content);

/// A 64-bit XXH3 hash, the same on every machine.
std::uint64_t hash_bytes(std::string_view bytes);

}  // namespace clvet
