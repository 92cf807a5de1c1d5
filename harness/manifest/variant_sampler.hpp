#pragma once

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// Variants of a space that is too large to list, among which each pair of option values occurs if a bounded search
/// finds a valid variant with it. They are the same on every machine.
std::vector<Case> sample_variants(const Manifest& description, const Contract& contract, Domain domain);

}  // namespace clvet::manifest
