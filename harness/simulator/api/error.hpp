// How a call fails: its implementation throws, and the entry point turns the exception into a record and a code.
#pragma once

#include <CL/cl.h>

#include <format>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "harness/simulator/journal/journal.hpp"

namespace clvet::simulator::api {

class ApiError : public std::runtime_error {
public:
    ApiError(cl_int code, const std::string& detail, void* handle = nullptr)
        : std::runtime_error(detail), code(code), handle(handle) {}

    cl_int code;
    void* handle;  ///< What the call returns despite the error. A failed link returns a program, for its log.
    /// Of its record. It has none if a finding already explains it.
    std::optional<Severity> severity = Severity::finding;
    bool is_probe = false;  ///< Hosts provoke it to learn what a driver supports.
    std::shared_ptr<const journal::ErrorSubject> subject;
};

/// Fails the call with an error that concerns a kernel.
[[noreturn]] void throw_kernel_error(cl_int code, const std::string& detail, journal::ErrorSubject subject,
                                     std::optional<Severity> severity = Severity::finding);

[[noreturn]] void throw_formatted(cl_int code, std::string_view format, std::format_args arguments);

template <class... Arguments>
[[noreturn]] void throw_error(cl_int code, std::format_string<const Arguments&...> format,
                              const Arguments&... arguments) {
    throw_formatted(code, format.get(), std::make_format_args(arguments...));
}

/// Fails the call with `code` unless `condition` holds. The detail is formatted only then.
template <class... Arguments>
void require(bool condition, cl_int code, std::format_string<const Arguments&...> format,
             const Arguments&... arguments) {
    if (!condition) [[unlikely]] {
        throw_formatted(code, format.get(), std::make_format_args(arguments...));
    }
}

void require_non_null(const void* pointer, std::string_view parameter_name, cl_int code = CL_INVALID_VALUE);

template <class Result, class... Parameters>
void require_non_null(Result (*function)(Parameters...), std::string_view parameter_name) {
    require_non_null(reinterpret_cast<const void*>(function), parameter_name);
}

/// An input array must be null exactly if its count is 0.
void validate_array(const void* array, cl_uint count, std::string_view parameter_name, cl_int code = CL_INVALID_VALUE);

void validate_flags(cl_bitfield flags, cl_bitfield valid_flags, std::string_view parameter_name);

/// Such as "CL_INVALID_VALUE".
std::string_view get_error_name(cl_int code);

}  // namespace clvet::simulator::api
