#include "harness/host/call_trace.hpp"

#include "harness/device/simulator_client.hpp"
#include "harness/host/kernel_locator.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// The simulator reports on the thread that enqueues.
thread_local bool is_in_trial = false;

}  // namespace

std::string EngineKernel::get_label() const { return file != nullptr ? format_entry_point(*file, name) : name; }

void CallTrace::begin_launch(const EngineKernel& kernel, bool is_trial) {
    const std::scoped_lock lock(mutex_);
    kernels_by_name_[kernel.name] = &kernel;
    is_in_trial = is_trial;
}

void CallTrace::end_launch(const EngineKernel& kernel, cl_int status, cl_event event, std::uint64_t duration) {
    const std::scoped_lock lock(mutex_);
    if (status != CL_SUCCESS) {
        add_command_error(
            status,
            format_text("{} for kernel {}", describe_error(cl::Error(status, "clEnqueueNDRangeKernel")), kernel.name));
    }
    if (status == CL_SUCCESS && event != nullptr) {
        launch_indices_[event] = launches_.size();
    }
    if (status == CL_SUCCESS || !is_in_trial) {
        launches_.push_back({&kernel, duration, is_in_trial});
    }
    is_in_trial = false;
}

std::optional<std::uint64_t> CallTrace::query_duration(cl_event event, bool is_tuning) {
    const std::scoped_lock lock(mutex_);
    const auto index = launch_indices_.find(event);
    if (index == launch_indices_.end()) {
        return std::nullopt;
    }
    launches_[index->second].is_timed = is_tuning;
    return launches_[index->second].duration;
}

void CallTrace::add_build_error(Fault fault) {
    const std::scoped_lock lock(mutex_);
    if (!summary_.build_error) {
        summary_.build_error = std::move(fault);
    }
}

void CallTrace::add_command_error(cl_int code, const std::string& message) {
    const std::scoped_lock lock(mutex_);
    // A tuner tries local sizes that the device may reject.
    if (!is_in_trial && summary_.error_code == CL_SUCCESS) {
        summary_.error_code = code;
        summary_.result.add_fault({{Kind::api_error, ""}, message});
    }
}

Fault CallTrace::convert_finding(const simulator::Record& record, Kind kind) const {
    std::string location;
    std::string detail = record.detail;
    const auto kernel = kernels_by_name_.find(record.kernel_name);
    if (kernel != kernels_by_name_.end() && record.site.line != 0) {
        const auto describe_line = [found = kernel->second](const simulator::RecordSite& site) {
            return describe_program_line(found->file, *found->program_text, site.line);
        };
        location = " at " + describe_line(record.site);
        // The detail of a race or divergence ends with the other party's line in the program.
        if (const std::string other_line = format_text("line {}", record.other_site.line);
            detail.ends_with(other_line)) {
            detail.replace(detail.size() - other_line.size(), other_line.size(), describe_line(record.other_site));
        }
    }
    return {{kind, record.kernel_name}, format_text("in kernel {}{}, {}", record.kernel_name, location, detail)};
}

void CallTrace::add_record(const simulator::Record& record) {
    const std::scoped_lock lock(mutex_);
    if (record.kind == simulator::RecordKind::api_error) {
        const std::string_view function_name = record.function_name;
        const std::string message =
            format_text("{}: {}", describe_error(cl::Error(record.error_code, record.function_name)), record.detail);
        if (function_name.starts_with("clEnqueue")) {
            add_command_error(record.error_code, message);
        } else if (summary_.ignored_error.empty() && !function_name.starts_with("clGet")) {
            summary_.ignored_error = message;
        }
        return;
    }
    // The engine's arguments are unknown, so the shared conversion supplies only the kind, the note and the skip.
    simulator::Record unbound = record;
    unbound.argument_index = -1;
    LaunchRecord launch;
    launch.program = std::make_shared<const ProgramRecord>();
    CaseResult converted;
    add_simulator_record(unbound, launch, converted);
    CaseResult& result = summary_.result;
    result.skip = result.skip ? result.skip : converted.skip;
    if (!converted.note.empty()) {
        result.note = format_text("kernel {} has a benign race on {}", record.kernel_name, record.variable_name);
    }
    for (const Fault& fault : converted.faults) {
        if (result.find_fault({fault.signature.kind, record.kernel_name}) == nullptr) {
            result.add_fault(convert_finding(record, fault.signature.kind));
        }
    }
}

CallSummary CallTrace::take_summary() {
    const std::scoped_lock lock(mutex_);
    for (const LaunchEntry& launch : std::exchange(launches_, {})) {
        if (!launch.is_timed && launch.is_presumed_trial) {
            summary_.untimed_kernels.insert(launch.kernel);
        }
        if (!launch.is_timed && !std::ranges::contains(summary_.kernels, launch.kernel)) {
            summary_.kernels.push_back(launch.kernel);
        }
    }
    launch_indices_.clear();
    kernels_by_name_.clear();
    return std::exchange(summary_, {});
}

}  // namespace clvet
