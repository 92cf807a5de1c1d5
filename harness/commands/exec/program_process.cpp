#include "harness/commands/exec/program_process.hpp"

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "harness/simulator/extension.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"
#include "harness/support/process.hpp"

namespace clvet {
namespace {

constexpr std::array termination_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
constexpr std::array other_forwarded_signals{SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH, SIGCONT};

/// While it exists, the forwarded signals and SIGCHLD wait for `sigwaitinfo`.
class SignalBlock {
public:
    SignalBlock() {
        sigemptyset(&blocked_);
        sigaddset(&blocked_, SIGCHLD);
        std::ranges::for_each(termination_signals, [&](int number) { sigaddset(&blocked_, number); });
        std::ranges::for_each(other_forwarded_signals, [&](int number) { sigaddset(&blocked_, number); });
        // With an inherited SIG_IGN, the program's exit status would be discarded.
        std::signal(SIGCHLD, SIG_DFL);
        sigprocmask(SIG_BLOCK, &blocked_, &previous_);
    }
    SignalBlock(const SignalBlock&) = delete;
    SignalBlock& operator=(const SignalBlock&) = delete;
    ~SignalBlock() { restore_mask(); }

    void restore_mask() const { sigprocmask(SIG_SETMASK, &previous_, nullptr); }
    [[nodiscard]] siginfo_t wait_for_signal() const {
        siginfo_t signal{};
        while (sigwaitinfo(&blocked_, &signal) < 0) {
        }
        return signal;
    }

private:
    sigset_t blocked_{};
    sigset_t previous_{};
};

pid_t start_program(std::vector<std::string>& arguments, const SignalBlock& signals) {
    std::vector<char*> argv;
    std::ranges::transform(arguments, std::back_inserter(argv), [](std::string& word) { return word.data(); });
    argv.push_back(nullptr);
    std::array<int, 2> error_pipe{};
    const pid_t child = pipe2(error_pipe.data(), O_CLOEXEC) == 0 ? fork() : -1;
    int error = errno;
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signals.restore_mask();
        execvp(argv[0], argv.data());
        error = errno;
        _exit(write(error_pipe[1], &error, sizeof error) > 0 ? 0 : 1);
    }
    if (child > 0) {
        close(error_pipe[1]);
        const bool has_started = read(error_pipe[0], &error, sizeof error) <= 0;
        close(error_pipe[0]);
        if (has_started) {
            return child;
        }
    }
    throw InputError("cannot run {}: {}", arguments.front(), std::strerror(error));
}

}  // namespace

void select_simulator(const SimulatorSettings& settings, const std::filesystem::path& directory) {
    // Both loaders read a directory of .icd files from the first variable; old releases of ocl-icd read the second.
    write_file(directory / "simulator.icd", settings.library + "\n");
    setenv("OCL_ICD_VENDORS", directory.c_str(), 1);
    setenv("OPENCL_VENDOR_PATH", directory.c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
    // Programs dlopen the loader as libOpenCL.so, a name that only its development package installs.
    Dl_info loader{};
    dladdr(reinterpret_cast<const void*>(&clGetPlatformIDs), &loader);
    std::filesystem::create_symlink(std::filesystem::absolute(loader.dli_fname), directory / "libOpenCL.so");
    const std::string search_path = get_environment_variable("LD_LIBRARY_PATH").value_or("");
    setenv("LD_LIBRARY_PATH", (search_path + (search_path.empty() ? "" : ":") + directory.string()).c_str(), 1);

    setenv(simulator::profile_variable, settings.profile.c_str(), 1);
    setenv(simulator::thread_count_variable, std::to_string(settings.thread_count).c_str(), 1);
    unsetenv(simulator::sub_group_size_variable);
    if (settings.sub_group_size) {
        setenv(simulator::sub_group_size_variable, std::to_string(*settings.sub_group_size).c_str(), 1);
    }
}

ProgramOutcome run_program(std::vector<std::string> arguments) {
    const SignalBlock signals;
    const pid_t child = start_program(arguments, signals);
    bool was_asked_to_end = false;
    siginfo_t exit_info{};
    while (exit_info.si_pid != child) {
        const siginfo_t signal = signals.wait_for_signal();
        was_asked_to_end |= std::ranges::contains(termination_signals, signal.si_signo);
        if (signal.si_signo == SIGCHLD) {
            // Orphaned descendants become children of this process too.
            while (waitid(P_ALL, 0, &exit_info, WEXITED | WNOHANG) == 0 && exit_info.si_pid != 0 &&
                   exit_info.si_pid != child) {
            }
        } else if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP) {
            // The terminal sends its signals to the whole process group, so the program has those already.
            kill(child, signal.si_signo);
        }
    }
    if (exit_info.si_code == CLD_EXITED && exit_info.si_status == 0) {
        return {};
    }
    return {"ended with " + describe_process_end(exit_info), was_asked_to_end};
}

}  // namespace clvet
