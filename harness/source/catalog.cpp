#include "harness/source/catalog.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "harness/source/entry_points.hpp"
#include "harness/source/files.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

Contracts make_built_in_contracts(const Family& family) {
    return family.make_contracts(
        std::make_shared<const Source>(family.upstream_path.filename(), std::string(family.built_in), true));
}

std::vector<std::string> list_missing_entry_points(const Family& family, std::string_view text) {
    const std::set<std::string> identifiers = list_identifiers(text);
    std::vector<std::string> missing = family.entry_points;
    std::erase_if(missing, [&](const std::string& name) { return identifiers.contains(name); });
    return missing;
}

/// The upstream path has priority, then the upstream file name, because other files reuse the names of some entry
/// points. The last choice is a file with most of the entry points. Returns an empty path if there is none.
fs::path find_family_file(const Family& family, const fs::path& directory,
                          const std::map<fs::path, std::string>& files) {
    if (fs::exists(directory / family.upstream_path)) {
        return directory / family.upstream_path;
    }
    const auto has_upstream_name = [&](const auto& entry) {
        return entry.first.filename() == family.upstream_path.filename();
    };
    const auto has_most_entry_points = [&](const auto& entry) {
        const auto is_substring = [&](const std::string& name) { return entry.second.contains(name); };
        return std::ranges::any_of(family.entry_points, is_substring) &&
               2 * list_missing_entry_points(family, entry.second).size() < family.entry_points.size();
    };
    const bool match_by_name = std::ranges::any_of(files, has_upstream_name);
    fs::path found;
    for (const auto& entry : files) {
        if (match_by_name ? !has_upstream_name(entry) : !has_most_entry_points(entry)) {
            continue;
        }
        if (found.empty()) {
            found = entry.first;
        } else if (load_source(found)->text != load_source(entry.first)->text) {
            throw InputError("both {} and {} define {}; give --kernels one of them", found.string(),
                             entry.first.string(), family.entry_points.front());
        }
    }
    return found;
}

void add_family(ContractCatalog& catalog, const Family& family, const std::shared_ptr<const Source>& source) {
    if (const auto missing = list_missing_entry_points(family, source->text); !missing.empty()) {
        throw InputError("{} lacks the entry point {}{}", source->path.string(), missing.front(),
                         make_built_in_contracts(family).front()->advice());
    }
    std::ranges::move(family.make_contracts(source), std::back_inserter(catalog.contracts));
    std::ranges::copy(source->input_files, std::back_inserter(catalog.input_files));
    if (family.inspect_source) {
        SourceInspection inspection = family.inspect_source(*source);
        std::ranges::move(inspection.assumptions, std::back_inserter(catalog.assumptions));
        std::ranges::move(inspection.notes, std::back_inserter(catalog.notes));
        std::ranges::move(inspection.input_files, std::back_inserter(catalog.input_files));
    }
}

}  // namespace

std::map<fs::path, std::string> read_kernel_files(const fs::path& directory, const std::set<fs::path>& extensions) {
    std::map<fs::path, std::string> files;
    for (auto entry = fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied);
         entry != fs::end(entry); ++entry) {
        std::error_code ignored;
        if (entry->path().filename().string().starts_with('.')) {
            entry.disable_recursion_pending();
        } else if (extensions.contains(entry->path().extension()) && entry->is_regular_file(ignored)) {
            try {
                files[entry->path()] = read_text(entry->path(), max_source_bytes);
            } catch (const InputError&) {
                files[entry->path()].clear();
            }
        }
    }
    return files;
}

bool matches_glob(const std::string& glob, const std::string& name) {
    return fnmatch(glob.c_str(), name.c_str(), 0) == 0;
}

std::vector<std::string> list_names(const Contracts& contracts) {
    std::vector<std::string> names;
    std::ranges::transform(contracts, std::back_inserter(names), &Contract::name);
    return names;
}

void ContractCatalog::select_kernels(const std::string& glob) {
    std::erase_if(contracts, [&](const auto& contract) { return !matches_glob(glob, contract->name()); });
    std::erase_if(not_found, [&](const std::string& name) { return !matches_glob(glob, name); });
    if (contracts.empty() && !not_found.empty()) {
        throw InputError("the path given with --kernels has no source for {}", not_found.front());
    }
    if (contracts.empty()) {
        throw InputError("no kernel matches '{}'{}", glob, suggest_name(glob, list_names(known_contracts)));
    }
}

void ContractCatalog::assign_entry_point(const fs::path& file, const std::string& name, const std::string& kernel) {
    const auto entry = std::ranges::find_if(entry_points, [&](const EntryPoint& candidate) {
        return candidate.name == name && fs::equivalent(candidate.file, file);
    });
    // The scan misses an entry point that only a macro expansion or an included file declares.
    (entry == entry_points.end() ? entry_points.emplace_back(file, name) : *entry).kernel = kernel;
}

ContractCatalog make_built_in_catalog(const std::vector<Family>& families) {
    ContractCatalog catalog;
    for (const Family& family : families) {
        std::ranges::move(make_built_in_contracts(family), std::back_inserter(catalog.contracts));
    }
    catalog.known_contracts = catalog.contracts;
    return catalog;
}

ContractCatalog locate_kernels(const std::vector<Family>& families, const fs::path& path, const std::string& glob) {
    std::error_code ignored;
    const bool is_directory = fs::is_directory(path, ignored);
    const auto files = is_directory ? read_kernel_files(path) : std::map{std::pair{path, load_source(path)->text}};
    ContractCatalog catalog;
    for (const auto& [file, text] : files) {
        catalog.input_files.push_back(file);
        for (const std::string& name : list_entry_points(text)) {
            catalog.entry_points.emplace_back(file, name);
        }
    }
    for (const Family& family : families) {
        const Contracts built_in = make_built_in_contracts(family);
        const std::vector<std::string> names = list_names(built_in);
        std::ranges::copy(built_in, std::back_inserter(catalog.known_contracts));
        const fs::path file = is_directory ? find_family_file(family, path, files) : path;
        if (file.empty() ||
            (!is_directory && list_missing_entry_points(family, files.at(path)) == family.entry_points)) {
            std::ranges::copy(names, std::back_inserter(catalog.not_found));
            continue;
        }
        for (const std::string& name : family.entry_points) {
            catalog.assign_entry_point(file, name, name);
        }
        if (std::ranges::any_of(names, [&](const std::string& name) { return matches_glob(glob, name); })) {
            add_family(catalog, family, load_source(file));
        }
    }
    return catalog;
}

}  // namespace clvet
