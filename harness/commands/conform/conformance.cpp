#include "harness/commands/conform/conformance.hpp"

#include "harness/commands/conform/evidence.hpp"
#include "harness/commands/conform/repeats.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// For each tier, the ratio of `clvet run`'s cases to these. With its defaults, a driver may compile for each case.
constexpr std::array<Index, 3> case_count_divisors{12, 30, 10};

/// Every device gets the same variants, and the same number of cases of each. A third of them are tiny, and a slow
/// device runs more tiny cases instead of the others.
Plan make_shared_plan(const Contract& contract, const PlanSettings& settings, const CaseGenerator& generator,
                      bool is_slow_device) {
    Plan plan = make_plan(contract, apply_case_count(contract, settings), generator);
    std::vector<Batch> batches;
    const auto add_batch = [&](const Case& variant, Scale scale, Index count) {
        scale = is_slow_device ? Scale::tiny : scale;
        const auto existing = std::ranges::find_if(
            batches, [&](const Batch& batch) { return batch.variant == variant && batch.scale == scale; });
        if (existing != batches.end()) {
            existing->count += count;
        } else if (count > 0) {
            batches.push_back({variant, scale, 0, count});
        }
    };
    const Index divisor = settings.cases ? 1 : case_count_divisors.at(std::to_underlying(settings.tier));
    for (Index model_count = 0; const Batch& batch : plan.batches) {
        const Index count = ceil_div(batch.count, divisor);
        if (batch.scale == Scale::limit) {
            if (!is_slow_device) {
                batches.push_back(batch);
            }
        } else if (batch.scale == Scale::model) {
            add_batch(batch.variant, Scale::model, settings.cases || model_count++ % 4 == 0 ? count : 0);
        } else {
            add_batch(batch.variant, Scale::usual, count - count / 3);
            add_batch(batch.variant, Scale::tiny, count / 3);
        }
    }
    plan.batches = std::move(batches);
    return plan;
}

}  // namespace

ConformanceRunner::DeviceRun::DeviceRun(Executor& executor, const Baseline& baseline, ResultBuilder shared,
                                        const RunSettings& settings)
    : builder(std::move(shared)), runner(executor, baseline, builder, settings) {
    builder.replay_options +=
        format_text(" --device {} --driver-defaults", quote_shell_word(settings.selection.device->get_label()));
}

ConformanceRunner::ConformanceRunner(Executor& executor, const Baseline& baseline, const ResultBuilder& builder,
                                     const RunSettings& settings)
    : executor_(executor), baseline_(baseline) {
    const RunContext& context = executor.get_context();
    for (const Device& device : context.devices) {
        RunSettings device_settings = settings;
        device_settings.selection = {&device};
        device_settings.planner = [&context, &device, plan = settings.plan](const Contract& contract) {
            return make_shared_plan(contract, plan, context.generator, device.is_slow());
        };
        runs_.emplace_back(executor, baseline, builder, device_settings);
    }
}

Task<std::vector<Row>> ConformanceRunner::run_tests() {
    std::vector<Task<>> tasks;
    for (DeviceRun& run : runs_) {
        tasks.push_back(run_on_device(run));
    }
    co_await wait_all(std::move(tasks));
    std::vector<Row> rows;
    for (const auto& contract : executor_.get_context().contracts) {
        for (DeviceRun& run : runs_) {
            if (const auto row = std::ranges::find(run.rows, contract->name(), &Row::kernel); row != run.rows.end()) {
                rows.push_back(*row);
            }
        }
    }
    co_await gather_evidence(executor_, rows);
    co_return rows;
}

Task<> ConformanceRunner::run_on_device(DeviceRun& run) {
    run.rows = co_await run.runner.run_tests();
    run.stage = Stage::repeats;
    std::vector<Task<>> tasks;
    for (const KernelRun& kernel : run.runner.get_kernel_runs()) {
        if (const auto row = std::ranges::find(run.rows, kernel.get_contract().name(), &Row::kernel);
            row != run.rows.end()) {
            tasks.push_back(repeat_cases(executor_, baseline_, run.builder, kernel, *row));
        }
    }
    co_await wait_all(std::move(tasks));
    run.stage = Stage::done;
}

std::string ConformanceRunner::format_progress() const {
    if (std::ranges::all_of(runs_, [](const DeviceRun& run) { return run.stage == Stage::done; })) {
        return "running each finding's case on the other devices";
    }
    std::string line;
    for (int number = 0; const DeviceRun& run : runs_) {
        const std::string stage_name = run.stage == Stage::done ? "done" : "repeating";
        line += format_text("{}{}: {}", line.empty() ? "" : " | ", ++number,
                            run.stage == Stage::planned_cases ? run.runner.format_progress() : stage_name);
    }
    return line;
}

}  // namespace clvet
