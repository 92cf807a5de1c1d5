#pragma once

#include <set>
#include <string>
#include <string_view>

namespace clvet {

/// The names of the kernels that `source` declares, under any preprocessor condition. Macros are not expanded:
/// `kernel void TEMPLATE(name, type)(...)` gives "name", and a macro that defines a kernel gives one for each use.
std::set<std::string> list_entry_points(std::string_view source);

/// The identifiers in `source`, outside comments and literals.
std::set<std::string> list_identifiers(std::string_view source);

}  // namespace clvet
