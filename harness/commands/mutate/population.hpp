#pragma once

#include <deque>
#include <map>

#include "harness/commands/mutate/operators.hpp"
#include "harness/commands/mutate/token_usage.hpp"
#include "harness/run/plan.hpp"

namespace clvet {

/// One batch of a kernel's plan.
struct PlannedBatch {
    const Contract* contract = nullptr;
    Batch batch;
};

/// A source, and which of its tokens each planned batch of its kernels compiles.
struct AnalysedSource {
    const Source* source = nullptr;
    std::vector<Token> tokens;
    std::vector<const Contract*> contracts{};
    std::vector<PlannedBatch> batches{};
    std::vector<std::vector<TokenUsage>> token_usage{};  ///< For each batch.
    std::string extension_macros{};                      ///< Directives that give Clang the device's macros.

    /// The program as Clang must read it, to compile the lines that the device does.
    [[nodiscard]] Program add_extension_macros(Program program) const {
        program.preamble.insert(0, extension_macros);
        return program;
    }
};

struct Mutant {
    const AnalysedSource* origin = nullptr;
    Mutation mutation;
    const Contract* contract = nullptr;  ///< The first kernel that contains the mutated code.

    /// The batches whose builds compile the mutated code.
    [[nodiscard]] std::vector<const PlannedBatch*> list_batches() const;
};

/// All the mutants of a set of kernels.
class MutantPopulation {
public:
    /// The arguments must outlive the population, and the population its mutants.
    MutantPopulation(const Contracts& contracts, const PlanSettings& plan, const CaseGenerator& generator,
                     const DeviceSelection& selection, int jobs);

    /// Shuffled by the seed, so that any prefix is a uniform sample. Adding a mutant does not reorder the others.
    [[nodiscard]] std::vector<Mutant> list_mutants() const;
    /// Whether some variant of the domain, planned or not, compiles the mutated code.
    bool is_compiled_in_domain(const Mutant& mutant);

private:
    const PlanSettings& plan_;
    const CaseGenerator& generator_;
    int jobs_;
    std::deque<AnalysedSource> sources_;
    std::map<const AnalysedSource*, std::vector<std::vector<TokenUsage>>> domain_usage_;
};

}  // namespace clvet
