#pragma once

#include <cstring>
#include <string>

#include "harness/device/opencl.hpp"
// After the header that selects OpenCL's version.
#include <CL/cl_layer.h>

namespace clvet {

/// The ICD loader's functions below clvet's layer. Calls through them are not intercepted.
inline cl_icd_dispatch next_dispatch{};

/// Calls one of the clGet*Info functions. Returns zero if it fails.
template <class Value, class Query, class... Arguments>
Value query_value(Query query, Arguments... objects_and_name) {
    Value value{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): OpenCL's handles are pointers
    query(objects_and_name..., sizeof(Value), static_cast<void*>(&value), nullptr);
    return value;
}

template <class Query, class... Arguments>
std::string query_text(Query query, Arguments... objects_and_name) {
    std::size_t size = 0;
    query(objects_and_name..., 0, nullptr, &size);
    std::string text(size, '\0');
    query(objects_and_name..., size, size > 0 ? text.data() : nullptr, nullptr);
    text.resize(std::strlen(text.c_str()));
    return text;
}

}  // namespace clvet
