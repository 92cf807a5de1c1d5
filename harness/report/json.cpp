#include "harness/report/json.hpp"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>

#include "harness/report/defects.hpp"
#include "harness/report/descriptions.hpp"
#include "harness/report/host_coverage.hpp"
#include "harness/report/migration.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace {

using Json = nlohmann::ordered_json;

constexpr int report_format = 1;
constexpr std::size_t max_report_bytes = std::size_t{256} << 20U;
constexpr int max_json_depth = 32;

std::span<const std::string_view> get_enum_names(Kind /*tag*/) { return kind_names; }
std::span<const std::string_view> get_enum_names(Status /*tag*/) { return status_names; }
std::span<const std::string_view> get_enum_names(Blame /*tag*/) { return blame_names; }
std::span<const std::string_view> get_enum_names(SkipReason /*tag*/) { return skip_reason_names; }
std::span<const std::string_view> get_enum_names(IncompleteReason /*tag*/) { return incomplete_reason_names; }

/// Copies between one JSON value and one C++ value, in either direction, so that `map_members` lists the keys of a
/// struct once. Reading ignores unknown keys, and leaves a member unchanged if its key is absent.
class JsonMapper {
public:
    JsonMapper(Json& json, bool is_reading, std::string path)
        : json_(json), is_reading_(is_reading), path_(std::move(path)) {}

    template <class T>
    void map_key(const std::string& key, T& value) {
        if (!is_reading_ || has_key(key)) {
            JsonMapper(json_[key], is_reading_, path_ + "." + key).map_value(value);
        }
    }

    template <class T>
    void map_key(const std::string& key, std::optional<T>& value) {
        if (is_reading_ && has_key(key)) {
            value.emplace();
        }
        if (value) {
            map_key(key, *value);
        }
    }

    template <class T>
    void map_required_key(const std::string& key, T& value) {
        if (is_reading_ && !has_key(key)) {
            throw InputError("{} has no '{}'", path_, key);
        }
        map_key(key, value);
    }

    /// For a value that follows from other keys, and so is not read.
    void write_key(const std::string& key, Json value) {
        if (!is_reading_) {
            json_[key] = std::move(value);
        }
    }

    template <class T>
    void map_value(T& value) {
        if constexpr (std::is_enum_v<T>) {
            map_enum(value);
        } else if constexpr (requires { map_members(*this, value); }) {
            require_type(json_.is_object(), "an object");
            map_members(*this, value);
        } else if (is_reading_) {
            read_plain_value(value);
        } else {
            json_ = value;
        }
    }

    template <class T>
    void map_value(std::vector<T>& items) {
        require_type(json_.is_array(), "a list");
        if (is_reading_) {
            items.resize(json_.size());
        } else {
            json_ = Json::array();
        }
        for (std::size_t i = 0; i < items.size(); ++i) {
            JsonMapper(json_[i], is_reading_, format_text("{}[{}]", path_, i)).map_value(items[i]);
        }
    }

private:
    [[nodiscard]] bool has_key(const std::string& key) const { return json_.contains(key) && !json_[key].is_null(); }

    void require_type(bool has_type, std::string_view type_name) const {
        if (is_reading_ && !has_type) {
            throw InputError("{} is not {}", path_, type_name);
        }
    }

    template <class T>
    void read_plain_value(T& value) const {
        if constexpr (std::is_same_v<T, Index> || std::is_same_v<T, int>) {
            // The limit prevents overflow in the sums that merging computes.
            require_type(json_.is_number_unsigned() && json_ <= std::numeric_limits<T>::max() / 4096, "a count");
        }
        try {
            json_.get_to(value);
        } catch (const Json::exception& error) {
            throw InputError("{}: {}", path_, error.what());
        }
    }

    template <class Enum>
    void map_enum(Enum& value) {
        const auto names = get_enum_names(value);
        std::string name(names[std::to_underlying(value)]);
        map_value(name);
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) {
            throw InputError("{} has the unknown value '{}'", path_, name);
        }
        value = static_cast<Enum>(found - names.begin());
    }

    Json& json_;
    bool is_reading_;
    std::string path_;  ///< For error messages.
};

void map_members(JsonMapper& json, DeviceColumn& column) {
    json.map_required_key("device", column.label);
    json.map_key("driver", column.driver);
    json.map_key("version", column.version);
    json.map_key("has_detectors", column.has_detectors);
    json.map_key("has_fp16", column.has_fp16);
    json.map_key("failure", column.failure);
}

