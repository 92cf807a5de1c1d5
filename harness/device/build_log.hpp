#pragma once

#include <optional>
#include <string>

#include "harness/contract/case_result.hpp"
#include "harness/contract/launch_record.hpp"
#include "harness/device/device.hpp"

namespace clvet {

/// The fault of a failed build: the first error in `log`, and its line if that is in the program's own file.
Fault parse_build_log(std::string log, const ProgramRecord& program, bool ignores_line_directives);

/// The skip for a build error that only reports an optional feature which the device lacks; otherwise empty.
std::optional<Skip> find_missing_feature(const Fault& build_error, const DeviceCapabilities& device);

enum class HalfUsage : std::uint8_t {
    storage_only,  ///< It calls vload_half or vstore_half, and does not mention cl_khr_fp16.
    arithmetic,    ///< It mentions cl_khr_fp16, and calls neither function.
    unknown,
};

/// How a program with half tensors accesses them, judged by its text.
HalfUsage get_half_usage(const ProgramRecord& program);

}  // namespace clvet
