#include "harness/commands/golden/check.hpp"

#include "harness/commands/golden/difference.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/pattern.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

bool is_ieee(const Arithmetic& arithmetic, const Case& c) {
    return std::ranges::all_of(std::array{Contract::storage_type(c), Contract::compute_type(c), Type::f32},
                               [&](Type type) {
                                   const Rounding& rounding = arithmetic.get_rounding(type);
                                   return rounding.to_nearest && rounding.subnormals &&
                                          rounding.division_ulps <= Arithmetic{}.get_rounding(type).division_ulps;
                               });
}

/// Where today's reference leaves the stored bound around the stored value.
std::optional<Fault> compare_reference(const Output& output, const StoredOutput& stored,
                                       const ExpectedOutput& reference) {
    if (!stored.expected) {
        return std::nullopt;
    }
    const Reals& expected = *stored.expected;
    const std::vector<double>& bound = stored.bound ? stored.bound->values : reference.bound;
    std::vector<Index> wrong;
    for (Index i = 0; i < expected.size(); ++i) {
        const double today = reference.value[i];
        const double rounded = is_floating(output.type) ? round_to(output.type, expected[i]) : expected[i];
        const bool agrees = reference.get_state(i) == ElementState::unspecified ||
                            (std::isnan(today) ? std::isnan(expected[i])
                                               : rounded == today || std::abs(expected[i] - today) <= bound[i]);
        if (!agrees) {
            wrong.push_back(i);
        }
    }
    if (wrong.empty()) {
        return std::nullopt;
    }
    const Index first = wrong.front();
    const FailureSignature signature{Kind::wrong_value, std::string(output.name)};
    return Fault{
        signature,
        format_text("today's reference gives {} for {}, and the file has {} within {:.3g}; {} of {} elements: {}",
                    reference.value[first], describe_position(output, first), expected[first], bound[first],
                    wrong.size(), expected.size(), describe_pattern(output, wrong))};
}

/// Replaces the canaries of preserved elements, which are NaN in `markers`.
Reals remove_canaries(const Output& output, Reals values, const Reals& markers) {
    for (Index i = 0; i < values.size(); ++i) {
        if (std::isnan(markers[i])) {
            values[i] = is_floating(output.type) ? std::numeric_limits<double>::quiet_NaN() : 0;
        }
    }
    return values;
}

struct StoredCaseLocation {
    GoldenFile* file = nullptr;
    std::size_t index = 0;

    [[nodiscard]] StoredCase& get_case() const { return file->cases[index]; }
    [[nodiscard]] std::string format_location() const {
        return format_text("case {} of {}", index, file->file.string());
    }

    /// Whether `clvet replay` would generate the stored inputs from the case line.
    [[nodiscard]] bool is_generated() const {
        GoldenFile generated{.file = {}, .contract = file->contract};
        generated.add(get_case().c);
        return std::ranges::contains(generated.cases, get_case().inputs, &StoredCase::inputs);
    }
};

/// Checks the files of one kernel. Each variant is one batch.
class KernelChecker {
public:
    KernelChecker(const GoldenChecker& settings, std::vector<GoldenFile*> files)
        : settings_(settings),
          contract_(*files.front()->contract),
          files_(std::move(files)),
          collector_(contract_, settings.selection, settings.baseline, settings.builder),
          empty_row_(ResultBuilder::make_empty_row(contract_, *settings.selection.device)) {}

    Task<Row> check_kernel() {
        std::map<Case, std::size_t> batch_indices;
        for (GoldenFile* const file : files_) {
            for (std::size_t index = 0; index < file->cases.size(); ++index) {
                StoredCase& stored = file->cases[index];
                if (settings_.observe) {
                    std::ranges::for_each(stored.outputs, [](StoredOutput& output) { output.observed.reset(); });
                }
                if (!contract_.complete(stored.c, settings_.domain)) {
                    collector_.add_note("cases outside the host's domain were left out");
                    continue;
                }
                const auto entry = batch_indices.try_emplace(contract_.variant_of(stored.c), batches_.size()).first;
                batches_.resize(batch_indices.size());
                batches_[entry->second].push_back({file, index});
            }
        }
        std::vector<Task<>> tasks;
        tasks.reserve(batch_indices.size());
        for (const auto& [variant, batch_index] : batch_indices) {
            tasks.push_back(check_batch(variant, batch_index));
        }
        co_await wait_all(std::move(tasks));
        co_return make_row();
    }

private:
    Task<> check_batch(Case variant, std::size_t batch_index) {
        const DeviceSelection& selection = settings_.selection;
        collector_.add_planned_batch({variant});
        Task<BatchResult> task = selection.run_with_fallback(
            *selection.device, [&](const Device& device) { return run_stored_cases(batch_index, device); });
        BatchResult results = co_await task;
        for (const CaseRecord& record : results.records) {
            if (record.result.has_passed()) {
                compare_observed({record.index, batch_index}, *results.device, record.result);
            }
        }
        const Device* const detector = selection.get_detector();
        const bool needs_rerun = detector != nullptr && detector != results.device;
        collector_.add_results({variant}, batch_index, std::move(results));
        if (needs_rerun) {
            results = co_await run_stored_cases(batch_index, *detector);
            collector_.add_detector_rerun(variant, batch_index, std::move(results));
        }
    }

