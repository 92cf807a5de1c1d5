#include "harness/commands/command_inputs.hpp"

#include <algorithm>

#include "harness/support/error.hpp"

namespace clvet {
namespace fs = std::filesystem;

CommandInputs::CommandInputs(const Options& options, const std::string& glob)
    : options(options),
      catalog(load_catalog(options, glob)),
      baseline_files(options.baseline ? list_toml_files(*options.baseline) : std::vector<fs::path>{}) {
    for (const fs::path& file : baseline_files) {
        std::ranges::move(Baseline::load(file, catalog.known_contracts).entries, std::back_inserter(baseline.entries));
    }
}

void CommandInputs::check_outputs(std::vector<OutputFile> outputs, std::vector<fs::path> other_inputs) const {
    std::ranges::copy(catalog.input_files, std::back_inserter(other_inputs));
    if (fs::path(options.profile).is_absolute()) {
        other_inputs.emplace_back(options.profile);
    }
    check_output_files(options, std::move(outputs), other_inputs, baseline_files);
}

std::vector<fs::path> list_toml_files(const fs::path& path) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
        return {path};
    }
    std::vector<fs::path> files(fs::directory_iterator(path), {});
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".toml"; });
    if (files.empty()) {
        throw InputError("the directory {} has no .toml file", path.string());
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace clvet
