#include "harness/commands/mutate/population.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "harness/support/files.hpp"
#include "harness/support/split_mix.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Defines or undefines each extension's macro that the source or the preamble names. Clang predefines its own set.
std::string make_extension_macros(const Source& source, const Program& program, const Device& device) {
    std::set<std::string> names;
    for (const std::string_view text : {std::string_view(source.text), std::string_view(program.preamble)}) {
        for (const Token& token : tokenize_source(text)) {
            if (token.get_text(text).starts_with("cl_")) {
                names.insert(token.get_spelling(text));
            }
        }
    }
    // Clang would drop this attribute, so that every size gave the same code.
    std::string directives = "#define qcom_reqd_sub_group_size annotate\n";
    for (const std::string& name : names) {
        if ((" " + device.extensions + " ").contains(" " + name + " ")) {
            directives += format_text("#define {} 1\n", name);
        } else if (!program.options.contains(name)) {
            directives += format_text("#undef {}\n", name);
        }
    }
    return directives;
}

}  // namespace

std::vector<const PlannedBatch*> Mutant::list_batches() const {
    std::vector<const PlannedBatch*> batches;
    for (const auto& [batch, usage] : std::views::zip(origin->batches, origin->token_usage)) {
        if (usage[mutation.first_token] == TokenUsage::compiled) {
            batches.push_back(&batch);
        }
    }
    return batches;
}

MutantPopulation::MutantPopulation(const Contracts& contracts, const PlanSettings& plan, const CaseGenerator& generator,
                                   const DeviceSelection& selection, int jobs)
    : plan_(plan), generator_(generator), jobs_(jobs) {
    for (const auto& contract : contracts) {
        // Manifests that name the same file each have a copy of it.
        const Source& source = contract->source();
        const auto found = std::ranges::find_if(sources_, [&](const AnalysedSource& other) {
            return other.source->path == source.path && other.source->text == source.text;
        });
        AnalysedSource& origin =
            found != sources_.end() ? *found : sources_.emplace_back(&source, tokenize_source(source.text));
        origin.contracts.push_back(contract.get());
        for (const Batch& batch : make_plan(*contract, plan, generator, selection).batches) {
            origin.batches.push_back({contract.get(), batch});
        }
    }
    // A CPU driver only stands in for the GPU that the simulator presents.
    const Device& device =
        selection.simulator != nullptr && selection.device->cpu ? *selection.simulator : *selection.device;
    for (AnalysedSource& origin : sources_) {
        if (!origin.batches.empty()) {
            const auto& [contract, batch] = origin.batches.front();
            origin.extension_macros = make_extension_macros(*origin.source, contract->program(batch.variant), device);
        }
        std::vector<Program> programs;
        programs.reserve(origin.batches.size());
        for (const auto& [contract, batch] : origin.batches) {
            programs.push_back(origin.add_extension_macros(contract->program(batch.variant)));
        }
        origin.token_usage = compute_token_usage(*origin.source, origin.tokens, programs, jobs_);
    }
}

std::vector<Mutant> MutantPopulation::list_mutants() const {
    std::vector<Mutant> mutants;
    for (const AnalysedSource& origin : sources_) {
        for (Mutation& mutation : list_mutations(origin.source->text, origin.tokens)) {
            const auto get_usage = [token = mutation.first_token](const auto& usage) { return usage[token]; };
            const auto first_user = std::ranges::max_element(origin.token_usage, {}, get_usage);
            if (first_user != origin.token_usage.end() && get_usage(*first_user) != TokenUsage::unreferenced) {
                mutants.push_back(
                    {&origin, std::move(mutation), origin.batches[first_user - origin.token_usage.begin()].contract});
            }
        }
    }
    std::ranges::stable_sort(mutants, {}, [&](const Mutant& mutant) {
        return SplitMix64{generator_.seed, hash_bytes(mutant.mutation.id)}.next();
    });
    return mutants;
}

bool MutantPopulation::is_compiled_in_domain(const Mutant& mutant) {
    const auto [entry, is_new] = domain_usage_.try_emplace(mutant.origin);
    if (is_new) {
        std::vector<Program> programs;
        for (const Contract* contract : mutant.origin->contracts) {
            std::set<Case> structures;
            for (const Case& variant : contract->variants(generator_.domain)) {
                if ((!plan_.precision || plan_.precision == Contract::precision_of(variant)) &&
                    structures.insert(contract->structure(variant)).second) {
                    programs.push_back(mutant.origin->add_extension_macros(contract->program(variant)));
                }
            }
        }
        entry->second = compute_token_usage(*mutant.origin->source, mutant.origin->tokens, programs, jobs_);
    }
    return std::ranges::any_of(
        entry->second, [&](const auto& usage) { return usage[mutant.mutation.first_token] == TokenUsage::compiled; });
}

}  // namespace clvet
