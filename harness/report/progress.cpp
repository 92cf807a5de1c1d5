#include "harness/report/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "harness/support/text.hpp"

namespace clvet {

using namespace std::chrono_literals;

ProgressDisplay::ProgressDisplay() : is_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::update(const std::function<std::string()>& format_line) {
    const auto now = std::chrono::steady_clock::now();
    if (now - last_update_ < (is_terminal_ ? 100ms : 10s)) {
        return;
    }
    last_update_ = now;
    if (!is_terminal_) {
        std::cerr << sanitize_text(format_line()) + "\n";
        return;
    }
    // A line that wraps cannot be rewritten.
    winsize window{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    std::cerr << "\r\033[K" + sanitize_text(format_line()).substr(0, window.ws_col > 1 ? window.ws_col - 1 : 79);
    is_line_visible_ = true;
}

void ProgressDisplay::print(std::string_view text) {
    clear_line();
    std::cout << sanitize_text(std::string(text)) << std::flush;
}

void ProgressDisplay::print_notice(std::string_view text) {
    clear_line();
    std::cerr << sanitize_text(std::string(text));
}

void ProgressDisplay::clear_line() {
    if (std::exchange(is_line_visible_, false)) {
        std::cerr << "\r\033[K";
    }
}

}  // namespace clvet
