#include "harness/host/host_backend.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <deque>

#include "harness/contract/host_contract.hpp"
#include "harness/device/build_log.hpp"
#include "harness/device/probes.hpp"
#include "harness/host/adapter/adapter.hpp"
#include "harness/host/opencl_layer.hpp"
#include "harness/oracle/staging.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

/// An engine builds far more programs than kernel contracts do, and its worker is slower to start.
constexpr int builds_per_counted_build = 4;

/// The fields of a case and the arguments of its launch, in host memory.
class StagedCall {
public:
    StagedCall(const HostContract& contract, const Case& c, const Launch& launch, const Operands& operands,
               StagingOptions staging) {
        for (std::size_t slot = 0; const FieldInfo& field : contract.fields()) {
            const Index value = c.values.at(slot++);
            parameters_.push_back({field.name.c_str(), value, store_text(field.show(value))});
        }
        for (const Argument& argument : launch.arguments) {
            std::vector<std::byte>& initial = initial_bytes_.emplace_back(argument.is_memory() ? argument.bytes() : 0);
            before.push_back({initial});
            if (argument.is_memory()) {
                stage_argument(argument, operands, before.back(), staging);
            }
            after.push_back({final_bytes_.emplace_back(initial)});
            if (argument.is_memory()) {
                const Shape& shape = shapes_.emplace_back(argument.layout.shape());
                tensors_.push_back({store_text(argument.name), store_text(get_traits(argument.type).name),
                                    argument.is_output(), static_cast<std::size_t>(shape.rank()), &shape[0],
                                    after.back().bytes.data(), initial.size()});
            } else if (argument.kind == Argument::Kind::scalar && argument.operand < 0) {
                const auto value = static_cast<Index>(argument.constant[0]);
                parameters_.push_back({store_text(argument.name), value, store_text(std::to_string(value))});
            } else {
                throw std::logic_error(format_text("argument {} of {} is neither a tensor nor an integer",
                                                   argument.name, contract.name()));
            }
        }
    }

    [[nodiscard]] adapter::Call make_call(const HostContract& contract, cl_device_id device) const {
        return {contract.get_operator_name().c_str(),
                device,
                parameters_.data(),
                parameters_.size(),
                tensors_.data(),
                tensors_.size()};
    }

    std::vector<Region> before;
    std::vector<Region> after;

private:
    const char* store_text(std::string_view text) { return texts_.emplace_back(text).c_str(); }

    std::deque<std::string> texts_;
    std::deque<Shape> shapes_;
    std::deque<std::vector<std::byte>> initial_bytes_;
    std::deque<std::vector<std::byte>> final_bytes_;
    std::vector<adapter::Parameter> parameters_;
    std::vector<adapter::Tensor> tensors_;
};

class HostBackend : public DeviceSession::Backend {
public:
    HostBackend(const Host& host, const AdapterLibraries& libraries, const Device& device, bool use_driver_defaults,
                TimeoutMonitor& monitor)
        : host_(host),
          adapter_path_(libraries.adapter),
          device_(device),
          monitor_(monitor),
          layer_(host, libraries.layer, device, use_driver_defaults, monitor) {
        // Engines print their errors there, and a crash's finding shows the end of standard error.
        dup2(STDERR_FILENO, STDOUT_FILENO);
        std::setvbuf(stdout, nullptr, _IOLBF, 0);
    }

    void set_options(const ExecutionOptions& options) override { options_ = options; }

    void select_variant(const KernelContract& contract, const Case& c, const Launch& /*launch*/) override {
        load_adapter();
        contract_ = contract.get_host_contract();
        case_ = c;
        // An engine would silently use another precision.
        if (const auto skip = device_.find_unsupported_type(Contract::storage_type(c))) {
            throw CaseAborted(*skip);
        }
        if (device_.has_detectors && !device_.is_simulator()) {
            throw CaseAborted(
                Skip{SkipReason::device_limit, "clvet reads this device's detectors for single kernels only"});
        }
        if (const int size = c.data.sub_group_size;
            size != 0 && !device_.sub_group_sizes.empty() && !std::ranges::contains(device_.sub_group_sizes, size)) {
            throw CaseAborted(
                Skip{SkipReason::device_limit, format_text("the device has no sub-groups of size {}", size)});
        }
    }

    DeviceSession::LaunchResult launch_kernel(const Launch& launch, const Operands& operands, double work,
                                              StagingOptions staging, CaseResult& result) override {
        if (options_.busy_queue) {
            monitor_.begin_build();
            get_probes().start_background_load();
        }
        CallSummary summary;
        adapter::Status status{};
        const char* message = "";
        // Each repetition takes at least one more kernel's launches for real ones.
        for (bool is_valid = false; !is_valid; is_valid = summary.untimed_kernels.empty()) {
            staged_ = std::make_unique<StagedCall>(*contract_, case_, launch, operands, staging);
            const adapter::Call call = staged_->make_call(*contract_, layer_.get_device()());
            monitor_.set_context("");
            layer_.begin_call(
                {case_.data, work, options_.use_detectors, options_.build_options, contract_->has_state(case_)});
            status = call_adapter_(&call, &message);
            summary = layer_.end_call();
        }
        record_outcome(status, message, summary, result);
        return {staged_->before, staged_->after};
    }

