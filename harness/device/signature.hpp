#pragma once

#include <span>
#include <string>

#include "harness/device/device.hpp"

namespace clvet {

/// How a kernel's parameters differ from the arguments that its contract passes; empty if they match.
/// A renamed parameter is no mismatch, but a reordered one is.
std::string find_signature_mismatch(std::span<const KernelParameter> parameters, const Launch& launch);

}  // namespace clvet
