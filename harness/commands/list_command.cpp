#include <iostream>

#include "harness/commands/commands.hpp"
#include "harness/commands/sources.hpp"
#include "harness/report/terminal.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Each option with the values that some variant has, then the parameters and features.
std::string format_fields(const Contract& contract, const std::vector<Case>& variants) {
    std::string options;
    std::string parameters;
    std::string features;
    for (std::size_t slot = 0; const FieldInfo& field : contract.fields()) {
        if (field.option) {
            char separator = '=';
            options += " " + field.name;
            for (const Index value : field.values) {
                if (std::ranges::any_of(variants, [&](const Case& variant) { return variant.values[slot] == value; })) {
                    options += std::exchange(separator, '|') + field.show(value);
                }
            }
        } else {
            (field.derived ? features : parameters) += " " + field.name;
        }
        ++slot;
    }
    return format_text("    options   {}\n    parameters{}\n    features  {}\n", options, parameters, features);
}

}  // namespace

int run_list_command(const Options& options) {
    const ContractCatalog catalog = load_catalog(options, options.glob);
    for (const auto& contract : catalog.contracts) {
        const std::vector<Case> variants = contract->variants(Domain::full);
        std::cout << sanitize_text(format_text("{}  in {}; variants: {} in domain host, {} in full\n{}",
                                               contract->name(), contract->source().path.string(),
                                               contract->variants(Domain::host).size(), variants.size(),
                                               format_fields(*contract, variants)));
    }
    std::string untested;
    for (const EntryPoint& entry : catalog.entry_points) {
        if (entry.kernel.empty() && matches_glob(options.glob, entry.name)) {
            untested += format_text("    {}  in {}\n", entry.name, entry.file.string());
        }
    }
    if (!untested.empty()) {
        std::cout << sanitize_text(format_text("\nNo contract tests {} of the {} entry points found:\n{}",
                                               std::ranges::count(untested, '\n'), catalog.entry_points.size(),
                                               untested));
    }
    return 0;
}

}  // namespace clvet
