#include "properties/mnn/engine.hpp"

#include <fstream>

#include "embedded/mnn_adapter.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "properties/mnn/layers/transformer_layer.hpp"

namespace clvet::mnn {
namespace {

constexpr std::string_view build_advice =
    "configure it with -DMNN_BUILD_SHARED_LIBS=ON -DMNN_OPENCL=ON -DMNN_LOW_MEMORY=ON "
    "-DMNN_SUPPORT_TRANSFORMER_FUSE=ON, and build it";

/// The entries `NAME:TYPE=VALUE` of a build's CMakeCache.txt.
class CMakeCache {
public:
    explicit CMakeCache(const std::filesystem::path& build_directory) {
        std::ifstream lines(build_directory / "CMakeCache.txt");
        for (std::string line; std::getline(lines, line);) {
            if (const std::size_t separator = line.find('='); separator != std::string::npos) {
                values_[line.substr(0, line.find(':'))] = line.substr(separator + 1);
            }
        }
    }

    [[nodiscard]] std::string get_value(const std::string& name) const {
        return values_.contains(name) ? values_.at(name) : "";
    }

    [[nodiscard]] bool is_enabled(const std::string& name) const {
        std::string value = get_value(name);
        std::ranges::transform(value, value.begin(), [](unsigned char letter) { return std::toupper(letter); });
        return std::ranges::contains(std::array{"ON", "1", "TRUE", "YES", "Y"}, value);
    }

private:
    std::map<std::string, std::string> values_;
};

/// `directory` itself, or else its subdirectory `build`, or else the first of its subdirectories with the library.
std::filesystem::path find_build_directory(const std::filesystem::path& directory) {
    std::vector<std::filesystem::path> candidates(std::filesystem::directory_iterator(directory), {});
    std::ranges::sort(candidates);
    candidates.insert(candidates.begin(), {directory, directory / "build"});
    for (const std::filesystem::path& candidate : candidates) {
        std::error_code ignored;
        if (exists(candidate / "libMNN.so", ignored) && exists(candidate / "CMakeCache.txt", ignored)) {
            return candidate;
        }
    }
    throw InputError("neither {} nor a subdirectory is a build of MNN with libMNN.so; {}", directory.string(),
                     build_advice);
}

std::vector<std::filesystem::path> list_libraries(const std::filesystem::path& build, const CMakeCache& cache) {
    if (!cache.is_enabled("MNN_OPENCL")) {
        throw InputError("the build of MNN in {} lacks OpenCL; {}", build.string(), build_advice);
    }
    std::vector libraries{build / "libMNN.so"};
    if (cache.is_enabled("MNN_SEP_BUILD")) {
        libraries.insert(libraries.begin(),
                         {build / "source/backend/opencl/libMNN_CL.so", build / "express/libMNN_Express.so"});
    }
    for (const std::filesystem::path& library : libraries) {
        if (!exists(library)) {
            throw InputError("{} is missing; {}", library.string(), build_advice);
        }
    }
    return libraries;
}

HostInstallation locate_installation(const std::optional<std::filesystem::path>& directory) {
    if (!directory) {
        throw InputError("give MNN's checkout or build directory, as in --host mnn=DIRECTORY");
    }
    const std::filesystem::path build = find_build_directory(*directory);
    const CMakeCache cache(build);
    const std::vector libraries = list_libraries(build, cache);
    const std::filesystem::path checkout =
        exists(*directory / "include/MNN") ? *directory : std::filesystem::path(cache.get_value("MNN_SOURCE_DIR"));
    if (!exists(checkout / "schema/current/MNN_generated.h")) {
        throw InputError("the checkout '{}' of the build in {} lacks schema/current/MNN_generated.h", checkout.string(),
                         build.string());
    }
    // Optimising the schema's code would take most of the adapter's build time.
    HostInstallation installation{.libraries = libraries, .compile_options = {"-O0"}, .has_tuning_trials = true};
    for (const char* name :
         {"include", "source", "schema/current", "3rd_party/flatbuffers/include", "3rd_party/half"}) {
        installation.include_directories.push_back(checkout / name);
    }
    for (const auto& entry : std::filesystem::directory_iterator(checkout / "source/backend/opencl/execution/cl")) {
        if (entry.path().extension() == ".cl") {
            installation.kernel_files.push_back(entry.path());
        }
    }
    for (const auto& [option, layers] :
         {std::pair{low_memory_feature, "quantised layers"}, std::pair{transformer_feature, "attention and group norm"},
          std::pair{narrow_weights_feature, "2- and 3-bit weights"}}) {
        // Releases without the last option always have those weights.
        const bool is_implied = option == narrow_weights_feature && cache.get_value(std::string(option)).empty();
        if (is_implied || cache.is_enabled(std::string(option))) {
            installation.features.emplace(option);
        } else {
            installation.notes.push_back(
                format_text("MNN is built without -D{}=ON, so {} are not tested", option, layers));
        }
    }
    return installation;
}

Contracts make_layer_contracts(const HostPointer& host) {
    Contracts contracts;
    for (const auto list_family :
         {list_convolution_layers, list_product_layers, list_reduction_layers, list_elementwise_layers,
          list_copy_layers, list_sampling_layers, list_attention_layers, list_fused_layers, list_projection_layers,
          list_recurrent_layers}) {
        std::ranges::move(list_family(host), std::back_inserter(contracts));
    }
    std::erase_if(contracts, [](const auto& contract) { return contract->variants(Domain::host).empty(); });
    return contracts;
}

}  // namespace

HostEngine make_engine() {
    return {
        "mnn", {embedded::mnn_adapter.begin(), embedded::mnn_adapter.end()}, locate_installation, make_layer_contracts};
}

}  // namespace clvet::mnn
