#include "harness/support/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

namespace clvet {
namespace {

volatile std::sig_atomic_t interrupt_flag = 0;

}  // namespace

void install_interrupt_handlers() {
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { interrupt_flag = 1; };
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        struct sigaction inherited{};
        sigaction(signal, nullptr, &inherited);
        // A run under nohup must outlive its terminal.
        if (signal != SIGHUP || inherited.sa_handler != SIG_IGN) {
            sigaction(signal, &action, nullptr);
        }
    }
}

void protect_standard_streams() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(descriptor, F_GETFD) < 0) {
            // This takes the lowest free descriptor. It is read-only, so writes still fail.
            open("/dev/null", O_RDONLY);
        }
    }
    // Unlike SIG_IGN, a handler is not inherited by the programs that clvet starts.
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) {};
    action.sa_flags = SA_RESTART;
    sigaction(SIGPIPE, &action, nullptr);
}

bool is_interrupted() { return interrupt_flag != 0; }

}  // namespace clvet
