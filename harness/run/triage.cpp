#include "harness/run/triage.hpp"

#include <ranges>

#include "harness/run/shrink.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

constexpr std::size_t max_class_count = 12;
constexpr Index max_sample_count = 8000;
/// Each successful shrinking step of a device fault is one more fault.
constexpr int max_device_fault_steps = 4;

class FailureTriage {
public:
    FailureTriage(Executor& executor, const KernelRun& run, FailureSignature signature)
        : executor_(executor),
          run_(run),
          contract_(run.get_contract()),
          selection_(run.collector.get_selection()),
          signature_(std::move(signature)) {}

    Task<std::vector<Defect>> find_defects() {
        const CaseGenerator& generator = executor_.get_context().generator;
        std::vector<const FailureGroup::Entry*> remaining = sort_by_priority();
        std::vector<Sample> samples = generate_samples(generator, run_, signature_);
        std::erase_if(samples, [&](const Sample& sample) { return run_.collector.masks_value_checks(sample.c); });
        while (!remaining.empty()) {
            Defect defect{.failure = co_await minimise_failure(remaining.front()->second), .failure_class = {}};
            // A class with no condition contains all remaining failures.
            if (defect.failure.fault.signature == signature_ && defects_.size() + 1 < max_class_count &&
                !is_interrupted()) {
                defect.failure_class = learn_failure_class(contract_, defect.failure.c, generator.domain, samples);
            }
            std::vector<CaseKey> member_keys;
            std::erase_if(remaining, [&](const FailureGroup::Entry* entry) {
                const bool is_member = defect.failure_class.contains(entry->second.c);
                defect.case_count += is_member && run_.collector.is_in_shard(entry->first);
                if (is_member) {
                    member_keys.push_back(entry->first);
                }
                return is_member;
            });
            defect.common_kernel = run_.collector.get_launch_index().find_common_kernel(member_keys, signature_);
            std::erase_if(samples, [&](const Sample& sample) { return defect.failure_class.contains(sample.c); });
            defects_.push_back(std::move(defect));
        }
        std::erase_if(defects_, [](const Defect& defect) { return defect.case_count == 0; });
        co_return std::move(defects_);
    }

private:
    /// The detectors see every invalid access and give source lines. For other kinds the main device is faster.
    [[nodiscard]] const Device& get_preferred_device() const {
        const Device* const detector = selection_.get_detector();
        return is_detector_kind(signature_.kind) && detector != nullptr ? *detector : *selection_.device;
    }

    [[nodiscard]] std::vector<const FailureGroup::Entry*> sort_by_priority() const {
        std::multimap<std::tuple<bool, Case, double>, const FailureGroup::Entry*> ranked;
        for (const auto& entry : run_.collector.get_groups().at({.signature = signature_}).stored) {
            const Failure& failure = entry.second;
            ranked.emplace(std::tuple(failure.device != &get_preferred_device(), contract_.variant_of(failure.c),
                                      contract_.problem(failure.c).estimate_work()),
                           &entry);
        }
        const auto entries = std::views::values(ranked);
        return {entries.begin(), entries.end()};
    }

    [[nodiscard]] Target make_target(const Failure& failure) const {
        return selection_.make_target(contract_, *failure.device);
    }

    Task<Failure> minimise_failure(Failure original) {
        const CaseFilter is_allowed = [this, original](const Case& c) {
            return run_.collector.find_known_entry({original.device, c, original.fault}) == nullptr &&
                   std::ranges::none_of(defects_,
                                        [&](const Defect& defect) { return defect.failure_class.contains(c); });
        };
        if (executor_.is_device_fault(make_target(original), signature_.kind)) {
            co_return co_await shrink_failure(executor_, make_target(original), original, is_allowed,
                                              defects_.empty() ? max_device_fault_steps : 0);
        }
        Failure failure = co_await move_to_device(original, get_preferred_device());
        failure = co_await shrink_quickly(failure, is_allowed);
        // A smaller case, as in another precision, may fail there too.
        if (Failure moved = co_await move_to_device(failure, get_preferred_device()); moved.device != failure.device) {
            failure = co_await shrink_quickly(moved, is_allowed);
        }
        // A smaller case may have the same signature from a known defect, which must not stand for the new one.
        if (run_.collector.find_known_entry(failure) != nullptr) {
            failure = original;
        }
        Confirmation confirmation = co_await executor_.confirm_failure(make_target(failure), failure.c, failure.fault);
        if (!confirmation.is_reproduced && failure.c != original.c) {
            failure = original;
            confirmation = co_await executor_.confirm_failure(make_target(failure), failure.c, failure.fault);
        }
        failure.fault = std::move(confirmation.fault);
        co_return failure;
    }

