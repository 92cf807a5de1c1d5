#include "properties/clblast/engine.hpp"

#include "embedded/clblast_adapter.hpp"
#include "harness/support/error.hpp"

namespace clvet::clblast {
namespace fs = std::filesystem;
namespace {

/// Looks in a checkout's build directory, and in the library directories of an installation prefix.
std::optional<fs::path> find_library(const fs::path& directory) {
    for (const char* subdirectory : {"build", "lib", "lib64", "lib/" CLVET_LIBRARY_ARCHITECTURE}) {
        if (fs::path library = directory / subdirectory / "libclblast.so"; fs::exists(library)) {
            return library;
        }
    }
    return std::nullopt;
}

HostInstallation locate_installation(const std::optional<fs::path>& directory) {
    const fs::path root = directory.value_or(find_library("/usr/local") ? "/usr/local" : "/usr");
    const std::optional<fs::path> library = find_library(root);
    if (!library || !fs::exists(root / "include/clblast.h")) {
        throw InputError("{} lacks {}; {}", root.string(), library ? "include/clblast.h" : "libclblast.so",
                         directory ? "build CLBlast in its subdirectory build, with -DBUILD_SHARED_LIBS=ON -DOPENCL=ON"
                                   : "install Debian's libclblast-dev, or give --host clblast=DIRECTORY");
    }
    HostInstallation installation{
        .include_directories = {root / "include"}, .libraries = {*library}, .link_options = {"-lOpenCL"}};
    std::error_code ignored;
    for (const fs::path& file : fs::recursive_directory_iterator(root / "src/kernels", ignored)) {
        if (file.extension() == ".opencl") {
            installation.kernel_files.push_back(file);
        }
    }
    return installation;
}

}  // namespace

HostEngine make_engine() {
    return {"clblast",
            {embedded::clblast_adapter.begin(), embedded::clblast_adapter.end()},
            locate_installation,
            make_contracts};
}

}  // namespace clvet::clblast
