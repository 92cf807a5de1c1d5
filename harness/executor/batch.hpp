#pragma once

#include "harness/contract/case.hpp"

namespace clvet {

enum class Scale : std::uint8_t {
    tiny,
    usual,
    model,  ///< The layer shapes of real models.
    limit,  ///< One parameter at its maximum, or the largest tensor. The case's index says which.
};

/// Consecutive generated cases of one variant.
struct Batch {
    Case variant;
    Scale scale = Scale::usual;
    Index first = 0;
    Index count = 0;
    bool needs_detectors = false;  ///< It runs on the device with detectors.
    bool is_delegated = false;     ///< The simulator runs it in place of the device.
};

}  // namespace clvet
