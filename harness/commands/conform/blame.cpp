#include "harness/commands/conform/blame.hpp"

#include <algorithm>
#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/contract/expression.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

/// With another seed, a device with no failure counts as passing only if this many failures were expected.
constexpr Index min_expected_failures = 10;

bool are_similar_kinds(Kind a, Kind b) {
    const auto is_value_kind = [](Kind kind) { return kind == Kind::wrong_value || kind == Kind::unwritten; };
    return a == b || (is_value_kind(a) && is_value_kind(b));
}

/// A device that has no column counts as a driver of its own, with no detectors.
DeviceColumn get_column(const Report& report, const std::string& device) {
    const auto column = std::ranges::find(report.columns, device, &DeviceColumn::label);
    return column == report.columns.end() ? DeviceColumn{.label = device, .driver = device} : *column;
}

/// Infers the results of the devices that did not run one finding's case.
class EvidenceInference {
public:
    EvidenceInference(const Report& report, const Contracts& contracts, const Row& row, Finding& finding)
        : report_(report), row_(row), finding_(finding) {
        const auto contract = std::ranges::find(contracts, row.kernel, &Contract::name);
        try {
            if (contract != contracts.end()) {
                case_ = parse_case(**contract, finding.case_line);
                fp32_case_ = make_fp32_case(**contract, case_);
                contract_ = contract->get();
            }
        } catch (const InputError&) {
            // Another release, or another manifest, wrote the case. Only equal case lines can then be compared.
            contract_ = nullptr;
        }
    }

    void add_inferred_results() const {
        std::erase_if(finding_.evidence, [](const DeviceResult& device_result) { return device_result.inferred; });
        for (const Row& other : report_.rows) {
            if (other.kernel == row_.kernel) {
                infer_from_row(other);
            }
        }
    }

private:
    /// Reads the case line, since the contract may be unavailable.
    [[nodiscard]] bool has_precision(std::string_view name) const {
        return finding_.case_line.contains(format_text(" precision={} ", name));
    }
    [[nodiscard]] bool uses_fp16() const { return has_precision("fp16") || has_precision("mixed"); }

    [[nodiscard]] bool needs_fp32_case(const DeviceColumn& column) const {
        return column.has_detectors && !column.has_fp16 && uses_fp16();
    }

    [[nodiscard]] bool has_run_case(const std::string& device) const {
        return device == get_finding_device(row_, finding_) ||
               std::ranges::any_of(finding_.evidence, [&](const DeviceResult& device_result) {
                   return device_result.device == device && !device_result.inferred &&
                          device_result.status != Status::skip;
               });
    }

    /// Whether the failure class of another device's finding contains this case; `std::nullopt` if that is unknown.
    [[nodiscard]] std::optional<bool> is_in_class(const Finding& other) const {
        if (other.case_line == finding_.case_line ||
            (other.known && finding_.known && other.reason == finding_.reason)) {
            return true;
        }
        if (other.known || other.from_repeat || contract_ == nullptr) {
            return std::nullopt;
        }
        try {
            const Expression condition(other.condition.empty() ? "1" : other.condition, contract_->fields());
            return condition(needs_fp32_case(get_column(report_, other.device)) ? fp32_case_.value_or(case_) : case_) !=
                   0;
        } catch (const InputError&) {
            return std::nullopt;
        }
    }

    /// The number of skipped cases that may be in this finding's class; `std::nullopt` if its precision was skipped.
    [[nodiscard]] std::optional<Index> count_relevant_skips(const Row& other, const DeviceColumn& column) const {
        Index skip_count = 0;
        for (const auto& [skip, count] : other.skips) {
            const bool lacks_fp16 = skip.reason == SkipReason::unsupported_fp16;
            const bool lacks_fp64 = skip.reason == SkipReason::unsupported_fp64;
            if ((lacks_fp16 && uses_fp16() && !needs_fp32_case(column)) || (lacks_fp64 && has_precision("fp64"))) {
                return std::nullopt;
            }
            skip_count += lacks_fp16 || lacks_fp64 ? 0 : count;
        }
        return skip_count;
    }

