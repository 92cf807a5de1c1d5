#include "harness/commands/test_session.hpp"

#include <algorithm>
#include <functional>
#include <iostream>
#include <random>

#include "harness/commands/conform/blame.hpp"
#include "harness/host/kernel_locator.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace {

std::string format_hash(std::string_view text) { return format_text("{:016x}", hash_bytes(text)); }

RunParameters make_run_parameters(const CommandInputs& inputs, const Report& report, const DeviceSelection& selection) {
    const Options& options = inputs.options;
    // Cases are drawn away from the known defects of a kernel, but not from those of a driver.
    std::string defects;
    for (const BaselineEntry& entry : inputs.baseline.entries) {
        defects += entry.device.empty() ? entry.reason : "";
    }
    const bool has_default_size = options.max_elements == CaseGenerator{}.max_elements;
    return {
        .seed = report.seed,
        .tier = report.tier,
        .domain = report.domain,
        .precision = std::string(options.precision ? precision_names.at(std::to_underlying(*options.precision)) : ""),
        .cases = options.cases,
        .time_seconds = options.seconds,
        .max_elements = has_default_size ? std::nullopt : std::optional(options.max_elements),
        .baseline_hash = defects.empty() ? "" : format_hash(defects),
        // The machines of one run may keep a profile file in different directories.
        .profile = options.profile == default_profile ? "" : std::filesystem::path(options.profile).filename().string(),
        .sub_group_size = options.sub_group_size,
        .conformance = report.conformance,
        .with_detectors = selection.simulator != nullptr && selection.use_detectors};
}

/// The options with which `clvet replay` finds the same sources and devices.
std::string format_replay_options(const Options& options, DeviceScope scope) {
    std::string text = format_source_options(options);
    for (const std::filesystem::path& icd : options.icds) {
        text += " --icd " + quote_path(icd);
    }
    if (!options.devices.empty() && scope != DeviceScope::all_devices) {
        text += " --device " + quote_shell_word(options.devices.back());
    }
    text += options.profile == default_profile ? "" : " --profile " + quote_shell_word(options.profile);
    return text + (options.sub_group_size ? format_text(" --sub-group-size {}", *options.sub_group_size) : "");
}

/// The sizes from which cases draw: that of --sub-group-size, or all that a device can select.
std::vector<int> list_sub_group_sizes(const Options& options, const std::vector<Device>& devices) {
    const auto device =
        std::ranges::find_if(devices, [](const Device& other) { return !other.sub_group_sizes.empty(); });
    std::vector<int> sizes;
    if (device != devices.end()) {
        sizes.assign(device->sub_group_sizes.begin(), device->sub_group_sizes.end());
    }
    if (options.sub_group_size && !sizes.empty() && !std::ranges::contains(sizes, *options.sub_group_size)) {
        throw InputError("profile {} has no sub-group size {}", options.profile, *options.sub_group_size);
    }
    return options.sub_group_size ? std::vector{*options.sub_group_size} : sizes;
}

Report make_empty_report(const Options& options, const ContractCatalog& catalog) {
    Report report;
    report.seed = options.seed.value_or(std::random_device{}());
    report.tier = tier_names.at(std::to_underlying(options.tier));
    report.domain = domain_names.at(std::to_underlying(options.domain));
    report.not_run = catalog.not_found;
    report.assumptions = catalog.assumptions;
    report.notes = catalog.notes;
    if (!catalog.entry_points.empty()) {
        EntryPointSummary& summary = report.entry_points.emplace(std::ssize(catalog.entry_points));
        std::ranges::transform(catalog.entry_points, std::inserter(summary.kernels, summary.kernels.end()),
                               &EntryPoint::kernel);
        summary.kernels.erase("");
    }
    return report;
}

}  // namespace

