#include "harness/run/baseline.hpp"

#include "harness/contract/case_line.hpp"
#include "harness/run/baseline_file.hpp"
#include "harness/source/catalog.hpp"
#include "harness/support/text.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet {
namespace {

/// Whether a defect that the simulator reports as `cause` appears as `symptom` on other devices.
bool is_symptom_of(Kind symptom, Kind cause) {
    if (cause == Kind::misaligned) {
        return symptom == Kind::out_of_bounds || symptom == Kind::crash || symptom == Kind::api_error;
    }
    return (cause == Kind::uninitialised || cause == Kind::undefined_behaviour) &&
           (symptom == Kind::wrong_value || symptom == Kind::flaky);
}

void read_conditions(const TomlTable& table, const Contracts& contracts, BaselineEntry& entry) {
    const std::string condition = table.get_string_or("when", "1");
    for (const std::string& glob : table.get_strings("kernel")) {
        bool matched = false;
        for (const auto& contract : contracts) {
            if (matches_glob(glob, contract->name())) {
                matched = true;
                entry.conditions.emplace(contract->name(),
                                         table.at("when", [&] { return Expression(condition, contract->fields()); }));
            }
        }
        if (!matched) {
            throw table.make_error(
                "kernel", format_text("no kernel matches '{}'{}", glob, suggest_name(glob, list_names(contracts))));
        }
    }
}

void check_arguments(const TomlTable& table, const KernelContract& contract, const BaselineEntry& entry) {
    std::vector<std::string> names;
    for (const Argument& argument : contract.launch(entry.witness).arguments) {
        names.emplace_back(argument.name);
    }
    for (const std::string& name : entry.arguments) {
        if (!std::ranges::contains(names, name)) {
            throw table.make_error(
                "argument", format_text("{} has no argument '{}'{}", contract.name(), name, suggest_name(name, names)));
        }
    }
}

void read_witness(const TomlTable& table, const Contracts& contracts, BaselineEntry& entry) {
    const std::string line = table.get_string("witness");
    entry.witness_kernel = table.at("witness", [&] { return parse_kernel_name(line); });
    if (!entry.conditions.contains(entry.witness_kernel)) {
        throw table.make_error("witness", format_text("'{}' is not a kernel of this entry", entry.witness_kernel));
    }
    const Contract& contract = **std::ranges::find(contracts, entry.witness_kernel, &Contract::name);
    entry.witness = table.at("witness", [&] { return parse_case(contract, line); });
    if (!entry.contains(contract, entry.witness)) {
        throw table.make_error("witness", "the case does not meet the entry's condition");
    }
    if (const auto* kernel = contract.get_kernel(); kernel != nullptr && contract.get_host_contract() == nullptr) {
        check_arguments(table, *kernel, entry);
    }
}

BaselineEntry read_entry(const TomlTable& table, const Contracts& contracts) {
    table.require_known_keys(
        {"kernel", "kinds", "device_kinds", "argument", "when", "message", "device", "reason", "witness"});
    BaselineEntry entry;
    read_conditions(table, contracts, entry);
    entry.kinds = read_kinds(table, "kinds");
    entry.device_kinds = table.has_key("device_kinds") ? read_kinds(table, "device_kinds") : std::vector<Kind>{};
    entry.arguments = table.has_key("argument") ? table.get_strings("argument") : std::vector<std::string>{};
    entry.message = table.get_string_or("message", "");
    entry.device = table.get_string_or("device", "");
    entry.reason = table.get_string("reason");
    read_witness(table, contracts, entry);
    return entry;
}

}  // namespace

bool BaselineEntry::contains(const Contract& contract, const Case& c) const {
    const auto condition = conditions.find(contract.name());
    return condition != conditions.end() && std::abs(condition->second(c)) > 0;
}

bool BaselineEntry::matches_fault(const Fault& fault, std::string_view label, bool has_detectors) const {
    const auto& [kind, argument] = fault.signature;
    const bool is_listed =
        (std::ranges::contains(kinds, kind) || (std::ranges::contains(device_kinds, kind) && !has_detectors)) &&
        (arguments.empty() || argument.empty() || std::ranges::contains(arguments, argument));
    // The symptom involves another argument than its cause, or none, so `arguments` does not apply.
    const bool has_listed_symptom =
        std::ranges::any_of(kinds, [&](Kind listed) { return is_symptom_of(listed, fault.signature.kind); });
    return (is_listed || has_listed_symptom) && fault.message.contains(message) && label.contains(device);
}

Baseline Baseline::load(const std::filesystem::path& path, const Contracts& contracts) {
    const toml::table document = TomlTable::parse(path);
    Baseline baseline;
    for (const TomlTable& table : list_defect_tables(document, path)) {
        // The others are for `clvet exec`.
        if (table.has_key("witness") || !(table.has_key("line") || table.has_key("call"))) {
            baseline.entries.push_back(read_entry(table, contracts));
        }
    }
    return baseline;
}

const BaselineEntry* Baseline::find_matching_entry(const Contract& contract, const Case& c, const Fault& fault,
                                                   std::string_view label, bool has_detectors) const {
    const auto found = std::ranges::find_if(entries, [&](const BaselineEntry& entry) {
        return entry.matches_fault(fault, label, has_detectors) && entry.contains(contract, c);
    });
    return found == entries.end() ? nullptr : &*found;
}

std::optional<std::size_t> Baseline::find_fatal_entry(const Contract& contract, const Case& c,
                                                      std::string_view label) const {
    const auto ends_worker = [](Kind kind) { return is_fatal_kind(kind) && kind != Kind::build; };
    const auto found = std::ranges::find_if(entries, [&](const BaselineEntry& entry) {
        return (std::ranges::any_of(entry.kinds, ends_worker) ||
                std::ranges::any_of(entry.device_kinds, ends_worker)) &&
               label.contains(entry.device) && entry.contains(contract, c);
    });
    return found == entries.end() ? std::nullopt : std::optional<std::size_t>(found - entries.begin());
}

bool Baseline::masks_value_checks(const Contract& contract, const Case& c) const {
    // Values are still compared in a case with a fault that only the detectors see.
    const auto corrupts_values = [](Kind kind) { return !is_detector_kind(kind); };
    return std::ranges::any_of(entries, [&](const BaselineEntry& entry) {
        return entry.device.empty() && std::ranges::any_of(entry.kinds, corrupts_values) && entry.contains(contract, c);
    });
}

}  // namespace clvet
