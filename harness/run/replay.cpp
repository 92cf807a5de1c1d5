#include "harness/run/replay.hpp"

namespace clvet {
namespace {

/// Runs a case on the device or its fallback, and then on the detector unless that was the fallback.
Task<std::vector<BatchResult>> run_on_selection(const DeviceSelection& selection,
                                                std::function<Task<BatchResult>(const Device&)> run) {
    std::vector<BatchResult> results;
    results.push_back(co_await selection.run_with_fallback(*selection.device, run));
    if (const Device* const detector = selection.get_detector(); detector != nullptr && detector != results[0].device) {
        results.push_back(co_await run(*detector));
    }
    co_return results;
}

}  // namespace

Task<Row> replay_case(Executor& executor, DeviceSelection selection, const Baseline& baseline,
                      const ResultBuilder& builder, const Contract& contract, Case c, ExecutionOptions options) {
    Task<std::vector<BatchResult>> task = run_on_selection(selection, [&](const Device& device) {
        return executor.run_case(
            selection.make_target(contract, device, &device == selection.device ? options : ExecutionOptions{}), c);
    });
    std::vector<BatchResult> results = co_await task;
    ResultCollector collector(contract, selection, baseline, builder);
    const Batch batch{.variant = contract.variant_of(c), .count = 1};
    collector.add_planned_batch(batch);
    collector.add_results(batch, 0, std::move(results.front()));
    if (results.size() > 1) {
        collector.add_detector_rerun(batch.variant, 1, std::move(results.back()));
    }
    for (const auto& [key, group] : collector.get_groups()) {
        collector.add_finding(collector.find_smallest_failure(group).second, 1);
    }
    co_return collector.make_row(1);
}

Task<WitnessResult> run_witness(Executor& executor, DeviceSelection selection, const Contract& contract,
                                const BaselineEntry& entry) {
    Task<std::vector<BatchResult>> task = run_on_selection(selection, [&](const Device& device) {
        const std::size_t run_count = device.get_search_text().contains(entry.device) ? 1 : 0;
        return executor.run_cases(selection.make_target(contract, device), std::vector(run_count, entry.witness));
    });
    const std::vector<BatchResult> results = co_await task;
    bool has_passed = results.front().case_count > 0 && !std::ranges::contains(entry.kinds, Kind::flaky);
    bool is_fully_checked = std::ranges::none_of(entry.kinds, is_detector_kind) || !entry.device.empty();
    for (const BatchResult& result : results) {
        const Device& device = *result.device;
        is_fully_checked = is_fully_checked || (&device == selection.get_detector() && result.case_count > 0);
        has_passed = has_passed && (result.records.empty() || !result.records.front().result.skip);
        for (const Fault& fault :
             result.records.empty() ? std::vector<Fault>{} : result.records.front().result.faults) {
            if (entry.matches_fault(fault, device.get_search_text(), device.has_detectors)) {
                co_return WitnessResult{Failure{&device, entry.witness, fault}};
            }
            has_passed = has_passed && !is_fatal_kind(fault.signature.kind);
        }
    }
    co_return WitnessResult{std::nullopt, has_passed && is_fully_checked};
}

}  // namespace clvet
