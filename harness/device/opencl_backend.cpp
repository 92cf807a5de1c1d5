#include "harness/device/opencl_backend.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <tuple>
#include <utility>

#include "harness/device/build_log.hpp"
#include "harness/device/compiler.hpp"
#include "harness/device/device_memory.hpp"
#include "harness/device/launch_batcher.hpp"
#include "harness/device/oclgrind_log.hpp"
#include "harness/device/probes.hpp"
#include "harness/device/signature.hpp"
#include "harness/device/simulator_client.hpp"
#include "harness/support/error.hpp"
#include "harness/support/files.hpp"

namespace clvet {
namespace {

constexpr std::size_t max_cached_kernels = 64;
constexpr Index max_local_padding = 64 << 10;

class OpenClBackend : public DeviceSession::Backend {
public:
    OpenClBackend(const Device& device, bool use_driver_defaults, TimeoutMonitor& monitor)
        : device_(device),
          monitor_(monitor),
          compiles_each_local_size_(workarounds_.compiles_each_local_size && (use_driver_defaults || !device.cpu)),
          handle_(open_device(device, use_driver_defaults)) {
        if (device.is_simulator()) {
            simulator_.emplace(handle_, context_, state_->record);
        }
        // A test of the driver allocates each buffer, as a host would.
        if (!device.cpu && !use_driver_defaults) {
            batcher_.emplace(device, context_, queue_, monitor);
        }
    }

    Index run_concurrently(Index max_count, const std::function<void(Index)>& run_case) override {
        if (!batcher_) {
            return Backend::run_concurrently(max_count, run_case);
        }
        return batcher_->run_concurrently(max_count, [&](Index index) {
            state_ = index < std::ssize(states_) ? &states_[index] : &add_state();
            run_case(index);
        });
    }

    void set_options(const ExecutionOptions& options) override {
        options_ = options;
        source_hash_ = options.source_text.transform(hash_bytes);
    }

    void select_variant(const KernelContract& contract, const Case& c, const Launch& launch) override {
        // A device that offers no choice ignores the size, so that every device can replay a case.
        state_->record.sub_group_size = device_.sub_group_sizes.empty() ? 0 : c.data.sub_group_size;
        if (state_->record.sub_group_size != 0 &&
            !std::ranges::contains(device_.sub_group_sizes, state_->record.sub_group_size)) {
            throw CaseAborted(Skip{SkipReason::device_limit, format_text("the device has no sub-groups of size {}",
                                                                         state_->record.sub_group_size)});
        }
        if (simulator_) {
            simulator_->configure_launches(options_.use_detectors, state_->record.sub_group_size);
        }
        const KernelKey key{&contract, contract.variant_of(c), options_.build_options, source_hash_, should_fuse()};
        auto cached = kernel_cache_.find(key);
        if (cached == kernel_cache_.end()) {
            if (kernel_cache_.size() == max_cached_kernels) {
                kernel_cache_.clear();
            }
            auto kernel = std::make_shared<CachedKernel>(build_variant(contract, std::get<Case>(key), launch));
            cached = kernel_cache_.emplace(key, std::move(kernel)).first;
        }
        state_->kernel = cached->second;
        if (state_->kernel->failure) {
            throw CaseAborted(*state_->kernel->failure);
        }
        if (const auto skip = device_.find_exceeded_limit(launch, state_->kernel->properties)) {
            throw CaseAborted(*skip);
        }
        state_->record.program = state_->kernel->program;
        // A CPU driver takes local arguments from the heap, where an overrun would crash a later case instead.
        const Index spare_bytes =
            (device_.local_memory_size - state_->kernel->properties.get_local_memory_size(launch)) /
            std::max<Index>(std::ssize(launch.arguments), 1);
        state_->local_padding =
            device_.cpu && !device_.has_detectors ? std::min(spare_bytes, max_local_padding) / 128 * 128 : 0;
    }

    void build_program(const Contract& contract, const Case& variant) override {
        if (device_.find_unsupported_type(Contract::storage_type(variant))) {
            return;
        }
        try {
            compile_kernel(contract, variant, record_variant(contract, variant));
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first case meets the same error
        }
        monitor_.end_driver_call();
    }

    DeviceSession::LaunchResult launch_kernel(const Launch& launch, const Operands& operands, double work,
                                              StagingOptions staging, CaseResult& result) override {
        const AllocationMargins margins = state_->memory.get_margins(staging.front || simulator_);
        record_launch(launch, operands, staging, margins, state_->record);
        if (simulator_ && !options_.use_detectors) {
            // The simulator drops a write past a buffer. With the margin inside the buffer, it changes a canary.
            for (ArgumentRecord& argument : state_->record.arguments) {
                argument.size += argument.kind == ArgumentRecord::Kind::buffer ? margins.trailing : 0;
            }
        }
        get_argument_regions(state_->record, state_->initial_regions);
        const double work_item_count =
            static_cast<double>(count_elements(launch.global)) + static_cast<double>(count_elements(launch.local));
        const auto final_regions = execute_record(work + work_item_count, staging.front, result);
        if (simulator_) {
            collect_simulator_faults(*simulator_, launch, result);
        }
        return {state_->initial_regions, final_regions};
    }

