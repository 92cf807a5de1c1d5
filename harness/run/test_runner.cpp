#include "harness/run/test_runner.hpp"

#include "harness/contract/host_contract.hpp"
#include "harness/run/build_errors.hpp"
#include "harness/run/delegation.hpp"
#include "harness/run/replay.hpp"
#include "harness/run/triage.hpp"
#include "harness/support/interrupt.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

FailureLimiter make_limiter(const Contract& contract, const Baseline& baseline, const Device& device,
                            bool has_fallback) {
    return {contract,
            [&contract, &baseline, names = device.get_search_text()](const Case& c) {
                return baseline.find_fatal_entry(contract, c, names);
            },
            has_fallback};
}

/// The simulator's limits are those of a GPU, so the device may run what it skips. A few cases are not worth a build.
/// Results with a fault are kept, since the device may not show it.
bool should_rerun_on_device(const BatchResult& results) {
    const auto has_fault = [](const CaseRecord& record) { return !record.result.faults.empty(); };
    const auto is_skipped = [](const CaseRecord& record) { return record.result.skip.has_value(); };
    return 10 * std::ranges::count_if(results.records, is_skipped) > results.case_count &&
           std::ranges::none_of(results.records, has_fault);
}

}  // namespace

PlanSettings apply_case_count(const Contract& contract, PlanSettings settings) {
    if (const HostContract* const host_contract = contract.get_host_contract(); host_contract && !settings.cases) {
        settings.cases = ceil_div(
            host_contract->get_case_count() * std::array{1, 10, 100}.at(std::to_underlying(settings.tier)), 10);
    }
    return settings;
}

TestRunner::TestRunner(Executor& executor, const Baseline& baseline, const ResultBuilder& builder, RunSettings settings)
    : executor_(executor), baseline_(baseline), settings_(std::move(settings)) {
    const DeviceSelection& selection = settings_.selection;
    for (const auto& contract : executor.get_context().contracts) {
        runs_.push_back(
            {settings_.planner ? settings_.planner(*contract)
                               : make_plan(*contract, apply_case_count(*contract, settings_.plan),
                                           executor.get_context().generator, selection),
             ResultCollector(*contract, selection, baseline, builder),
             make_limiter(*contract, baseline, *selection.device, selection.simulator != nullptr),
             make_limiter(*contract, baseline,
                          selection.simulator != nullptr ? *selection.simulator : *selection.device, false)});
    }
    if (selection.is_default_device && selection.simulator != nullptr && selection.use_detectors &&
        !settings_.planner) {
        delegate_variants(runs_, settings_.plan.tier, *selection.device, executor.get_context().generator);
    }
    assign_shards(runs_, settings_.shard);
    for (KernelRun& run : runs_) {
        run.completed_counts.resize(run.plan.batches.size());
        for (std::size_t index = 0; index < run.plan.batches.size(); ++index) {
            if (const Batch& batch = run.plan.batches[index]; run.is_in_shard[index]) {
                run.collector.add_planned_batch(batch);
                remaining_counts_[&run.get_contract().source()] += batch.count;
                planned_count_ += batch.count;
            }
        }
    }
}

Task<std::vector<Row>> TestRunner::run_tests() {
    if (settings_.time_limit) {
        deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(*settings_.time_limit);
        const auto has_more_passes = [&](Index pass) {
            return pass < 2 || (!settings_.plan.cases && planned_count_ > 0);
        };
        for (Index pass = 0; has_more_passes(pass) && Clock::now() < deadline_ && !is_interrupted(); ++pass) {
            co_await run_schedule(Schedule::order_by_pass(runs_, pass));
        }
    } else {
        co_await run_schedule(Schedule::order_by_source(runs_));
    }
    std::vector<Task<>> tasks;
    while (!remaining_counts_.empty()) {
        tasks.push_back(finish_source(remaining_counts_.begin()->first));
    }
    co_await wait_all(std::move(tasks));
    std::vector<Row> rows;
    for (const KernelRun& run : runs_) {
        if (const auto row = rows_.find(&run); row != rows_.end()) {
            rows.push_back(std::move(row->second));
        }
    }
    co_return rows;
}

std::string TestRunner::format_progress() const {
    const std::string total = settings_.time_limit ? "" : format_text(" of {}", planned_count_);
    const std::string failures =
        failed_count_ == 0 ? "" : format_text("; {} failing, first in {}", failed_count_, first_failed_kernel_);
    return format_text("{}{} cases{}{}", completed_count_, total, failures,
                       completed_count_ == planned_count_ && failed_count_ > 0 ? "; shrinking" : "");
}

