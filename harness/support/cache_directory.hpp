#pragma once

#include <filesystem>

#include "harness/support/environment.hpp"

namespace clvet {

/// The root of clvet's caches; empty if the environment names none.
inline std::filesystem::path get_cache_directory() {
    const auto get_path = [](const char* name) {
        return std::filesystem::path(get_environment_variable(name).value_or(""));
    };
    if (std::filesystem::path directory = get_path("CLVET_CACHE_DIR"); !directory.empty()) {
        return directory;
    }
    // The XDG specification has a relative path ignored.
    if (const std::filesystem::path cache = get_path("XDG_CACHE_HOME"); cache.is_absolute()) {
        return cache / "clvet";
    }
    return get_path("HOME").empty() ? "" : get_path("HOME") / ".cache/clvet";
}

}  // namespace clvet
