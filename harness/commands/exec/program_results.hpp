#pragma once

#include "harness/commands/exec/program_process.hpp"
#include "harness/commands/exec/source_matcher.hpp"
#include "harness/report/report.hpp"
#include "harness/run/baseline_program.hpp"

namespace clvet {

struct ProgramResultSettings {
    SimulatorSettings simulator;
    std::string device;  ///< The simulator's label.
    std::vector<ProgramBaselineEntry> baseline;
    SourceTexts files;
    bool includes_coverage = false;
    std::optional<std::filesystem::path> export_directory;
};

struct ProgramResults {
    Report report;
    std::vector<ProgramBaselineEntry> drafts;  ///< For the new findings.
    std::vector<std::string> export_errors;
};

/// Groups the findings in the journals of a program's processes, applies the baseline, and exports the reproducers.
ProgramResults collect_program_results(const std::filesystem::path& journal_directory, const ProgramOutcome& outcome,
                                       ProgramResultSettings settings);

}  // namespace clvet
