#pragma once

#include <filesystem>
#include <map>

#include "harness/contract/case_result.hpp"
#include "harness/contract/expression.hpp"

namespace clvet {

/// A known defect.
struct BaselineEntry {
    std::map<std::string, Expression> conditions;  ///< By the name of each kernel that has it.
    std::vector<Kind> kinds;
    std::vector<Kind> device_kinds;  ///< Known only on devices with no detectors, such as values that a race corrupts.
    std::vector<std::string> arguments;  ///< Empty for any. A fault that involves no argument always matches.
    std::string message;                 ///< Text that the fault's message must contain.
    std::string device;                  ///< Text that the device's label must contain, for a driver's defect.
    std::string reason;
    std::string witness_kernel;
    Case witness;

    [[nodiscard]] bool contains(const Contract& contract, const Case& c) const;
    [[nodiscard]] bool matches_fault(const Fault& fault, std::string_view label, bool has_detectors) const;
};

/// The defects that are known, so that a run fails on new ones only.
struct Baseline {
    std::vector<BaselineEntry> entries;

    /// Checks the whole file against `contracts`. Throws InputError.
    static Baseline load(const std::filesystem::path& path, const Contracts& contracts);

    /// The entry that covers a fault on the device with this label; null if the fault is new.
    [[nodiscard]] const BaselineEntry* find_matching_entry(const Contract& contract, const Case& c, const Fault& fault,
                                                           std::string_view label, bool has_detectors) const;

    /// The index of the entry that expects a crash, hang or API error in this case on this device.
    [[nodiscard]] std::optional<std::size_t> find_fatal_entry(const Contract& contract, const Case& c,
                                                              std::string_view label) const;
    /// Whether a known defect may corrupt the case's values, and so hide a new one.
    [[nodiscard]] bool masks_value_checks(const Contract& contract, const Case& c) const;
};

}  // namespace clvet
