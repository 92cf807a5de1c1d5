#include "harness/commands/exec/journal_directory.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>

#include "harness/simulator/journal/format.hpp"
#include "harness/support/error.hpp"

namespace clvet {

JournalDirectory::JournalDirectory(const JournalSettings& settings) {
    std::string path = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "clvet-XXXXXX";
    if (mkdtemp(path.data()) == nullptr) {
        throw InputError("cannot create the directory {}: {}", path, std::strerror(errno));
    }
    path_ = path;
    setenv(simulator::journal::directory_variable, path.c_str(), 1);
    setenv(simulator::journal::coverage_variable, settings.counts_coverage ? "1" : "", 1);
    setenv(simulator::journal::capture_variable, settings.captures_memory ? "1" : "", 1);
    setenv(simulator::journal::timeout_variable, std::to_string(std::llround(1000 * settings.timeout_seconds)).c_str(),
           1);
}

JournalDirectory::~JournalDirectory() {
    unsetenv(simulator::journal::directory_variable);
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
}

}  // namespace clvet