std::vector<Sample> TestRunner::list_samples(const std::string& kernel, const Finding& finding) const {
    const auto run =
        std::ranges::find(runs_, kernel, [](const KernelRun& other) { return other.get_contract().name(); });
    return run == runs_.end() ? std::vector<Sample>{}
                              : generate_samples(executor_.get_context().generator, *run, finding.fault.signature,
                                                 finding.common_kernel);
}

Task<> TestRunner::run_schedule(Schedule schedule) {
    // More chunks wait than there are workers, so that the pool can prefer those whose program a worker has built.
    std::vector<Task<>> tasks;
    const int task_count = 256 + 32 * executor_.get_job_count();
    tasks.reserve(task_count);
    for (int i = 0; i < task_count; ++i) {
        tasks.push_back(run_chunks(schedule));
    }
    co_await wait_all(std::move(tasks));
}

Task<> TestRunner::run_chunks(Schedule& schedule) {
    while (Clock::now() < deadline_ && !is_interrupted()) {
        const std::optional<Schedule::Chunk> chunk = schedule.take_chunk();
        if (!chunk) {
            break;
        }
        KernelRun& run = *chunk->run;
        const DeviceSelection& selection = settings_.selection;
        const auto run_on = [&](const Device& device) { return run_chunk(*chunk, device); };
        Batch batch = chunk->batch;
        Task<BatchResult> task = selection.run_with_fallback(selection.get_device(batch), run_on);
        BatchResult results = co_await task;
        if (batch.is_delegated && should_rerun_on_device(results)) {
            batch.is_delegated = false;
            Task<BatchResult> device_task = selection.run_with_fallback(*selection.device, run_on);
            results = co_await device_task;
        }
        BatchResult delegated = co_await delegate_skipped_cases(run, results);
        const bool is_in_shard = run.is_in_shard[chunk->batch_index];
        const auto add_results = [&](BatchResult& added) {
            run.completed_counts[chunk->batch_index] += added.case_count;
            completed_count_ += is_in_shard ? added.case_count : 0;
            failed_count_ += run.collector.add_results(batch, chunk->batch_index, std::move(added), is_in_shard);
        };
        add_results(results);
        if (delegated.case_count > 0) {
            batch.is_delegated = true;
            add_results(delegated);
        }
        const Source* const source = &run.get_contract().source();
        if (!settings_.time_limit && is_in_shard) {
            remaining_counts_.at(source) -= chunk->batch.count;
            if (remaining_counts_.at(source) == 0) {
                co_await finish_source(source);
            }
        }
    }
}

/// Moves to the simulator, which survives them, the cases that the device skipped after repeated fatal failures.
Task<BatchResult> TestRunner::delegate_skipped_cases(KernelRun& run, BatchResult& results) {
    const DeviceSelection& selection = settings_.selection;
    std::vector<Case> cases;
    std::vector<Index> indices;
    for (const CaseRecord& record : results.records) {
        if (is_established_skip(record) && selection.simulator != nullptr && results.device != selection.simulator) {
            cases.push_back(record.c);
            indices.push_back(record.index);
        }
    }
    if (cases.empty()) {
        co_return BatchResult{};
    }
    BatchControl control{.deadline = deadline_, .limiter = &run.simulator_limiter};
    BatchResult delegated = co_await executor_.run_cases(
        selection.make_target(run.get_contract(), *selection.simulator), std::move(cases), std::move(control));
    for (CaseRecord& record : delegated.records) {
        record.index = indices.at(record.index);
    }
    indices.resize(delegated.case_count);
    std::erase_if(results.records,
                  [&](const CaseRecord& record) { return std::ranges::binary_search(indices, record.index); });
    results.case_count -= delegated.case_count;
    delegated.note = "after repeated crashes, hangs or faults of the device, the simulator ran the cases like them";
    co_return delegated;
}

Task<BatchResult> TestRunner::run_chunk(const Schedule::Chunk& chunk, const Device& device) {
    KernelRun& run = *chunk.run;
    const Contract& contract = run.get_contract();
    Target target = settings_.selection.make_target(contract, device);
    // A test of the driver builds each variant as its host would.
    if (!device.has_detectors && chunk.batch.scale != Scale::tiny && !executor_.get_context().driver_defaults &&
        contract.get_host_contract() == nullptr) {
        const BuildGroups& groups = run.build_groups ? *run.build_groups : run.build_groups.emplace(contract, run.plan);
        target.options.build_group = groups.get_group(chunk.batch.variant);
    }
    const bool is_main_device = &device == settings_.selection.device;
    BatchControl control{.deadline = deadline_,
                         .limiter = is_main_device ? &run.device_limiter : &run.simulator_limiter};
    // A build fault is not yet a failure if the simulator may still build the variant.
    const bool has_fallback = is_main_device && settings_.selection.simulator != nullptr;
    control.on_fault = [this, &run, &device, has_fallback](const Case& c, const Fault& fault) {
        if (first_failed_kernel_.empty() && (!has_fallback || fault.signature.kind != Kind::build) &&
            run.collector.find_known_entry({&device, c, fault}) == nullptr) {
            first_failed_kernel_ = run.get_contract().name();
            if (on_first_failure) {
                on_first_failure(run.get_contract(), fault);
            }
        }
    };
    return executor_.run_batch(std::move(target), chunk.batch, std::move(control));
}

