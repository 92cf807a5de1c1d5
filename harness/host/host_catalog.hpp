#pragma once

#include <span>

#include "harness/contract/host_contract.hpp"
#include "harness/source/catalog.hpp"

namespace clvet {

/// The argument of --host.
struct HostSelection {
    std::string name;
    std::optional<std::filesystem::path> directory{};  ///< Absolute.
};

/// Parses NAME[=DIRECTORY]. A shell does not expand a tilde after the equals sign, so this does. Throws InputError.
HostSelection parse_host_selection(const std::string& text);

/// The contracts of the selected engine whose names match `glob`, with or without their "ENGINE." prefix. Throws
/// InputError.
ContractCatalog load_host_catalog(std::span<const HostEngine> engines, const HostSelection& selection,
                                  const std::string& glob);

/// The contracts of all engines, bound to no installation, so that a baseline may name them.
Contracts list_host_contracts(std::span<const HostEngine> engines);

/// The engine that `contracts` test; null unless they are host contracts.
const Host* find_host(const Contracts& contracts);

}  // namespace clvet
