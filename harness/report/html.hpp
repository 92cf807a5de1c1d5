#pragma once

#include "harness/report/report.hpp"

namespace clvet {

/// One page that needs no other file.
std::string to_html(const Report& report);

}  // namespace clvet
