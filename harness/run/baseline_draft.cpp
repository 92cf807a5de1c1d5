#include "harness/run/baseline_draft.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/report/progress.hpp"
#include "harness/run/baseline_condition.hpp"
#include "harness/run/baseline_file.hpp"
#include "harness/support/files.hpp"
#include "harness/support/interrupt.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr int max_draft_runs = 12;
constexpr int required_clean_runs = 2;

/// A compiler's or driver's diagnostic without its source location, which changes with every edit. For other faults,
/// the engine's kernel on which they depend, if any.
std::string extract_diagnostic(const Finding& finding) {
    const Fault& fault = finding.fault;
    if (fault.signature.kind != Kind::build && fault.signature.kind != Kind::api_error) {
        return finding.common_kernel;
    }
    const std::string diagnostic = fault.message.substr(0, fault.message.rfind("; launched "));
    const auto colon = diagnostic.rfind(": ");
    return take_printable_prefix(diagnostic.substr(colon == std::string::npos ? 0 : colon + 2));
}

/// One entry for findings that share their condition and diagnostic.
std::string format_baseline_entry(const std::string& kernel, const std::string& condition,
                                  const std::vector<const Finding*>& findings) {
    std::set<std::string> kinds;
    std::set<std::string> arguments;
    for (const Finding* finding : findings) {
        kinds.emplace(get_kind_name(finding->fault.signature.kind));
        arguments.insert(finding->fault.signature.argument);
    }
    arguments.erase("");
    const Finding& first = *findings.front();
    std::string text =
        format_text("\n[[defect]]\nkernel = {}\nkinds = {}\n", quote_toml_string(kernel), format_toml_array(kinds));
    if (!arguments.empty()) {
        text += format_text("argument = {}\n", format_toml_array(arguments));
    }
    text += condition.empty() ? "# No case of the run passed, so this covers every case.\n"
                              : format_text("when = {}\n", quote_toml_string(condition));
    if (const std::string diagnostic = extract_diagnostic(first); !diagnostic.empty()) {
        text += format_text("message = {}\n", quote_toml_string(diagnostic));
    }
    return text + format_text("reason = {}\nwitness = {}\n",
                              quote_toml_string(make_drafted_reason(first.fault.message)),
                              quote_toml_string(first.case_line));
}

}  // namespace

BaselineDraft::BaselineDraft(fs::path path, const std::optional<fs::path>& active_baseline, Contracts contracts)
    : path_(std::move(path)), contracts_(std::move(contracts)) {
    const std::optional<fs::path> initial_path = find_initial_baseline(path_, active_baseline);
    saved_ = initial_path ? Baseline::load(*initial_path, contracts_) : saved_;
    text_ = read_draft_text(initial_path, "run");
}

bool BaselineDraft::is_covered(const Contract& contract, const Case& c, const Finding& finding) const {
    return saved_.find_matching_entry(contract, c, finding.fault, finding.device, finding.from_detector) != nullptr;
}

std::optional<std::string> BaselineDraft::draft_condition(const Contract& contract, const Finding& finding,
                                                          std::vector<Sample> samples) {
    SignatureHistory& history = histories_[{contract.name(), finding.fault.signature, finding.common_kernel}];
    if (history.first_samples.empty()) {
        history.first_samples = samples;
    }
    std::erase_if(samples,
                  [&](const Sample& sample) { return sample.failed && is_covered(contract, sample.c, finding); });
    std::string condition =
        learn_baseline_condition(contract, parse_case(contract, finding.case_line), finding.condition, samples);
    history.conditions.push_back(condition.empty() ? "1" : condition);
    for (const std::vector<Sample>* run_samples : {&samples, &history.first_samples}) {
        const Index covered_count =
            count_covered_passes(contract, join_strings(history.conditions, " || "), *run_samples);
        const Index pass_count = std::ranges::count(*run_samples, false, &Sample::failed);
        if (2 * covered_count > pass_count) {
            history.conditions.pop_back();
            history.rejection = format_text(
                "no baseline entry was drafted for the {} finding '{}': no condition on its parameters separates the "
                "failing cases, so the entry would cover {} of {} and hide other defects there; fix the kernel, or "
                "write the entry by hand",
                get_kind_name(finding.fault.signature.kind), finding.case_line, covered_count,
                format_count(pass_count, "passing case"));
            return std::nullopt;
        }
    }
    return condition;
}

