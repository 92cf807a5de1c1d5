#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clvet {

/// std::regex, compiled once. Each source that uses the original instantiates all of it again.
/// Matching recurses on each character, so callers limit the length of a match.
class Regex {
public:
    /// The text of a match, then that of each capture group. A group that did not take part is empty.
    using Groups = std::vector<std::string>;

    static constexpr bool ignore_case = true;

    explicit Regex(std::string_view pattern, bool ignores_case = false);

    /// Matches all of `text`.
    [[nodiscard]] std::optional<Groups> match(std::string_view text) const;
    /// Whether any part of `text` matches.
    [[nodiscard]] bool search(std::string_view text) const;
    [[nodiscard]] std::vector<Groups> find_all(std::string_view text) const;
    [[nodiscard]] std::string replace_all(std::string_view text, const std::string& replacement) const;

private:
    struct Automaton;
    std::shared_ptr<const Automaton> automaton_;
};

}  // namespace clvet
