#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace clvet {

/// Returns `std::nullopt` if the variable is not set.
inline std::optional<std::string> get_environment_variable(const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

}  // namespace clvet
