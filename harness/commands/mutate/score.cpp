#include "harness/commands/mutate/score.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>

#include "embedded/equivalents.hpp"
#include "harness/support/toml_file.hpp"

namespace clvet {
namespace {

void read_equivalents(const toml::table& table, const std::string& file, Domain domain,
                      EquivalentMutants& equivalents) {
    const TomlTable root(table, file);
    root.require_known_keys({"format", "equivalent"});
    if (root.get_integer("format") != 1) {
        throw root.make_error("format", "this release reads format 1");
    }
    for (const TomlTable& entry : root.get_tables("equivalent")) {
        entry.require_known_keys({"where", "mutants", "reason", "domain"});
        const std::string reason = entry.get_string("reason");
        const std::string entry_domain = entry.get_string_or("domain", "host");
        if (reason.empty()) {
            throw entry.make_error("reason", "must state why the mutants are equivalent");
        }
        if (!std::ranges::contains(domain_names, entry_domain)) {
            throw entry.make_error("domain", "must be host or full");
        }
        for (const std::string& id : entry.get_strings("mutants")) {
            if (entry_domain == "full" || domain == Domain::host) {
                equivalents[id] = reason;
            }
        }
    }
}

/// The file and line of a mutant. Follows the `#line N "FILE"` directives around inlined includes.
std::pair<std::string, Index> locate_mutant(const Mutant& mutant) {
    const auto& [path, text] = std::tie(mutant.origin->source->path, mutant.origin->source->text);
    std::string file = path.string();
    Index line = 1;
    std::size_t line_offset = 0;
    for (const auto directive : list_directives(std::span(mutant.origin->tokens).first(mutant.mutation.first_token))) {
        if (directive.size() == 4 && directive[1].get_text(text) == "line" && text[directive[3].begin] == '"') {
            std::from_chars(&text[directive[2].begin], &text[directive[2].end], line);
            --line;
            line_offset = directive[3].end;
            const std::string name = text.substr(directive[3].begin + 1, directive[3].end - directive[3].begin - 2);
            file = name == path.filename() ? path.string() : name;
        }
    }
    return {file, line + std::count(text.data() + line_offset, text.data() + mutant.mutation.edit.begin, '\n')};
}

/// The lines that overlap a byte range, joined, with whitespace collapsed.
std::string extract_lines(std::string_view text, std::size_t begin, std::size_t end) {
    begin = text.substr(0, begin).rfind('\n') + 1;
    std::string joined;
    for (const char character : text.substr(begin, text.find('\n', end) - begin)) {
        const bool is_space = std::string_view(" \t\r\n\\").contains(character);
        if (!is_space || (!joined.empty() && joined.back() != ' ')) {
            joined += is_space ? ' ' : character;
        }
    }
    return joined.substr(0, joined.find_last_not_of(' ') + 1);
}

SurvivingMutant describe_mutant(const Mutant& mutant, const EquivalentMutants& equivalents) {
    const std::string& original = mutant.origin->source->text;
    const Edit& edit = mutant.mutation.edit;
    const std::string mutated = edit.apply_to(original);
    const auto equivalent = equivalents.find(mutant.mutation.id);
    const auto [file, line] = locate_mutant(mutant);
    return {file, line, extract_lines(original, edit.begin, edit.end),
            extract_lines(mutated, edit.begin, edit.end + mutated.size() - original.size()),
            equivalent == equivalents.end() ? "" : equivalent->second};
}

std::string get_status_name(MutantStatus status) {
    return std::string(mutant_status_names.at(std::to_underlying(status)));
}

double to_percent(Index count, Index total) { return 100 * static_cast<double>(count) / static_cast<double>(total); }

struct MutationScore {
    Index killed_count = 0;
    Index survived_count = 0;  ///< Without the equivalent mutants.
    Index equivalent_count = 0;
    Index excluded_count = 0;
    Index killed_by_tolerance_count = 0;

    void add_summary(const MutationSummary& summary) {
        const Index unlisted_count = std::ranges::count(summary.survivors, "", &SurvivingMutant::equivalent);
        killed_count += summary.killed;
        survived_count += unlisted_count;
        equivalent_count += std::ssize(summary.survivors) - unlisted_count;
        killed_by_tolerance_count += summary.killed_by_tolerance.value_or(0);
        for (const Index count : summary.apart | std::views::values) {
            excluded_count += count;
        }
    }

    [[nodiscard]] std::string format_ratio(Index total) const {
        std::string text = format_text("killed {} of {}", killed_count, total);
        if (total > 0) {
            const auto [low, high] = compute_confidence_interval(killed_count, total);
            text += format_text(", {:.1f}% (95% interval {:.1f} to {:.1f})", to_percent(killed_count, total), 100 * low,
                                100 * high);
        }
        return text;
    }

