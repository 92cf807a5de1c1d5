#include "harness/host/host_catalog.hpp"

#include "harness/source/entry_points.hpp"
#include "harness/source/files.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_library_bytes = std::size_t{2} << 30U;

std::shared_ptr<const Host> make_host(const HostEngine& engine, HostInstallation installation, const fs::path& origin) {
    std::vector<KernelFile> files;
    Source source{.path = origin, .text = {}};
    std::ranges::sort(installation.kernel_files);
    for (const fs::path& path : installation.kernel_files) {
        const std::string text = read_text(path, max_source_bytes);
        files.push_back({path.filename(), text, list_entry_points(text)});
        source.text += text;
    }
    source.input_files = installation.kernel_files;
    if (files.empty()) {
        // Only the libraries identify the kernels.
        for (const fs::path& library : installation.libraries) {
            source.text += format_text("{:016x}\n", hash_bytes(read_bytes(library, max_library_bytes)));
        }
    }
    return std::make_shared<const Host>(engine.name, engine.adapter_files, std::move(installation), std::move(files),
                                        std::make_shared<const Source>(std::move(source)));
}

}  // namespace

HostSelection parse_host_selection(const std::string& text) {
    const std::size_t separator = text.find('=');
    HostSelection selection{text.substr(0, separator)};
    if (separator == std::string::npos) {
        return selection;
    }
    std::string directory = text.substr(separator + 1);
    if (const auto home = get_environment_variable("HOME"); home && (directory + "/").starts_with("~/")) {
        directory.replace(0, 1, *home);
    }
    if (std::error_code ignored; !fs::is_directory(directory, ignored)) {
        throw InputError("--host {}: '{}' is not a directory", selection.name, directory);
    }
    selection.directory = fs::canonical(directory);
    return selection;
}

ContractCatalog load_host_catalog(std::span<const HostEngine> engines, const HostSelection& selection,
                                  const std::string& glob) {
    const auto engine = std::ranges::find(engines, selection.name, &HostEngine::name);
    if (engine == engines.end()) {
        std::vector<std::string> names;
        std::ranges::transform(engines, std::back_inserter(names), &HostEngine::name);
        throw InputError("--host needs one of {}, not '{}'", join_strings(names, "|"), selection.name);
    }
    const HostInstallation installation = engine->locate_installation(selection.directory);
    const fs::path origin = selection.directory ? *selection.directory : installation.libraries.at(0);
    ContractCatalog catalog;
    catalog.known_contracts = catalog.contracts = engine->make_contracts(make_host(*engine, installation, origin));
    catalog.notes = installation.notes;
    catalog.input_files = installation.kernel_files;
    std::ranges::copy(installation.libraries, std::back_inserter(catalog.input_files));
    const std::string prefixed_glob = engine->name + "." + glob;
    const bool needs_prefix = std::ranges::any_of(
        catalog.contracts, [&](const auto& contract) { return matches_glob(prefixed_glob, contract->name()); });
    catalog.select_kernels(needs_prefix ? prefixed_glob : glob);
    return catalog;
}

Contracts list_host_contracts(std::span<const HostEngine> engines) {
    Contracts contracts;
    for (const HostEngine& engine : engines) {
        std::ranges::move(engine.make_contracts(make_host(engine, {}, engine.name)), std::back_inserter(contracts));
    }
    return contracts;
}

const Host* find_host(const Contracts& contracts) {
    const HostContract* const contract = contracts.empty() ? nullptr : contracts.front()->get_host_contract();
    return contract == nullptr ? nullptr : &contract->get_host();
}

}  // namespace clvet
