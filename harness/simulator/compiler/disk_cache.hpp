// A bounded cache of compiler results that concurrent processes share. Any failure of it is a cache miss.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace clvet::simulator {

// 32 hexadecimal digits.
std::string compute_hash(std::string_view bytes);
// A hash of a file's content. A directory and a missing file each have a fingerprint of their own.
std::string compute_file_fingerprint(const std::string& path);

// Adds a checksum that also covers the builds of the simulator, of Clang and of LLVM.
std::string add_checksum(std::string_view payload);
std::optional<std::string_view> remove_checksum(std::string_view bytes);

std::optional<std::string> read_cache_entry(std::string_view key);
void write_cache_entry(std::string_view key, std::string_view payload);

}  // namespace clvet::simulator