    ExactOperations find_exact_operations() override { return get_probes().find_exact_operations(); }

    std::optional<Skip> take_detector_failure() override {
        return simulator_ ? simulator_->take_result().skip : std::nullopt;
    }

    [[nodiscard]] int get_build_count() const override { return compiler_.get_build_count(); }

private:
    /// The contract, variant, additional options, hash of the replacement source, and whether the build is fused.
    using KernelKey = std::tuple<const KernelContract*, Case, std::string, std::optional<std::uint64_t>, bool>;

    struct CachedKernel {
        std::shared_ptr<const ProgramRecord> program;
        cl::Kernel handle{};
        KernelProperties properties{};
        std::optional<CaseAborted> failure{};
        bool was_launched = false;
    };

    /// What concurrent cases cannot share.
    struct CaseState {
        DeviceMemory memory;
        std::shared_ptr<CachedKernel> kernel{};
        Index local_padding = 0;
        LaunchRecord record{};
        std::vector<Region> initial_regions{};
    };

    CaseState& add_state() { return states_.emplace_back(DeviceMemory(device_, context_, queue_)); }

    /// Detectors cite source lines, which fusion would change.
    [[nodiscard]] bool should_fuse() const {
        return !device_.has_detectors && !options_.build_group.empty() && options_.build_options.empty() &&
               !options_.source_text;
    }

    [[nodiscard]] ProgramRecord record_variant(const Contract& contract, const Case& variant) const {
        Program program = contract.program(variant);
        program.options += options_.build_options.empty() ? "" : " " + options_.build_options;
        return options_.source_text ? record_program({contract.source().path, *options_.source_text}, program)
                                    : record_program(contract.source(), program);
    }

    std::optional<cl::Kernel> compile_kernel(const Contract& contract, const Case& variant,
                                             const ProgramRecord& program) {
        monitor_.begin_build();
        auto handle =
            should_fuse() ? compiler_.build_fused_kernel(contract, variant, options_.build_group) : std::nullopt;
        return handle ? handle : compiler_.build_kernel(program);
    }

    CachedKernel build_variant(const KernelContract& contract, const Case& variant, const Launch& launch) {
        CachedKernel kernel{std::make_shared<const ProgramRecord>(record_variant(contract, variant))};
        const Type storage = Contract::storage_type(variant);
        const auto type_skip = device_.find_unsupported_type(storage);
        // A kernel that uses only vload_half and vstore_half needs no cl_khr_fp16. If in doubt, the build decides.
        const HalfUsage half_usage = get_half_usage(*kernel.program);
        const bool may_need_type = type_skip && (storage != Type::f16 || half_usage != HalfUsage::storage_only);
        if (may_need_type &&
            (storage != Type::f16 || half_usage == HalfUsage::arithmetic || workarounds_.has_broken_half)) {
            kernel.failure.emplace(*type_skip);
            return kernel;
        }
        std::optional<cl::Kernel> handle;
        try {
            handle = compile_kernel(contract, variant, *kernel.program);
        } catch (const CaseAborted& aborted) {
            kernel.failure = may_need_type ? CaseAborted(*type_skip) : classify_build_failure(aborted);
        }
        monitor_.end_driver_call();
        GuardedBlock::install_signal_handler();
        if (kernel.failure) {
            return kernel;
        }
        const std::string path = contract.source().path.string();
        std::string mismatch = format_text("{} lacks the entry point {}", path, kernel.program->entry_point);
        if (handle) {
            kernel.handle = *handle;
            kernel.properties = query_kernel_properties(*handle, handle_);
            mismatch = find_signature_mismatch(kernel.properties.parameters, launch);
            if (mismatch.empty()) {
                return kernel;
            }
            mismatch = format_text("{} in {} has another signature than clvet knows: {}{}", contract.name(), path,
                                   mismatch, contract.advice());
        }
        if (!options_.source_text) {
            throw InputError("{}", mismatch);
        }
        kernel.failure.emplace(Fault{{Kind::build, ""}, mismatch});
        return kernel;
    }

    [[nodiscard]] CaseAborted classify_build_failure(const CaseAborted& failure) const {
        if (failure.result.skip) {
            return failure;
        }
        const Fault& error = failure.result.faults.front();
        // The original of a replacement source builds, so an error in its lines is no limit of the compiler.
        if (workarounds_.has_incomplete_compiler && (!options_.source_text || error.source_line == 0)) {
            return CaseAborted(Skip{SkipReason::detector_failure,
                                    format_text("{} cannot build the kernel: {}", device_.driver, error.message)});
        }
        const auto skip = find_missing_feature(error, device_);
        return skip ? CaseAborted(*skip) : failure;
    }