    /// Why a device with no failure in this finding's class must have passed some of it. Empty if it need not have.
    [[nodiscard]] std::string explain_inferred_pass(const Row& other) const {
        const DeviceColumn column = get_column(report_, other.device);
        const std::optional<Index> skip_count = count_relevant_skips(other, column);
        // A device with detectors skips large cases, and runs small ones instead.
        if (!skip_count || other.status() == Status::skip || !other.unchecked.empty() || other.cases < row_.cases ||
            (!column.has_detectors && *skip_count >= std::max<Index>(finding_.cases, 1))) {
            return {};
        }
        std::string explanation;
        for (const RunPart& part : report_.parts) {
            for (const RunPart& other_part : report_.parts) {
                RunParameters reseeded = other_part.parameters;
                reseeded.seed = part.parameters.seed;
                if (part.device != row_.device || other_part.device != other.device || part.parameters != reseeded) {
                    continue;
                }
                if (part.parameters == other_part.parameters && !part.parameters.time_seconds) {
                    return column.has_detectors ? "no finding in its cases of the same plan"
                                                : "passed the planned cases that this one was shrunk from";
                }
                if (finding_.cases - *skip_count >= min_expected_failures) {
                    explanation = format_text("no such failure in {} of an equivalent plan",
                                              format_count(other.cases - other.count_skipped_cases(), "case"));
                }
            }
        }
        return explanation;
    }

    [[nodiscard]] DeviceResult& find_or_add_result(const std::string& device) const {
        auto& evidence = finding_.evidence;
        const auto found = std::ranges::find_if(
            evidence, [&](const DeviceResult& existing) { return existing.device == device && existing.inferred; });
        if (found != evidence.end()) {
            return *found;
        }
        const DeviceColumn column = get_column(report_, device);
        return evidence.emplace_back(DeviceResult{.device = device,
                                                  .has_detectors = column.has_detectors,
                                                  .twin = needs_fp32_case(column),
                                                  .inferred = true});
    }

    void infer_from_row(const Row& other) const {
        bool may_fail = false;
        for (const Finding& other_finding : other.findings) {
            const std::string& device = get_finding_device(other, other_finding);
            if (has_run_case(device)) {
                continue;
            }
            const std::optional<bool> in_class = is_in_class(other_finding);
            const Kind kind = other_finding.fault.signature.kind;
            // Undefined behaviour anywhere in the kernel may also occur in this case.
            may_fail = may_fail || in_class.value_or(true) || (other_finding.from_detector && is_detector_kind(kind));
            if (in_class.value_or(false)) {
                DeviceResult& device_result = find_or_add_result(device);
                device_result.status = Status::fail;
                device_result.detail = other_finding.case_line == finding_.case_line
                                           ? other_finding.fault.message
                                           : "in a class of cases that contains this one";
                if (!std::ranges::contains(device_result.kinds, kind)) {
                    device_result.kinds.push_back(kind);
                }
            }
        }
        if (may_fail || has_run_case(other.device) ||
            std::ranges::contains(finding_.evidence, other.device, &DeviceResult::device)) {
            return;
        }
        if (std::string explanation = explain_inferred_pass(other); !explanation.empty()) {
            DeviceResult& device_result = find_or_add_result(other.device);
            device_result.status = Status::pass;
            device_result.detail = std::move(explanation);
        }
    }

    const Report& report_;
    const Row& row_;
    Finding& finding_;
    const Contract* contract_ = nullptr;
    Case case_;
    std::optional<Case> fp32_case_;
};

/// The results of all devices on one finding's case.
struct EvidenceSummary {
    std::set<std::string> failing_drivers;  ///< Those with a similar failure, including the finding's own.
    std::string passing_device;             ///< The first one with no detectors.
    /// The most informative result of a device with detectors: a failure, or else one in the case's own precision.
    const DeviceResult* detector_result = nullptr;

