#pragma once

#include <filesystem>

#include "harness/report/report.hpp"

namespace clvet {

std::string to_json(const Report& report);

/// Reads what `to_json` wrote, in this release or an earlier one. Throws InputError.
Report load_report(const std::filesystem::path& path);

/// The text with U+FFFD in place of bytes that are not UTF-8.
std::string replace_invalid_utf8(const std::string& text);

}  // namespace clvet