    Task<BatchResult> run_stored_cases(std::size_t batch_index, const Device& device) {
        std::vector<Case> cases;
        std::vector<std::vector<TestVector>> test_vectors;
        for (const StoredCaseLocation& location : batches_[batch_index]) {
            const StoredCase& stored = location.get_case();
            const Problem problem = contract_.problem(stored.c);
            const std::vector<ExpectedOutput> reference = location.file->reference(stored);
            for (std::size_t i = 0; i < reference.size(); ++i) {
                if (const auto fault = compare_reference(problem.outputs[i], stored.outputs[i], reference[i])) {
                    collector_.add_failure({std::ssize(cases), batch_index}, {nullptr, stored.c, *fault},
                                           FailureOrigin::reference);
                    disputed_files_.insert(location.file);
                }
            }
            cases.push_back(stored.c);
            test_vectors.emplace_back().emplace_back(
                stored.inputs, location.file->compute_expectations(
                                   stored, reference, get_case_arithmetic(device.arithmetic, contract_, stored.c)));
            if (!is_ieee(device.arithmetic, stored.c) && problem.terms > 0) {
                collector_.add_note("the bounds were widened for a device that truncates, or flushes subnormals");
            }
        }
        Target target = settings_.selection.make_target(contract_, device);
        target.options.observe = true;
        return settings_.executor.run_cases(std::move(target), std::move(cases), {}, std::move(test_vectors));
    }

    /// Stores the outputs of a passing case, or measures their drift from the stored ones.
    void compare_observed(CaseKey key, const Device& device, const CaseResult& result) {
        const StoredCaseLocation& location = batches_[key.batch][key.index];
        StoredCase& stored = location.get_case();
        const Problem problem = contract_.problem(stored.c);
        Difference drift;
        for (std::size_t i = 0; i < stored.outputs.size(); ++i) {
            std::optional<Reals>& observed = stored.outputs[i].observed;
            const Output& output = problem.outputs[i];
            const Reals& actual = result.observed.at(0).at(i);
            if (settings_.observe) {
                observed = remove_canaries(output, actual, location.file->reference(stored)[i].value);
            } else if (observed) {
                drift.add(output, *observed, remove_canaries(output, actual, *observed));
            }
        }
        if (drift.elements == 0) {
            return;
        }
        const std::string heading =
            format_text("drift since {}{}", location.file->device,
                        location.file->source_hash == empty_row_.source_hash ? "" : " and another source");
        if (settings_.bitwise) {
            const FailureSignature signature{Kind::wrong_value, std::string(problem.outputs[0].name)};
            const Fault fault{signature, heading + ": " + drift.show()};
            collector_.add_failure(key, {&device, stored.c, fault}, FailureOrigin::drift);
        } else {
            drift.worst += " in " + location.format_location();
            drifts_[heading].first += 1;
            drifts_[heading].second.add(drift);
        }
    }

    Row make_row() {
        for (const auto& [group_key, group] : collector_.get_groups()) {
            const auto& [key, failure] = collector_.find_smallest_failure(group);
            const StoredCaseLocation& location = batches_[key.batch][key.index];
            Finding& finding = collector_.add_finding(failure, group.total_count);
            finding.fault.message += "; " + location.format_location();
            // If the file and today's reference disagree, the case may fail against the file only.
            if (group_key.origin != FailureOrigin::device || !location.is_generated() ||
                disputed_files_.contains(location.file)) {
                finding.replay = format_text("{} golden check --dir {}{}{}", settings_.builder.program,
                                             quote_shell_word(std::filesystem::absolute(location.file->file).string()),
                                             settings_.bitwise ? " --bitwise" : "", settings_.builder.replay_options);
            }
        }
        Row row = collector_.make_row(std::ssize(batches_));
        for (const auto& [heading, drift] : drifts_) {
            row.notes.push_back(format_text("{}, within the bounds, in {} of {} cases; {}", heading, drift.first,
                                            row.cases, drift.second.show()));
        }
        for (GoldenFile* const file : settings_.observe ? files_ : std::vector<GoldenFile*>{}) {
            file->device = row.device;
            file->source_hash = row.source_hash;
        }
        return row;
    }

    const GoldenChecker& settings_;
    const KernelContract& contract_;
    std::vector<GoldenFile*> files_;
    ResultCollector collector_;
    Row empty_row_;
    std::vector<std::vector<StoredCaseLocation>> batches_;
    std::set<const GoldenFile*> disputed_files_;
    std::map<std::string, std::pair<Index, Difference>> drifts_;  ///< Case count and differences, by their heading.
};

}  // namespace

Task<Row> GoldenChecker::check_files(std::vector<GoldenFile*> files) const {
    KernelChecker checker(*this, std::move(files));
    co_return co_await checker.check_kernel();
}

}  // namespace clvet
