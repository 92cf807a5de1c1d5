#pragma once

#include "harness/contract/family.hpp"

namespace clvet::mnn {

Family make_depthwise_family();
Family make_transpose_family();
Family make_gemv_family();
Family make_gemm_family();

}  // namespace clvet::mnn
