#include "harness/device/session.hpp"

#include <utility>

#include "harness/device/opencl.hpp"
#include "harness/device/opencl_backend.hpp"

namespace clvet {
namespace {

/// Whether the driver only rejected a call's arguments, and so did nothing.
bool is_validation_error(cl_int code) {
    return code <= CL_INVALID_VALUE && code >= CL_INVALID_DEVICE_PARTITION_COUNT && code != CL_INVALID_CONTEXT &&
           code != CL_INVALID_COMMAND_QUEUE;
}

}  // namespace

template <class Call>
decltype(auto) DeviceSession::translate_api_errors(const Call& call) {
    try {
        return call();
    } catch (const cl::Error& error) {
        if (const auto skip = backend_ ? backend_->take_detector_failure() : std::nullopt) {
            throw CaseAborted(*skip);
        }
        is_context_lost_ = is_context_lost_ || !is_validation_error(error.err());
        throw CaseAborted(Fault{{Kind::api_error, ""}, describe_error(error)});
    }
}

DeviceSession::DeviceSession(const Device& device, bool use_driver_defaults, TimeoutMonitor& monitor)
    : device_(device), monitor_(monitor) {
    backend_ = translate_api_errors([&] { return make_opencl_backend(device, use_driver_defaults, monitor); });
}

void DeviceSession::set_options(ExecutionOptions options) {
    options_ = std::move(options);
    translate_api_errors([&] { backend_->set_options(options_); });
}

const Program& DeviceSession::get_program(const Contract& contract, const Case& c) {
    if (const std::pair key(&contract, contract.variant_of(c)); key != program_key_) {
        program_ = contract.program(key.second);
        program_key_ = key;
    }
    return program_;
}

void DeviceSession::select_kernel(const KernelContract& contract, const Case& c, const Launch& launch) {
    translate_api_errors([&] { backend_->select_variant(contract, c, launch); });
}

DeviceSession::LaunchResult DeviceSession::launch(const Launch& launch, const Operands& operands, double work,
                                                  StagingOptions staging, CaseResult& result) {
    return translate_api_errors([&] { return backend_->launch_kernel(launch, operands, work, staging, result); });
}

Arithmetic DeviceSession::probe_arithmetic(const Source& source) {
    if (!exact_operations_) {
        monitor_.begin_build();
        exact_operations_ = translate_api_errors([&] { return backend_->find_exact_operations(); });
        monitor_.end_driver_call();
    }
    const ExactOperations& exact = *exact_operations_;
    Arithmetic arithmetic = device_.arithmetic;
    // With -cl-mad-enable any product and sum may become a mad.
    arithmetic.exact_sums = exact.mad && (exact.dot || !source.text.contains("dot"));
    arithmetic.exact_division = exact.division;
    return arithmetic;
}

}  // namespace clvet
