#pragma once

#include <string>

#include "harness/contract/contract.hpp"

namespace clvet {

/// Each kind of fill yields the same bits for as long as this version is unchanged.
constexpr int fill_version = 1;

/// The one line that holds all that is needed to run a case again.
std::string format_case_line(const Contract& contract, const Case& c);

/// The options of a case, as `name=value` tokens.
std::string format_variant_line(const Contract& contract, const Case& c);

/// The kernel that a case line names.
std::string parse_kernel_name(std::string_view line);

/// Reads a case line, and checks it against the full domain. Throws InputError.
Case parse_case(const Contract& contract, std::string_view line);

}  // namespace clvet
