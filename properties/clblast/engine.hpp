#pragma once

#include "harness/contract/host_engine.hpp"

namespace clvet::clblast {

HostEngine make_engine();

/// GEMM, GEMV and convolution.
Contracts make_contracts(const std::shared_ptr<const Host>& host);

}  // namespace clvet::clblast
