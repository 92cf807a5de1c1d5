#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace clvet {

/// Shows a run's progress on standard error: one line that is rewritten on a terminal, or a line every 10 s in a log.
/// All text is sanitized.
class ProgressDisplay {
public:
    ProgressDisplay();
    ProgressDisplay(const ProgressDisplay&) = delete;
    ProgressDisplay& operator=(const ProgressDisplay&) = delete;
    ~ProgressDisplay() { clear_line(); }

    /// Calls `format_line` only when an update is due.
    void update(const std::function<std::string()>& format_line);
    /// Writes results to standard output, above the progress line.
    void print(std::string_view text);
    /// Writes a diagnostic to standard error, above the progress line.
    void print_notice(std::string_view text);

private:
    void clear_line();

    bool is_terminal_;
    bool is_line_visible_ = false;
    std::chrono::steady_clock::time_point last_update_ = std::chrono::steady_clock::now();
};

}  // namespace clvet