    [[nodiscard]] std::string format_line(std::string_view name, std::optional<double> tolerance) const {
        const Index total = killed_count + survived_count;
        std::string text = format_text("{}: {}", name, format_ratio(total));
        text += format_text("; {} equivalent, {} excluded", equivalent_count, excluded_count);
        if (equivalent_count > 0) {
            text += "; without the list of equivalents, " + format_ratio(total + equivalent_count);
        }
        if (total > 0 && tolerance) {
            text += format_text("; a tolerance of {} kills {}, {:.1f}%", *tolerance, killed_by_tolerance_count,
                                to_percent(killed_by_tolerance_count, total));
        }
        return text;
    }
};

}  // namespace

EquivalentMutants load_equivalents(const std::vector<std::filesystem::path>& files, Domain domain) {
    EquivalentMutants equivalents;
    read_equivalents(toml::parse(embedded::equivalents), "the built-in equivalents", domain, equivalents);
    for (const auto& file : files) {
        read_equivalents(TomlTable::parse(file), file.string(), domain, equivalents);
    }
    return equivalents;
}

std::pair<double, double> compute_confidence_interval(Index successes, Index trials) {
    constexpr double z = 1.959964;
    const auto k = static_cast<double>(successes);
    const auto n = static_cast<double>(trials);
    const double centre = (k + z * z / 2) / (n + z * z);
    const double half_width = z / (n + z * z) * std::sqrt(k * (n - k) / n + z * z / 4);
    return {std::max(centre - half_width, 0.0), std::min(centre + half_width, 1.0)};
}

void add_mutant_results(Row& row, const Contract& contract, std::span<const MutantResult> results,
                        const EquivalentMutants& equivalents, bool has_tolerance) {
    MutationSummary& summary = row.mutants.emplace();
    std::set<Case> variants;
    Index killed_by_tolerance_count = 0;
    for (const MutantResult& result : results) {
        for (const auto& [kernel, variant] : result.variants_run) {
            if (kernel == &contract) {
                variants.insert(variant);
            }
        }
        if (result.contract != &contract) {
            continue;
        }
        row.cases += result.case_count;
        if (result.status == MutantStatus::killed) {
            ++summary.killed;
            killed_by_tolerance_count += result.is_killed_by_tolerance;
            if (const std::string& id = result.mutant.mutation.id; equivalents.contains(id)) {
                row.notes.push_back(format_text("mutant {} is listed as equivalent, but was killed", id));
            }
        } else if (result.status == MutantStatus::survived) {
            summary.survivors.push_back(describe_mutant(result.mutant, equivalents));
        } else {
            ++summary.apart[get_status_name(result.status)];
        }
    }
    summary.killed_by_tolerance = has_tolerance ? std::optional(killed_by_tolerance_count) : std::nullopt;
    std::ranges::stable_sort(summary.survivors, {}, &SurvivingMutant::line);
    row.variants = std::ssize(variants);
}

std::vector<std::string> format_scores(const std::vector<Row>& rows, std::optional<double> tolerance) {
    std::map<std::string, MutationScore> source_scores;
    MutationScore total;
    for (const Row& row : rows) {
        const MutationSummary summary = row.mutants.value_or(MutationSummary{});
        source_scores[row.source].add_summary(summary);
        total.add_summary(summary);
    }
    std::vector<std::string> lines;
    lines.reserve(source_scores.size() + 1);
    for (const auto& [source, score] : source_scores) {
        lines.push_back(score.format_line(source, tolerance));
    }
    if (source_scores.size() > 1) {
        lines.push_back(total.format_line("all", tolerance));
    }
    return lines;
}

std::string format_mutant_statuses(std::span<const MutantResult> results, const EquivalentMutants& equivalents) {
    std::map<std::tuple<std::string, std::uint32_t, std::string>, std::string> lines;
    for (const MutantResult& result : results) {
        const Mutation& mutation = result.mutant.mutation;
        const SurvivingMutant description = describe_mutant(result.mutant, equivalents);
        const bool is_equivalent = result.status == MutantStatus::survived && !description.equivalent.empty();
        lines[{result.mutant.origin->source->path.string(), mutation.edit.begin, mutation.id}] =
            format_text("{}\t{}\t{}:{}\t{}\t{}{}\t{:.1f}\t{}\n", mutation.id,
                        is_equivalent ? "equivalent" : get_status_name(result.status),
                        std::filesystem::path(description.file).filename().string(), description.line, mutation.kind,
                        result.killed_by ? get_kind_name(*result.killed_by) : "-",
                        result.is_killed_by_tolerance ? "+tolerance" : "", result.seconds, description.after);
    }
    std::string text;
    for (const std::string& line : lines | std::views::values) {
        text += line;
    }
    return text;
}

}  // namespace clvet
