#include "harness/run/variant_coverage.hpp"

#include "harness/contract/case_line.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// One such skip leaves a doubt about the kernel that no other case removes.
bool is_inconclusive(SkipReason reason) {
    return reason == SkipReason::detector_failure || reason == SkipReason::unconfirmed_hang ||
           reason == SkipReason::device_disabled || reason == SkipReason::invalid_manifest;
}

}  // namespace

std::string VariantCoverage::CheckState::find_missing_cause() const {
    if (!is_planned || case_count > 0 || (is_excused && clvet_limit.empty())) {
        return {};
    }
    return clvet_limit.empty() ? "the time ran out" : clvet_limit;
}

void VariantCoverage::add_planned_batch(const Batch& batch) {
    VariantState& state = variants_[batch.variant];
    (batch.needs_detectors ? state.detectors : state.values).is_planned = true;
}

void VariantCoverage::add_results(const Batch& batch, const BatchResult& results) {
    VariantState& state = variants_[batch.variant];
    const Index launched_count = results.coverage.launched_cases;
    state.values.case_count += launched_count;
    state.detectors.case_count += results.device == selection_.get_detector()
                                      ? launched_count - results.coverage.values.cases_without_detectors
                                      : 0;
    state.elements.add(results.coverage.values);
    state.is_simulator_only =
        state.is_simulator_only || (launched_count > 0 && results.device != &selection_.get_device(batch));
    state.is_on_device = state.is_on_device || (launched_count > 0 && results.device == selection_.device);
    state.is_delegated = state.is_delegated || (launched_count > 0 && batch.is_delegated);
    total_.add(results.coverage);
    CheckState& check = batch.needs_detectors ? state.detectors : state.values;
    for (const CaseRecord& record : results.records) {
        const std::optional<Skip>& skip = record.result.skip;
        if (skip && skip->reason >= SkipReason::missing_builtin) {
            check.clvet_limit = skip->message;
        } else if (skip || !record.result.faults.empty()) {
            check.is_excused = true;
        }
    }
}

std::string VariantCoverage::find_unchecked_output(const Case& variant, const ValueCoverage& elements) const {
    if (elements.unchecked_elements == 0) {
        return {};
    }
    const std::optional<Case> c = CaseGenerator{.domain = Domain::full}.draw_case(contract_, {variant}, 0);
    if (!c) {
        return elements.checked_outputs == 0 ? "the output" : "";
    }
    for (unsigned index = 0; const Output& output : contract_.problem(*c).outputs) {
        if ((elements.checked_outputs >> index++ & 1U) == 0) {
            return std::string(output.name);
        }
    }
    return {};
}

void VariantCoverage::write_to_row(Row& row) const {
    Coverage& coverage = row.coverage;
    // By the check that is missing and its cause.
    std::map<std::pair<std::string, std::string>, std::vector<Case>> unchecked_variants;
    for (const auto& [variant, state] : variants_) {
        row.variants += state.values.case_count > 0;
        row.simulator_only_variants += state.is_simulator_only;
        row.delegated_variants += state.is_delegated && !state.is_on_device;
        coverage.detector_cases += state.detectors.case_count;
        coverage.detector_variants += state.detectors.case_count > 0;
        coverage.value_only_variants += state.values.case_count > 0 && state.detectors.case_count == 0;
        const std::string value_cause = state.values.find_missing_cause();
        const std::string detector_cause = state.detectors.find_missing_cause();
        if (!value_cause.empty()) {
            unchecked_variants[{"no value was checked", value_cause}].push_back(variant);
        } else if (const std::string output = find_unchecked_output(variant, state.elements); !output.empty()) {
            unchecked_variants[{format_text("no element of {} was checked", output), "no error bound is tight enough"}]
                .push_back(variant);
        }
        if (!detector_cause.empty() && detector_cause != value_cause) {
            unchecked_variants[{"the memory and race checks did not run", detector_cause}].push_back(variant);
        }
    }
    std::set<std::string> causes;
    for (const auto& [key, variants] : unchecked_variants) {
        causes.insert(key.second);
        row.unchecked.push_back(format_text(
            "{} in {} ({}{}): {}", key.first, format_count(std::ssize(variants), "variant"),
            variants.size() > 1 ? "such as " : "", format_variant_line(contract_, variants.front()), key.second));
    }
    for (const auto& [skip, count] : row.skips) {
        if (is_inconclusive(skip.reason) && !causes.contains(skip.message)) {
            row.unchecked.push_back(format_text("no verdict for {}: {}", format_count(count, "case"), skip.message));
        }
    }
    row.error_share = total_.values.error_share;
    coverage.launched_cases = total_.launched_cases;
    coverage.checked_elements = total_.values.checked_elements;
    coverage.unchecked_elements = total_.values.unchecked_elements;
    for (std::size_t slot = 0; slot < contract_.fields().size() && total_.launched_cases > 0; ++slot) {
        if (const FieldInfo& field = contract_.fields()[slot]; !field.derived && field.labels.empty()) {
            coverage.max_parameters[field.name] = total_.max_values.at(slot);
        }
    }
}

}  // namespace clvet
