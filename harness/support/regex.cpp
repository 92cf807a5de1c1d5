#include "harness/support/regex.hpp"

#include <regex>

namespace clvet {

struct Regex::Automaton : std::regex {
    using std::regex::regex;
};

Regex::Regex(std::string_view pattern, bool ignores_case)
    : automaton_(std::make_shared<Automaton>(pattern.data(), pattern.size(),
                                             ignores_case ? std::regex::icase : std::regex::ECMAScript)) {}

std::optional<Regex::Groups> Regex::match(std::string_view text) const {
    std::cmatch groups;
    if (!std::regex_match(text.data(), text.data() + text.size(), groups, *automaton_)) {
        return std::nullopt;
    }
    return Groups(groups.begin(), groups.end());
}

bool Regex::search(std::string_view text) const {
    return std::regex_search(text.data(), text.data() + text.size(), *automaton_);
}

std::vector<Regex::Groups> Regex::find_all(std::string_view text) const {
    std::vector<Groups> matches;
    for (std::cregex_iterator match(text.data(), text.data() + text.size(), *automaton_), end; match != end; ++match) {
        matches.emplace_back(match->begin(), match->end());
    }
    return matches;
}

std::string Regex::replace_all(std::string_view text, const std::string& replacement) const {
    std::string result;
    std::regex_replace(std::back_inserter(result), text.data(), text.data() + text.size(), *automaton_, replacement);
    return result;
}

}  // namespace clvet
