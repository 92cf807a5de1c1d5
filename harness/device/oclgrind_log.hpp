#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "harness/contract/case_result.hpp"
#include "harness/contract/launch_record.hpp"

namespace clvet {

/// An Oclgrind address holds a buffer's number above this bit, and the offset below it.
constexpr unsigned oclgrind_offset_bits = 48;

/// Returns the argument that has this buffer number in local or global memory; null if there is none.
using ArgumentResolver = std::function<const ArgumentRecord*(bool is_local, std::uint64_t buffer_number)>;

/// Returns and clears what Oclgrind wrote to standard error, which must be a file of this process alone.
std::string take_oclgrind_log();

/// Converts the log of one launch to faults that name arguments, elements and source lines.
/// Throws CaseAborted with a skip if the log has a fatal error of Oclgrind itself.
CaseResult parse_oclgrind_log(std::string_view log, const ArgumentResolver& find_argument);

}  // namespace clvet
