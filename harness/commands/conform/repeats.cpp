#include "harness/commands/conform/repeats.hpp"

#include "harness/run/shrink.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

constexpr Index planned_cases_per_repeat = 6;
constexpr std::size_t other_local_size_count = 2;
constexpr int max_local_size_attempts = 60;
constexpr std::array<Index, 9> local_extents{1, 2, 3, 4, 5, 8, 16, 32, 64};

bool differs_in_local_size_only(const KernelContract& contract, const Case& a, const Case& b) {
    const Launch first = contract.launch(a);
    const Launch second = contract.launch(b);
    const auto get_size = [](const Argument& argument) { return argument.is_memory() ? argument.layout.size : 0; };
    return contract.variant_of(a) == contract.variant_of(b) && !std::ranges::equal(first.local, second.local) &&
           std::ranges::equal(first.global, second.global) &&
           std::ranges::equal(first.arguments, second.arguments, {}, get_size, get_size);
}

/// A contract does not name the parameters that set the local size, so they are identified by their effect.
std::set<std::size_t> find_local_size_slots(const KernelContract& contract, const std::vector<Case>& cases,
                                            Domain domain) {
    std::set<std::size_t> slots;
    for (const Case& c : cases) {
        for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
            for (const Index extent : {1, 2, 3}) {
                Case other = c;
                other.values[slot] = extent;
                if (!contract.fields()[slot].derived && !contract.fields()[slot].option && !slots.contains(slot) &&
                    contract.complete(other, domain) && differs_in_local_size_only(contract, c, other)) {
                    slots.insert(slot);
                }
            }
        }
    }
    return slots;
}

class RepeatRunner {
public:
    RepeatRunner(Executor& executor, const Baseline& baseline, const ResultBuilder& builder, const KernelRun& run)
        : executor_(executor),
          generator_(executor.get_context().generator),
          run_(run),
          contract_(run.get_contract()),
          target_{&contract_, run.collector.get_selection().device},
          collector_(contract_, run.collector.get_selection(), baseline, builder),
          limiter_(run.device_limiter) {}

    Task<> run_repeats(Row& row) {
        std::vector<Task<>> tasks;
        for (std::size_t index = 0; index < run_.plan.batches.size(); ++index) {
            if (run_.is_in_shard[index] && run_.plan.batches[index].scale == Scale::usual) {
                tasks.push_back(repeat_batch(index));
            }
        }
        co_await wait_all(std::move(tasks));
        for (const auto& [key, group] : collector_.get_groups()) {
            Failure failure = collector_.find_smallest_failure(group).second;
            const bool is_known = key.known_entry != nullptr;
            const bool needs_busy_queue = key.signature.kind == Kind::flaky;
            if (std::ranges::any_of(row.findings, [&](const Finding& planned) {
                    return planned.fault.signature == failure.fault.signature && planned.known == is_known;
                })) {
                continue;
            }
            if (!is_known && !needs_busy_queue && !executor_.is_device_fault(target_, key.signature.kind)) {
                failure = co_await minimise_failure(failure);
            }
            Finding& finding = row.findings.emplace_back(collector_.add_finding(failure, group.total_count));
            finding.replay += needs_busy_queue ? " --busy-queue" : "";
            finding.from_repeat = true;
        }
        row.repeats = repeat_count_;
        row.drop_redundant_repeats();
    }

private:
    [[nodiscard]] std::vector<Case> vary_local_sizes(const Batch& batch, const std::vector<Case>& cases) const {
        const KernelContract* const kernel = contract_.get_kernel();
        if (kernel == nullptr || cases.empty()) {
            return {};
        }
        std::vector<Case> probes(6);
        for (Index index = 0; Case& probe : probes) {
            probe = generator_.draw_case(contract_, batch, index++).value_or(cases.front());
        }
        const std::set<std::size_t> slots = find_local_size_slots(*kernel, probes, generator_.domain);
        std::vector<Case> varied;
        for (const Case& c : cases) {
            std::set<Case> others;
            SplitMix64 random{generator_.seed, c.data.seed};
            for (int attempt = 0; attempt < max_local_size_attempts && others.size() < other_local_size_count;
                 ++attempt) {
                Case other = c;
                for (const std::size_t slot : slots) {
                    other.values[slot] = local_extents.at(random.between(0, std::ssize(local_extents) - 1));
                }
                // Most GPUs allow at most 256 work-items in a group.
                if (kernel->complete(other, generator_.domain) && differs_in_local_size_only(*kernel, c, other) &&
                    count_elements(kernel->launch(other).local) <= 256) {
                    others.insert(other);
                }
            }
            varied.insert(varied.end(), others.begin(), others.end());
        }
        return varied;
    }

    /// Collects the failures of these cases, and returns the cases that pass.
    Task<std::vector<Case>> run_cases(std::size_t batch_index, std::vector<Case> cases, bool use_busy_queue) {
        Target target = target_;
        target.options.busy_queue = use_busy_queue;
        BatchControl control{.limiter = &limiter_};
        const BatchResult results = co_await executor_.run_cases(std::move(target), cases, std::move(control));
        cases.resize(results.case_count);
        for (const CaseRecord& record : results.records) {
            if (!record.result.has_passed()) {
                std::erase(cases, record.c);
            }
            for (const Fault& fault : record.result.faults) {
                Failure failure{target_.device, record.c, fault};
                if (use_busy_queue && collector_.find_known_entry(failure) == nullptr) {
                    failure.fault = Executor::make_flaky_fault(fault, "on a busy queue, but not on an idle one");
                }
                collector_.add_failure({2 * record.index + use_busy_queue, batch_index}, failure,
                                       FailureOrigin::device);
            }
        }
        repeat_count_ += results.case_count;
        co_return cases;
    }

    Task<> repeat_batch(std::size_t batch_index) {
        const Batch& batch = run_.plan.batches[batch_index];
        std::vector<Case> cases;
        for (Index index = 0; index < ceil_div(run_.completed_counts[batch_index], planned_cases_per_repeat); ++index) {
            const std::optional<Case> c = generator_.draw_case(contract_, batch, index);
            if (c && run_.collector.has_passed({index, batch_index})) {
                cases.push_back(*c);
            }
        }
        const std::vector<Case> varied = co_await run_cases(batch_index, vary_local_sizes(batch, cases), false);
        // A device with detectors runs one launch at a time, so other work only costs time there.
        if (!target_.device->has_detectors) {
            cases.insert(cases.end(), varied.begin(), varied.end());
            co_await run_cases(batch_index, std::move(cases), true);
        }
    }

    Task<Failure> minimise_failure(Failure original) {
        const CaseFilter is_new = [&](const Case& c) {
            return collector_.find_known_entry({original.device, c, original.fault}) == nullptr;
        };
        Failure failure = co_await shrink_failure(executor_, target_, original, is_new);
        const Confirmation confirmation = co_await executor_.confirm_failure(target_, failure.c, failure.fault);
        failure.fault = confirmation.fault;
        co_return failure;
    }

    Executor& executor_;
    const CaseGenerator& generator_;
    const KernelRun& run_;
    const Contract& contract_;
    Target target_;
    ResultCollector collector_;
    FailureLimiter limiter_;
    Index repeat_count_ = 0;
};

}  // namespace

Task<> repeat_cases(Executor& executor, const Baseline& baseline, const ResultBuilder& builder, const KernelRun& run,
                    Row& row) {
    RepeatRunner runner(executor, baseline, builder, run);
    co_await runner.run_repeats(row);
}

}  // namespace clvet
