// Compiled into every adapter.
#include "harness/host/adapter/adapter.hpp"

using clvet::adapter::Status;

extern "C" [[gnu::visibility("default")]] Status clvet_call_adapter(const clvet::adapter::Call* call,
                                                                    const char** message) {
    static std::string text;
    Status status = Status::engine_error;
    try {
        clvet::adapter::run_operator(*call);
        return Status::completed;
    } catch (const clvet::adapter::CallError& error) {
        status = error.status;
        text = error.what();
    } catch (const std::exception& error) {
        text = std::string("the engine threw an exception: ") + error.what();
    }
    *message = text.c_str();
    return status;
}
