#pragma once

#include "harness/report/report.hpp"

namespace clvet {

/// Joins shards, and runs on other devices or machines, into one report. It is incomplete if a shard is missing.
/// Cases that two inputs both ran count once. Throws InputError if the inputs cannot be joined.
Report merge_reports(std::vector<Report> reports);

}  // namespace clvet