    EvidenceSummary(const Report& report, Kind finding_kind, const std::vector<DeviceResult>& results) {
        const auto get_rank = [](const DeviceResult& result) {
            return std::tuple(find_undefined_behaviour(result).has_value(), result.status == Status::fail,
                              !result.twin);
        };
        for (const DeviceResult& result : results) {
            if (std::ranges::any_of(result.kinds, [&](Kind kind) { return are_similar_kinds(kind, finding_kind); })) {
                failing_drivers.insert(get_column(report, result.device).driver);
            }
            if (result.has_detectors && result.status != Status::skip) {
                const bool is_best = detector_result == nullptr || get_rank(result) > get_rank(*detector_result);
                detector_result = is_best ? &result : detector_result;
            } else if (result.status == Status::pass && passing_device.empty()) {
                passing_device = result.device;
            }
        }
    }
};

std::pair<Blame, std::string> decide_blame(const Report& report, const Row& row, const Finding& finding) {
    const Kind kind = finding.fault.signature.kind;
    std::vector<DeviceResult> results{{.device = get_finding_device(row, finding),
                                       .status = Status::fail,
                                       .kinds = {kind},
                                       .has_detectors = finding.from_detector}};
    results.insert(results.end(), finding.evidence.begin(), finding.evidence.end());
    const auto [failing_drivers, passing_device, detector_result] = EvidenceSummary(report, kind, results);
    const DeviceResult detector = detector_result == nullptr ? DeviceResult{} : *detector_result;
    const std::string detector_name = get_column(report, detector.device).driver + (detector.twin ? " in fp32" : "");
    if (const auto undefined_kind = find_undefined_behaviour(detector)) {
        return {Blame::kernel,
                format_text("{} shows undefined behaviour ({})", detector_name, get_kind_name(*undefined_kind))};
    }
    // A pass in fp32 does not clear a kernel that fails on several drivers in fp16.
    if (failing_drivers.size() > 1 && (detector.status != Status::pass || detector.twin)) {
        const std::string agreement = format_text("{} independent drivers fail alike", failing_drivers.size());
        return passing_device.empty() ? std::pair(Blame::kernel, agreement + ", and none passes")
                                      : std::pair(Blame::undecided, agreement + ", but it passes on " + passing_device);
    }
    if (passing_device.empty()) {
        return {Blame::undecided, "no other driver passes the case, and no independent one fails alike"};
    }
    if (detector.status == Status::pass) {
        return {Blame::driver, format_text("it passes on {}, and on {}", detector_name, passing_device)};
    }
    return {Blame::undecided, format_text("it passes on {}, but {}", passing_device,
                                          detector.status == Status::skip ? "no device with detectors has run it"
                                                                          : "not on " + detector_name)};
}

}  // namespace

void assign_blame(Report& report, const Contracts& contracts) {
    for (Row& row : report.rows) {
        for (Finding& finding : row.findings) {
            EvidenceInference(report, contracts, row, finding).add_inferred_results();
            std::tie(finding.blame, finding.blame_reason) = decide_blame(report, row, finding);
        }
    }
}

std::optional<Kind> find_undefined_behaviour(const DeviceResult& device_result) {
    const auto kind = std::ranges::find_if(device_result.kinds, is_detector_kind);
    return device_result.has_detectors && kind != device_result.kinds.end() ? std::optional(*kind) : std::nullopt;
}

const std::string& get_finding_device(const Row& row, const Finding& finding) {
    return finding.from_detector ? finding.device : row.device;
}

std::optional<Case> make_fp32_case(const Contract& contract, Case c) {
    const bool is_fp16 = Contract::storage_type(c) == Type::f16;
    c[Contract::precision] = std::to_underlying(Precision::fp32);
    return is_fp16 && contract.complete(c, Domain::full) ? std::optional(c) : std::nullopt;
}

}  // namespace clvet