    std::span<const Region> execute_record(double work, bool guard_front, CaseResult& result) {
        CaseState& state = *state_;
        const bool is_first_launch = !std::exchange(state.kernel->was_launched, true);
        if (batcher_ && !options_.busy_queue && batcher_->can_execute(state.record)) {
            LaunchBatcher::Request request{state.record, state.memory, state.kernel->handle, work, is_first_launch};
            batcher_->execute_launch(request);
            // Other cases have run meanwhile.
            state_ = &state;
            return state.memory.collect_results(state.record, result);
        }
        state.memory.create_objects(state.record, guard_front);
        state.memory.set_arguments(state.record, state.local_padding, state.kernel->handle);
        if (options_.busy_queue) {
            monitor_.begin_build();
            get_probes().start_background_load();
        }
        monitor_.begin_launch(work, is_first_launch, compiles_each_local_size_);
        enqueue_launch(queue_, state.kernel->handle, state.record);
        state.memory.enqueue_reads(state.record);
        queue_.finish();
        const auto regions = state.memory.collect_results(state.record, result);
        monitor_.end_driver_call();
        if (workarounds_.detectors == DetectorInterface::oclgrind_log) {
            collect_oclgrind_faults(result);
        }
        return regions;
    }

    void collect_simulator_faults(SimulatorClient& client, const Launch& launch, CaseResult& result) {
        for (std::size_t index = 0; index < launch.arguments.size() && options_.use_detectors; ++index) {
            for (const Argument& view : launch.arguments[index].list_views()) {
                if (view.is_output() && view.kind == Argument::Kind::buffer) {
                    client.check_output_buffer(state_->memory.get_object(index), view);
                }
            }
        }
        CaseResult reported = client.take_result();
        for (Fault& fault : reported.faults) {
            result.add_fault(std::move(fault));
        }
        result.note = result.note.empty() ? std::move(reported.note) : result.note;
        if (reported.skip) {
            throw CaseAborted(*reported.skip);
        }
    }

    void collect_oclgrind_faults(CaseResult& result) {
        // One launch may log thousands of accesses, so each buffer's address is probed once.
        std::map<std::uint64_t, const ArgumentRecord*> global_buffers;
        const auto find_argument = [&](bool is_local, std::uint64_t buffer_number) -> const ArgumentRecord* {
            const bool must_probe = !is_local && global_buffers.empty();
            for (std::size_t index = 0, local_count = 0; index < state_->record.arguments.size(); ++index) {
                const ArgumentRecord& argument = state_->record.arguments[index];
                // Local buffers are numbered in argument order, unless the kernel has local variables of its own.
                if (is_local && argument.kind == ArgumentRecord::Kind::local &&
                    state_->kernel->properties.local_memory_size == 0 && ++local_count == buffer_number) {
                    return &argument;
                }
                if (must_probe && argument.kind == ArgumentRecord::Kind::buffer) {
                    global_buffers.emplace(
                        get_probes().get_device_address(state_->memory.get_object(index)) >> oclgrind_offset_bits,
                        &argument);
                }
            }
            return is_local ? nullptr : global_buffers[buffer_number];
        };
        bool has_dropped_access = false;
        for (Fault& fault : parse_oclgrind_log(take_oclgrind_log(), find_argument).faults) {
            has_dropped_access |= fault.signature.kind == Kind::out_of_bounds && !fault.signature.argument.empty();
            result.add_fault(std::move(fault));
        }
        if (has_dropped_access) {
            // Oclgrind drops the whole of a partly invalid access, so values may be wrong that a device gets right.
            throw CaseAborted(result.faults.front());
        }
    }

    DeviceProbes& get_probes() { return probes_ ? *probes_ : probes_.emplace(context_, queue_); }

    const Device& device_;
    const DriverWorkarounds& workarounds_ = get_workarounds(device_.driver);
    TimeoutMonitor& monitor_;
    bool compiles_each_local_size_;
    cl::Device handle_;
    cl::Context context_{handle_};
    cl::CommandQueue queue_{context_, handle_};
    KernelCompiler compiler_{device_, context_};
    ExecutionOptions options_;
    std::optional<std::uint64_t> source_hash_;
    std::map<KernelKey, std::shared_ptr<CachedKernel>> kernel_cache_;
    std::deque<CaseState> states_;
    CaseState* state_ = &add_state();  ///< Of the case that is running.
    std::optional<LaunchBatcher> batcher_;
    std::optional<SimulatorClient> simulator_;
    std::optional<DeviceProbes> probes_;
};

}  // namespace

std::unique_ptr<DeviceSession::Backend> make_opencl_backend(const Device& device, bool use_driver_defaults,
                                                            TimeoutMonitor& monitor) {
    return std::make_unique<OpenClBackend>(device, use_driver_defaults, monitor);
}

}  // namespace clvet
