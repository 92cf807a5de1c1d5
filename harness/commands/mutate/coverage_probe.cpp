#include "harness/commands/mutate/coverage_probe.hpp"

#include <algorithm>

namespace clvet {
namespace {

/// A statement counts as not executed only after this many times the planned cases.
constexpr Index probe_case_factor = 3;

}  // namespace

Task<StatementCoverage> CoverageProber::measure_coverage(const Mutant& mutant,
                                                         std::vector<const PlannedBatch*> batches) {
    const std::pair key{mutant.mutation.probe.begin, batches};
    if (!results_.contains(key)) {
        const std::string text = mutant.mutation.probe.apply_to(mutant.origin->source->text);
        auto coverage = StatementCoverage::not_executed;
        for (std::size_t i = 0; i < batches.size() && coverage != StatementCoverage::executed; ++i) {
            coverage = co_await probe_batch(session_.make_target(*batches[i], text), batches[i]->batch, coverage);
        }
        results_[key] = coverage;
    }
    co_return results_.at(key);
}

Task<StatementCoverage> CoverageProber::probe_batch(Target target, Batch batch, StatementCoverage coverage) {
    // The probe would be a device fault on a GPU.
    if (!target.device->tolerates_faults) {
        co_return StatementCoverage::executed;
    }
    const CaseGenerator& generator = session_.get_executor().get_context().generator;
    batch.count *= batch.scale == Scale::usual ? probe_case_factor : 1;
    for (Index first = 0; first < batch.count && !session_.is_stopped();) {
        const Batch chunk = make_chunk(batch, first);
        first += chunk.count;
        std::vector<Case> cases;
        for (Index index = 0; index < chunk.count; ++index) {
            if (const auto c = generator.draw_case(*target.contract, chunk, index)) {
                cases.push_back(*c);
            }
        }
        while (!cases.empty() && !session_.is_stopped()) {
            // Each case that executes the probe costs a worker, so those that cannot change the result are dropped.
            if (coverage != StatementCoverage::not_executed) {
                cases = co_await remove_defective_cases(target, std::move(cases));
            }
            const BatchResult result = co_await session_.run_cases(target, cases, Kind::crash);
            cases.erase(cases.begin(), cases.begin() + result.case_count);
            for (const CaseRecord& record : result.records) {
                const StatementCoverage case_coverage = co_await classify_record(target, record);
                coverage = std::max(coverage, case_coverage);
                if (coverage == StatementCoverage::executed) {
                    co_return coverage;
                }
            }
        }
    }
    co_return coverage;
}

Task<std::vector<Case>> CoverageProber::remove_defective_cases(Target target, std::vector<Case> cases) {
    std::erase_if(cases, [&](const Case& c) { return session_.is_masked(target, c); });
    target.options.source_text.reset();
    const BatchResult controls = co_await session_.run_cases(target, cases);
    for (const CaseRecord& record : controls.records) {
        if (!record.result.faults.empty()) {
            std::erase(cases, record.c);
        }
    }
    co_return cases;
}

Task<StatementCoverage> CoverageProber::classify_record(Target target, CaseRecord record) {
    using enum StatementCoverage;
    const auto& [index, c, result] = record;
    if (result.faults.empty()) {
        // A case that clvet could not run is no evidence that the statement is dead.
        co_return result.skip&& result.skip->reason == SkipReason::detector_failure ? executed : not_executed;
    }
    const CaseResult control = co_await session_.run_control(target, c);
    const bool matches_control = std::ranges::all_of(
        result.faults, [&](const Fault& fault) { return control.find_fault(fault.signature) != nullptr; });
    if (result.find_fault({Kind::build, ""}) != nullptr) {
        // Nor is a probe that does not compile, as within an expression.
        co_return matches_control ? only_in_known_defect : executed;
    }
    if (session_.has_new_fault(target, c, control)) {
        co_return only_in_known_defect;
    }
    if (matches_control) {
        co_return not_executed;
    }
    co_return !control.faults.empty() || session_.is_masked(target, c) ? only_in_known_defect : executed;
}

}  // namespace clvet
