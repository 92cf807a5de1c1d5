#pragma once

#include <functional>

#include "harness/contract/host_engine.hpp"

namespace clvet {

/// The shared libraries that a worker loads to run an engine's operators.
struct AdapterLibraries {
    std::filesystem::path adapter;
    std::filesystem::path layer;
};

/// Returns the cached libraries of `host`. If there are none, or a header that they depend on has changed, calls
/// `on_compile` and builds them with $CXX or c++. Throws InputError.
AdapterLibraries build_adapter(const Host& host, const std::function<void()>& on_compile);

}  // namespace clvet
