#include <iostream>
#include <ranges>

#include "harness/commands/commands.hpp"
#include "harness/commands/golden/check.hpp"
#include "harness/commands/golden/difference.hpp"
#include "harness/commands/golden/selection.hpp"
#include "harness/commands/shared_options.hpp"
#include "harness/commands/test_session.hpp"
#include "harness/report/progress.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_differences_shown = 3;

struct GoldenOptions {
    std::optional<fs::path> directory;
    std::optional<fs::path> source_directory;  ///< Of --from.
    fs::path first_path;
    fs::path second_path;
    std::uint64_t seed = 1;
    Domain domain = Domain::full;
    bool observed = false;
    bool update = false;
    bool bitwise = false;
    bool show_all = false;

    [[nodiscard]] fs::path get_directory() const { return directory ? *directory : get_built_in_golden_directory(); }
};

Options apply_golden_options(Options options, const GoldenOptions& golden) {
    options.seed = golden.seed;
    options.domain = golden.domain;
    return options;
}

std::vector<fs::path> list_golden_paths(const std::vector<GoldenFile>& recordings) {
    std::vector<fs::path> paths;
    std::ranges::transform(recordings, std::back_inserter(paths), &GoldenFile::file);
    return paths;
}

/// Runs the stored cases, publishes the report and returns the exit status.
int check_recordings(const CommandInputs& inputs, const GoldenOptions& golden, std::vector<GoldenFile>& recordings) {
    TestSession session(inputs, DeviceScope::one_device);
    session.report.tier = "golden";
    ProgressDisplay progress;
    progress.print(format_text("device {}\n\n", session.selection.device->get_label()));
    Executor executor(session.context, inputs.options.jobs);
    const GoldenChecker checker{executor,      inputs.baseline, session.builder, session.selection,
                                golden.domain, golden.bitwise,  golden.observed};
    std::vector<Task<Row>> tasks;
    std::vector<std::string> kernels_without_file;
    // The executor runs the latest job first, so in this order the first kernel finishes first.
    for (const auto& contract : std::views::reverse(session.context.contracts)) {
        std::vector<GoldenFile*> files;
        for (GoldenFile& recording : recordings) {
            if (recording.contract == contract) {
                files.push_back(&recording);
            }
        }
        if (!files.empty()) {
            tasks.push_back(checker.check_files(std::move(files)));
        } else if (contract->get_kernel() != nullptr) {
            kernels_without_file.push_back(contract->name());
        }
    }
    if (!kernels_without_file.empty() &&
        !fs::is_regular_file(golden.source_directory.value_or(golden.get_directory()))) {
        const std::size_t other_count = kernels_without_file.size() - 1;
        session.report.notes.push_back("no golden file for " + kernels_without_file.back() +
                                       (other_count > 0 ? format_text(" and {} more", other_count) : ""));
    }
    std::vector<Row> rows;
    executor.on_tick = [&] {
        progress.update([&] { return format_text("{} of {} kernels", rows.size(), tasks.size()); });
    };
    for (Task<Row>& task : std::views::reverse(tasks)) {
        progress.print(show(rows.emplace_back(executor.wait_for(std::move(task)))));
    }
    return session.finish_report(std::move(rows));
}

int run_check_command(const Options& options, const GoldenOptions& golden) {
    const CommandInputs inputs(options, options.glob);
    std::vector<GoldenFile> recordings =
        read_golden_files(golden.get_directory(), inputs.catalog.contracts, inputs.catalog.known_contracts);
    inputs.check_outputs({}, list_golden_paths(recordings));
    if (const auto unobserved = std::ranges::find(recordings, "", &GoldenFile::device);
        golden.bitwise && unobserved != recordings.end()) {
        throw InputError("--bitwise needs files from 'golden record --observed', and {} is not one",
                         unobserved->file.string());
    }
    std::cout << sanitize_text(format_text("golden {}\n", golden.get_directory().string()));
    return check_recordings(inputs, golden, recordings);
}

