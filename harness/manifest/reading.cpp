#include "harness/manifest/reading.hpp"

#include <sstream>

#include "harness/source/entry_points.hpp"
#include "harness/source/files.hpp"
#include "harness/support/regex.hpp"

namespace clvet::manifest {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t max_constraints = 100;
constexpr std::size_t max_kernels = 1000;
constexpr std::string_view manifest_file_name = "clvet.toml";

std::vector<fs::path> read_paths(const TomlTable& top, std::string_view key, const fs::path& directory) {
    std::vector<fs::path> paths;
    for (auto& item : top.get_items(key)) {
        // Windows separates directories with backslashes.
        std::ranges::replace(item.text, '\\', '/');
        paths.push_back(directory / item.text);
    }
    return paths;
}

SourceDependencies read_dependencies(const TomlTable& top, const fs::path& directory) {
    SourceDependencies dependencies{read_paths(top, "prelude", directory), read_paths(top, "include", directory)};
    // The compiler resolves -I against the working directory.
    for (const auto& item : top.get_merged_items("options")) {
        std::istringstream options(item.text);
        for (std::string previous, option; options >> option; previous = option) {
            if (previous == "-I" || (option.starts_with("-I") && option.size() > 2)) {
                dependencies.include_directories.emplace_back(option.substr(previous == "-I" ? 0 : 2));
            }
        }
    }
    return dependencies;
}

void read_source(const TomlTable& top, const fs::path& directory, const SourceLocator& locate_source,
                 Manifest& description) {
    if (top.get_string("source").empty()) {
        throw top.make_error("source", "must name a file");
    }
    description.entry_point = top.get_string("kernel");
    description.name = top.get_string_or("name", description.entry_point);
    for (const std::string_view key : {"kernel", "name"}) {
        if (top.has_key(key) && !is_identifier(top.get_string(key))) {
            throw top.make_error(key, "must be letters, digits and underscores");
        }
    }
    const SourceDependencies dependencies = read_dependencies(top, directory);
    for (const fs::path& file : dependencies.prelude_files) {
        top.at("prelude", [&] { return read_text(file, max_source_bytes); });
    }
    fs::path path = read_paths(top, "source", directory).front();
    path = locate_source ? locate_source(path, description.entry_point) : path;
    Source& source = description.source = *top.at("source", [&] { return load_source(path, dependencies); });
    // The source hashes in stored reports and golden files include this line break.
    source.text += source.text.ends_with('\n') ? "" : "\n";
    description.preamble = source.prelude;

    // Token pasting can form a name that the text lacks.
    const std::string text = source.prelude + source.text;
    if (!text.contains(description.entry_point) && !text.contains("##")) {
        const std::set<std::string> names = list_entry_points(text);
        throw top.make_error(
            "kernel", format_text("{} has no kernel '{}'{}", source.path.string(), description.entry_point,
                                  suggest_name(description.entry_point, std::vector(names.begin(), names.end()))));
    }
}

void read_precisions(const TomlTable& top, Manifest& description) {
    const std::vector<std::string> names(precision_names.begin(), precision_names.end());
    for (const std::string& name :
         top.has_key("precisions") ? top.get_strings("precisions") : std::vector{names.front()}) {
        const auto found = std::ranges::find(names, name);
        if (found == names.end()) {
            throw top.make_error("precisions",
                                 format_text("unknown precision '{}'{}", name, suggest_name(name, names)));
        }
        description.precisions.push_back(static_cast<Precision>(found - names.begin()));
    }
    description.fields.push_back({.name = "precision", .labels = names, .values = {0, 1, 2, 3}, .option = true});
    const std::vector<std::string> types{"compute", "real", "half", "float", "double"};
    description.accumulator = parse_element_type(types[top.get_choice_index("accumulator", types)]);
}

OptionText parse_option_text(const TomlTable::Item& item, Manifest& description) {
    OptionText option;
    std::string_view rest = item.text;
    for (auto open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
        const auto close = rest.find('}', open);
        if (close == std::string_view::npos) {
            throw InputError("{}: a '{{' is not closed", item.place);
        }
        const std::string placeholder(rest.substr(open + 1, close - open - 1));
        if (placeholder == "real" || placeholder == "compute") {
            option.parts.emplace_back(rest.substr(0, open), parse_element_type(placeholder));
        } else {
            option.parts.emplace_back(
                rest.substr(0, open),
                mark_as_variant_options(parse_formula({placeholder, item.place}, description), description));
        }
        rest.remove_prefix(close + 1);
    }
    option.parts.emplace_back(rest, std::monostate{});
    return option;
}

void read_options(const TomlTable& top, Manifest& description) {
    for (const auto& item : top.get_merged_items("options")) {
        description.options.push_back(parse_option_text(item, description));
    }
    const TomlTable conditional = top.get_merged_table("options_if");
    for (const std::string& condition : conditional.list_keys()) {
        const Formula when = mark_as_variant_options(
            parse_formula({condition, conditional.format_location(condition)}, description), description);
        for (const auto& item : conditional.get_items(condition)) {
            description.options.emplace_back(parse_option_text(item, description)).when = when;
        }
    }
    for (const OptionText& option : description.options) {
        for (const auto& [text, braced] : option.parts) {
            description.is_finite_only |=
                text.contains("-cl-finite-math-only") || text.contains("-cl-fast-relaxed-math");
        }
    }
}

void read_constraints(const TomlTable& top, Manifest& description) {
    for (const std::string_view key : {"constraints", "host_constraints"}) {
        const auto items = top.get_merged_items(key);
        if (items.size() > max_constraints) {
            throw top.make_error(key, format_text("must have from 0 to {} expressions", max_constraints));
        }
        for (const auto& item : items) {
            Constraint& constraint =
                description.constraints.emplace_back(parse_formula(item, description), key != "constraints");
            for (const int slot : description.list_parameters(constraint.holds)) {
                (description.fields[slot].option ? constraint.options : constraint.parameters).push_back(slot);
            }
        }
    }
}

void read_launch(const TomlTable& top, Manifest& description) {
    description.global = read_formulas(top, "global", description, 1, 3);
    description.local = read_formulas(top, "local", description, 0, 3);
    if (description.global.empty()) {
        throw top.make_error("global", "this key is missing; it goes above the first [table]");
    }
    if (!description.local.empty() && description.local.size() != description.global.size()) {
        throw top.make_error("local", "must have as many sizes as 'global'");
    }
}

}  // namespace