TestSession::TestSession(const CommandInputs& inputs, DeviceScope scope)
    : report(make_empty_report(inputs.options, inputs.catalog)),
      options_(inputs.options),
      invalid_manifests_(inputs.catalog.invalid_manifests) {
    context.contracts = inputs.catalog.contracts;
    context.skips_invalid_manifests = inputs.catalog.is_suite && options_.reports_invalid_manifests;
    context.generator = {report.seed, options_.domain, options_.max_elements};
    if (options_.baseline) {
        context.generator.is_masked = std::bind_front(&Baseline::masks_value_checks, &inputs.baseline);
    }
    report.conformance = scope == DeviceScope::all_devices;
    context.driver_defaults = report.conformance || options_.driver_defaults;
    context.devices = select_test_devices(options_, scope, report);
    context.generator.set_sub_group_sizes(context.contracts, list_sub_group_sizes(options_, context.devices));
    if (const Host* const host = find_host(context.contracts)) {
        report.host_entry_points = list_host_entry_points(host->kernel_files);
        context.adapter_libraries = build_adapter(
            *host, [&] { std::cerr << format_text("compiling the {} adapter, which later runs reuse\n", host->name); });
    }
    selection.device = &context.devices.front();
    selection.simulator = !report.conformance && context.devices.size() > 1 ? &context.devices.back() : nullptr;
    selection.use_detectors = !options_.no_oclgrind;
    selection.is_default_device =
        options_.devices.empty() && options_.icds.empty() && selection.device->is_default_driver();
    builder.program =
        options_.program.contains('/') ? quote_path(options_.program) : quote_shell_word(options_.program);
    builder.replay_options = format_replay_options(options_, scope);

    const std::string kernels_hash = format_hash(join_strings(list_names(context.contracts), " ") + " ");
    for (const Device& device : context.devices) {
        if (&device != selection.simulator) {
            report.parts.push_back({make_run_parameters(inputs, report, selection), kernels_hash, device.get_label(),
                                    options_.shard.index, options_.shard.count});
        }
    }
}

std::string TestSession::format_heading() const {
    std::string text = format_text("seed {}, tier {}, domain {}\n", report.seed, report.tier, report.domain);
    for (const Device& device : context.devices) {
        text += format_text("device {}\n", device.get_label());
    }
    std::string previous_line;
    for (const auto& contract : context.contracts) {
        const Row row = ResultBuilder::make_empty_row(*contract, *selection.device);
        const std::string line = format_text("source {} ({})\n", row.source, row.source_hash);
        text += std::exchange(previous_line, line) == line ? "" : line;
    }
    return text + "\n";
}

RunSettings TestSession::make_run_settings() const {
    if (options_.shard.count > 1 && !options_.seed) {
        throw InputError("--shard needs --seed, so that all shards are parts of the same run");
    }
    const auto has_precision = [&](const auto& contract) {
        return std::ranges::contains(contract->variants(options_.domain), options_.precision, Contract::precision_of);
    };
    if (options_.precision && std::ranges::none_of(context.contracts, has_precision)) {
        throw InputError("none of these kernels has precision {} in domain {}",
                         precision_names.at(std::to_underlying(*options_.precision)), report.domain);
    }
    RunSettings settings{
        .selection = selection, .plan = {options_.tier, options_.cases, options_.precision}, .shard = options_.shard};
    if (options_.seconds) {
        settings.time_limit = std::chrono::duration<double>(*options_.seconds);
    }
    return settings;
}

int TestSession::finish_report(std::vector<Row> rows) {
    report.rows = std::move(rows);
    for (const auto& [name, message] : invalid_manifests_) {
        Row& row = report.rows.emplace_back();
        // A second kernel of one name must not merge with the first.
        row.kernel = std::ranges::contains(context.contracts, name, &Contract::name) ? name + " (duplicate)" : name;
        row.device = selection.device->get_label();
        row.skips[{SkipReason::invalid_manifest, message}] = 0;
        row.unchecked.push_back(message);
        std::cout << show(row);
    }
    for (const Row& row : report.rows) {
        for (const auto& [skip, count] : row.skips) {
            if (skip.reason == SkipReason::invalid_manifest) {
                report.mark_incomplete(IncompleteReason::invalid_manifest, skip.message);
            }
        }
    }
    report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_time_).count();
    report.update_completeness(is_interrupted());
    if (report.conformance) {
        assign_blame(report, context.contracts);
        std::cout << format_matrix(report);
    }
    return publish_report(options_, report);
}

}  // namespace clvet