std::vector<GoldenFile> generate_recordings(const CommandInputs& inputs, std::uint64_t seed) {
    const fs::path upstream_path = get_built_in_golden_directory() / "baselines/upstream.toml";
    const Baseline upstream =
        fs::exists(upstream_path) ? Baseline::load(upstream_path, inputs.catalog.known_contracts) : Baseline{};
    const CaseGenerator generator{.seed = seed, .is_masked = std::bind_front(&Baseline::masks_value_checks, &upstream)};
    std::vector<GoldenFile> recordings;
    for (const auto& contract : inputs.catalog.contracts) {
        const std::shared_ptr<const KernelContract> kernel(contract, contract->get_kernel());
        if (!kernel || is_interrupted()) {
            continue;
        }
        std::vector<Case> cases = select_golden_cases(*kernel, generator);
        for (const Baseline* baseline : {&upstream, &inputs.baseline}) {
            for (const BaselineEntry& entry : baseline->entries) {
                if (entry.witness_kernel == kernel->name() && !std::ranges::contains(cases, entry.witness)) {
                    cases.push_back(entry.witness);
                }
            }
        }
        if (cases.empty()) {
            throw InputError("{} has no case to record", kernel->name());
        }
        GoldenFile& recording = recordings.emplace_back(kernel->name() + ".npz", kernel);
        std::ranges::for_each(cases, [&](const Case& c) { recording.add(c); });
    }
    if (recordings.empty() && !is_interrupted()) {
        throw InputError("golden files hold single kernels, and '{}' matches only pipelines", inputs.options.glob);
    }
    return recordings;
}

/// Compares by content, since another zlib may compress the same arrays to other bytes.
bool is_up_to_date(const GoldenFile& recording, const std::string& bytes) try {
    return read_golden_files(recording.file, {recording.contract}, {}).front().encode() == bytes;
} catch (const InputError&) {
    return false;
}

/// Writes no file unless it may write them all.
void write_recordings(const std::vector<GoldenFile>& recordings, const GoldenOptions& golden) {
    std::map<fs::path, std::string> changed_files;
    for (const GoldenFile& recording : recordings) {
        std::string bytes = recording.encode();
        if (fs::is_regular_file(recording.file) && !fs::is_empty(recording.file)) {
            if (is_up_to_date(recording, bytes)) {
                continue;
            }
            if (!golden.update) {
                throw InputError("{} differs from the new recording, so nothing was written; --update replaces it",
                                 recording.file.string());
            }
        }
        changed_files.emplace(recording.file, std::move(bytes));
    }
    if (std::error_code error; !fs::create_directories(golden.get_directory(), error) && error) {
        throw InputError("cannot create the directory {}: {}", golden.get_directory().string(), error.message());
    }
    for (const auto& [file, bytes] : changed_files) {
        write_file(file, bytes);
        std::cout << sanitize_text(format_text("wrote {}, {} bytes\n", file.string(), bytes.size()));
    }
    std::cout << format_text("{} written, {} unchanged\n", changed_files.size(),
                             recordings.size() - changed_files.size());
}

int run_record_command(const Options& options, const GoldenOptions& golden) {
    if (!golden.observed && (golden.source_directory || !options.devices.empty())) {
        throw InputError("{} needs --observed; without it, no device runs",
                         golden.source_directory ? "--from" : "--device");
    }
    const CommandInputs inputs(options, options.glob);
    std::vector<GoldenFile> recordings =
        golden.source_directory
            ? read_golden_files(*golden.source_directory, inputs.catalog.contracts, inputs.catalog.known_contracts)
            : generate_recordings(inputs, golden.seed);
    const auto get_output_path = [&](const GoldenFile& recording) {
        return golden.get_directory() / recording.file.filename();
    };
    std::vector<OutputFile> outputs;
    std::ranges::transform(recordings, std::back_inserter(outputs), [&](const GoldenFile& recording) {
        return OutputFile{"golden record", get_output_path(recording), OutputFormat::golden};
    });
    inputs.check_outputs(outputs, golden.source_directory ? list_golden_paths(recordings) : std::vector<fs::path>{});
    const int exit_status = golden.observed ? check_recordings(inputs, golden, recordings) : 0;
    if (is_interrupted()) {
        throw InputError("interrupted, so nothing was written");
    }
    if (exit_status != 0) {
        std::cout << "nothing was written; --baseline records around known defects\n";
        return exit_status;
    }
    for (GoldenFile& recording : recordings) {
        recording.file = get_output_path(recording);
    }
    write_recordings(recordings, golden);
    return 0;
}

