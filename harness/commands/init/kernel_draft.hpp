#pragma once

#include "harness/commands/init/declaration.hpp"

namespace clvet::manifest {

/// The keys and tables that describe one kernel. `table_prefix` precedes the name of each table.
/// Throws InputError if the kernel can write no argument.
std::string draft_kernel(const KernelDeclaration& kernel, std::string_view table_prefix);

}  // namespace clvet::manifest
