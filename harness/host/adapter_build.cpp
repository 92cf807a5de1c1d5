#include "harness/host/adapter_build.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "embedded/common_adapter.hpp"
#include "harness/support/cache_directory.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/interrupt.hpp"

namespace clvet {
namespace fs = std::filesystem;
namespace {

using CommandLine = std::vector<std::string>;

constexpr std::size_t max_build_file_bytes = std::size_t{64} << 20U;
constexpr std::string_view layer_source = "harness/host/adapter/layer.cpp";

/// Keeps other clvet processes, such as the shards of one run, out of a build directory.
class DirectoryLock {
public:
    explicit DirectoryLock(const fs::path& directory) : descriptor_(open(directory.c_str(), O_RDONLY | O_CLOEXEC)) {
        flock(descriptor_, LOCK_EX);
    }
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;
    ~DirectoryLock() { close(descriptor_); }

private:
    int descriptor_;
};

CommandLine get_compiler_command() {
    std::istringstream words(get_environment_variable("CXX").value_or(""));
    const CommandLine command(std::istream_iterator<std::string>(words), {});
    return command.empty() ? CommandLine{"c++"} : command;
}

/// Runs `command` with its output in `log`, and returns whether it succeeded.
bool run_compiler(CommandLine command, const fs::path& log) {
    posix_spawn_file_actions_t actions{};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0666);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    std::vector<char*> arguments;
    std::ranges::transform(command, std::back_inserter(arguments), [](std::string& word) { return word.data(); });
    arguments.push_back(nullptr);
    pid_t process_id = 0;
    const int error = posix_spawnp(&process_id, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw InputError("--host needs a C++ compiler, and '{}' does not start: {}; set CXX to one", command[0],
                         std::generic_category().message(error));
    }
    int status = -1;
    while (waitpid(process_id, &status, 0) < 0 && errno == EINTR) {
    }
    if (is_interrupted()) {
        throw InputError("interrupted while the adapter was compiling");
    }
    return status == 0;
}

std::string find_first_diagnostic(const fs::path& log) {
    std::ifstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        if (line.contains("error") || line.contains("undefined reference") || line.contains("cannot find")) {
            return line;
        }
    }
    return "the compiler failed";
}

/// Adds the prerequisites of the Make rule in `file`, whose target has no colon.
void read_prerequisites(const fs::path& file, std::set<std::string>& paths) {
    const std::string text = read_text(file, max_build_file_bytes) + "\n";
    std::string path;
    for (std::size_t index = text.find(':') + 1; index < text.size(); ++index) {
        const std::string_view pair = std::string_view(text).substr(index, 2);
        if (pair == "\\ " || pair == "\\#" || pair == "$$") {
            path += text[++index];
        } else if (pair[0] != ' ' && pair[0] != '\n' && pair != "\\\n") {
            path += pair[0];
        } else if (!path.empty()) {
            paths.insert(std::exchange(path, {}));
        }
    }
}

/// A line that changes when the file does: its size, its modification time, a tab and its path.
std::string format_file_stamp(const std::string& path) {
    std::error_code ignored;
    return format_text("{} {}\t{}", fs::file_size(path, ignored),
                       fs::last_write_time(path, ignored).time_since_epoch().count(), path);
}

bool are_stamps_current(const fs::path& stamp_file) {
    std::ifstream lines(stamp_file);
    bool is_current = false;
    for (std::string line; std::getline(lines, line); is_current = true) {
        if (line != format_file_stamp(line.substr(line.find('\t') + 1))) {
            return false;
        }
    }
    return is_current;
}

