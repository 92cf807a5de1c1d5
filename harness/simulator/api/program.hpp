// Programs and their kernels.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/simulator/api/context.hpp"

namespace clvet::simulator::api {

struct ProgramObject final : ContextObject {
    using Handle = cl_program;
    static constexpr std::string_view type_name = "program";
    static constexpr cl_int invalid_handle_error = CL_INVALID_PROGRAM;

    enum class Origin : std::uint8_t { source, binary, link };

    ProgramObject(Context& owner, Origin origin) : ContextObject(owner), origin(origin) {}

    /// Fails the call unless the program has been built into an executable.
    [[nodiscard]] std::span<const KernelInfo> get_executable_kernels() const;

    Origin origin;
    std::string source;
    std::shared_ptr<Program> binary;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    bool has_argument_info = false;  ///< Whether all of its source was compiled with -cl-kernel-arg-info.
    std::size_t kernel_object_count = 0;
};

struct Kernel final : ContextObject {
    using Handle = cl_kernel;
    static constexpr std::string_view type_name = "kernel";
    static constexpr cl_int invalid_handle_error = CL_INVALID_KERNEL;

    struct Binding {
        bool is_set = false;
        bool has_object = false;
        std::weak_ptr<Object> object;  ///< The specification forbids a kernel to retain its arguments.
    };

    Kernel(ProgramObject& owner, std::size_t kernel_index);
    ~Kernel() override;

    [[nodiscard]] std::uint32_t get_sub_group_size() const;
    /// Of its variables and its arguments.
    [[nodiscard]] std::size_t get_local_memory_size() const;

    std::shared_ptr<ProgramObject> program;
    std::size_t index;
    const KernelInfo& info;
    /// Shared with clones and pending launches, and copied on write.
    std::shared_ptr<std::vector<Argument>> arguments;
    std::vector<Binding> bindings;
};

}  // namespace clvet::simulator::api
