#include "harness/report/defects.hpp"

#include <algorithm>
#include <ranges>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// The terms of the finding's condition, all of which hold in its class.
std::set<std::string_view> list_condition_terms(const Finding& finding) {
    std::set<std::string_view> terms{finding.common_kernel};
    for (const auto term : std::views::split(finding.condition, std::string_view(" && "))) {
        terms.emplace(term);
    }
    terms.erase("");
    return terms;
}

std::string_view get_case_without_data(const Finding& finding) {
    return std::string_view(finding.case_line).substr(0, finding.case_line.find(" data="));
}

/// Whether `finding` occurs only where `cause` does, and so may be its consequence.
bool is_symptom_of(const Finding& finding, const Finding& cause) {
    if (finding.known || cause.known) {
        return finding.known == cause.known && finding.reason == cause.reason;
    }
    const FailureSignature& signature = finding.fault.signature;
    const bool has_same_signature = signature == cause.fault.signature;
    // A program that does not build has no other symptom.
    if (signature.kind == Kind::build || cause.fault.signature.kind == Kind::build || finding.blame != cause.blame ||
        finding.from_repeat != cause.from_repeat) {
        return false;
    }
    if (finding.occurrences > 0) {
        return !has_same_signature && finding.source_line > 0 && finding.source_line == cause.source_line &&
               finding.source_file == cause.source_file;
    }
    const std::set<std::string_view> terms = list_condition_terms(finding);
    const std::set<std::string_view> cause_terms = list_condition_terms(cause);
    if (has_same_signature) {
        // The wider class would have taken all these cases, if it had been learnt first.
        return !cause_terms.empty() && terms.size() > cause_terms.size() && std::ranges::includes(terms, cause_terms);
    }
    // A class with no condition contains every other, which is no evidence.
    return cause_terms.empty() ? terms.empty() && get_case_without_data(finding) == get_case_without_data(cause)
                               : std::ranges::includes(terms, cause_terms);
}

std::string describe_defect(const Finding& finding) {
    if (finding.known) {
        return finding.reason;
    }
    if (finding.source_line > 0) {
        return format_text("{}:{}", finding.source_file, finding.source_line);
    }
    const std::string description = join_strings(list_condition_terms(finding), " && ");
    return description.empty() ? finding.fault.message.substr(0, finding.fault.message.find_first_of(";\n"))
                               : description;
}

}  // namespace

std::vector<DefectFindings> group_findings(const Row& row) {
    // The order does not depend on case counts, which differ between shards.
    std::multimap<std::size_t, const Finding*> by_term_count;
    for (const Finding& finding : row.findings) {
        by_term_count.emplace(list_condition_terms(finding).size(), &finding);
    }
    std::vector<DefectFindings> defects;
    for (const Finding* const finding : std::views::values(by_term_count)) {
        const auto defect = std::ranges::find_if(
            defects, [&](const DefectFindings& other) { return is_symptom_of(*finding, *other.front()); });
        (defect == defects.end() ? defects.emplace_back() : *defect).push_back(finding);
    }
    std::ranges::sort(defects, {}, [](const DefectFindings& defect) { return defect.front(); });
    return defects;
}

DefectFindings list_symptoms(const DefectFindings& defect) {
    const Finding& cause = *defect.front();
    std::set<FailureSignature> signatures{cause.fault.signature};
    DefectFindings symptoms;
    std::ranges::copy_if(defect | std::views::drop(1), std::back_inserter(symptoms), [&](const Finding* finding) {
        const bool is_narrower_class = !cause.known && finding->fault.signature == cause.fault.signature;
        return is_narrower_class || signatures.insert(finding->fault.signature).second;
    });
    return symptoms;
}

std::vector<DefectSummary> summarise_defects(const Report& report) {
    std::vector<DefectSummary> summaries;
    for (const Row& row : report.rows) {
        for (const DefectFindings& defect : group_findings(row)) {
            const Finding& first = *defect.front();
            DefectSummary summary{row.kernel, first.known, {}, describe_defect(first), first.case_line};
            for (const Finding* const finding : defect) {
                if (!std::ranges::contains(summary.kinds, finding->fault.signature.kind)) {
                    summary.kinds.push_back(finding->fault.signature.kind);
                }
            }
            if (!std::ranges::contains(summaries, summary)) {
                summaries.push_back(std::move(summary));
            }
        }
    }
    std::ranges::stable_sort(summaries, {}, &DefectSummary::known);
    return summaries;
}

}  // namespace clvet
