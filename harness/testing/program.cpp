#include "harness/testing/program.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "harness/support/text.hpp"

namespace clvet::testing {
namespace fs = std::filesystem;
namespace {

std::string read_file_content(const fs::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

}  // namespace

TemporaryDirectory::TemporaryDirectory() {
    std::string name = fs::temp_directory_path() / "clvet-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), name);
    }
    path_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const fs::path& name, std::string_view content) const {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << content;
    return path_ / name;
}

ProcessResult run_shell(const std::string& command) {
    const TemporaryDirectory scratch;
    const fs::path out = scratch.path() / "out";
    const fs::path err = scratch.path() / "err";
    const std::string line =
        "(" + command + "\n) >" + quote_shell_word(out.string()) + " 2>" + quote_shell_word(err.string());
    const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): a shell is the point
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file_content(out),
            read_file_content(err)};
}

ProcessResult run_clvet(const std::vector<std::string>& arguments) {
    std::string command = quote_shell_word(CLVET_PROGRAM);
    for (const std::string& argument : arguments) {
        command += " " + quote_shell_word(argument);
    }
    return run_shell(command);
}

std::string read_project_file(const fs::path& name) { return read_file_content(CLVET_SOURCE_DIR / name); }

std::string replace_first(std::string text, std::string_view from, std::string_view to) {
    const auto at = text.find(from);
    if (at == std::string::npos) {
        throw std::invalid_argument("the text lacks: " + std::string(from));
    }
    return text.replace(at, from.size(), to);
}

}  // namespace clvet::testing
