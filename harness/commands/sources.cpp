#include "harness/commands/sources.hpp"

#include <algorithm>
#include <iterator>

#include "harness/manifest/manifest.hpp"
#include "harness/manifest/reading.hpp"
#include "harness/source/entry_points.hpp"
#include "harness/source/files.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

/// The file among `candidates`, the files under `kernels_path`, that supplies the kernel `name` of a manifest whose
/// own source is `manifest_source`. Returns an empty path if there is none.
fs::path find_manifest_source(const fs::path& kernels_path, const std::vector<fs::path>& candidates,
                              const fs::path& manifest_source, const std::string& name) {
    std::error_code ignored;
    const fs::path relative = fs::relative(manifest_source, kernels_path, ignored);
    if (!relative.empty() && *relative.begin() != "..") {
        return manifest_source;
    }
    fs::path found;
    for (const fs::path& file : candidates) {
        // An unrelated file of a checkout may have a kernel of the same name.
        const bool is_candidate = file == kernels_path || file.filename() == manifest_source.filename();
        if (!is_candidate || !list_identifiers(load_source(file)->text).contains(name)) {
            continue;
        }
        if (!found.empty() && found != file) {
            throw InputError("both {} and {} define {}; give --kernels one of them", found.string(), file.string(),
                             name);
        }
        found = file;
    }
    return found;
}

void add_manifest(ContractCatalog& catalog, const Options& options, const manifest::ManifestFile& file,
                  std::size_t index, const std::vector<fs::path>& candidates, const std::string& glob) {
    fs::path located;
    manifest::Manifest description = file.read_kernel(index, [&](const fs::path& source, const std::string& name) {
        located = options.kernels ? find_manifest_source(*options.kernels, candidates, source, name) : fs::path();
        return located.empty() ? source : located;
    });
    const std::string name = description.name;
    if (std::ranges::contains(catalog.contracts, name, &Contract::name)) {
        throw InputError("{}: two kernels are called {}; set another 'name' in a manifest",
                         description.source.input_files.back().string(), name);
    }
    if (const double count = description.count_combinations();
        count > manifest::max_enumerated_variants && matches_glob(glob, name)) {
        catalog.notes.push_back(
            format_text("{} has {} combinations of options, which are sampled pairwise", name, count));
    }
    if (!located.empty()) {
        catalog.assign_entry_point(located, description.entry_point, name);
    } else if (options.kernels && matches_glob(glob, name)) {
        catalog.notes.push_back(format_text("{} has no source for {}, so the manifest's source {} is used",
                                            options.kernels->string(), name, description.source.path.string()));
    }
    std::ranges::copy(description.source.input_files, std::back_inserter(catalog.input_files));
    std::erase(catalog.not_found, name);
    std::erase_if(catalog.known_contracts, [&](const auto& contract) { return contract->name() == name; });
    catalog.known_contracts.push_back(catalog.contracts.emplace_back(make_manifest_contract(std::move(description))));
}

/// Reads every manifest, so that one error does not hide another.
void add_manifests(ContractCatalog& catalog, const Options& options, const std::string& glob) {
    const std::vector<fs::path> candidates = catalog.input_files;
    std::size_t kernel_count = 0;
    for (const fs::path& given : options.manifests) {
        for (const fs::path& path : manifest::list_manifest_files(given)) {
            std::optional<manifest::ManifestFile> file;
            try {
                file.emplace(path);
            } catch (const InputError& error) {
                ++kernel_count;
                // A replay names its kernel, and needs no other.
                if (glob == options.glob || options.manifests == std::vector{path}) {
                    catalog.invalid_manifests.push_back({path.string(), error.what()});
                }
            }
            for (std::size_t index = 0; file && index < file->count_kernels(); ++index, ++kernel_count) {
                try {
                    add_manifest(catalog, options, *file, index, candidates, glob);
                } catch (const InputError& error) {
                    const std::string name = file->get_kernel_name(index);
                    if (matches_glob(glob, name) || !manifest::is_identifier(name)) {
                        catalog.invalid_manifests.push_back({name, error.what()});
                    }
                }
            }
            catalog.input_files.push_back(path);
        }
    }
    catalog.is_suite = kernel_count > 1;
    const auto is_selected = [&](const auto& contract) { return matches_glob(glob, contract->name()); };
    if (!catalog.invalid_manifests.empty() &&
        (!options.reports_invalid_manifests || std::ranges::none_of(catalog.contracts, is_selected))) {
        std::vector<std::string> messages;
        std::ranges::transform(catalog.invalid_manifests, std::back_inserter(messages), &InvalidManifest::message);
        // The kernels of one file may share an error.
        messages.erase(std::ranges::unique(messages).begin(), messages.end());
        throw InputError("{}", join_strings(messages, "\n"));
    }
}

ContractCatalog load_kernel_catalog(const Options& options, const std::string& glob) {
    ContractCatalog catalog = options.kernels ? locate_kernels(options.families, *options.kernels, glob)
                                              : make_built_in_catalog(options.families);
    if (!options.kernels && !options.manifests.empty()) {
        catalog.contracts.clear();
    }
    add_manifests(catalog, options, glob);
    if (options.kernels && std::ranges::all_of(catalog.entry_points, &std::string::empty, &EntryPoint::kernel)) {
        throw InputError("{} has no entry point that clvet knows{}; 'clvet list' names them", options.kernels->string(),
                         options.manifests.empty() ? "" : " or that a manifest describes");
    }
    catalog.select_kernels(glob);
    const auto has_located_source = [&](const auto& contract) {
        return contract->get_pipeline() != nullptr ||
               std::ranges::contains(catalog.entry_points, contract->name(), &EntryPoint::kernel);
    };
    // A replay command repeats all source options of its run, so only a glob from the user can make one ineffective.
    if (options.kernels && glob == options.glob && std::ranges::none_of(catalog.contracts, has_located_source)) {
        throw InputError("--kernels has no effect: {} has no source for {}, which a manifest describes",
                         options.kernels->string(), catalog.contracts.front()->name());
    }
    return catalog;
}

}  // namespace

ContractCatalog load_catalog(const Options& options, const std::string& glob) {
    for (const HostEngine& engine : options.engines) {
        if (!options.host && options.manifests.empty() && glob.starts_with(engine.name + ".")) {
            throw InputError("'{}' needs --host {}", glob, engine.name);
        }
    }
    ContractCatalog catalog =
        options.host ? load_host_catalog(options.engines, *options.host, glob) : load_kernel_catalog(options, glob);
    // One baseline or directory of golden files may serve runs with and without --host.
    Contracts others = list_host_contracts(options.engines);
    if (options.host) {
        std::ranges::move(make_built_in_catalog(options.families).contracts, std::back_inserter(others));
    }
    for (auto& contract : others) {
        if (!std::ranges::contains(catalog.known_contracts, contract->name(), &Contract::name)) {
            catalog.known_contracts.push_back(std::move(contract));
        }
    }
    return catalog;
}

std::string format_source_options(const Options& options) {
    if (const auto& host = options.host) {
        return " --host " + quote_shell_word(host->name + (host->directory ? "=" + host->directory->string() : ""));
    }
    std::string text = options.kernels ? " --kernels " + quote_path(*options.kernels) : "";
    for (const fs::path& manifest : options.manifests) {
        text += " --manifest " + quote_path(manifest);
    }
    return text;
}

std::string quote_path(const fs::path& path) {
    return quote_shell_word(fs::absolute(path).lexically_normal().string());
}

}  // namespace clvet
