#include "harness/commands/conform/evidence.hpp"

#include "harness/commands/conform/blame.hpp"
#include "harness/contract/case_line.hpp"

namespace clvet {
namespace {

/// Empty if the run was interrupted.
Task<std::optional<DeviceResult>> run_on_device(Executor& executor, Target target, Case c) {
    const Device& device = *target.device;
    const auto fp32_case = device.has_detectors && device.find_unsupported_type(Type::f16)
                               ? make_fp32_case(*target.contract, c)
                               : std::nullopt;
    const BatchResult results = co_await executor.run_case(std::move(target), fp32_case.value_or(c), false);
    if (results.records.empty()) {
        co_return std::nullopt;
    }
    const CaseResult& result = results.records.front().result;
    DeviceResult summary;
    summary.device = device.get_label();
    summary.status = result.skip ? Status::skip : Status::pass;
    summary.detail = result.skip ? result.skip->message : "";
    summary.has_detectors = device.has_detectors;
    summary.twin = fp32_case.has_value();
    for (const Fault& fault : result.faults) {
        summary.status = Status::fail;
        summary.detail = result.faults.front().message;
        if (!std::ranges::contains(summary.kinds, fault.signature.kind)) {
            summary.kinds.push_back(fault.signature.kind);
        }
    }
    co_return summary;
}

/// Findings that share one case, each with the label of the device on which it occurred.
using LabelledFindings = std::vector<std::pair<std::string, Finding*>>;

bool has_device_result(const Finding& finding, const std::string& device) {
    return std::ranges::any_of(finding.evidence,
                               [&](const DeviceResult& result) { return result.device == device && !result.inferred; });
}

bool has_undefined_behaviour(const Finding& finding) {
    return std::ranges::any_of(finding.evidence, [](const DeviceResult& result) {
        return result.has_detectors && std::ranges::any_of(result.kinds, is_detector_kind);
    });
}

Task<> gather_case_evidence(Executor& executor, const Contract& contract, Case c, LabelledFindings findings) {
    const std::vector<Device>& devices = executor.get_context().devices;
    for (const Device& device : devices) {
        const std::string label = device.get_label();
        const auto needs_result = [&](const auto& entry) {
            return entry.first != label && !has_device_result(*entry.second, label);
        };
        if (std::ranges::none_of(findings, needs_result)) {
            continue;
        }
        Task<std::optional<DeviceResult>> task = run_on_device(executor, {&contract, &device}, c);
        const std::optional<DeviceResult> result = co_await task;
        for (const auto& entry : findings) {
            if (result && needs_result(entry)) {
                entry.second->evidence.push_back(*result);
            }
        }
    }
    for (const auto& [label, finding] : findings) {
        const auto device = std::ranges::find(devices, label, &Device::get_label);
        // One pass of a flaky case proves nothing, and undefined behaviour already settles the blame.
        if (device == devices.end() || device->has_detectors || finding->fault.signature.kind == Kind::flaky ||
            finding->passes_with_opt_disable || has_undefined_behaviour(*finding)) {
            continue;
        }
        Target target{&contract, &*device};
        target.options.build_options = "-cl-opt-disable";
        const std::optional<DeviceResult> result = co_await run_on_device(executor, target, c);
        if (result && result->status != Status::skip) {
            finding->passes_with_opt_disable = result->status == Status::pass;
        }
    }
}

}  // namespace

Task<> gather_evidence(Executor& executor, std::vector<Row>& rows) {
    std::vector<Task<>> tasks;
    for (const auto& contract : executor.get_context().contracts) {
        std::map<Case, LabelledFindings> cases;
        for (Row& row : rows) {
            for (Finding& finding : row.kernel == contract->name() ? std::span(row.findings) : std::span<Finding>()) {
                cases[parse_case(*contract, finding.case_line)].emplace_back(
                    finding.from_detector ? finding.device : row.device, &finding);
            }
        }
        for (auto& [c, findings] : cases) {
            tasks.push_back(gather_case_evidence(executor, *contract, c, std::move(findings)));
        }
    }
    co_await wait_all(std::move(tasks));
}

}  // namespace clvet
