#include "harness/simulator/api/program.hpp"

#include <cstring>

#include "harness/support/text.hpp"

namespace clvet::simulator::api {
namespace {

using Origin = ProgramObject::Origin;
using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

cl_program create_with_source(Context& context, cl_uint count, const char** strings, const std::size_t* lengths) {
    require(strings != nullptr && count > 0, CL_INVALID_VALUE, "strings is NULL or count is 0");
    const auto program = std::make_shared<ProgramObject>(context, Origin::source);
    for (cl_uint index = 0; index < count; ++index) {
        require(strings[index] != nullptr, CL_INVALID_VALUE, "strings[{}] is NULL", index);
        // Hosts often count the terminator in the length.
        const bool has_length = lengths != nullptr && lengths[index] != 0;
        program->source.append(strings[index],
                               has_length ? strnlen(strings[index], lengths[index]) : std::strlen(strings[index]));
    }
    return publish_object(program);
}

cl_program create_with_binary(Context& context, cl_uint device_count, const cl_device_id* devices,
                              const std::size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
    require_non_null(static_cast<const void*>(devices), "device_list");
    context.validate_device_list(device_count, devices);
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE, "lengths or binaries is NULL");
    const auto program = std::make_shared<ProgramObject>(context, Origin::binary);
    cl_int error = CL_SUCCESS;
    for (cl_uint index = 0; index < device_count; ++index) {
        cl_int status = CL_INVALID_VALUE;
        if (lengths[index] != 0 && binaries[index] != nullptr) {
            program->binary = deserialise_program({reinterpret_cast<const char*>(binaries[index]), lengths[index]});
            status = program->binary ? CL_SUCCESS : CL_INVALID_BINARY;
        }
        if (statuses != nullptr) {
            statuses[index] = status;
        }
        error = error != CL_SUCCESS ? error : status;
    }
    require(error == CL_SUCCESS, error, "a binary is empty, damaged, or from another build of the simulator");
    return publish_object(program);
}

cl_program create_with_built_in_kernels(Context& context, cl_uint device_count, const cl_device_id* devices) {
    context.validate_device_list(device_count, devices);
    throw_error(CL_INVALID_VALUE, "the device has no built-in kernels");
}

/// Fails an executable whose kernels require a sub-group size that the device lacks.
void check_sub_group_sizes(const Profile& profile, BuildResult& result) {
    if (!result.program || get_binary_type(*result.program) != BinaryType::executable ||
        !profile.has_extension("cl_intel_required_subgroup_size")) {
        return;
    }
    for (const KernelInfo& kernel : get_kernels(*result.program)) {
        const std::uint32_t size = kernel.required_sub_group_size;
        if (size != 0 && !std::ranges::binary_search(profile.sub_group_sizes, size)) {
            result.log += format_text("error: kernel {} requires the sub-group size {}, which profile '{}' lacks\n",
                                      kernel.name, size, profile.name);
            result.status = BuildStatus::failure;
        }
    }
}

/// What clBuildProgram, clCompileProgram and clLinkProgram have in common.
struct BuildRequest {
    const char* options;
    BuildCallback callback;
    void* user_data;
    cl_int invalid_options_error;
    cl_int failure_error;
};

/// Runs `step` without the API lock, so it may only read what cannot change during a build.
/// Returns the error code of the build.
cl_int run_build_step(ProgramObject& program, const BuildRequest& request,
                      const std::function<BuildResult(std::string_view options)>& step) {
    validate_callback(request.callback, request.user_data);
    require(program.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "the program is being built");
    require(program.kernel_object_count == 0, CL_INVALID_OPERATION, "{} kernel objects are attached to the program",
            program.kernel_object_count);
    program.options = request.options != nullptr ? request.options : "";
    program.status = CL_BUILD_IN_PROGRESS;
    if (program.origin == Origin::source) {
        program.has_argument_info = program.options.contains("-cl-kernel-arg-info");
    }
    BuildResult result;
    try {
        const ApiUnlock unlock;
        result = step(program.options);
    } catch (const std::exception& error) {
        program.status = CL_BUILD_ERROR;
        program.log = error.what();
        throw;
    }
    check_sub_group_sizes(program.context->device.profile, result);
    const bool has_succeeded = result.status == BuildStatus::success;
    program.status = has_succeeded ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    program.log = std::move(result.log);
    if (has_succeeded) {
        program.binary = std::move(result.program);
        journal::record_program(*program.binary);
    } else if (program.origin == Origin::source) {
        program.binary.reset();
    }
    if (result.status == BuildStatus::invalid_options) {
        return request.invalid_options_error;
    }
    if (request.callback != nullptr) {
        defer_callback([request, reference = share_object(program)] {
            request.callback(get_handle(reference), request.user_data);
        });
    }
    return has_succeeded ? CL_SUCCESS : request.failure_error;
}

void build_program_object(ProgramObject& program, cl_uint device_count, const cl_device_id* devices,
                          const char* options, BuildCallback callback, void* user_data) {
    program.context->validate_device_list(device_count, devices);
    require(program.origin != Origin::link, CL_INVALID_OPERATION, "the program was created by clLinkProgram");
    const std::shared_ptr<ProgramObject> reference = share_object(program);
    require(program.origin == Origin::source || get_binary_type(*program.binary) == BinaryType::executable,
            CL_INVALID_BINARY, "the binary is a compiled object or a library, not an executable");
    const cl_int code =
        run_build_step(program, {options, callback, user_data, CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
                       [&](std::string_view text) {
                           if (program.origin == Origin::source) {
                               return build_program(program.source, text, program.context->device.compiler_target);
                           }
                           // The options of a binary took effect when it was compiled.
                           return BuildResult{BuildStatus::success, "", program.binary};
                       });
    require(code == CL_SUCCESS, code, "{}", program.log);
}

void compile_program_object(ProgramObject& program, cl_uint device_count, const cl_device_id* devices,
                            const char* options, cl_uint header_count, const cl_program* header_programs,
                            const char** header_names, BuildCallback callback, void* user_data) {
    program.context->validate_device_list(device_count, devices);
    validate_array(static_cast<const void*>(header_programs), header_count, "input_headers");
    validate_array(static_cast<const void*>(header_names), header_count, "header_include_names");
    require(program.origin == Origin::source, CL_INVALID_OPERATION, "the program has no source");
    std::vector<Header> headers;
    for (cl_uint index = 0; index < header_count; ++index) {
        const auto& header = resolve_handle<ProgramObject>(header_programs[index]);
        require_context(header, *program.context);
        require(header_names[index] != nullptr, CL_INVALID_VALUE, "header_include_names[{}] is NULL", index);
        // Of several headers with one name, the first counts.
        if (std::ranges::count(headers, header_names[index], &Header::name) == 0) {
            headers.push_back({header_names[index], header.source});
        }
    }
    const std::shared_ptr<ProgramObject> reference = share_object(program);
    const cl_int code = run_build_step(
        program, {options, callback, user_data, CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
        [&](std::string_view text) {
            return compile_program(program.source, text, headers, program.context->device.compiler_target);
        });
    require(code == CL_SUCCESS, code, "{}", program.log);
}

cl_program link_program_objects(Context& context, cl_uint device_count, const cl_device_id* devices,
                                const char* options, cl_uint input_count, const cl_program* input_programs,
                                BuildCallback callback, void* user_data) {
    context.validate_device_list(device_count, devices);
    require(input_programs != nullptr && input_count > 0, CL_INVALID_VALUE,
            "input_programs is NULL or num_input_programs is 0");
    const auto program = std::make_shared<ProgramObject>(context, Origin::link);
    program->has_argument_info = true;
    std::vector<std::shared_ptr<Program>> inputs;
    for (cl_program handle : std::span(input_programs, input_count)) {
        const auto& input = resolve_handle<ProgramObject>(handle);
        require_context(input, context);
        require(input.status != CL_BUILD_IN_PROGRESS && input.binary &&
                    get_binary_type(*input.binary) != BinaryType::executable,
                CL_INVALID_OPERATION, "input_programs[{}] is neither a compiled object nor a library", inputs.size());
        inputs.push_back(input.binary);
        program->has_argument_info &= input.has_argument_info;
    }

    const cl_int code =
        run_build_step(*program, {options, callback, user_data, CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
                       [&](std::string_view text) { return link_programs(inputs, text); });
    if (code != CL_SUCCESS) {
        throw ApiError(code, program->log, code == CL_LINK_PROGRAM_FAILURE ? publish_object(program) : nullptr);
    }
    return publish_object(program);
}

std::string serialise_binary(const ProgramObject& program) {
    return program.binary ? serialise_program(*program.binary) : "";
}

/// The value of CL_PROGRAM_BINARIES is an array of the host's own pointers, through which the binaries are written.
void write_binaries(const ProgramObject& program, const InfoOutput& output) {
    char* target = nullptr;
    if (output.value != nullptr && output.capacity >= sizeof(target)) {
        target = *static_cast<char**>(output.value);
    }
    output.set<char*>(target);
    if (target != nullptr) {
        std::ranges::copy(serialise_binary(program), target);
    }
}

std::string join_kernel_names(const ProgramObject& program) {
    std::string names;
    for (const KernelInfo& kernel : program.get_executable_kernels()) {
        names.append(names.empty() ? "" : ";").append(kernel.name);
    }
    return names;
}

void get_program_info(ProgramObject& program, cl_program_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_PROGRAM_REFERENCE_COUNT: output.set<cl_uint>(program.get_reference_count()); break;
        case CL_PROGRAM_CONTEXT: output.set<cl_context>(get_handle(program.context)); break;
        case CL_PROGRAM_NUM_DEVICES: output.set<cl_uint>(1); break;
        case CL_PROGRAM_DEVICES: output.set<cl_device_id>(get_handle(program.context->device)); break;
        case CL_PROGRAM_SOURCE: output.set_string(program.source); break;
        case CL_PROGRAM_IL: output.set_bytes({}); break;
        case CL_PROGRAM_BINARY_SIZES: output.set<std::size_t>(serialise_binary(program).size()); break;
        case CL_PROGRAM_BINARIES: write_binaries(program, output); break;
        case CL_PROGRAM_NUM_KERNELS: output.set<std::size_t>(program.get_executable_kernels().size()); break;
        case CL_PROGRAM_KERNEL_NAMES: output.set_string(join_kernel_names(program)); break;
        case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
        case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
            std::ignore = program.get_executable_kernels();
            output.set<cl_bool>(CL_FALSE); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

cl_program_binary_type convert_binary_type(const ProgramObject& program) {
    static constexpr std::array<cl_program_binary_type, 3> types{
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY, CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
    return program.binary ? types.at(std::to_underlying(get_binary_type(*program.binary)))
                          : CL_PROGRAM_BINARY_TYPE_NONE;
}

void get_build_info(ProgramObject& program, cl_device_id device, cl_program_build_info name, InfoOutput output) {
    program.context->validate_device(device);
    // clang-format off
    switch (name) {
        case CL_PROGRAM_BUILD_STATUS: output.set<cl_build_status>(program.status); break;
        case CL_PROGRAM_BUILD_OPTIONS: output.set_string(program.options); break;
        case CL_PROGRAM_BUILD_LOG: output.set_string(program.log); break;
        case CL_PROGRAM_BINARY_TYPE: output.set<cl_program_binary_type>(convert_binary_type(program)); break;
        case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
            output.set<std::size_t>(program.binary ? get_global_variable_size(*program.binary) : 0); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace

std::span<const KernelInfo> ProgramObject::get_executable_kernels() const {
    require(status == CL_BUILD_SUCCESS && get_binary_type(*binary) == BinaryType::executable,
            CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built into an executable");
    return get_kernels(*binary);
}

void add_program_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateProgramWithSource, create_with_source);
    CLVET_DISPATCH(clCreateProgramWithBinary, create_with_binary);
    CLVET_DISPATCH(clCreateProgramWithBuiltInKernels, create_with_built_in_kernels);
    CLVET_DISPATCH(clRetainProgram, retain_object<ProgramObject>);
    CLVET_DISPATCH(clReleaseProgram, release_object<ProgramObject>);
    CLVET_DISPATCH(clBuildProgram, build_program_object);
    CLVET_DISPATCH(clCompileProgram, compile_program_object);
    CLVET_DISPATCH(clLinkProgram, link_program_objects);
    CLVET_DISPATCH(clGetProgramInfo, get_program_info);
    CLVET_DISPATCH(clGetProgramBuildInfo, get_build_info);
}

}  // namespace clvet::simulator::api
