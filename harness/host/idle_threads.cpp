#include "harness/host/idle_threads.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace clvet {
namespace {

bool has_other_running_thread() {
    const std::string own_id = std::to_string(gettid());
    std::error_code ignored;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
        std::string line;
        if (task.path().filename() != own_id && std::getline(std::ifstream(task.path() / "stat"), line)) {
            // The state follows the thread's name, which is in parentheses.
            const char state = line.at(line.rfind(')') + 2);
            if (state == 'R' || state == 'D') {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

bool wait_for_idle_threads(std::chrono::seconds timeout) {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    while (has_other_running_thread()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
    return true;
}

}  // namespace clvet
