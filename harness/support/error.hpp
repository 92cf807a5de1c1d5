#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "harness/support/text.hpp"

namespace clvet {

/// Invalid usage or input. The message is one line that names the cause, and the exit status is 2.
class InputError : public std::runtime_error {
public:
    template <class... Args>
    explicit InputError(std::format_string<const Args&...> pattern, const Args&... arguments)
        : std::runtime_error(format_text(pattern, arguments...)) {}
};

/// "; did you mean 'x'?", with the element of `names` nearest to `unknown_name`. Empty if `names` is empty.
std::string suggest_name(std::string_view unknown_name, std::span<const std::string> names);

}  // namespace clvet
