#pragma once

#include <memory>

#include "harness/manifest/description.hpp"

namespace clvet {

/// The contract of a manifest, bound to its source. Throws InputError for an error that shows in a trial case.
std::shared_ptr<const Contract> make_manifest_contract(manifest::Manifest description);

}  // namespace clvet