bool BaselineDraft::add_row_entries(const Row& row, const TestRunner& runner) {
    const Contract& contract = **std::ranges::find(contracts_, row.kernel, &Contract::name);
    std::map<std::pair<std::string, std::string>, std::vector<const Finding*>> groups;
    for (const Finding& finding : row.findings) {
        if (finding.known || is_covered(contract, parse_case(contract, finding.case_line), finding)) {
            continue;
        }
        if (const auto condition = draft_condition(contract, finding, runner.list_samples(row.kernel, finding))) {
            groups[{*condition, extract_diagnostic(finding)}].push_back(&finding);
        }
    }
    for (const auto& [key, findings] : groups) {
        text_ += format_baseline_entry(row.kernel, key.first, findings);
    }
    return !groups.empty();
}

void BaselineDraft::add_entries(const std::vector<Row>& rows, const TestRunner& runner) {
    for (const Row& row : rows) {
        // A build error is reported for one kernel, and skips the cases of the others that share it.
        const bool needs_rerun = add_row_entries(row, runner) || row.count_skipped_cases() > 0;
        remaining_runs_[row.kernel] = needs_rerun ? required_clean_runs : 0;
    }
}

void BaselineDraft::save_file() {
    write_file(path_, text_);
    saved_ = Baseline::load(path_, contracts_);
}

std::vector<std::string> BaselineDraft::complete_draft(RunContext context, RunSettings settings, int job_count) {
    const std::size_t initial_count = saved_.entries.size();
    save_file();
    const std::uint64_t seed = context.generator.seed;
    context.generator.is_masked = std::bind_front(&Baseline::masks_value_checks, &saved_);
    if (settings.time_limit) {
        *settings.time_limit /= 4;
    }
    for (int run_index = 0; saved_.entries.size() > initial_count; ++run_index) {
        std::erase_if(context.contracts, [&](const auto& contract) { return remaining_runs_[contract->name()] == 0; });
        if (context.contracts.empty() || run_index == max_draft_runs) {
            break;
        }
        // Every second run has the original seed, so that the same command passes with the finished file.
        context.generator.seed = run_index % 2 == 0 ? seed : seed + run_index;
        ProgressDisplay progress;
        progress.print(format_text("testing the {} entries of the draft on {}\n", saved_.entries.size(),
                                   format_count(std::ssize(context.contracts), "kernel")));
        const ResultBuilder builder{context};
        Executor executor(context, job_count);
        TestRunner runner(executor, saved_, builder, settings);
        executor.on_tick = [&] { progress.update([&] { return runner.format_progress(); }); };
        const std::vector<Row> rows = executor.wait_for(runner.run_tests());
        if (is_interrupted()) {
            break;
        }
        for (const auto& contract : context.contracts) {
            const auto row = std::ranges::find(rows, contract->name(), &Row::kernel);
            int& run_count = remaining_runs_[contract->name()];
            run_count = row != rows.end() && add_row_entries(*row, runner) ? required_clean_runs : run_count - 1;
        }
        save_file();
    }
    std::vector<std::string> notes;
    notes.reserve(histories_.size());
    for (const auto& [key, history] : histories_) {
        notes.push_back(history.rejection);
    }
    std::erase(notes, "");
    std::string_view advice = notes.empty() ? "use it with --baseline" : "it does not cover every finding";
    if (saved_.entries.size() > initial_count && !context.contracts.empty()) {
        advice = "it may lack some, so draft again";
    }
    notes.push_back(format_text("{} has {} new and {} earlier entries; {}", path_.string(),
                                saved_.entries.size() - initial_count, initial_count, advice));
    return notes;
}

}  // namespace clvet