// Classes are learnt from all cases of a kernel. So a shard with a new failure also runs the other shards' cases of
// that kernel, and reports the same findings as an unsharded run. Tier full has too many builds to repeat.
Task<> TestRunner::run_other_shards(const std::vector<KernelRun*>& runs) {
    const auto has_new_failure = [](const KernelRun* run) {
        return std::ranges::any_of(run->collector.get_groups(),
                                   [](const auto& group) { return group.first.known_entry == nullptr; });
    };
    const bool has_build_error = std::ranges::any_of(runs, [](const KernelRun* run) {
        return run->collector.get_groups().contains({.signature = {Kind::build, ""}});
    });
    std::vector<KernelRun*> failed_runs;
    std::ranges::copy_if(runs, std::back_inserter(failed_runs), [&](const KernelRun* run) {
        return settings_.plan.tier != Tier::full && (has_build_error || has_new_failure(run));
    });
    co_await run_schedule(Schedule::order_other_shards(failed_runs));
}

Task<> TestRunner::finish_source(const Source* source) {
    remaining_counts_.erase(source);
    std::vector<KernelRun*> runs;
    std::vector<ResultCollector*> collectors;
    for (KernelRun& run : runs_) {
        if (&run.get_contract().source() == source) {
            runs.push_back(&run);
            collectors.push_back(&run.collector);
        }
    }
    co_await run_other_shards(runs);
    merge_build_errors(collectors);
    std::erase_if(runs, [](const KernelRun* run) { return !std::ranges::contains(run->is_in_shard, true); });
    std::vector<Task<>> tasks;
    tasks.reserve(runs.size());
    for (KernelRun* const run : runs) {
        tasks.push_back(finish_kernel(*run));
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
        Task<>& task = tasks[index];
        co_await task;
        if (on_row) {
            on_row(rows_.at(runs[index]));
        }
    }
}

Task<> TestRunner::finish_kernel(KernelRun& run) {
    ResultCollector& collector = run.collector;
    std::vector<Task<std::vector<Defect>>> tasks;
    for (const auto& [key, group] : collector.get_groups()) {
        if (key.known_entry == nullptr) {
            tasks.push_back(triage_failures(executor_, run, key.signature));
        }
    }
    for (auto& task : tasks) {
        const std::vector<Defect> defects = co_await task;
        for (const Defect& defect : defects) {
            Finding& finding = collector.add_finding(defect.failure, defect.case_count);
            finding.condition = defect.failure_class.format_condition(run.get_contract());
            finding.common_kernel = defect.common_kernel;
        }
    }
    for (const BaselineEntry& entry : baseline_.entries) {
        co_await report_known_entry(collector, entry);
    }
    rows_[&run] = collector.make_row(run.plan.variants_offered);
}

Task<> TestRunner::report_known_entry(ResultCollector& collector, const BaselineEntry& entry) {
    const Contract& contract = collector.get_contract();
    const auto group = collector.get_groups().find({.known_entry = &entry});
    const Index case_count = group == collector.get_groups().end() ? 0 : group->second.shard_count;
    std::optional<Failure> failure;
    if (case_count > 0) {
        failure = collector.find_smallest_failure(group->second).second;
    }
    Case witness = entry.witness;
    const auto& precision = settings_.plan.precision;
    if (entry.witness_kernel == contract.name() &&
        contract.complete(witness, executor_.get_context().generator.domain) &&
        (!precision || precision == Contract::precision_of(witness))) {
        const WitnessResult result = co_await run_witness(executor_, settings_.selection, contract, entry);
        failure = result.failure ? result.failure : failure;
        if (result.is_fixed) {
            collector.add_fixed_entry(entry);
        }
    }
    if (failure) {
        Finding& finding = collector.add_finding(*failure, case_count);
        // An earlier entry may cover the witness too.
        finding.reason = entry.reason;
    }
}

}  // namespace clvet
