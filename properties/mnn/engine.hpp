#pragma once

#include "harness/contract/host_engine.hpp"

namespace clvet::mnn {

/// MNN's OpenCL back end, driven through its own host code.
HostEngine make_engine();

}  // namespace clvet::mnn
