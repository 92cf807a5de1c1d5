#pragma once

#include <span>

#include "harness/report/markup.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// "covered 40 of 52 lines and 7 of 12 branches". Empty if no file has counts.
std::string format_source_coverage(std::span<const SourceListing> sources);

/// The counts of the report's sources, in lcov's tracefile format.
std::string to_lcov(const Report& report);

/// The id of the element that shows a finding's line. Empty if the report does not list it.
std::string find_line_anchor(const Report& report, const Finding& finding);
/// Shows each source, with the lines of findings and the uncovered lines marked.
void add_source_listings(MarkupElement body, const Report& report);

}  // namespace clvet
