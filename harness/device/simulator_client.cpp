#include "harness/device/simulator_client.hpp"

#include <stdexcept>
#include <string_view>
#include <utility>

#include "harness/support/text.hpp"

namespace clvet {
namespace {

using simulator::AccessType;
using simulator::MemorySpace;
using simulator::RecordKind;

template <class Function>
Function get_extension_function(const cl::Platform& platform, const char* name) {
    void* const address = clGetExtensionFunctionAddressForPlatform(platform(), name);
    if (address == nullptr) {
        throw std::runtime_error(format_text("the simulator lacks {}; it belongs to another release of clvet", name));
    }
    return reinterpret_cast<Function>(address);
}

void set_record_callback(const cl::Platform& platform, simulator::RecordCallback callback, void* user_data) {
    get_extension_function<simulator::SetRecordCallback>(platform, simulator::set_record_callback_name)(
        platform(), callback, user_data);
}

void require_success(cl_int code, const char* function_name) {
    if (code != CL_SUCCESS) {
        throw cl::Error(code, function_name);
    }
}

/// " at line 12", with the file if that is not the kernel's own.
std::string format_source_line(const simulator::RecordSite& site, const ProgramRecord& program) {
    if (site.line == 0) {
        return "";
    }
    const std::string_view file = *site.file == '\0' ? "the preamble" : site.file;
    return format_text(" at line {}{}", site.line, file == program.file_name ? "" : format_text(" of {}", file));
}

std::string describe_site(const simulator::RecordSite& site, const ProgramRecord& program) {
    const auto& [x, y, z] = site.global_id;
    return site.is_present ? format_text("work-item ({},{},{}){}", x, y, z, format_source_line(site, program))
                           : "a work-item";
}

/// Baselines match substrings of messages, so this includes the wording that Oclgrind's faults have.
std::string describe_accessed_memory(const simulator::Record& record, const ArgumentRecord* argument) {
    if (argument != nullptr && argument->size > 0) {
        return argument->describe_element(record.byte_offset);
    }
    if (*record.variable_name == '\0' || record.object_size == 0) {
        return "memory outside every buffer";
    }
    std::string description = format_text("element {} of {}", record.element_index, record.variable_name);
    if (record.memory_space == MemorySpace::local) {
        description += format_text(" (byte {} of a local variable)", record.byte_offset);
    } else if (record.memory_space == MemorySpace::private_memory && record.kind == RecordKind::out_of_bounds) {
        description += ", past a private variable";
    }
    return description;
}

Fault convert_finding(const simulator::Record& record, const LaunchRecord& launch) {
    const ArgumentRecord* const argument =
        record.argument_index >= 0 ? &launch.arguments.at(record.argument_index) : nullptr;
    const auto make_fault = [&](Kind kind, std::string message) {
        return Fault{{kind, argument != nullptr ? argument->name : ""}, std::move(message)};
    };
    const std::string site = describe_site(record.site, *launch.program);
    const std::string memory = describe_accessed_memory(record, argument);
    const std::string access =
        format_text("{} {} {}", site, record.site.access == AccessType::read ? "reads" : "writes", memory);
    const std::string detail = record.detail + format_source_line(record.site, *launch.program);
    switch (record.kind) {
        case RecordKind::out_of_bounds:
            // An index into an image's bytes would not show which coordinate is out of range.
            return make_fault(Kind::out_of_bounds, argument != nullptr && argument->width > 0 ? detail : access);
        case RecordKind::race: {
            const bool has_read =
                record.site.access == AccessType::read || record.other_site.access == AccessType::read;
            return make_fault(Kind::race,
                              format_text("{} race on {}, between {} and {}", has_read ? "read-write" : "write-write",
                                          memory, site, describe_site(record.other_site, *launch.program)));
        }
        case RecordKind::divergence:
            return make_fault(Kind::race, format_text("barrier divergence{}: {}",
                                                      format_source_line(record.site, *launch.program), record.detail));
        case RecordKind::uninitialised:
            return make_fault(Kind::uninitialised, access + "; it is uninitialised, and a result depends on it");
        case RecordKind::misaligned:
            return make_fault(Kind::misaligned, detail);
        default:
            return make_fault(Kind::undefined_behaviour, detail);
    }
}

}  // namespace

void add_simulator_record(const simulator::Record& record, const LaunchRecord& launch, CaseResult& result) {
    if (record.severity == simulator::Severity::failure) {
        result.skip = {SkipReason::detector_failure,
                       format_text("the simulator cannot run the kernel: {}", record.detail)};
    } else if (record.severity == simulator::Severity::note) {
        // Notes are grouped by their text, so it names nothing that varies between cases.
        result.note =
            format_text("the race on {}{} is benign: it writes equal values, or its sub-group is in lock-step",
                        record.variable_name, format_source_line(record.site, *launch.program));
    } else if (record.kind != RecordKind::api_error) {  // The failed call reports that itself.
        result.add_fault(convert_finding(record, launch));
    }
}

cl::Device get_profile_device(const cl::Platform& platform, const std::string& profile) {
    std::string cause;
    set_record_callback(
        platform,
        [](const simulator::Record* record, void* text) { *static_cast<std::string*>(text) = record->detail; }, &cause);
    auto* const device = get_extension_function<simulator::GetProfileDevice>(
        platform, simulator::get_profile_device_name)(platform(), profile.c_str(), nullptr);
    set_record_callback(platform, nullptr, nullptr);
    if (device == nullptr) {
        throw std::runtime_error(cause);
    }
    return cl::Device(device);
}

SimulatorClient::SimulatorClient(const cl::Device& device, cl::Context context, const LaunchRecord& launch)
    : platform_(device.getInfo<CL_DEVICE_PLATFORM>()),
      context_(std::move(context)),
      launch_(launch),
      set_checks_enabled_(
          get_extension_function<simulator::SetChecksEnabled>(platform_, simulator::set_checks_enabled_name)),
      set_sub_group_size_(
          get_extension_function<simulator::SetSubGroupSize>(platform_, simulator::set_sub_group_size_name)),
      check_host_read_(get_extension_function<simulator::CheckHostRead>(platform_, simulator::check_host_read_name)) {
    const auto receive_record = [](const simulator::Record* record, void* user_data) {
        auto& client = *static_cast<SimulatorClient*>(user_data);
        add_simulator_record(*record, client.launch_, client.result_);
    };
    set_record_callback(platform_, receive_record, this);
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor found the same function
SimulatorClient::~SimulatorClient() { set_record_callback(platform_, nullptr, nullptr); }

void SimulatorClient::configure_launches(bool use_detectors, std::uint32_t sub_group_size) const {
    require_success(set_checks_enabled_(context_(), use_detectors ? CL_TRUE : CL_FALSE),
                    simulator::set_checks_enabled_name);
    require_success(set_sub_group_size_(context_(), sub_group_size), simulator::set_sub_group_size_name);
}

void SimulatorClient::check_output_buffer(const cl::Memory& buffer, const Argument& argument) {
    const auto check_elements = [&, element_size = get_traits(argument.type).bytes](Index offset, Index count) {
        require_success(check_host_read_(buffer(), offset * element_size, count * element_size),
                        simulator::check_host_read_name);
    };
    // One call for the whole buffer usually shows that no element depends on uninitialised memory.
    const std::size_t fault_count = result_.faults.size();
    check_elements(0, argument.layout.size);
    if (result_.faults.size() > fault_count) {
        result_.faults.resize(fault_count);
        argument.layout.for_each([&](Index offset) { check_elements(offset, 1); });
    }
}

CaseResult SimulatorClient::take_result() { return std::exchange(result_, {}); }

}  // namespace clvet
