#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

namespace clvet {
namespace detail {

template <class T>
struct TaskResult {
    std::optional<T> value;
    void return_value(T result) { value = std::move(result); }
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): it is set before the task ends
    T take_value() { return std::move(value).value(); }
};

template <>
struct TaskResult<void> {
    static void return_void() {}
    static void take_value() {}
};

}  // namespace detail

/// A coroutine that starts at once and pauses whenever it awaits a worker. Many run side by side in one thread, so a
/// search such as shrinking reads as a plain loop and still keeps every core busy. `Executor::wait_for` drives them.
template <class T = void>
class [[nodiscard]] Task {
public:
    struct promise_type : detail::TaskResult<T> {
        std::coroutine_handle<> continuation = std::noop_coroutine();
        std::exception_ptr exception;

        struct FinalAwaiter : std::suspend_always {
            std::coroutine_handle<> next;
            [[nodiscard]] std::coroutine_handle<> await_suspend(std::coroutine_handle<> /*self*/) const noexcept {
                return next;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        [[nodiscard]] std::suspend_never initial_suspend() const {
            return {};
        }  // NOLINT(*-to-static): called on the promise
        [[nodiscard]] FinalAwaiter final_suspend() const noexcept { return {{}, continuation}; }
        void unhandled_exception() { exception = std::current_exception(); }
    };

    Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    Task& operator=(Task&&) = delete;
    ~Task() {
        if (handle_) {
            handle_.destroy();
        }
    }

    [[nodiscard]] bool await_ready() const { return handle_.done(); }
    void await_suspend(std::coroutine_handle<> continuation) { handle_.promise().continuation = continuation; }
    T await_resume() {
        if (handle_.promise().exception) {
            std::rethrow_exception(handle_.promise().exception);
        }
        return handle_.promise().take_value();
    }

private:
    explicit Task(std::coroutine_handle<promise_type> handle) : handle_(handle) {}

    std::coroutine_handle<promise_type> handle_;
};

inline Task<> wait_all(std::vector<Task<>> tasks) {
    for (Task<>& task : tasks) {
        co_await task;
    }
}

}  // namespace clvet
