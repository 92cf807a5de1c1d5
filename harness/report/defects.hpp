#pragma once

#include "harness/report/report.hpp"

namespace clvet {

/// The findings of one row that have a common cause. The first is the most general, and represents the others.
using DefectFindings = std::vector<const Finding*>;

/// Every finding is in exactly one group. The groups are in the order of their representatives in the row.
std::vector<DefectFindings> group_findings(const Row& row);

/// The findings that a reader needs besides the representative: the first one of each other signature.
DefectFindings list_symptoms(const DefectFindings& defect);

/// One line of the table that ends a report.
struct DefectSummary {
    std::string kernel;
    bool known = false;
    std::vector<Kind> kinds;
    std::string description;  ///< The baseline's reason, or the source line or condition, or else the message.
    std::string case_line;

    bool operator==(const DefectSummary&) const = default;
};

/// New defects first. A defect that several devices show in the same way is listed once.
std::vector<DefectSummary> summarise_defects(const Report& report);

}  // namespace clvet
