#include "harness/simulator/api/entry.hpp"

#include <string>

#include "harness/support/text.hpp"

namespace clvet::simulator::api {

void InfoOutput::set_bytes(std::span<const std::byte> bytes) const {
    if (value != nullptr) {
        require(capacity >= bytes.size(), CL_INVALID_VALUE, "param_value_size is {}, but the value has {} bytes",
                capacity, bytes.size());
        std::ranges::copy(bytes, static_cast<std::byte*>(value));
    }
    if (size != nullptr) {
        *size = bytes.size();
    }
}

void InfoOutput::set_string(std::string_view text) const { set_array(std::string(text) + '\0'); }

void throw_unknown_query(cl_uint name) {
    ApiError error(CL_INVALID_VALUE, format_text("param_name {:#x} is not supported", name));
    error.is_probe = true;
    throw ApiError(error);
}

}  // namespace clvet::simulator::api
