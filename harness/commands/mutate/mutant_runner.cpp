#include "harness/commands/mutate/mutant_runner.hpp"

#include <algorithm>

#include "harness/commands/mutate/code_comparer.hpp"
#include "harness/commands/mutate/coverage_probe.hpp"
#include "harness/source/fusion.hpp"
#include "harness/support/interrupt.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

class MutantRunner {
public:
    MutantRunner(std::span<MutantResult> results, MutationSession& session, std::optional<double> tolerance)
        : pending_(results), session_(session), tolerance_(tolerance), prober_(session) {}

    /// Takes mutants from the queue, one at a time.
    Task<> run_pending_mutants() {
        while (!pending_.empty() && !session_.is_stopped()) {
            MutantResult& result = pending_.front();
            pending_ = pending_.subspan(1);
            if (result.status == MutantStatus::undecided) {
                const auto start = Clock::now();
                result.status = co_await decide_status(result);
                result.seconds = std::chrono::duration<double>(Clock::now() - start).count();
            }
        }
    }

private:
    [[nodiscard]] bool is_decided(const MutantResult& result) const {
        return result.status == MutantStatus::does_not_compile ||
               (result.killed_by && (result.is_killed_by_tolerance || !tolerance_));
    }

    Task<MutantStatus> decide_status(MutantResult& result) {
        const Mutant& mutant = result.mutant;
        const std::string text = mutant.mutation.edit.apply_to(mutant.origin->source->text);
        const auto all_batches = sort_batches_by_priority(mutant);
        auto batches = all_batches;
        const auto needs_detectors = [](const PlannedBatch* planned) { return planned->batch.needs_detectors; };
        if (result.skips_device && std::ranges::any_of(batches, needs_detectors)) {
            std::erase_if(batches, std::not_fn(needs_detectors));
        }
        std::optional<StatementCoverage> coverage;
        for (const PlannedBatch* planned : batches) {
            if (is_decided(result) || session_.is_stopped() || coverage == StatementCoverage::not_executed) {
                break;
            }
            co_await run_batch(result, session_.make_target(*planned, text), planned->batch);
            // The tests that exclude a mutant cost more than its first batches, and less than all of them.
            const bool is_due = planned->batch.scale != Scale::tiny || planned == batches.back();
            if (is_due && !coverage && !result.killed_by && !is_decided(result)) {
                if (has_same_code(mutant, text, all_batches)) {
                    co_return MutantStatus::same_code;
                }
                coverage = co_await prober_.measure_coverage(mutant, all_batches);
            }
        }
        if (result.killed_by) {
            co_return MutantStatus::killed;
        }
        if (is_decided(result) || session_.is_stopped()) {
            co_return result.status;
        }
        if (coverage == StatementCoverage::not_executed) {
            co_return MutantStatus::not_executed;
        }
        co_return coverage == StatementCoverage::only_in_known_defect ? MutantStatus::only_in_known_defect
                                                                      : MutantStatus::survived;
    }

    bool has_same_code(const Mutant& mutant, const std::string& text, std::span<const PlannedBatch* const> batches) {
        const Source& source = *mutant.origin->source;
        const VariantFuser fuser(source.text);
        std::set<std::pair<std::string, std::string>> builds;
        std::vector<Program> programs;
        for (const PlannedBatch* planned : batches) {
            Program program = fuser.remove_unused_macros(planned->contract->program(planned->batch.variant));
            if (builds.emplace(program.options, program.preamble).second) {
                programs.push_back(mutant.origin->add_extension_macros(std::move(program)));
            }
        }
        // Most mutants differ in the first program. The others are compiled in parallel, since the workers wait.
        std::span<const Program> remaining = programs;
        for (std::size_t count = 1; !remaining.empty(); count = session_.get_executor().get_job_count()) {
            count = std::min(count, remaining.size());
            if (session_.is_stopped() || !comparer_.has_same_code(source, text, remaining.first(count))) {
                return false;
            }
            remaining = remaining.subspan(count);
        }
        return true;
    }

