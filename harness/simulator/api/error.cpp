#include "harness/simulator/api/error.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <array>
#include <utility>

#include "harness/support/text.hpp"

namespace clvet::simulator::api {

void throw_kernel_error(cl_int code, const std::string& detail, journal::ErrorSubject subject,
                        std::optional<Severity> severity) {
    ApiError error(code, detail);
    error.severity = severity;
    error.subject = std::make_shared<const journal::ErrorSubject>(std::move(subject));
    throw ApiError(error);
}

void throw_formatted(cl_int code, std::string_view format, std::format_args arguments) {
    throw ApiError(code, format_arguments(format, arguments));
}

void require_non_null(const void* pointer, std::string_view parameter_name, cl_int code) {
    require(pointer != nullptr, code, "{} is NULL", parameter_name);
}

void validate_array(const void* array, cl_uint count, std::string_view parameter_name, cl_int code) {
    require((array == nullptr) == (count == 0), code, "{} is {}, but its element count is {}", parameter_name,
            array == nullptr ? "NULL" : "not NULL", count);
}

void validate_flags(cl_bitfield flags, cl_bitfield valid_flags, std::string_view parameter_name) {
    require((flags & ~valid_flags) == 0, CL_INVALID_VALUE, "{} has the invalid bits {:#x}", parameter_name,
            flags & ~valid_flags);
}

std::string_view get_error_name(cl_int code) {
    using Entry = std::pair<cl_int, std::string_view>;
    // clang-format off
#define NAME(code) {code, #code}
    static constexpr auto names = std::to_array<Entry>({
        NAME(CL_DEVICE_NOT_FOUND), NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE), NAME(CL_OUT_OF_RESOURCES),
        NAME(CL_OUT_OF_HOST_MEMORY), NAME(CL_PROFILING_INFO_NOT_AVAILABLE), NAME(CL_MEM_COPY_OVERLAP),
        NAME(CL_IMAGE_FORMAT_MISMATCH), NAME(CL_IMAGE_FORMAT_NOT_SUPPORTED), NAME(CL_BUILD_PROGRAM_FAILURE),
        NAME(CL_MISALIGNED_SUB_BUFFER_OFFSET), NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        NAME(CL_COMPILE_PROGRAM_FAILURE), NAME(CL_LINK_PROGRAM_FAILURE), NAME(CL_INVALID_VALUE),
        NAME(CL_INVALID_DEVICE_TYPE), NAME(CL_INVALID_PLATFORM), NAME(CL_INVALID_DEVICE), NAME(CL_INVALID_CONTEXT),
        NAME(CL_INVALID_QUEUE_PROPERTIES), NAME(CL_INVALID_COMMAND_QUEUE), NAME(CL_INVALID_HOST_PTR),
        NAME(CL_INVALID_MEM_OBJECT), NAME(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR), NAME(CL_INVALID_IMAGE_SIZE),
        NAME(CL_INVALID_SAMPLER), NAME(CL_INVALID_BINARY), NAME(CL_INVALID_BUILD_OPTIONS), NAME(CL_INVALID_PROGRAM),
        NAME(CL_INVALID_PROGRAM_EXECUTABLE), NAME(CL_INVALID_KERNEL_NAME), NAME(CL_INVALID_KERNEL),
        NAME(CL_INVALID_ARG_INDEX), NAME(CL_INVALID_ARG_VALUE), NAME(CL_INVALID_ARG_SIZE), NAME(CL_INVALID_KERNEL_ARGS),
        NAME(CL_INVALID_WORK_DIMENSION), NAME(CL_INVALID_WORK_GROUP_SIZE), NAME(CL_INVALID_WORK_ITEM_SIZE),
        NAME(CL_INVALID_GLOBAL_OFFSET), NAME(CL_INVALID_EVENT_WAIT_LIST), NAME(CL_INVALID_EVENT),
        NAME(CL_INVALID_OPERATION), NAME(CL_INVALID_BUFFER_SIZE), NAME(CL_INVALID_GLOBAL_WORK_SIZE),
        NAME(CL_INVALID_PROPERTY), NAME(CL_INVALID_IMAGE_DESCRIPTOR), NAME(CL_INVALID_COMPILER_OPTIONS),
        NAME(CL_INVALID_LINKER_OPTIONS), NAME(CL_KERNEL_ARG_INFO_NOT_AVAILABLE),
        NAME(CL_PLATFORM_NOT_FOUND_KHR),
    });
#undef NAME
    // clang-format on
    const auto* entry = std::ranges::find(names, code, &Entry::first);
    return entry == names.end() ? "an unknown error" : entry->second;
}

}  // namespace clvet::simulator::api