int run_diff_command(const Options& options, const GoldenOptions& golden) {
    const ContractCatalog catalog = load_catalog(options, options.glob);
    const auto first_files = read_golden_files(golden.first_path, catalog.contracts, catalog.known_contracts);
    const auto second_files = read_golden_files(golden.second_path, catalog.contracts, catalog.known_contracts);
    const auto comparison =
        compare_golden_files(first_files, second_files, golden.show_all ? SIZE_MAX : max_differences_shown);
    std::cout << sanitize_text(comparison.text);
    return comparison.same ? 0 : 1;
}

}  // namespace

void add_golden_command(CLI::App& app, Options& options, int& exit_status) {
    CLI::App& command = *app.add_subcommand("golden", "Record, check and compare stored inputs and outputs");
    command.footer("Examples:\n  clvet golden check\n  clvet golden record --observed --dir before");
    const auto golden = std::make_shared<GoldenOptions>();

    CLI::App& record = *command.add_subcommand("record", "Write one .npz file for each kernel");
    record.footer("Examples:\n  clvet golden record --dir vectors\n  clvet golden record --observed --dir before");
    add_glob_argument(record, options);
    record.add_option("--dir", golden->directory, "Where to write [the built-in set]")
        ->type_name("DIR")
        ->check(make_path_validator());
    record.add_flag("--observed", golden->observed, "Also store what the device returns, bit for bit");
    record
        .add_option("--from", golden->source_directory,
                    "With --observed: take the cases and inputs of these golden files")
        ->type_name("DIR")
        ->check(make_path_validator());
    record.add_option("--domain", golden->domain, "With --observed: the cases to run [full]")
        ->type_name(join_strings(domain_names, "|"))
        ->transform(make_enum_transform(domain_names));
    record.add_flag("--update", golden->update, "Replace golden files that differ");
    record.add_option("--seed", golden->seed, "Select other cases [1]")
        ->type_name("N")
        ->transform(make_range_transform<std::uint64_t>(0, UINT64_MAX));
    add_source_options(record, options);
    add_execution_options(record, options);
    record.callback([&, golden] { exit_status = run_record_command(apply_golden_options(options, *golden), *golden); });

    CLI::App& check = *command.add_subcommand("check", "Run the stored inputs, and compare with the stored outputs");
    check.footer(
        "Examples:\n  clvet golden check --kernels ~/MNN --baseline known.toml\n"
        "  clvet golden check --dir before --bitwise");
    add_glob_argument(check, options);
    check.add_option("--dir", golden->directory, "A directory of golden files, or one file [the built-in set]")
        ->type_name("DIR")
        ->check(make_path_validator());
    check.add_option("--domain", golden->domain, "Only what the host sends, or every stored case [full]")
        ->type_name(join_strings(domain_names, "|"))
        ->transform(make_enum_transform(domain_names));
    check.add_flag("--bitwise", golden->bitwise, "Fail on any drift from the observed outputs");
    add_source_options(check, options);
    add_execution_options(check, options);
    add_report_options(check, options);
    check.callback([&, golden] { exit_status = run_check_command(apply_golden_options(options, *golden), *golden); });

    CLI::App& diff =
        *command.add_subcommand("diff", "Compare two recordings by kernel, case and ulps; exit with 1 if they differ");
    diff.footer("Examples:\n  clvet golden diff before after");
    diff.add_option("A", golden->first_path, "A directory of golden files, or one file")->type_name("")->required();
    diff.add_option("B", golden->second_path, "Another")->type_name("")->required();
    add_glob_argument(diff, options);
    diff.add_flag("--all", golden->show_all, "Show every case that differs, not only each kernel's worst three");
    add_source_options(diff, options);
    diff.callback([&, golden] { exit_status = run_diff_command(options, *golden); });
}

}  // namespace clvet
