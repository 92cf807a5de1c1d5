#include "harness/support/process.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <system_error>
#include <utility>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr int child_channel = 3;

int check_system_call(int result, const char* call) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), call);
    }
    return result;
}

/// Repeats a send or receive until all the bytes have moved. False if the other end is gone.
template <class Move>
bool transfer_all_bytes(std::size_t bytes, const Move& move) {
    for (std::size_t moved = 0; moved < bytes;) {
        const ssize_t count = move(moved);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return false;
        }
        moved += std::max<ssize_t>(count, 0);
    }
    return true;
}

[[noreturn]] void run_until_parent_ends(pid_t parent, const std::function<void()>& body) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
        _exit(1);
    }
    try {
        body();
    } catch (const std::exception& error) {
        std::cerr << error.what();
        _exit(1);
    }
    _exit(0);
}

[[noreturn]] void run_child_process(pid_t parent, int socket, int standard_error,
                                    const std::function<void(const Channel&)>& body) {
    // A group of its own holds the linkers that a driver starts, and keeps the terminal's Ctrl-C for the parent.
    setpgid(0, 0);
    // If this signal is inherited as ignored, no wait gives the status of a child.
    std::signal(SIGCHLD, SIG_DFL);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    const int null_descriptor = open("/dev/null", O_RDWR);
    dup2(standard_error, STDERR_FILENO);
    dup2(null_descriptor, STDIN_FILENO);
    dup2(null_descriptor, STDOUT_FILENO);
    dup2(socket, child_channel);
    fcntl(child_channel, F_SETFD, FD_CLOEXEC);
    closefrom(child_channel + 1);
    run_until_parent_ends(parent, [&] { body(Channel(child_channel)); });
}

}  // namespace

void Channel::send(std::string_view message) const {
    const std::size_t size = message.size();
    std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
    frame += message;
    transfer_all_bytes(
        frame.size(), [&](std::size_t at) { return ::send(descriptor_, &frame[at], frame.size() - at, MSG_NOSIGNAL); });
}

std::optional<std::string> Channel::receive() const {
    const auto read_into = [&](void* to, std::size_t bytes) {
        return transfer_all_bytes(
            bytes, [&](std::size_t at) { return recv(descriptor_, static_cast<char*>(to) + at, bytes - at, 0); });
    };
    std::size_t size = 0;
    if (!read_into(&size, sizeof size)) {
        return std::nullopt;
    }
    std::string message(size, '\0');
    return read_into(message.data(), size) ? std::optional(std::move(message)) : std::nullopt;
}

std::string describe_process_end(const siginfo_t& exit_info) {
    if (exit_info.si_code == CLD_EXITED) {
        return format_text("exit status {}", exit_info.si_status);
    }
    const char* const name = sigabbrev_np(exit_info.si_status);
    return format_text("SIG{} ({})", name == nullptr ? "" : name, strsignal(exit_info.si_status));
}

double get_cpu_seconds(pid_t process_id) {
    clockid_t clock{};
    timespec time{};
    if (clock_getcpuclockid(process_id, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        return 0;
    }
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

std::size_t count_own_threads() {
    std::error_code error;
    return std::distance(std::filesystem::directory_iterator("/proc/self/task", error), {});
}

siginfo_t run_in_fork(const std::function<void()>& body) {
    const pid_t parent = getpid();
    const pid_t child = check_system_call(fork(), "fork");
    if (child == 0) {
        run_until_parent_ends(parent, body);
    }
    siginfo_t exit_info{};
    while (waitid(P_PID, child, &exit_info, WEXITED) != 0 && errno == EINTR) {
    }
    return exit_info;
}

Process::Process(const std::function<void(const Channel&)>& body)
    : standard_error_(check_system_call(memfd_create("stderr", MFD_CLOEXEC), "memfd_create")) {
    check_system_call(fcntl(standard_error_, F_SETFL, O_APPEND), "fcntl");
    // The children of a killed child then pass to this process, which can wait for them.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::array<int, 2> ends{};
    check_system_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    const pid_t parent = getpid();
    id_ = check_system_call(fork(), "fork");
    if (id_ == 0) {
        run_child_process(parent, ends[1], standard_error_, body);
    }
    setpgid(id_, id_);
    close(ends[1]);
    channel_ = Channel(ends[0]);
}

Process::~Process() {
    if (id_ != 0) {
        kill(-id_, SIGKILL);
        while (waitpid(-id_, nullptr, 0) > 0 || errno == EINTR) {
        }
    }
    close(channel_.get_descriptor());
    close(standard_error_);
}

std::string Process::end() {  // NOLINT(readability-make-member-function-const): the child changes
    kill(-id_, SIGKILL);
    siginfo_t exit_info{};
    // The destructor collects the child, so its id cannot be reused before then.
    while (waitid(P_PID, id_, &exit_info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
    }
    return describe_process_end(exit_info);
}

std::string Process::read_stderr_tail() const {
    const off_t size = lseek(standard_error_, 0, SEEK_END);
    std::string text(std::clamp<off_t>(size, 0, 1000), '\0');
    text.resize(std::max<ssize_t>(pread(standard_error_, text.data(), text.size(), size - std::ssize(text)), 0));
    return text;
}

}  // namespace clvet