    ExactOperations find_exact_operations() override { return get_probes().find_exact_operations(); }

    [[nodiscard]] int get_build_count() const override { return layer_.get_build_count() / builds_per_counted_build; }

private:
    void load_adapter() {
        if (!layer_.get_failure().empty()) {
            throw InputError("--host cannot observe the engine's launches: {}", layer_.get_failure());
        }
        if (call_adapter_ == nullptr) {
            void* const library = dlopen(adapter_path_.c_str(), RTLD_NOW);
            if (library == nullptr) {
                throw InputError(
                    "cannot load the {} adapter: {}; after a change of the engine's build options, delete {}",
                    host_.name, std::string(dlerror()), adapter_path_.parent_path().string());
            }
            call_adapter_ = reinterpret_cast<adapter::EntryFunction>(dlsym(library, adapter::entry_function_name));
        }
    }

    /// Adds what the call showed to `result`, and throws CaseAborted if its outputs cannot be compared.
    void record_outcome(adapter::Status status, const std::string& message, CallSummary& summary, CaseResult& result) {
        if (status == adapter::Status::adapter_error) {
            throw InputError("the adapter of {} failed: {}", contract_->name(), message);
        }
        for (const EngineKernel* kernel : summary.kernels) {
            if (const std::string label = kernel->get_label(); !std::ranges::contains(result.kernels, label)) {
                result.kernels.push_back(label);
            }
        }
        if (summary.result.skip) {
            throw CaseAborted(*summary.result.skip);
        }
        if (status == adapter::Status::unsupported) {
            throw CaseAborted(Skip{SkipReason::host_unsupported, message});
        }
        const bool has_fallen_back = status == adapter::Status::cpu_fallback ||
                                     std::ranges::all_of(summary.kernels, [&](const EngineKernel* kernel) {
                                         return contract_->is_transfer_kernel(kernel->name);
                                     });
        const bool has_failed = status == adapter::Status::engine_error || summary.error_code != CL_SUCCESS;
        if (summary.build_error && (has_failed || has_fallen_back)) {
            const auto skip = find_missing_feature(*summary.build_error, device_);
            throw skip ? CaseAborted(*skip) : CaseAborted(*summary.build_error);
        }
        if (has_failed) {
            abort_failed_call(message, summary, result);
        }
        for (Fault& fault : summary.result.faults) {
            result.add_fault(std::move(fault));
        }
        if (summary.build_error) {
            result.note = "the engine recovered from a failed build: " + summary.build_error->message;
        } else if (result.note.empty()) {
            result.note = summary.result.note;
        }
        if (has_fallen_back) {
            throw CaseAborted(Skip{SkipReason::cpu_fallback, "the engine launched no kernel for the operator"});
        }
    }

    /// The detectors' findings are dropped, since later kernels read what the failed command did not write.
    [[noreturn]] void abort_failed_call(const std::string& message, const CallSummary& summary,
                                        CaseResult& result) const {
        const Fault* const command_fault = summary.result.find_fault({Kind::api_error, ""});
        Fault fault = command_fault != nullptr ? *command_fault : Fault{{Kind::api_error, ""}, message};
        fault.message += summary.ignored_error.empty() ? "" : "; before that, " + summary.ignored_error;
        if (summary.error_code == CL_SUCCESS || device_.is_simulator()) {
            throw CaseAborted(std::move(fault));
        }
        // The session decides from the code whether the context is lost.
        result.add_fault(std::move(fault));
        throw cl::Error(summary.error_code, "a command");
    }

    DeviceProbes& get_probes() {
        if (!probes_) {
            const cl::Context context(layer_.get_device());
            probes_.emplace(context, cl::CommandQueue(context, layer_.get_device()));
        }
        return *probes_;
    }

    const Host& host_;
    std::filesystem::path adapter_path_;
    const Device& device_;
    TimeoutMonitor& monitor_;
    OpenClLayer layer_;
    adapter::EntryFunction call_adapter_ = nullptr;
    ExecutionOptions options_;
    const HostContract* contract_ = nullptr;
    Case case_;
    std::unique_ptr<StagedCall> staged_;
    std::optional<DeviceProbes> probes_;
};

}  // namespace

std::unique_ptr<DeviceSession::Backend> make_host_backend(const Host& host, const AdapterLibraries& libraries,
                                                          const Device& device, bool use_driver_defaults,
                                                          TimeoutMonitor& monitor) {
    return std::make_unique<HostBackend>(host, libraries, device, use_driver_defaults, monitor);
}

}  // namespace clvet
