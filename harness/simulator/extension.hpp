// The extension cl_clvet_checks, through which a host program controls the simulator and receives its records.
// Each function is obtained by name from clGetExtensionFunctionAddressForPlatform.
#pragma once

#include <CL/cl.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace clvet::simulator {

inline constexpr const char* platform_name = "clvet simulator";
inline constexpr const char* extension_name = "cl_clvet_checks";

/// Names a built-in profile or a .toml file. Read once, when the loader first asks for the platform.
inline constexpr const char* profile_variable = "CLVET_SIMULATOR_PROFILE";
/// Overrides the profile's default sub-group size.
inline constexpr const char* sub_group_size_variable = "CLVET_SIMULATOR_SUB_GROUP_SIZE";
/// The most threads that run the work-groups of a launch; 1 by default. Read at each launch.
inline constexpr const char* thread_count_variable = "CLVET_SIMULATOR_THREADS";

enum class Severity : std::uint8_t {
    finding,  ///< A fault of the kernel or of the host program.
    note,     ///< Behaviour that is harmless under this profile.
    failure,  ///< The simulator could not execute or check something. Never a verdict on the kernel.
};

enum class RecordKind : std::uint8_t {
    out_of_bounds,
    race,
    divergence,
    uninitialised,
    misaligned,
    undefined_behaviour,
    api_error,
    internal,  ///< The kind of a failure that concerns no single detector.
    hang,      ///< Only under the timeout of `clvet exec`.
};

enum class MemorySpace : std::uint8_t { none, global, constant, local, private_memory };

enum class AccessType : std::uint8_t { none, read, write, atomic };

/// One party to a record: a work-item at a source line.
struct RecordSite {
    bool is_present = false;
    AccessType access = AccessType::none;
    std::array<std::uint64_t, 3> global_id{};
    std::array<std::uint64_t, 3> local_id{};
    std::array<std::uint64_t, 3> group_id{};
    const char* file = "";   ///< Empty for the program's own source, unless #line names it.
    std::uint32_t line = 0;  ///< 0 if unknown.
};

/// Strings are never null, and are valid only during the callback.
struct Record {
    Severity severity = Severity::finding;
    RecordKind kind = RecordKind::internal;
    const char* kernel_name = "";
    std::int32_t argument_index = -1;  ///< -1 if the record concerns no kernel argument.
    const char* variable_name = "";    ///< The name of the argument or of the variable.
    MemorySpace memory_space = MemorySpace::none;
    std::int64_t byte_offset = 0;    ///< From the start of the argument or variable.
    std::int64_t element_index = 0;  ///< byte_offset in elements of the declared type.
    std::uint64_t access_size = 0;   ///< In bytes.
    std::uint64_t object_size = 0;   ///< Of the argument or variable, in bytes.
    RecordSite site;                 ///< The first occurrence.
    RecordSite other_site;           ///< The other party to a race or divergence.
    std::uint64_t count = 1;         ///< Occurrences in the launch.
    const char* function_name = "";  ///< For an API error, the function that failed.
    cl_int error_code = CL_SUCCESS;  ///< For an API error, what it returned.
    const char* detail = "";
};

/// Runs on the thread that executes the command or made the failed call, never concurrently. It must not call OpenCL.
/// Most `uninitialised` findings arrive when the host reads or maps the affected result, not with the launch.
using RecordCallback = void(CL_CALLBACK*)(const Record* record, void* user_data);

/// Sets the callback for all records of the process. With a null callback, each record is one line on stderr.
using SetRecordCallback = cl_int(CL_API_CALL*)(cl_platform_id platform, RecordCallback callback, void* user_data);
inline constexpr const char* set_record_callback_name = "clSetRecordCallbackCLVET";

/// Turns the detectors on (the default) or off for launches enqueued afterwards. Values are computed either way.
using SetChecksEnabled = cl_int(CL_API_CALL*)(cl_context context, cl_bool enabled);
inline constexpr const char* set_checks_enabled_name = "clSetChecksEnabledCLVET";

/// Turns execution on (the default) or off for launches enqueued afterwards. They are validated either way.
using SetExecutionEnabled = cl_int(CL_API_CALL*)(cl_context context, cl_bool enabled);
inline constexpr const char* set_execution_enabled_name = "clSetExecutionEnabledCLVET";

/// Sets the sub-group size of kernels that do not fix it, for launches enqueued and queries made afterwards.
/// A size of 0 restores the default. Returns CL_INVALID_VALUE for a size that the profile does not list.
using SetSubGroupSize = cl_int(CL_API_CALL*)(cl_context context, cl_uint size);
inline constexpr const char* set_sub_group_size_name = "clSetSubGroupSizeCLVET";

/// Reports what a read of `size` bytes at `offset` of a buffer would: each use of uninitialised memory on which those
/// bytes depend. It serves hosts that inspect CL_MEM_USE_HOST_PTR storage directly, after clFinish.
using CheckHostRead = cl_int(CL_API_CALL*)(cl_mem buffer, std::size_t offset, std::size_t size);
inline constexpr const char* check_host_read_name = "clCheckHostReadCLVET";

/// Returns a root device for another profile, given as in CLVET_SIMULATOR_PROFILE. clGetDeviceIDs does not list it.
/// A profile that cannot be loaded gives CL_INVALID_VALUE, and a record with the cause.
using GetProfileDevice = cl_device_id(CL_API_CALL*)(cl_platform_id platform, const char* profile, cl_int* error_code);
inline constexpr const char* get_profile_device_name = "clGetProfileDeviceCLVET";

/// Queries of clGetDeviceInfo.
inline constexpr cl_device_info device_sub_group_sizes = 0x7C00;         ///< cl_uint[], ascending.
inline constexpr cl_device_info device_default_sub_group_size = 0x7C01;  ///< cl_uint.
inline constexpr cl_device_info device_profile_name = 0x7C02;            ///< char[].

}  // namespace clvet::simulator
