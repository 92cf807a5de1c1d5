#pragma once

#include "properties/mnn/adapter/graph.hpp"

// MNN 3.6.3 replaced KVMeta by policies, and added attention sinks and interleaved RoPE.
#if __has_include("core/StatePolicies.hpp")
#define CLVET_MNN_HAS_POLICIES
#endif

namespace clvet::adapter {

/// Each runs the call if its operator is a fused layer with no state, or one with a state, and otherwise returns false.
bool run_fused_layer(const Call& call);
bool run_sequence_layer(const Call& call);

}  // namespace clvet::adapter