    /// Where the simulator has the failure too, it tries the other variants, since it builds them far sooner.
    Task<Failure> shrink_quickly(Failure failure, CaseFilter is_allowed) {
        const Device& device = *failure.device;
        const bool is_portable = !is_fatal_kind(signature_.kind) || signature_.kind == Kind::build;
        if (selection_.simulator != nullptr && &device != selection_.simulator && is_portable) {
            if (Failure moved = co_await move_to_device(failure, *selection_.simulator); moved.device != &device) {
                const Failure shrunk = co_await shrink_failure(executor_, make_target(moved), moved, is_allowed);
                if (moved = co_await move_to_device(shrunk, device); moved.device == &device) {
                    const CaseFilter has_same_variant = [&, variant = contract_.variant_of(shrunk.c)](const Case& c) {
                        return contract_.variant_of(c) == variant && is_allowed(c);
                    };
                    failure = co_await shrink_failure(executor_, make_target(moved), moved, has_same_variant);
                    failure.is_minimal = failure.is_minimal && shrunk.is_minimal;
                    co_return failure;
                }
            }
        }
        co_return co_await shrink_failure(executor_, make_target(failure), failure, is_allowed);
    }

    /// Returns the same failure on `device`, if it occurs there and is not known.
    Task<Failure> move_to_device(Failure failure, const Device& device) {
        Failure moved{&device, failure.c, {}};
        if (moved.device == failure.device) {
            co_return failure;
        }
        const BatchResult results = co_await executor_.run_cases(make_target(moved), std::vector(1, failure.c));
        const Fault* const fault = results.records.empty() ? nullptr : results.records[0].result.find_fault(signature_);
        if (fault == nullptr) {
            co_return failure;
        }
        moved.fault = *fault;
        co_return run_.collector.find_known_entry(moved) == nullptr ? moved : failure;
    }

    Executor& executor_;
    const KernelRun& run_;
    const Contract& contract_;
    const DeviceSelection& selection_;
    FailureSignature signature_;
    std::vector<Defect> defects_;
};

}  // namespace

std::vector<Sample> generate_samples(const CaseGenerator& generator, const KernelRun& run,
                                     const FailureSignature& signature, const std::string& launched_kernel) {
    std::set<CaseKey> failed_keys;
    bool is_from_detector = false;
    for (const auto& [group_key, group] : run.collector.get_groups()) {
        for (const auto& [key, failure] : group.stored) {
            if (failure.fault.signature == signature) {
                failed_keys.insert(key);
                is_from_detector = is_from_detector || (run.plan.batches[key.batch].needs_detectors &&
                                                        is_detector_kind(signature.kind) && !group_key.known_entry);
            }
        }
    }
    const auto group = run.collector.get_groups().find({.signature = signature});
    const Index max_batch_count = ceil_div(max_sample_count, std::max<Index>(std::ssize(run.plan.batches), 1));
    std::vector<Sample> samples;
    for (std::size_t batch_index = 0; batch_index < run.plan.batches.size(); ++batch_index) {
        const Batch& batch = run.plan.batches[batch_index];
        const Index count = is_from_detector && !batch.needs_detectors ? 0 : run.completed_counts[batch_index];
        for (CaseKey key{0, batch_index}; key.index < std::min(count, max_batch_count); ++key.index) {
            const bool has_failed = failed_keys.contains(key);
            const bool is_stored = group == run.collector.get_groups().end() || group->second.covers_key(key);
            const bool has_kernel =
                launched_kernel.empty() || run.collector.get_launch_index().has_launched(key, launched_kernel);
            if (is_stored && has_kernel && (has_failed || run.collector.is_conclusive(key))) {
                if (const auto c = generator.draw_case(run.get_contract(), batch, key.index)) {
                    samples.push_back({*c, has_failed});
                }
            }
        }
    }
    return samples;
}

Task<std::vector<Defect>> triage_failures(Executor& executor, const KernelRun& run, FailureSignature signature) {
    FailureTriage triage(executor, run, std::move(signature));
    co_return co_await triage.find_defects();
}

}  // namespace clvet
