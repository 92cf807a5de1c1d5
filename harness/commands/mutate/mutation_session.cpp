#include "harness/commands/mutate/mutation_session.hpp"

#include <algorithm>

#include "harness/support/interrupt.hpp"
#include "harness/support/text.hpp"

namespace clvet {

MutationSession::MutationSession(Executor& executor, const DeviceSelection& selection, const Baseline& baseline,
                                 Clock::time_point deadline)
    : executor_(executor), selection_(selection), builder_{executor.get_context()}, deadline_(deadline) {
    for (const auto& contract : executor.get_context().contracts) {
        collectors_.try_emplace(contract.get(), *contract, selection, baseline, builder_);
    }
}

bool MutationSession::is_stopped() const { return is_interrupted() || is_device_disabled_ || Clock::now() > deadline_; }

Target MutationSession::make_target(const PlannedBatch& planned, const std::string& source_text) const {
    return selection_.make_target(*planned.contract, selection_.get_device(planned.batch),
                                  {.source_text = source_text});
}

Task<BatchResult> MutationSession::run_with_fallback(Target& target, std::optional<Kind> stop_kind,
                                                     std::function<Task<BatchResult>(Target, BatchControl)> run) {
    const auto run_on_device = [&](const Device& device) {
        // With detectors, confirming a hang takes long, and is wasted if the control hangs too.
        return run(selection_.make_target(*target.contract, device, {.source_text = target.options.source_text}),
                   {.stop_signature = stop_kind.transform([](Kind kind) { return FailureSignature{kind, ""}; }),
                    .deadline = deadline_,
                    .timeout_level = device.has_detectors ? TimeoutLevel::brief : TimeoutLevel::normal});
    };
    BatchResult result = co_await selection_.run_with_fallback(*target.device, run_on_device);
    target = selection_.make_target(*target.contract, *result.device, {.source_text = target.options.source_text});
    for (const CaseRecord& record : result.records) {
        is_device_disabled_ |= record.result.skip && record.result.skip->reason == SkipReason::device_disabled;
    }
    co_return result;
}

Task<BatchResult> MutationSession::run_batch(Target& target, Batch batch, Kind stop_kind) {
    return run_with_fallback(target, stop_kind, [this, batch](Target selected, BatchControl control) {
        return executor_.run_batch(std::move(selected), batch, std::move(control));
    });
}

Task<BatchResult> MutationSession::run_cases(Target& target, std::vector<Case> cases, std::optional<Kind> stop_kind) {
    return run_with_fallback(target, stop_kind,
                             [this, cases = std::move(cases)](Target selected, BatchControl control) {
                                 return executor_.run_cases(std::move(selected), cases, std::move(control));
                             });
}

Task<CaseResult> MutationSession::run_control(Target target, Case c) {
    const std::tuple key{target.contract, target.device, c};
    if (!controls_.contains(key)) {
        target.options.source_text.reset();
        BatchResult control = co_await run_cases(target, std::vector(1, c));
        controls_[key] = control.records.empty() ? CaseResult{} : std::move(control.records.front().result);
    }
    co_return controls_.at(key);
}

Task<bool> MutationSession::is_control_quick(Target target, Case c) {
    // A quarter, and a two-hundredth, of the shortest timeout on a device with detectors.
    constexpr std::chrono::milliseconds max_first_run_time{250};
    constexpr std::chrono::milliseconds max_second_run_time{5};
    // These are wall times, so load can only make an attempt fail.
    constexpr int max_attempts = 3;
    for (int attempt = 0; attempt < max_attempts; ++attempt) {
        // The added kernel makes the program new to every compile cache, as the mutant was.
        target.options.source_text =
            format_text("{}\n\n__kernel void clvet_control_{}(void) {{}}\n", target.contract->source().text,
                        Clock::now().time_since_epoch().count());
        const BatchResult first = co_await run_cases(target, std::vector(1, c));
        const BatchResult second = co_await run_cases(target, std::vector(1, c));
        if (second.coverage.launched_cases > 0 && first.elapsed <= max_first_run_time &&
            second.elapsed <= max_second_run_time) {
            co_return true;
        }
    }
    co_return false;
}

bool MutationSession::is_known_fault(const Target& target, const Case& c, const Fault& fault) const {
    return collectors_.at(target.contract).find_known_entry({target.device, c, fault}) != nullptr;
}

bool MutationSession::has_new_fault(const Target& target, const Case& c, const CaseResult& result) const {
    return !std::ranges::all_of(result.faults, [&](const Fault& fault) { return is_known_fault(target, c, fault); });
}

bool MutationSession::is_masked(const Target& target, const Case& c) const {
    return collectors_.at(target.contract).masks_value_checks(c);
}

Batch make_chunk(Batch batch, Index first) {
    constexpr Index max_chunk_size = 500;
    batch.count = std::min({batch.count - first, (batch.needs_detectors ? 1 : 3) * first + 1, max_chunk_size});
    batch.first += first;
    return batch;
}

}  // namespace clvet
