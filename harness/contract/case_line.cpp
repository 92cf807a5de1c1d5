#include "harness/contract/case_line.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <map>
#include <sstream>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

constexpr const char* sub_group_key = "sub_group_size";

bool has_sub_group_field(const Contract& contract) {
    return std::ranges::contains(contract.fields(), std::string_view(sub_group_key), &FieldInfo::name);
}

std::vector<std::string> split_tokens(std::string_view line) {
    std::istringstream stream{std::string(line)};
    return {std::istream_iterator<std::string>(stream), {}};
}

template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

Index parse_value(const FieldInfo& field, const std::string& text) {
    if (field.values.empty()) {
        const auto number = parse_number<Index>(text);
        if (!number || *number < field.low || *number > field.high) {
            throw InputError("'{}' must be a whole number from {} to {}, not '{}'", field.name, field.low, field.high,
                             text);
        }
        return *number;
    }
    std::string choices;
    for (const Index value : field.values) {
        if (field.show(value) == text) {
            return value;
        }
        choices += (choices.empty() ? "" : ", ") + field.show(value);
    }
    throw InputError("'{}' must be one of {}, not '{}'", field.name, choices, text);
}

Data parse_data(std::string_view text) {
    const auto dot = text.find('.');
    const auto colon = text.find(':');
    if (dot < colon && colon != std::string_view::npos) {
        const auto* name = std::ranges::find(fill_names, text.substr(0, dot));
        const auto version = parse_number<int>(text.substr(dot + 1, colon - dot - 1));
        const auto seed = parse_number<std::uint32_t>(text.substr(colon + 1));
        if (name != fill_names.end() && version && seed) {
            if (*version != fill_version) {
                throw InputError("'data' has fill version {}, and this clvet knows only {}", *version, fill_version);
            }
            return {static_cast<Fill>(name - fill_names.begin()), *seed};
        }
    }
    throw InputError("'data' must be one of {}, then .{}:SEED, not '{}'", join_strings(fill_names, ", "), fill_version,
                     text);
}

std::map<std::string, std::string> parse_settings(const Contract& contract, std::string_view line) {
    std::vector<std::string> keys{"data", sub_group_key};
    for (const FieldInfo& field : contract.fields()) {
        if (!field.derived) {
            keys.push_back(field.name);
        }
    }
    std::map<std::string, std::string> settings;
    const auto tokens = split_tokens(line);
    for (std::size_t i = 1; i < tokens.size(); ++i) {
        const auto equals = tokens[i].find('=');
        const std::string key = tokens[i].substr(0, equals);
        if (equals == std::string::npos) {
            throw InputError("'{}' is not of the form key=value", key);
        }
        if (!std::ranges::contains(keys, key)) {
            throw InputError("{} has no parameter '{}'{}", contract.name(), key, suggest_name(key, keys));
        }
        if (!settings.emplace(key, tokens[i].substr(equals + 1)).second) {
            throw InputError("'{}' is given twice", key);
        }
    }
    return settings;
}

std::string format_fields(const Contract& contract, const Case& c, bool (*is_selected)(const FieldInfo&)) {
    std::string tokens;
    for (int slot = 0; const FieldInfo& field : contract.fields()) {
        if (is_selected(field)) {
            tokens += format_text("{}{}={}", tokens.empty() ? "" : " ", field.name, field.show(c.values[slot]));
        }
        ++slot;
    }
    return tokens;
}

}  // namespace

std::string format_case_line(const Contract& contract, const Case& c) {
    return format_text("{} {}{} data={}.{}:{}", contract.name(),
                       format_fields(contract, c, [](const FieldInfo& field) { return !field.derived; }),
                       c.data.sub_group_size == 0 || has_sub_group_field(contract)
                           ? ""
                           : format_text(" {}={}", sub_group_key, c.data.sub_group_size),
                       fill_names.at(std::to_underlying(c.data.fill)), fill_version, c.data.seed);
}

std::string format_variant_line(const Contract& contract, const Case& c) {
    return format_fields(contract, c, [](const FieldInfo& field) { return field.option; });
}

std::string parse_kernel_name(std::string_view line) {
    const auto tokens = split_tokens(line);
    if (tokens.empty()) {
        throw InputError("the case is empty");
    }
    return tokens.front();
}

Case parse_case(const Contract& contract, std::string_view line) {
    const auto settings = parse_settings(contract, line);
    Case c;
    for (int slot = 0; const FieldInfo& field : contract.fields()) {
        if (const auto given = settings.find(field.name); given != settings.end()) {
            c.values[slot] = parse_value(field, given->second);
        } else if (field.fallback) {
            c.values[slot] = *field.fallback;
        } else if (!field.derived) {
            throw InputError("the case lacks '{}'", field.name);
        }
        ++slot;
    }
    if (!settings.contains("data")) {
        throw InputError("the case lacks 'data'");
    }
    c.data = parse_data(settings.at("data"));
    if (settings.contains(sub_group_key) && !has_sub_group_field(contract)) {
        c.data.sub_group_size = static_cast<int>(
            parse_value({.name = sub_group_key, .values = {4, 8, 16, 32, 64, 128}}, settings.at(sub_group_key)));
    }
    if (!contract.complete(c, Domain::full)) {
        throw InputError("the case lies outside the domain of {}", contract.name());
    }
    return c;
}

}  // namespace clvet