bool is_identifier(const std::string& name) {
    static const Regex identifier(R"([A-Za-z_]\w*)");
    return name.size() <= 100 && identifier.match(name);
}

Formula parse_formula(const TomlTable::Item& item, const Manifest& description, const SymbolTable& symbols) {
    if (item.text.empty()) {
        throw InputError("{}: write an expression here", item.place);
    }
    try {
        return {Expression(item.text, description.fields, symbols, description.definitions), item.place};
    } catch (const InputError& error) {
        throw InputError("{}: {}", item.place, std::string_view(error.what()));
    }
}

Formulas read_formulas(const TomlTable& table, std::string_view key, const Manifest& description, std::size_t min_count,
                       std::size_t max_count) {
    const auto items = table.get_items(key);
    if (table.has_key(key) && (items.size() < min_count || items.size() > max_count)) {
        throw table.make_error(key, min_count == max_count
                                        ? format_text("must have {} of them, not {}", max_count, items.size())
                                        : format_text("must have from {} to {} expressions", min_count, max_count));
    }
    Formulas formulas;
    for (const auto& item : items) {
        formulas.push_back(parse_formula(item, description));
    }
    return formulas;
}

std::optional<Formula> read_formula(const TomlTable& table, std::string_view key, const Manifest& description,
                                    const SymbolTable& symbols) {
    const auto items = table.get_items(key);
    if (table.has_key(key) && items.size() != 1) {
        throw table.make_error(key, "must be one expression");
    }
    return items.empty() ? std::nullopt : std::optional(parse_formula(items.front(), description, symbols));
}

void require_new_name(const std::string& name, const std::string& source_location, const Manifest& description) {
    const auto uses_name = [&](const FieldInfo& field) {
        return field.name == name || std::ranges::contains(field.labels, name);
    };
    if (!is_identifier(name)) {
        throw InputError("{}: '{}' must be letters, digits and underscores, with no digit first", source_location,
                         name);
    }
    if (Expression::is_reserved_name(name) || name == "v" || std::ranges::any_of(description.fields, uses_name) ||
        std::ranges::any_of(description.arrays,
                            [&](const Array& array) { return array.name == name && !array.value; })) {
        throw InputError("{}: '{}' already names something else; choose another name", source_location, name);
    }
}

ManifestFile::ManifestFile(fs::path path) : path_(std::move(path)) {
    if (std::error_code ignored; fs::is_directory(path_, ignored)) {
        path_ /= manifest_file_name;
    }
    parsed_ = std::make_unique<const toml::table>(TomlTable::parse(path_));
    const TomlTable top(*parsed_, path_.string());
    for (const TomlTable& kernel :
         top.get_tables("kernels", [](const std::string& name) { return toml::table{{"kernel", name}}; })) {
        if (kernel.has_key("kernels") || kernels_.size() == max_kernels) {
            throw kernel.make_error("kernels", format_text("a file has one list of at most {} kernels", max_kernels));
        }
        kernels_.push_back(kernel.inherit_keys(top));
    }
    if (kernels_.empty()) {
        kernels_.push_back(top);
    }
}

std::string ManifestFile::get_kernel_name(std::size_t index) const {
    try {
        return kernels_.at(index).get_string(kernels_[index].has_key("name") ? "name" : "kernel");
    } catch (const InputError&) {
        return path_.string();
    }
}

Manifest ManifestFile::read_kernel(std::size_t index, const SourceLocator& locate_source) const {
    const TomlTable& top = kernels_.at(index);
    top.require_known_keys({"source", "kernel", "kernels", "name", "prelude", "include", "precisions", "accumulator",
                            "options", "options_if", "parameters", "derived", "features", "constraints",
                            "host_constraints", "arguments", "global", "local", "reference"});
    Manifest description;
    read_source(top, path_.parent_path(), locate_source, description);
    description.source.input_files.push_back(path_);
    read_precisions(top, description);
    read_fields(top, description);
    read_definitions(top, description);
    read_options(top, description);
    read_launch(top, description);
    read_arguments(top, description);
    // Only now is it known which parameters are options.
    read_constraints(top, description);
    read_reference(top, description);
    return description;
}

std::vector<fs::path> list_manifest_files(const fs::path& path) {
    if (std::error_code ignored; !fs::is_directory(path, ignored) || fs::exists(path / manifest_file_name, ignored)) {
        return {path};
    }
    std::vector<fs::path> files;
    try {
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path)) {
            if (entry.path().filename() == manifest_file_name) {
                files.push_back(entry.path());
            }
        }
    } catch (const fs::filesystem_error& error) {
        throw InputError("cannot list the manifests below {}: {}", path.string(), error.code().message());
    }
    if (files.empty()) {
        throw InputError("there is no {} in or below {}", manifest_file_name, path.string());
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace clvet::manifest
