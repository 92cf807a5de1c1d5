#include "harness/report/migration.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>
#include <sstream>

namespace clvet {
namespace {

using Json = nlohmann::ordered_json;

/// The start of a message, and the name of its enumerated reason.
using PrefixRule = std::pair<std::string_view, std::string_view>;

// The last rule of each table matches any message.
constexpr auto skip_rules = std::to_array<PrefixRule>({{"the device has no fp16", "unsupported-fp16"},
                                                       {"the device has no fp64", "unsupported-fp64"},
                                                       {"the driver is not usable", "driver-unusable"},
                                                       {"the program does not build", "build-failure"},
                                                       {"the fp16 emulation lacks", "missing-builtin"},
                                                       {"a tensor is too large", "size-limit"},
                                                       {"no shape of the variant", "size-limit"},
                                                       {"too large for so slow", "detector-limit"},
                                                       {"Oclgrind", "detector-failure"},
                                                       {"", "device-limit"}});
constexpr auto incomplete_rules = std::to_array<PrefixRule>({{"nothing was tested", "nothing-tested"},
                                                             {"missing shard", "missing-shard"},
                                                             {"the time ran out", "timeout"},
                                                             {"no mutant", "no-mutant-tested"},
                                                             {"the driver", "driver-unusable"},
                                                             {"", "interrupted"}});

std::string_view classify_message(std::span<const PrefixRule> rules, const std::string& message) {
    return std::ranges::find_if(rules, [&](const PrefixRule& rule) { return message.starts_with(rule.first); })->second;
}

/// Whether the "device" of `object` is Oclgrind, which was the only device with detectors, and had no fp16.
bool has_oclgrind_label(const Json& object) { return object.value("device", "").starts_with("Oclgrind "); }

/// Parses "seed 1, tier ci, domain host, cases 24, conform".
Json parse_settings(const std::string& settings) {
    Json parameters = Json::object();
    std::istringstream items(settings);
    for (std::string item; std::getline(items, item, ',');) {
        std::string name;
        std::string value;
        std::istringstream(item) >> name >> value;
        std::ranges::replace(name, '-', '_');
        if (name == "conform" || name == "with") {
            parameters[name == "with" ? "with_detectors" : "conformance"] = true;
        } else if (name == "tier" || name == "domain" || name == "precision" || name == "baseline") {
            parameters[name] = value;
        } else if (name != "profile") {
            parameters[name] = Json::parse(value);
        }
    }
    return parameters;
}

void migrate_row(Json& row) {
    if (!row.contains("skip_reasons")) {
        Json skips = Json::array();
        for (const auto& [message, count] : row["skips"].items()) {
            skips.push_back(
                {{"reason", classify_message(skip_rules, message)}, {"message", message}, {"cases", count}});
        }
        row["skip_reasons"] = std::move(skips);
    }
    for (Json& finding : row["findings"]) {
        if (finding.value("device", "").empty()) {
            finding["device"] = row.value("device", "");
        }
        finding.emplace("from_detector", has_oclgrind_label(finding));
        for (Json& device_result : finding["evidence"]) {
            device_result.emplace("has_detectors", has_oclgrind_label(device_result));
        }
    }
}

}  // namespace

void migrate_report(Json& report) {
    const std::string incomplete = report.value("incomplete", "");
    report.emplace("incomplete_reason", incomplete.empty() ? "none" : classify_message(incomplete_rules, incomplete));
    for (Json& column : report["devices"]) {
        column.emplace("has_detectors", has_oclgrind_label(column));
        column.emplace("has_fp16", !has_oclgrind_label(column));
    }
    for (Json& part : report["parts"]) {
        if (!part.contains("parameters")) {
            part["parameters"] = parse_settings(part.value("settings", ""));
        }
    }
    for (Json& row : report["results"]) {
        migrate_row(row);
    }
}

}  // namespace clvet
