#pragma once

#include <filesystem>

#include "harness/contract/contract.hpp"
#include "harness/device/device.hpp"
#include "harness/report/report.hpp"

namespace clvet {

/// Writes a program that runs and checks a case without clvet. `row` is the result of the case on `get_device`,
/// whose arithmetic sets the bounds. Throws InputError rather than replace a file that differs.
void export_reproducer(const std::filesystem::path& directory, const Contract& contract, const Case& c,
                       const Device& device, bool busy_queue, const Row& row);

}  // namespace clvet
