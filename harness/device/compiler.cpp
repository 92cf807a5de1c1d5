#include "harness/device/compiler.hpp"

#include <algorithm>
#include <vector>

#include "harness/device/build_log.hpp"
#include "harness/device/launch_recorder.hpp"
#include "harness/device/oclgrind_log.hpp"
#include "harness/support/error.hpp"

namespace clvet {
namespace {

constexpr std::size_t max_cached_programs = 16;

std::string get_build_log(const cl::BuildError& error) {
    return error.getBuildLog().empty() ? "" : error.getBuildLog().front().second;
}

/// With -cl-kernel-arg-info, NVIDIA's assembler rejects a program that has a kernel without arguments. So a failure is
/// confirmed with the host's own options, unless it is an error in a line of the source.
void build_with_argument_info(const cl::Program& handle, const ProgramRecord& program) {
    try {
        handle.build((program.options + " -cl-kernel-arg-info").c_str());
    } catch (const cl::BuildError& error) {
        // A fused program has no single entry point, and its failure is never reported.
        if (program.entry_point.empty() || parse_build_log(get_build_log(error), program, false).source_line > 0) {
            throw;
        }
        handle.build(program.options.c_str());
    }
}

}  // namespace

KernelProperties query_kernel_properties(const cl::Kernel& kernel, const cl::Device& device) {
    KernelProperties properties{std::vector<KernelParameter>(kernel.getInfo<CL_KERNEL_NUM_ARGS>()),
                                static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device)),
                                static_cast<Index>(kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device))};
    try {
        for (cl_uint index = 0; KernelParameter& parameter : properties.parameters) {
            const cl_uint qualifier = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
            parameter = {kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index),
                         kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index),
                         qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL ? AddressSpace::local : AddressSpace::other};
            if (qualifier == CL_KERNEL_ARG_ADDRESS_CONSTANT && parameter.type_name.contains('*')) {
                parameter.address_space = AddressSpace::constant;
            }
            ++index;
        }
    } catch (const cl::Error& error) {
        // A driver need not keep names and types for a program that it takes from its cache.
        if (error.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
            throw;
        }
    }
    return properties;
}

const KernelCompiler::BuildResult& KernelCompiler::build_program(const ProgramRecord& program) {
    std::pair key(program.options, program.text);
    if (const auto cached = program_cache_.find(key); cached != program_cache_.end()) {
        return cached->second;
    }
    if (program_cache_.size() == max_cached_programs) {
        program_cache_.clear();
    }
    ++build_count_;
    const DriverWorkarounds& workarounds = get_workarounds(device_.driver);
    const auto cache_directory = workarounds.get_cache_directory != nullptr ? workarounds.get_cache_directory() : "";
    if (!cache_directory.empty()) {
        require_usable_cache(cache_directory);
    }
    BuildResult result{cl::Program(context_, key.second), {}};
    try {
        build_with_argument_info(result.program, program);
    } catch (const cl::BuildError& error) {
        if (error.err() != CL_BUILD_PROGRAM_FAILURE) {
            throw;
        }
        std::string log = get_build_log(error);
        if (!cache_directory.empty() && !log.contains("rror") && std::ranges::count(log, '\n') <= 1) {
            throw InputError(
                "{} failed to build {} with no diagnostic, as when it cannot write to its compile cache {}",
                device_.driver, program.file_name, cache_directory.string());
        }
        result.error =
            parse_build_log(std::move(log), program, workarounds.detectors == DetectorInterface::oclgrind_log);
    }
    return program_cache_.emplace(std::move(key), std::move(result)).first->second;
}

std::optional<cl::Kernel> KernelCompiler::build_fused_kernel(const Contract& contract, const Case& variant,
                                                             std::span<const Case> build_group) {
    const VariantFuser& fuser = fusers_.try_emplace(&contract.source(), contract.source().text).first->second;
    std::vector<Program> programs;
    programs.reserve(build_group.size());
    for (const Case& member : build_group) {
        programs.push_back(fuser.remove_unused_macros(contract.program(member)));
    }
    const Program requested = fuser.remove_unused_macros(contract.program(variant));
    // A variant that does not build leaves the group, so that the others still share one build.
    while (std::ranges::contains(programs, requested.options, &Program::options)) {
        VariantFuser::FusedProgram fused = fuser.fuse_variants(programs);
        const BuildResult& result =
            build_program(record_program({contract.source().path, std::move(fused.text)}, {"", fused.options, ""}));
        if (!result.error) {
            const auto index = std::ranges::find(programs, requested.options, &Program::options) - programs.begin();
            auto* const kernel = clCreateKernel(
                result.program(), VariantFuser::get_copy_name(requested.entry_point, index).c_str(), nullptr);
            return kernel != nullptr ? std::optional(cl::Kernel(kernel)) : std::nullopt;
        }
        std::vector<Program> remaining;
        for (std::size_t index = 0; index < programs.size(); ++index) {
            if (!VariantFuser::has_error_in_copy(result.error->log, index)) {
                remaining.push_back(programs[index]);
            }
        }
        if (remaining.size() == programs.size()) {
            break;
        }
        programs = std::move(remaining);
    }
    return std::nullopt;
}

ProgramRecord KernelCompiler::remove_unused_macros(ProgramRecord program) {
    if (!latest_fuser_ || program.text != latest_text_) {
        latest_text_ = program.text;
        latest_fuser_.emplace(latest_text_);
    }
    program.options = latest_fuser_->remove_unused_macros({"", program.options, ""}).options;
    return program;
}

std::optional<cl::Kernel> KernelCompiler::build_kernel(const ProgramRecord& program) {
    // Variants that differ only in unused macros share a build. A real driver gets the host's own options.
    const BuildResult& result = build_program(device_.is_simulator() ? remove_unused_macros(program) : program);
    if (result.error) {
        throw CaseAborted(*result.error);
    }
    try {
        return cl::Kernel(result.program, program.entry_point.c_str());
    } catch (const cl::Error& error) {
        if (error.err() != CL_INVALID_KERNEL_NAME) {
            throw;
        }
        if (get_workarounds(device_.driver).detectors == DetectorInterface::oclgrind_log) {
            // Oclgrind returns the same code, and logs a fatal error, if the kernel calls a function that it lacks.
            parse_oclgrind_log(take_oclgrind_log(), [](bool, std::uint64_t) { return nullptr; });
        }
        return std::nullopt;
    }
}

}  // namespace clvet
