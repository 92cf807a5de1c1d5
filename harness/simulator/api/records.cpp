#include "harness/simulator/api/records.hpp"

#include <CL/cl_ext.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "harness/simulator/api/error.hpp"
#include "harness/simulator/profile.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator::api {
namespace {

RecordCallback record_callback = nullptr;
void* record_user_data = nullptr;

std::string format_site(const RecordSite& site) {
    return format_text("{}:{}, work-item ({}, {}, {})", *site.file == '\0' ? "<source>" : site.file, site.line,
                       site.global_id[0], site.global_id[1], site.global_id[2]);
}

std::string format_record(const Record& record) {
    static constexpr std::array severity_names{"error", "note", "failure"};
    static constexpr std::array kind_names{"out-of-bounds", "race",       "divergence",
                                           "uninitialised", "misaligned", "undefined-behaviour",
                                           "api-error",     "internal",   "hang"};
    std::string text =
        format_text("{}: {}: {}: ", platform_name, severity_names.at(std::to_underlying(record.severity)),
                    kind_names.at(std::to_underlying(record.kind)));
    if (record.error_code != CL_SUCCESS) {
        text += format_text("{} gave {}: ", record.function_name, get_error_name(record.error_code));
    } else {
        text += format_text("kernel {}: ", record.kernel_name);
    }
    text += record.detail;
    if (record.site.is_present) {
        text += format_text(" [{}{}; count {}]", format_site(record.site),
                            record.other_site.is_present ? "; " + format_site(record.other_site) : "", record.count);
    }
    std::ranges::replace(text, '\n', ' ');
    return text + '\n';
}

void report_record(const Record& record) {
    if (record_callback != nullptr) {
        record_callback(&record, record_user_data);
    } else if (!journal::is_enabled()) {
        std::fputs(format_record(record).c_str(), stderr);
    }
}

RecordSite convert_site(const Access& access) {
    static constexpr std::array types{AccessType::none, AccessType::read, AccessType::write, AccessType::atomic};
    return {.is_present = true,
            .access = types.at(std::to_underlying(access.kind)),
            .global_id = access.global_id,
            .local_id = access.local_id,
            .group_id = access.group_id,
            .file = access.location.file.c_str(),
            .line = access.location.line};
}

/// OpenCL has no other way to ask for an optional query, or whether a cached binary is still valid.
bool is_provoked_by_correct_hosts(const ApiError& error) {
    return error.is_probe || error.code == CL_KERNEL_ARG_INFO_NOT_AVAILABLE || error.code == CL_INVALID_BINARY;
}

}  // namespace

void set_record_sink(RecordCallback callback, void* user_data) {
    record_callback = callback;
    record_user_data = user_data;
}

void report_findings(std::span<const Finding> findings) {
    static constexpr std::array spaces{MemorySpace::private_memory, MemorySpace::global, MemorySpace::constant,
                                       MemorySpace::local};
    for (const Finding& finding : findings) {
        report_record({
            .severity = finding.is_note ? Severity::note : Severity::finding,
            .kind = journal::to_record_kind(finding.kind),
            .kernel_name = finding.kernel.c_str(),
            .argument_index = finding.argument_index,
            .variable_name = finding.object.c_str(),
            .memory_space =
                finding.object.empty() ? MemorySpace::none : spaces.at(std::to_underlying(finding.address_space)),
            .byte_offset = finding.byte_offset,
            .element_index = finding.index,
            .access_size = finding.access_size,
            .object_size = finding.object_size,
            .site = convert_site(finding.access),
            .other_site = finding.other_access ? convert_site(*finding.other_access) : RecordSite{},
            .count = finding.count,
            .detail = finding.message.c_str(),
        });
    }
}

cl_int report_current_exception(const char* function_name) noexcept {
    const auto report = [&](Severity severity, cl_int code, const std::exception& error,
                            const ApiError* api_error = nullptr) {
        Record record;
        record.severity = severity;
        record.kind = severity == Severity::failure ? RecordKind::internal : RecordKind::api_error;
        record.function_name = function_name;
        record.error_code = code;
        record.detail = error.what();
        report_record(record);
        record.severity = api_error != nullptr && is_provoked_by_correct_hosts(*api_error) ? Severity::note : severity;
        journal::record_error(record, get_error_name(code), api_error != nullptr ? api_error->subject.get() : nullptr);
        return code;
    };
    try {
        throw;
    } catch (const ApiError& error) {
        if (!error.severity) {
            return error.code;
        }
        // Asking for a type of device that the platform lacks is how hosts search for devices.
        return report(error.code == CL_DEVICE_NOT_FOUND ? Severity::note : error.severity.value_or(Severity::finding),
                      error.code, error, &error);
    } catch (const ProfileError& error) {
        return report(Severity::failure, CL_PLATFORM_NOT_FOUND_KHR, error);
    } catch (const std::bad_alloc& error) {
        return report(Severity::failure, CL_OUT_OF_HOST_MEMORY, error);
    } catch (const std::exception& error) {
        return report(Severity::failure, CL_OUT_OF_RESOURCES, error);
    }
}

}  // namespace clvet::simulator::api