void map_members(JsonMapper& json, RunParameters& parameters) {
    json.map_key("seed", parameters.seed);
    json.map_key("tier", parameters.tier);
    json.map_key("domain", parameters.domain);
    json.map_key("precision", parameters.precision);
    json.map_key("cases", parameters.cases);
    json.map_key("time", parameters.time_seconds);
    json.map_key("max_elements", parameters.max_elements);
    json.map_key("baseline", parameters.baseline_hash);
    json.map_key("profile", parameters.profile);
    json.map_key("sub_group_size", parameters.sub_group_size);
    json.map_key("conformance", parameters.conformance);
    json.map_key("with_detectors", parameters.with_detectors);
}

void map_members(JsonMapper& json, RunPart& part) {
    json.write_key("settings", format_run_parameters(part.parameters));
    json.map_key("parameters", part.parameters);
    json.map_key("kernels", part.kernels_hash);
    json.map_key("device", part.device);
    json.map_key("shard", part.shard);
    json.map_key("shards", part.shard_count);
    if (part.shard < 1 || part.shard > part.shard_count) {
        throw InputError("there is no shard {}/{}", part.shard, part.shard_count);
    }
}

void map_members(JsonMapper& json, DeviceResult& device_result) {
    json.map_key("device", device_result.device);
    json.map_required_key("status", device_result.status);
    json.map_key("kinds", device_result.kinds);
    json.map_key("detail", device_result.detail);
    json.map_key("has_detectors", device_result.has_detectors);
    json.map_key("twin", device_result.twin);
    json.map_key("inferred", device_result.inferred);
}

void map_members(JsonMapper& json, Finding& finding) {
    json.map_required_key("kind", finding.fault.signature.kind);
    json.map_required_key("case", finding.case_line);
    json.map_key("known", finding.known);
    json.map_key("message", finding.fault.message);
    json.map_key("argument", finding.fault.signature.argument);
    json.map_key("variant", finding.variant);
    json.map_key("build_options", finding.build_options);
    json.map_key("device", finding.device);
    json.map_key("from_detector", finding.from_detector);
    json.map_key("minimal", finding.minimal);
    json.map_key("condition", finding.condition);
    json.map_key("common_kernel", finding.common_kernel);
    json.map_key("cases", finding.cases);
    json.map_key("reason", finding.reason);
    json.map_key("log", finding.fault.log);
    json.map_key("replay", finding.replay);
    json.map_key("picture", finding.fault.picture);
    json.map_key("work", finding.work);
    json.map_key("blame", finding.blame);
    json.map_key("blame_reason", finding.blame_reason);
    json.map_key("evidence", finding.evidence);
    json.map_key("from_repeat", finding.from_repeat);
    json.map_key("cured_by_opt_disable", finding.passes_with_opt_disable);
    json.map_key("file", finding.source_file);
    json.map_key("line", finding.source_line);
    json.map_key("line_text", finding.source_text);
    json.map_key("occurrences", finding.occurrences);
}

void map_members(JsonMapper& json, SurvivingMutant& survivor) {
    json.map_key("file", survivor.file);
    json.map_key("line", survivor.line);
    json.map_key("before", survivor.before);
    json.map_key("after", survivor.after);
    json.map_key("equivalent", survivor.equivalent);
}

void map_members(JsonMapper& json, MutationSummary& mutants) {
    Index excluded_count = 0;
    for (const auto& [reason, count] : mutants.apart) {
        excluded_count += count;
    }
    json.map_key("killed", mutants.killed);
    json.write_key("survived", std::ranges::count(mutants.survivors, "", &SurvivingMutant::equivalent));
    json.write_key("apart", excluded_count);
    json.map_key("apart_by_reason", mutants.apart);
    json.write_key("killed_by_tolerance", nullptr);
    json.map_key("killed_by_tolerance", mutants.killed_by_tolerance);
    json.map_key("survivors", mutants.survivors);
}

void map_members(JsonMapper& json, Coverage& coverage) {
    json.map_key("launched_cases", coverage.launched_cases);
    json.map_key("checked_elements", coverage.checked_elements);
    json.map_key("unchecked_elements", coverage.unchecked_elements);
    json.map_key("detector_cases", coverage.detector_cases);
    json.map_key("detector_variants", coverage.detector_variants);
    json.map_key("value_only_variants", coverage.value_only_variants);
    json.map_key("max_parameters", coverage.max_parameters);
    json.map_key("kernel_cases", coverage.kernel_cases);
}

using SkipCount = std::pair<Skip, Index>;

void map_members(JsonMapper& json, SkipCount& skip_count) {
    json.map_required_key("reason", skip_count.first.reason);
    json.map_key("message", skip_count.first.message);
    json.map_key("cases", skip_count.second);
}

void map_skips(JsonMapper& json, std::map<Skip, Index>& skips) {
    std::map<std::string, Index> counts_by_message;
    for (const auto& [skip, count] : skips) {
        counts_by_message[skip.message] += count;
    }
    json.write_key("skips", counts_by_message);
    std::vector<SkipCount> skip_counts(skips.begin(), skips.end());
    json.map_key("skip_reasons", skip_counts);
    skips = {skip_counts.begin(), skip_counts.end()};
}

