#include "harness/support/text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace clvet {
namespace {

/// The size of the UTF-8 sequence at the start of `text`; 1 if that is truncated or overlong.
std::size_t measure_utf8_sequence(std::string_view text) {
    const auto get_byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
    const unsigned char lead = get_byte(0);
    const auto size = static_cast<std::size_t>(std::countl_one(lead));
    if (lead < 0xC2 || lead > 0xF4 || text.size() < size || (lead == 0xE0 && get_byte(1) < 0xA0) ||
        (lead == 0xF0 && get_byte(1) < 0x90)) {
        return 1;
    }
    const auto is_continuation = [](unsigned char byte) { return std::countl_one(byte) == 1; };
    return std::ranges::all_of(text.substr(1, size - 1), is_continuation) ? size : 1;
}

}  // namespace

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
    return std::vformat(pattern, arguments);
}

std::string format_count(std::int64_t count, std::string_view noun) {
    return format_text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string sanitize_text(std::string text) {
    std::erase(text, '\r');
    std::string sanitized;
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t size = measure_utf8_sequence(rest);
        // U+0080 to U+009F are C2 80 to C2 9F. Terminals may also interpret those bytes outside a sequence.
        const bool is_latin1 = size == 1 || rest[0] == '\xC2';
        const auto code = static_cast<unsigned char>(rest[size - 1]);
        const bool is_control = (code < ' ' && code != '\n' && code != '\t') || (code >= 0x7F && code <= 0x9F);
        sanitized += is_latin1 && is_control ? "?" : rest.substr(0, size);
        rest.remove_prefix(size);
    }
    return sanitized;
}

std::string quote_shell_word(std::string_view text) {
    const auto is_plain = [](unsigned char character) {
        return std::isalnum(character) != 0 || std::string_view("_-+./:,@").contains(static_cast<char>(character));
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) {
        return std::string(text);
    }
    std::string quoted = "'";
    for (const char character : text) {
        quoted += character == '\'' ? std::string("'\\''") : std::string(1, character);
    }
    return quoted + "'";
}

}  // namespace clvet
