#include "harness/support/error.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace clvet {
namespace {

int to_lower(char character) { return std::tolower(static_cast<unsigned char>(character)); }

/// Ignores case.
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::ranges::iota(row, 0);
    for (const char character : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t distance =
                std::min({row[j] + 1, row[j - 1] + 1, diagonal + (to_lower(character) == to_lower(b[j - 1]) ? 0 : 1)});
            diagonal = std::exchange(row[j], distance);
        }
    }
    return row.back();
}

}  // namespace

std::string suggest_name(std::string_view unknown_name, std::span<const std::string> names) {
    if (names.empty()) {
        return {};
    }
    const auto get_distance = [&](const std::string& name) {
        return compute_edit_distance(unknown_name.substr(0, 200), name);
    };
    return format_text("; did you mean '{}'?", *std::ranges::min_element(names, {}, get_distance));
}

}  // namespace clvet
