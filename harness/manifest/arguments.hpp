#pragma once

#include "harness/manifest/description.hpp"

namespace clvet::manifest {

/// The arguments of the kernel in one case. Throws InputError.
std::vector<Argument> make_arguments(const Manifest& description, const Case& c);

/// The two tensors that share a buffer in this case because of `spec`; empty if it shares none.
std::optional<std::pair<const Array*, const Array*>> find_aliased_tensors(const Manifest& description,
                                                                          const ArgumentSpec& spec, const Case& c);

}  // namespace clvet::manifest
