#pragma once

#include <algorithm>
#include <array>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "harness/contract/case.hpp"

namespace clvet {

enum class Kind : std::uint8_t {
    wrong_value,
    unwritten,
    out_of_bounds,
    race,
    build,
    api_error,
    crash,
    hang,
    flaky,
    uninitialised,
    misaligned,
    undefined_behaviour,
};
inline constexpr std::array<std::string_view, 12> kind_names{
    "wrong-value", "unwritten", "out-of-bounds", "race",          "build",      "api-error",
    "crash",       "hang",      "flaky",         "uninitialised", "misaligned", "undefined-behaviour"};

constexpr std::string_view get_kind_name(Kind kind) { return kind_names.at(std::to_underlying(kind)); }

/// Whether a fault of this kind prevents the comparison of the case's values.
constexpr bool is_fatal_kind(Kind kind) { return kind >= Kind::build && kind <= Kind::hang; }

/// Whether only a device with detectors finds every fault of this kind.
constexpr bool is_detector_kind(Kind kind) {
    return kind == Kind::out_of_bounds || kind == Kind::race || kind >= Kind::uninitialised;
}

/// What two failures must share to be grouped.
struct FailureSignature {
    Kind kind = Kind::wrong_value;
    std::string argument;  ///< Empty if no argument is involved.

    auto operator<=>(const FailureSignature&) const = default;
};

struct Fault {
    FailureSignature signature;
    std::string message;
    std::string log{};  ///< The compiler's or the driver's output.
    /// Of wrong or unwritten values, the largest |actual - expected| / (1 + |expected|), as a fixed tolerance sees it.
    double relative_error = 0;
    /// Of the same, the output as lines of '#' (wrong) and '.' (correct), scaled down to at most 64 by 64.
    std::string picture{};
    int source_line = 0;  ///< Of a build error in the kernel's own file; otherwise 0.
};

enum class SkipReason : std::uint8_t {
    // Limits of the device, which were queried before the launch.
    unsupported_fp16,
    unsupported_fp64,
    unsupported_feature,  ///< Such as sub-groups.
    device_limit,
    driver_unusable,
    // Consequences of a failure that is reported.
    build_failure,        ///< The program does not build, which is reported for another kernel.
    established_failure,  ///< The case is in a class of crashes, hangs or device faults.
    // Choices of an engine.
    cpu_fallback,
    host_unsupported,  ///< Its build lacks a feature.
    // Limits of clvet.
    missing_builtin,
    size_limit,
    detector_limit,    ///< The case is too large for the device with detectors.
    detector_failure,  ///< That device cannot build or run the kernel.
    unconfirmed_hang,
    device_disabled,  ///< After too many device faults.
    invalid_manifest,
};
inline constexpr std::array<std::string_view, 16> skip_reason_names{
    "unsupported-fp16", "unsupported-fp64", "unsupported-feature", "device-limit",
    "driver-unusable",  "build-failure",    "established-failure", "cpu-fallback",
    "host-unsupported", "missing-builtin",  "size-limit",          "detector-limit",
    "detector-failure", "unconfirmed-hang", "device-disabled",     "invalid-manifest"};

constexpr bool is_device_limit(SkipReason reason) { return reason <= SkipReason::driver_unusable; }

/// Why a case did not run.
struct Skip {
    SkipReason reason = SkipReason::device_limit;
    std::string message;

    auto operator<=>(const Skip&) const = default;
};

/// What the comparison of values covered, in one case or many.
struct ValueCoverage {
    Index checked_elements = 0;    ///< Output elements that were compared under a bound that can fail.
    Index unchecked_elements = 0;  ///< Those whose bound accepts every value.
    /// Bit i is set if output i had a checked element, or had no element to check.
    std::uint64_t checked_outputs = 0;
    double error_share = 0;             ///< The largest error within its bound, as a share of that bound.
    Index cases_without_detectors = 0;  ///< On a device with detectors, those that were too large for them.

    void add(const ValueCoverage& other) {
        checked_elements += other.checked_elements;
        unchecked_elements += other.unchecked_elements;
        cases_without_detectors += other.cases_without_detectors;
        checked_outputs |= other.checked_outputs;
        error_share = std::max(error_share, other.error_share);
    }
};

/// The result of one case on one device.
struct CaseResult {
    std::vector<Fault> faults;  ///< At most one for each signature.
    std::optional<Skip> skip;
    std::string note;  ///< Something that weakened the checks.
    ValueCoverage coverage;
    /// On request, the outputs of each launch as the device returned them.
    std::vector<std::vector<Tensor<double>>> observed;
    std::vector<std::string> kernels;  ///< Those that an engine launched, in the order of their first launch.

    [[nodiscard]] const Fault* find_fault(const FailureSignature& signature) const {
        const auto found = std::ranges::find(faults, signature, &Fault::signature);
        return found == faults.end() ? nullptr : &*found;
    }
    void add_fault(Fault fault) {
        if (find_fault(fault.signature) == nullptr) {
            faults.push_back(std::move(fault));
        }
    }
    [[nodiscard]] bool has_passed() const { return faults.empty() && !skip; }
};

/// Thrown to end a case before its values are compared.
struct CaseAborted : std::exception {
    explicit CaseAborted(Fault fault) { result.add_fault(std::move(fault)); }
    explicit CaseAborted(Skip skip) { result.skip = std::move(skip); }

    CaseResult result;
};

}  // namespace clvet
