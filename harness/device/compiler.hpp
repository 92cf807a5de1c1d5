#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "harness/contract/contract.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/device/opencl.hpp"
#include "harness/source/fusion.hpp"

namespace clvet {

KernelProperties query_kernel_properties(const cl::Kernel& kernel, const cl::Device& device);

/// Builds programs, and caches the latest ones, failures included.
class KernelCompiler {
public:
    KernelCompiler(const Device& device, cl::Context context) : device_(device), context_(std::move(context)) {}

    /// Builds `program` as its host would. Returns nothing if it lacks the entry point. Throws CaseAborted if it does
    /// not build, and InputError if the driver's compile cache is unusable.
    std::optional<cl::Kernel> build_kernel(const ProgramRecord& program);
    /// Builds `variant` in one program with `build_group`. Returns nothing if that fails, which is no finding.
    std::optional<cl::Kernel> build_fused_kernel(const Contract& contract, const Case& variant,
                                                 std::span<const Case> build_group);
    [[nodiscard]] int get_build_count() const { return build_count_; }

private:
    struct BuildResult {
        cl::Program program;
        std::optional<Fault> error;
    };
    const BuildResult& build_program(const ProgramRecord& program);
    ProgramRecord remove_unused_macros(ProgramRecord program);

    const Device& device_;
    cl::Context context_;
    std::map<std::pair<std::string, std::string>, BuildResult> program_cache_;  ///< By options and text.
    std::map<const Source*, VariantFuser> fusers_;
    std::string latest_text_;
    std::optional<VariantFuser> latest_fuser_;  ///< Of `latest_text_`.
    int build_count_ = 0;
};

}  // namespace clvet
