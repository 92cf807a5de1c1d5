// The C++ functions that the OpenCL C library calls.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace clvet::simulator::builtins {

/// A symbol of the library, and the address of its function.
using NativeHelper = std::pair<std::string_view, void*>;

template <typename Result, typename... Parameters>
NativeHelper make_helper(std::string_view symbol, Result (*function)(Parameters...)) {
    return {symbol, reinterpret_cast<void*>(function)};
}

std::vector<NativeHelper> get_math_helpers();
std::vector<NativeHelper> get_image_helpers();

}  // namespace clvet::simulator::builtins
