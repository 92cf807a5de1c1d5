#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/simulator/compiler/machine_code.hpp"

namespace clvet::simulator {

// The machine code of one kernel. It starts as quickly generated code, and is optimised once it has run for about as
// long as optimising takes. Both give the same results. The threads of a launch may call it concurrently.
class TieredKernel {
public:
    // `options.is_optimised` is ignored.
    TieredKernel(const Program& program, std::size_t kernel_index, CodeOptions options);

    [[nodiscard]] const KernelDescription& get_description() const { return first_code_->get_description(); }
    [[nodiscard]] const std::string& get_program_id() const;
    [[nodiscard]] KernelFunction get_function() const { return function_; }
    [[nodiscard]] bool is_quick_code(KernelFunction function) const { return function == quick_function_; }
    [[nodiscard]] std::chrono::nanoseconds estimate_optimisation_time() const;
    void add_run_time(std::chrono::nanoseconds duration);
    void optimise_code();

    // Whether the work-groups of an earlier launch communicated, so that more threads would be wasted.
    bool has_communicating_work_groups = false;

private:
    [[nodiscard]] std::string get_cache_key() const;
    [[nodiscard]] std::unique_ptr<MachineCode> load_cached_code() const;
    [[nodiscard]] std::unique_ptr<MachineCode> compile_code() const;

    const Program& program_;
    const std::string& name_;
    CodeOptions options_;
    std::unique_ptr<MachineCode> first_code_;
    std::unique_ptr<MachineCode> optimised_code_;
    std::atomic<KernelFunction> quick_function_;
    std::atomic<KernelFunction> function_;
    std::atomic<bool> has_started_optimising_;
    std::atomic<std::int64_t> run_nanoseconds_ = 0;
};

class Program {
public:
    explicit Program(ProgramBinary binary);

    [[nodiscard]] const ProgramBinary& get_binary() const { return binary_; }
    [[nodiscard]] const std::string& get_hash() const { return hash_; }
    [[nodiscard]] const std::string& get_id() const { return id_; }

    // These are for run_kernel, which runs one launch at a time.
    TieredKernel& get_kernel(std::size_t kernel_index, const CodeOptions& options);
    // The storage of a program-scope variable in global memory, which all kernels share.
    Memory& get_variable(Tag tag, const VariableDescription& variable);

private:
    ProgramBinary binary_;
    std::string hash_;  // Of the code alone.
    std::string id_;
    std::map<std::pair<std::size_t, CodeOptions>, TieredKernel> kernels_;
    std::map<Tag, Memory> variables_;
};

}  // namespace clvet::simulator
