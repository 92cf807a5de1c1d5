#pragma once

#include <nlohmann/json_fwd.hpp>

namespace clvet {

/// Adds the keys that a report of clvet 0.1.0 lacks, by parsing its messages and device labels. No other code parses
/// those. Keys that are present keep their values.
void migrate_report(nlohmann::ordered_json& report);

}  // namespace clvet