    Task<> run_batch(MutantResult& result, Target target, Batch batch) {
        for (Index first = 0; first < batch.count && !is_decided(result) && !session_.is_stopped();) {
            const BatchResult chunk = co_await session_.run_batch(target, make_chunk(batch, first), Kind::hang);
            first += chunk.case_count;
            result.case_count += chunk.case_count;
            result.variants_run.emplace(target.contract, batch.variant);
            for (const CaseRecord& record : chunk.records) {
                for (const Fault& fault : record.result.faults) {
                    co_await record_failure(result, target, record.c, fault);
                }
            }
        }
    }

    Task<> record_failure(MutantResult& result, const Target& target, const Case& c, const Fault& fault) {
        const Kind kind = fault.signature.kind;
        const bool exceeds_tolerance = tolerance_ && (is_fatal_kind(kind) || fault.relative_error > *tolerance_);
        if (is_decided(result) || (result.killed_by && !exceeds_tolerance) ||
            session_.is_known_fault(target, c, fault)) {
            co_return;
        }
        const CaseResult control = co_await session_.run_control(target, c);
        if (control.skip || session_.has_new_fault(target, c, control) ||
            control.find_fault(fault.signature) != nullptr || session_.is_stopped()) {
            co_return;
        }
        if (kind == Kind::build) {
            result.status = MutantStatus::does_not_compile;
            co_return;
        }
        // On a real device an earlier mutant may have corrupted the worker, and the executor has confirmed a hang.
        // With detectors, only a timeout needs confirmation, unless the control is far from it.
        bool needs_confirmation = !target.device->has_detectors && kind != Kind::hang;
        if (target.device->has_detectors && kind == Kind::hang) {
            needs_confirmation = !co_await session_.is_control_quick(target, c);
        }
        if (needs_confirmation) {
            const Confirmation confirmation = co_await session_.get_executor().confirm_failure(target, c, fault);
            if (!confirmation.is_reproduced || is_interrupted()) {
                co_return;
            }
        }
        if (!result.killed_by) {
            result.killed_by = kind;
            result.contract = target.contract;
        }
        result.is_killed_by_tolerance = exceeds_tolerance;
    }

    std::span<MutantResult> pending_;
    MutationSession& session_;
    std::optional<double> tolerance_;
    CoverageProber prober_;
    CodeComparer comparer_;
};

}  // namespace

std::vector<const PlannedBatch*> sort_batches_by_priority(const Mutant& mutant) {
    // Tiny batches cover every variant, and the others reach large shapes, so they alternate. The simulator goes first,
    // since it builds much faster than a driver. Adjacent variants are similar, so they are shuffled.
    constexpr Index tiny_cases_per_turn = 24;
    std::vector<const PlannedBatch*> batches = mutant.list_batches();
    std::ranges::sort(batches, {}, [&](const PlannedBatch* planned) {
        const std::uint64_t index = planned - mutant.origin->batches.data();
        const Batch& batch = planned->batch;
        return std::tuple(batch.scale != Scale::tiny, !batch.needs_detectors, batch.scale, SplitMix64{index}.next());
    });
    const auto tiny_end = std::ranges::partition_point(
        batches, [](const PlannedBatch* planned) { return planned->batch.scale == Scale::tiny; });
    std::vector<const PlannedBatch*> sorted;
    for (auto tiny = batches.begin(), large = tiny_end; sorted.size() < batches.size();) {
        for (Index case_count = 0; tiny != tiny_end && case_count < tiny_cases_per_turn; ++tiny) {
            case_count += sorted.emplace_back(*tiny)->batch.count;
        }
        if (large != batches.end()) {
            sorted.push_back(*large++);
        }
    }
    return sorted;
}

void run_mutants(std::span<MutantResult> results, MutationSession& session, std::optional<double> tolerance) {
    MutantRunner runner(results, session, tolerance);
    std::vector<Task<>> tasks;
    while (std::ssize(tasks) < session.get_executor().get_job_count()) {
        tasks.push_back(runner.run_pending_mutants());
    }
    session.get_executor().wait_for(wait_all(std::move(tasks)));
}

}  // namespace clvet