class AdapterBuild {
public:
    explicit AdapterBuild(const Host& host) : host_(host) {
        const HostInstallation& installation = host.installation;
        files_.insert(files_.end(), embedded::common_adapter.begin(), embedded::common_adapter.end());
        compile_command_.insert(compile_command_.end(), {"-std=gnu++17", "-O1", "-fPIC", "-pthread"});
        for (const fs::path& directory : installation.include_directories) {
            compile_command_.push_back("-I" + directory.string());
        }
        std::ranges::copy(installation.compile_options, std::back_inserter(compile_command_));
        for (const fs::path& library : installation.libraries) {
            link_options_.insert(link_options_.end(),
                                 {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path()});
        }
        std::ranges::copy(installation.link_options, std::back_inserter(link_options_));

        std::string key = join_strings(compile_command_, "\n") + join_strings(link_options_, "\n");
        for (const AdapterFile& file : files_) {
            key.append(file.path).append(file.text);
        }
        if (get_cache_directory().empty()) {
            throw InputError("--host needs a directory for its adapter; set CLVET_CACHE_DIR");
        }
        directory_ =
            fs::absolute(get_cache_directory()) / "adapters" / format_text("{}-{:016x}", host.name, hash_bytes(key));
    }

    AdapterLibraries update_libraries(const std::function<void()>& on_compile) const {
        if (std::error_code error; !fs::create_directories(directory_, error) && error) {
            throw InputError("cannot create {}: {}; set CLVET_CACHE_DIR to a writable directory", directory_.string(),
                             error.message());
        }
        const DirectoryLock lock(directory_);
        const AdapterLibraries libraries{directory_ / "adapter.so", directory_ / "layer.so"};
        const fs::path stamp_file = directory_ / "stamps.txt";
        if (!are_stamps_current(stamp_file)) {
            on_compile();
            std::string stamps;
            for (const std::string& path : build_libraries(libraries)) {
                stamps += format_file_stamp(path) + "\n";
            }
            write_file(stamp_file, stamps);
        }
        return libraries;
    }

private:
    /// Returns the files whose change outdates the libraries.
    [[nodiscard]] std::set<std::string> build_libraries(const AdapterLibraries& libraries) const {
        // An engine's headers take most of the time, so the adapter is one translation unit.
        std::string includes;
        for (const AdapterFile& file : files_) {
            fs::create_directories((directory_ / file.path).parent_path());
            write_file(directory_ / file.path, file.text);
            if (file.path.ends_with(".cpp") && file.path != layer_source) {
                includes += format_text("#include \"{}\"\n", file.path);
            }
        }
        write_file(directory_ / "unity.cpp", includes);
        std::set<std::string> dependencies;
        build_library(libraries.layer, layer_source, {}, dependencies);
        build_library(libraries.adapter, "unity.cpp", link_options_, dependencies);
        // A shared library is loaded anew by each worker, so a rebuilt one needs no new adapter.
        std::ranges::copy_if(host_.installation.libraries, std::inserter(dependencies, dependencies.end()),
                             [](const fs::path& library) { return library.extension() == ".a"; });
        return dependencies;
    }

    void build_library(const std::string& library, std::string_view source, const CommandLine& link_options,
                       std::set<std::string>& dependencies) const {
        CommandLine command = compile_command_;
        // An RPATH, unlike a RUNPATH, takes priority over LD_LIBRARY_PATH, which may lead to another build.
        command.insert(command.end(),
                       {"-iquote", directory_, "-MD", "-MT", "library", "-MF", library + ".d", directory_ / source,
                        "-shared", "-o", library + ".new", "-Wl,--no-undefined,--no-as-needed,--disable-new-dtags"});
        std::ranges::copy(link_options, std::back_inserter(command));
        if (const std::string log = library + ".log"; !run_compiler(std::move(command), log)) {
            throw InputError("the {} adapter does not build against {}: {}; the whole log is {}", host_.name,
                             host_.source->path.string(), find_first_diagnostic(log), log);
        }
        // A worker of another run may have the old file mapped.
        fs::rename(library + ".new", library);
        dependencies.insert(library);
        read_prerequisites(library + ".d", dependencies);
    }

    const Host& host_;
    std::vector<AdapterFile> files_ = host_.adapter_files;
    CommandLine compile_command_ = get_compiler_command();
    CommandLine link_options_;
    fs::path directory_;
};

}  // namespace

AdapterLibraries build_adapter(const Host& host, const std::function<void()>& on_compile) {
    return AdapterBuild(host).update_libraries(on_compile);
}

}  // namespace clvet
