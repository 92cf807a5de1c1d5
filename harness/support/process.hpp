#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>
#include <optional>
#include <string>

namespace clvet {

/// One end of a connection that carries whole messages.
class Channel {
public:
    explicit Channel(int descriptor) : descriptor_(descriptor) {}

    [[nodiscard]] int get_descriptor() const { return descriptor_; }
    /// If the other end is gone the message is dropped, and `receive` says so.
    void send(std::string_view message) const;
    /// Waits for a message. Empty once the other end is gone.
    [[nodiscard]] std::optional<std::string> receive() const;

private:
    int descriptor_;
};

/// "exit status 3", or "SIGSEGV (Segmentation fault)", from the result of `waitid`.
std::string describe_process_end(const siginfo_t& exit_info);

/// The CPU time of a process, without its children; 0 if it has ended.
double get_cpu_seconds(pid_t process_id);

std::size_t count_own_threads();

/// Runs `body` in a copy of this process, which must have one thread, and waits for its end. The copy shares the
/// descriptors and the process group.
siginfo_t run_in_fork(const std::function<void()>& body);

/// A forked child that may load a driver. It dies with this object or this process, and so does all that it starts.
/// The parent must have one thread and no OpenCL driver loaded.
class Process {
public:
    explicit Process(const std::function<void(const Channel&)>& body);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] const Channel& get_channel() const { return channel_; }
    [[nodiscard]] pid_t get_id() const { return id_; }
    /// Ends the child if it still runs, and says how it ended: "SIGSEGV (Segmentation fault)".
    std::string end();
    /// The last of what it wrote to standard error.
    [[nodiscard]] std::string read_stderr_tail() const;

private:
    Channel channel_{-1};
    int standard_error_;
    pid_t id_ = 0;
};

}  // namespace clvet