void map_members(JsonMapper& json, Row& row) {
    Status status = row.status();
    json.map_required_key("kernel", row.kernel);
    json.map_required_key("device", row.device);
    json.map_required_key("status", status);
    json.map_required_key("cases", row.cases);
    json.map_key("repeats", row.repeats);
    json.map_key("variants", row.variants);
    json.map_key("variants_offered", row.variants_offered);
    json.map_key("simulator_only_variants", row.simulator_only_variants);
    json.map_key("delegated_variants", row.delegated_variants);
    json.map_key("coverage", row.coverage);
    json.map_key("unchecked", row.unchecked);
    map_skips(json, row.skips);
    json.map_key("from_program", row.is_from_program);
    json.map_key("emulated", row.emulated);
    json.map_key("error_share", row.error_share);
    json.map_key("source", row.source);
    json.map_key("source_hash", row.source_hash);
    json.map_required_key("findings", row.findings);
    Json defects = Json::array();
    for (const DefectFindings& defect : group_findings(row)) {
        Json& indices = defects.emplace_back();
        for (const Finding* const finding : defect) {
            indices.push_back(finding - row.findings.data());
        }
    }
    json.write_key("defects", std::move(defects));
    json.map_key("fixed", row.fixed);
    json.map_key("notes", row.notes);
    json.map_key("mutants", row.mutants);
    if (status != row.status()) {
        throw InputError("the status of {} on {} does not follow from its cases and findings", row.kernel, row.device);
    }
}

void map_members(JsonMapper& json, EntryPointSummary& summary) {
    json.map_key("found", summary.found_count);
    json.map_key("kernels", summary.kernels);
}

void map_members(JsonMapper& json, SourceListing& source) {
    json.map_required_key("name", source.name);
    json.map_key("text", source.text);
    json.map_key("lines", source.line_counts);
    json.map_key("branches", source.branch_counts);
    json.map_key("marks", source.marks);
}

void map_members(JsonMapper& json, Report& report) {
    int format = report_format;
    json.map_required_key("format", format);
    if (format != report_format) {
        throw InputError("it has format {}, and this clvet reads format {} only", format, report_format);
    }
    json.write_key("version", CLVET_VERSION);
    json.map_key("seed", report.seed);
    json.map_key("tier", report.tier);
    json.map_key("domain", report.domain);
    json.map_key("seconds", report.seconds);
    json.write_key("complete", report.incomplete_reason == IncompleteReason::none);
    json.map_key("incomplete", report.incomplete);
    json.map_key("incomplete_reason", report.incomplete_reason);
    json.map_key("conformance", report.conformance);
    json.map_key("devices", report.columns);
    json.map_key("parts", report.parts);
    json.map_required_key("results", report.rows);
    json.map_key("not_run", report.not_run);
    json.map_key("entry_points", report.entry_points);
    json.map_key("host_entry_points", report.host_entry_points);
    const HostCoverage host = summarise_host_coverage(report);
    json.write_key("host_coverage", host.is_empty() ? Json()
                                                    : Json{{"checked", host.checked},
                                                           {"not_checked", host.not_checked},
                                                           {"never_ran", host.never_ran},
                                                           {"cpu_fallback_cases", host.cpu_fallback_count}});
    json.write_key("tested_entry_points", report.entry_points ? Json(report.count_tested_entry_points()) : Json());
    json.map_key("assumptions", report.assumptions);
    json.map_key("notes", report.notes);
    json.map_key("commands", report.commands);
    json.map_key("unlaunched_entry_points", report.unlaunched_entry_points);
    json.map_key("sources", report.sources);
}

}  // namespace

Report load_report(const std::filesystem::path& path) {
    const std::string text = read_text(path, max_report_bytes);
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, const Json& /*value*/) {
        return depth <= max_json_depth ? true : throw InputError("it is nested more than {} deep", max_json_depth);
    };
    try {
        Json json = Json::parse(text, limit_depth);
        if (json.contains("format") && json["format"] == report_format) {
            migrate_report(json);
        }
        Report report;
        JsonMapper(json, true, "report").map_value(report);
        return report;
    } catch (const std::exception& error) {
        throw InputError("{} is not a report of clvet: {}", path.string(),
                         std::string_view(error.what()).substr(0, 300));
    }
}

std::string replace_invalid_utf8(const std::string& text) {
    return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string to_json(const Report& report) {
    Json json;
    Report copy = report;
    JsonMapper(json, false, "report").map_value(copy);
    // Build logs quote the user's source, which need not be UTF-8. ASCII output is also safe on a terminal.
    return json.dump(1, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace clvet
