#include "harness/commands/commands.hpp"
#include "harness/commands/mutate/score.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/report/progress.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace {

struct MutateOptions {
    std::optional<Index> sample;
    std::vector<std::string> ids;
    std::vector<std::string> kinds;
    std::vector<std::filesystem::path> equivalents;
    std::optional<double> tolerance;
    std::optional<std::filesystem::path> statuses_path;
};

/// Keeps the mutants whose `property` is one of `values`, if there are any. `label` precedes a value in an error.
template <class Property>
void filter_mutants(std::vector<Mutant>& mutants, Property Mutation::* property, const std::vector<std::string>& values,
                    std::string_view label) {
    const auto get_value = [&](const Mutant& mutant) { return std::string_view(mutant.mutation.*property); };
    for (const std::string& value : values) {
        if (!std::ranges::contains(mutants, value, get_value)) {
            throw InputError("these kernels have no {} '{}'", label, value);
        }
    }
    std::erase_if(mutants, [&](const Mutant& mutant) {
        return !values.empty() && !std::ranges::contains(values, get_value(mutant));
    });
}

std::vector<MutantResult> select_mutants(std::vector<Mutant> mutants, const MutateOptions& mutate_options,
                                         Shard shard) {
    filter_mutants(mutants, &Mutation::id, mutate_options.ids, "mutant");
    filter_mutants(mutants, &Mutation::kind, mutate_options.kinds, "mutant of the kind");
    const Index sample_size = std::min(std::ssize(mutants), mutate_options.sample.value_or(std::ssize(mutants)));
    std::vector<MutantResult> results;
    for (Index index = shard.index - 1; index < sample_size; index += shard.count) {
        results.push_back({std::move(mutants[index])});
    }
    return results;
}

int run_mutate_command(const Options& options, const MutateOptions& mutate_options) {
    const auto start_time = Clock::now();
    const CommandInputs inputs(options, options.glob);
    std::vector<OutputFile> outputs;
    if (mutate_options.statuses_path) {
        outputs.push_back({"--fates", *mutate_options.statuses_path, OutputFormat::mutant_statuses});
    }
    inputs.check_outputs(outputs, mutate_options.equivalents);
    const EquivalentMutants equivalents = load_equivalents(mutate_options.equivalents, options.domain);
    TestSession session(inputs, options.tier == Tier::smoke ? DeviceScope::one_device : DeviceScope::require_detectors);
    const RunSettings settings = session.make_run_settings();
    Contracts& contracts = session.context.contracts;
    // A pipeline has no code of its own.
    std::erase_if(contracts, [](const auto& contract) { return contract->get_kernel() == nullptr; });

    MutantPopulation population(contracts, settings.plan, session.context.generator, session.selection, options.jobs);
    const std::vector<Mutant> mutants = population.list_mutants();
    if (mutants.empty()) {
        throw InputError("the kernels that match '{}' have no code to mutate with these options", options.glob);
    }
    std::vector<MutantResult> results = select_mutants(mutants, mutate_options, options.shard);
    for (MutantResult& result : results) {
        // The device's builds would be most of a run's time.
        result.skips_device =
            equivalents.contains(result.mutant.mutation.id) && mutate_options.ids.empty() && options.tier != Tier::full;
        if (result.mutant.list_batches().empty()) {
            result.status =
                population.is_compiled_in_domain(result.mutant) ? MutantStatus::survived : MutantStatus::not_compiled;
        }
    }

    ProgressDisplay progress;
    progress.print(format_text("seed {}, tier {}, domain {}; {} of {} mutants\n\n", session.report.seed,
                               session.report.tier, session.report.domain, results.size(), mutants.size()));
    const auto count_mutants = [&](MutantStatus status) {
        return std::ranges::count(results, status, &MutantResult::status);
    };
    Executor executor(session.context, options.jobs);
    executor.on_tick = [&] {
        progress.update([&] {
            return format_text("{} of {} mutants; {} survived",
                               std::ssize(results) - count_mutants(MutantStatus::undecided), results.size(),
                               count_mutants(MutantStatus::survived));
        });
    };
    MutationSession mutation_session(executor, session.selection, inputs.baseline,
                                     settings.time_limit
                                         ? start_time + std::chrono::round<Clock::duration>(*settings.time_limit)
                                         : Clock::time_point::max());
    run_mutants(results, mutation_session, mutate_options.tolerance);
    std::erase_if(results, [](const MutantResult& result) {
        return result.status == MutantStatus::undecided && result.case_count == 0;
    });

    std::vector<Row> rows;
    for (const auto& contract : contracts) {
        Row& row = rows.emplace_back(ResultBuilder::make_empty_row(*contract, *session.selection.device));
        row.variants_offered = std::ssize(contract->variants(options.domain));
        add_mutant_results(row, *contract, results, equivalents, mutate_options.tolerance.has_value());
        progress.print(show(row));
    }
    std::ranges::move(format_scores(rows, mutate_options.tolerance), std::back_inserter(session.report.notes));
    if (mutation_session.is_device_disabled()) {
        session.report.mark_incomplete(IncompleteReason::driver_unusable,
                                       "the device was disabled after too many device faults");
    } else if (count_mutants(MutantStatus::killed) + count_mutants(MutantStatus::survived) == 0) {
        session.report.mark_incomplete(IncompleteReason::no_mutant_tested,
                                       "no mutant was killed or survived, so there is no score");
    }
    const bool are_statuses_written = !mutate_options.statuses_path || try_write_output([&] {
        write_file(*mutate_options.statuses_path, format_mutant_statuses(results, equivalents));
    });
    const int exit_status = session.finish_report(std::move(rows));
    return are_statuses_written ? exit_status : 2;
}

}  // namespace

void add_mutate_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command =
        *app.add_subcommand("mutate", "Inject faults one at a time, and count those that the checks detect");
    command.footer(
        "Examples:\n  clvet mutate --sample 100\n"
        "  clvet mutate 'gemm_*' --kernels ~/MNN --baseline known.toml --time 10m");
    const auto mutate = std::make_shared<MutateOptions>();
    add_glob_argument(command, options);
    command.add_option("--sample", mutate->sample, "Test this many mutants, selected by the seed [all]")
        ->type_name("N")
        ->transform(make_range_transform<Index>(1, 1000000000));
    command.add_option("--mutant", mutate->ids, "Test only this mutant; may be repeated")
        ->type_name("ID")
        ->allow_extra_args(false);
    command.add_option("--kind", mutate->kinds, "Test only mutants of this kind, such as barrier; may be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    command
        .add_option("--equivalents", mutate->equivalents, "Mutants that change nothing, with reasons; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    command
        .add_option("--tolerance", mutate->tolerance, "Also score a fixed tolerance of this size, with no other check")
        ->type_name("N")
        ->transform(make_range_transform(0.0, 1.0));
    command.add_option("--fates", mutate->statuses_path, "Write each mutant's id and status, one per line")
        ->type_name("FILE")
        ->check(make_path_validator());
    add_source_options(command, options);
    // An engine embeds its kernels, so they cannot be replaced by mutants.
    command.remove_option(command.get_option("--host"));
    add_execution_options(command, options);
    add_plan_options(command, options);
    add_report_options(command, options);
    command.callback([&, mutate] { exit_status = run_mutate_command(options, *mutate); });
}

}  // namespace clvet
