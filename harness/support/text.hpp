#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>

namespace clvet {

std::string format_arguments(std::string_view pattern, std::format_args arguments);

/// std::format, compiled once. Each source that calls the original takes three seconds longer to build.
template <class... Args>
std::string format_text(std::format_string<const Args&...> pattern, const Args&... arguments) {
    return format_arguments(pattern.get(), std::make_format_args(arguments...));
}

/// Concatenates a range of strings, with `separator` between them.
template <class Strings>
std::string join_strings(const Strings& strings, std::string_view separator) {
    std::string text;
    for (std::string_view prefix; const auto& item : strings) {
        text.append(prefix).append(item);
        prefix = separator;
    }
    return text;
}

/// "1 case", "2 cases".
std::string format_count(std::int64_t count, std::string_view noun);

/// Replaces each C0 or C1 control character, except newline and tab, with '?', and removes carriage returns.
std::string sanitize_text(std::string text);

/// Quotes `text` as one word for a POSIX shell.
std::string quote_shell_word(std::string_view text);

}  // namespace clvet
