#include "harness/manifest/manifest.hpp"

#include <rapidcheck/Random.h>

#include <map>
#include <set>

#include "harness/contract/case_line.hpp"
#include "harness/manifest/contract.hpp"
#include "harness/oracle/input_generator.hpp"

namespace clvet {
namespace {

using manifest::Manifest;
using manifest::ManifestContract;

constexpr int draws_per_case = 500;
constexpr std::size_t min_trial_count = 32;
constexpr std::size_t max_alias_trials = 2000;
constexpr double max_trial_work = 3e5;

/// Throws InputError, with the most frequent constraint violation.
Case draw_trial_case(const ManifestContract& contract, const Case& variant, Domain domain, std::uint64_t trial) {
    std::map<std::pair<std::string_view, std::string_view>, int> violation_counts;
    for (std::uint64_t attempt = 0; attempt < draws_per_case; ++attempt) {
        rc::Random random({trial, attempt, 0, 0});
        Draw draw(random, attempt % 2 == 0 ? Draw::tiny_size : Draw::nominal_size, domain);
        Case c = variant;
        contract.generate(c, draw);
        const auto violation = contract.find_violation(c, domain);
        if (!violation) {
            return c;
        }
        ++violation_counts[{violation->place, violation->cause}];
    }
    const auto [place, cause] =
        std::ranges::max_element(violation_counts, {}, [](const auto& entry) { return entry.second; })->first;
    throw InputError("{}: no case of {} was found, because {}", place, format_variant_line(contract, variant), cause);
}

/// Throws InputError for a subscript outside its tensor.
void evaluate_trial(const ManifestContract& contract, const Case& c, const Problem& problem) {
    Operands operands = InputGenerator(problem, c.data).draw(0, 0);
    contract.prepare(c, operands);
    std::ignore = contract.reference<double>(c, {problem, operands, Arithmetic{}});
}

/// A `may_alias` that no case can honour would pass unchecked.
void require_aliased_cases(const Manifest& description, const ManifestContract& contract,
                           const std::vector<Case>& variants, Domain domain) {
    for (const manifest::ArgumentSpec& spec : description.arguments) {
        std::set<Index> drawn_aliases{0};
        for (std::size_t trial = 0; drawn_aliases.size() <= spec.aliases.size(); ++trial) {
            if (trial == max_alias_trials) {
                throw InputError(
                    "{}: no case lets it share a buffer with each tensor in may_alias; their offsets and strides must "
                    "be able to agree",
                    description.arrays[spec.array].place);
            }
            drawn_aliases.insert(
                draw_trial_case(contract, variants[trial % variants.size()], domain, trial).values.at(spec.alias_slot));
        }
    }
}

/// Reports, before a run, the errors that show only in cases.
void validate_cases(const Manifest& description, const ManifestContract& contract, Domain domain) {
    const std::vector<Case> variants = contract.variants(domain);
    if (variants.empty()) {
        const auto depends_only_on_options = [](const manifest::Constraint& constraint) {
            return constraint.parameters.empty();
        };
        throw std::ranges::find_if(description.constraints, depends_only_on_options)
            ->holds.make_error("no combination of options satisfies the constraints");
    }
    double work = 0;
    for (std::size_t trial = 0; trial < std::max(min_trial_count, variants.size()); ++trial) {
        Case c = draw_trial_case(contract, variants[trial % variants.size()], domain, trial);
        c.data = {Fill::bounded, static_cast<std::uint32_t>(trial)};
        std::ignore = contract.program(c);
        std::ignore = contract.launch(c);
        const Problem problem = contract.problem(c);
        work += problem.estimate_work() + static_cast<double>(problem.get_max_tensor_size());
        if (work < max_trial_work) {
            evaluate_trial(contract, c, problem);
        }
    }
    require_aliased_cases(description, contract, variants, domain);
}

}  // namespace

std::shared_ptr<const Contract> make_manifest_contract(Manifest description) {
    const auto shared = std::make_shared<const Manifest>(std::move(description));
    const auto contract =
        std::make_shared<const ManifestContract>(shared, std::shared_ptr<const Source>(shared, &shared->source));
    validate_cases(*shared, *contract, Domain::host);
    if (std::ranges::any_of(shared->constraints, &manifest::Constraint::host_only)) {
        validate_cases(*shared, *contract, Domain::full);
    }
    return contract;
}

}  // namespace clvet
