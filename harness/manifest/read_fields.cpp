#include <map>

#include "harness/manifest/reading.hpp"

namespace clvet::manifest {
namespace {

constexpr Index max_parameter = Index{1} << 30U;

Index read_bounded_integer(const TomlTable& table, std::string_view key) {
    const Index value = table.get_integer(key);
    if (value < -max_parameter || value > max_parameter) {
        throw table.make_error(key, format_text("must lie within {} of zero", max_parameter));
    }
    return value;
}

/// Choices may share a label, if it stands for the same number in both.
void add_label(FieldInfo& field, const TomlTable::Item& item, const Manifest& description) {
    const auto has_same_label = [&](const FieldInfo& other) {
        return other.labels.size() > field.labels.size() && other.labels[field.labels.size()] == item.text;
    };
    if (std::ranges::none_of(description.fields, has_same_label)) {
        require_new_name(item.text, item.place, description);
    }
    if (item.text == field.name || std::ranges::contains(field.labels, item.text)) {
        throw InputError("{}: '{}' is given twice", item.place, item.text);
    }
    field.values.push_back(std::ssize(field.labels));
    field.labels.push_back(item.text);
}

void read_values(const TomlTable& table, FieldInfo& field, const Manifest& description) {
    table.require_known_keys({"values", "default"});
    const auto items = table.get_items("values");
    if (items.empty() || items.size() > 256) {
        throw table.make_error("values", "must list from 1 to 256 values");
    }
    for (const auto& item : items) {
        if (item.is_number != items.front().is_number) {
            throw table.make_error("values", "must be all numbers or all names");
        }
        if (!item.is_number) {
            add_label(field, item, description);
            continue;
        }
        const Index value = parse_formula(item, description).evaluate_integer({});
        if (std::abs(value) > max_parameter || std::ranges::contains(field.values, value)) {
            throw table.make_error("values", format_text("{} is too large, or given twice", item.text));
        }
        field.values.push_back(value);
    }
    field.low = std::ranges::min(field.values);
    field.high = std::ranges::max(field.values);
}

FieldInfo read_parameter(const std::string& name, const TomlTable& table, const Manifest& description) {
    table.require_known_keys({"min", "max", "tile", "multiple", "values", "default"});
    FieldInfo field{.name = name};
    if (table.has_key("values")) {
        read_values(table, field, description);
    } else {
        field.low = table.has_key("min") ? read_bounded_integer(table, "min") : 1;
        field.high = read_bounded_integer(table, "max");
        if (field.high < field.low) {
            throw table.make_error("max", format_text("is below the minimum, {}", field.low));
        }
    }
    if (table.has_key("default")) {
        const Index value = field.labels.empty() ? table.get_integer("default")
                                                 : static_cast<Index>(table.get_choice_index("default", field.labels));
        if (value < field.low || value > field.high ||
            (!field.values.empty() && !std::ranges::contains(field.values, value))) {
            throw table.make_error("default", "is not a value of the parameter");
        }
        field.fallback = value;
    }
    return field;
}

/// Puts each derived field after those that it names.
void sort_derived_fields(std::map<int, Formula> pending, Manifest& description) {
    while (!pending.empty()) {
        const auto ready = std::ranges::find_if(pending, [&](const auto& entry) {
            return std::ranges::none_of(entry.second.list_slots(), [&](int slot) { return pending.contains(slot); });
        });
        if (ready == pending.end()) {
            throw pending.begin()->second.make_error("depends on a value that depends on itself");
        }
        description.derived.emplace_back(*ready);
        pending.erase(ready);
    }
}

}  // namespace

void add_field(FieldInfo field, const std::string& source_location, Manifest& description) {
    require_new_name(field.name, source_location, description);
    if (field.name == "data") {
        throw InputError("{}: case lines use this name for the fill; choose another", source_location);
    }
    if (description.fields.size() == max_fields) {
        throw InputError("{}: a kernel has at most {} parameters and features", source_location, max_fields - 1);
    }
    description.fields.push_back(std::move(field));
}

void require_choices_only(const Formula& formula, const Manifest& description) {
    for (const int slot : description.list_parameters(formula)) {
        if (description.fields[slot].values.empty()) {
            throw formula.make_error(
                format_text("only parameters that list their values may stand here, and '{}' is not one; make it one, "
                            "and tie it to the shape with a constraint",
                            description.fields[slot].name));
        }
    }
}

Formula mark_as_variant_options(Formula formula, Manifest& description) {
    require_choices_only(formula, description);
    for (const int slot : description.list_parameters(formula)) {
        description.fields[slot].option = true;
    }
    return formula;
}

void read_fields(const TomlTable& top, Manifest& description) {
    const TomlTable parameters = top.get_merged_table("parameters");
    for (const std::string& name : parameters.list_keys()) {
        add_field(read_parameter(name, parameters.get_table(name), description), parameters.format_location(name),
                  description);
    }
    const int parameters_end = static_cast<int>(description.fields.size());
    for (const std::string_view section : {"derived", "features"}) {
        const TomlTable table = top.get_merged_table(section);
        for (const std::string& name : table.list_keys()) {
            add_field({.name = name, .derived = true, .groups = section == "features"}, table.format_location(name),
                      description);
        }
    }
    std::map<int, Formula> derived;
    for (int slot = parameters_end; slot < std::ssize(description.fields); ++slot) {
        const FieldInfo& field = description.fields[slot];
        const TomlTable section = top.get_merged_table(field.groups ? "features" : "derived");
        derived.emplace(slot, read_formulas(section, field.name, description, 1, 1).front());
    }
    sort_derived_fields(std::move(derived), description);
    for (int slot = 1; slot < parameters_end; ++slot) {
        if (const FieldInfo& field = description.fields[slot]; field.values.empty()) {
            const TomlTable table = parameters.get_table(field.name);
            const RangeParameter& ranged = description.ranged.emplace_back(
                slot, read_formula(table, "tile", description), read_formula(table, "multiple", description));
            for (const auto& step : {ranged.tile, ranged.multiple}) {
                if (step) {
                    require_choices_only(*step, description);
                }
            }
        }
    }
}

}  // namespace clvet::manifest
