// Kernel objects, their arguments, and queries about them.
#include <CL/cl_ext.h>

#include <cstring>

#include "harness/simulator/api/memory.hpp"
#include "harness/simulator/api/program.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator::api {
namespace {

/// MNN asks Adreno devices for it. It is not in Khronos's headers.
constexpr cl_kernel_work_group_info kernel_wave_size_qcom = 0xAA02;

cl_kernel create_kernel(ProgramObject& program, const char* name) {
    const std::span<const KernelInfo> kernels = program.get_executable_kernels();
    require_non_null(name, "kernel_name");
    const auto kernel = std::ranges::find(kernels, name, &KernelInfo::name);
    if (kernel == kernels.end()) {
        throw_kernel_error(CL_INVALID_KERNEL_NAME, format_text("the program has no kernel '{}'", name),
                           {.argument_name = name});
    }
    return publish_object(std::make_shared<Kernel>(program, kernel - kernels.begin()));
}

void create_all_kernels(ProgramObject& program, ListOutput<cl_kernel> output) {
    std::vector<cl_kernel> handles(program.get_executable_kernels().size());
    if (output.elements != nullptr) {
        require(output.capacity >= handles.size(), CL_INVALID_VALUE,
                "num_kernels is {}, but the program has {} kernels", output.capacity, handles.size());
        for (std::size_t index = 0; index < handles.size(); ++index) {
            handles[index] = publish_object(std::make_shared<Kernel>(program, index));
        }
    }
    output.set(handles);
}

cl_kernel clone_kernel(Kernel& source) {
    const auto kernel = std::make_shared<Kernel>(*source.program, source.index);
    kernel->arguments = source.arguments;
    kernel->bindings = source.bindings;
    return publish_object(kernel);
}

const ArgumentInfo& get_argument(const Kernel& kernel, cl_uint index) {
    if (index >= kernel.info.arguments.size()) {
        throw_kernel_error(CL_INVALID_ARG_INDEX,
                           format_text("arg_index is {}, but kernel {} has {} arguments", index, kernel.info.name,
                                       kernel.info.arguments.size()),
                           {kernel.program->binary.get(), kernel.index});
    }
    return kernel.info.arguments[index];
}

/// The bytes that the host passed to clSetKernelArg.
struct ArgumentBytes {
    std::size_t size;
    const void* value;

    void require_size(std::size_t expected_size) const {
        require(size == expected_size, CL_INVALID_ARG_SIZE, "arg_size is {}, but must be {}", size, expected_size);
    }

    [[nodiscard]] void* read_handle() const {
        require_size(sizeof(void*));
        void* handle = nullptr;
        if (value != nullptr) {
            std::memcpy(static_cast<void*>(&handle), value, size);
        }
        return handle;
    }
};

template <class Type>
Type& bind_object(const Context& context, void* handle, Kernel::Binding& binding) {
    Type& object = resolve_handle<Type>(static_cast<Type::Handle>(handle));
    require_context(object, context);
    binding.has_object = true;
    binding.object = object.weak_from_this();
    return object;
}

cl_mem_object_type get_image_type(std::string_view type_name) {
    // Ordered so that no prefix hides a longer one. The depth types share the prefixes.
    static constexpr auto types = std::to_array<std::pair<std::string_view, cl_mem_object_type>>({
        {"image1d_array", CL_MEM_OBJECT_IMAGE1D_ARRAY},
        {"image1d_buffer", CL_MEM_OBJECT_IMAGE1D_BUFFER},
        {"image1d", CL_MEM_OBJECT_IMAGE1D},
        {"image2d_array", CL_MEM_OBJECT_IMAGE2D_ARRAY},
        {"image2d", CL_MEM_OBJECT_IMAGE2D},
    });
    const auto* entry = std::ranges::find_if(types, [&](const auto& type) { return type_name.contains(type.first); });
    return entry != types.end() ? entry->second : CL_MEM_OBJECT_IMAGE3D;
}

ImageArgument make_image_argument(const Image& image, const ArgumentInfo& info) {
    require(image.type == get_image_type(info.base_type_name), CL_INVALID_MEM_OBJECT,
            "an image of type {:#x} is not an {}", image.type, info.base_type_name);
    const ImageArgument argument{image.get_buffer_argument(), image.descriptor};
    require(info.image_access != ImageAccess::read_only || !argument.storage.is_write_only, CL_INVALID_ARG_VALUE,
            "the argument is read_only, but the image is CL_MEM_WRITE_ONLY");
    require(info.image_access != ImageAccess::write_only || !argument.storage.is_read_only, CL_INVALID_ARG_VALUE,
            "the argument is write_only, but the image is CL_MEM_READ_ONLY");
    return argument;
}

void assign_argument(const Context& context, const ArgumentInfo& info, const ArgumentBytes& bytes, Argument& argument,
                     Kernel::Binding& binding) {
    switch (info.kind) {
        case ArgumentKind::value: {
            require_non_null(bytes.value, "arg_value", CL_INVALID_ARG_VALUE);
            bytes.require_size(info.size);
            const auto* first = static_cast<const std::byte*>(bytes.value);
            std::get<ValueArgument>(argument).assign(first, first + bytes.size);
            break;
        }
        case ArgumentKind::local:
            require(bytes.value == nullptr, CL_INVALID_ARG_VALUE, "arg_value must be NULL for local memory");
            require(bytes.size > 0, CL_INVALID_ARG_SIZE, "arg_size is 0");
            argument = LocalArgument{bytes.size};
            break;
        case ArgumentKind::buffer: {
            void* handle = bytes.read_handle();
            argument = handle == nullptr ? BufferArgument{}
                                         : bind_object<Buffer>(context, handle, binding).get_buffer_argument();
            break;
        }
        case ArgumentKind::image:
            argument = make_image_argument(bind_object<Image>(context, bytes.read_handle(), binding), info);
            break;
        case ArgumentKind::sampler:
            argument = bind_object<Sampler>(context, bytes.read_handle(), binding).state;
            break;
    }
}

void set_kernel_argument(Kernel& kernel, cl_uint index, std::size_t size, const void* value) {
    const ArgumentInfo& info = get_argument(kernel, index);
    if (kernel.arguments.use_count() > 1) {
        kernel.arguments = std::make_shared<std::vector<Argument>>(*kernel.arguments);
    }
    // A failure leaves the argument unset, so that a launch cannot use its previous value.
    Kernel::Binding& binding = kernel.bindings[index] = {};
    try {
        assign_argument(*kernel.context, info, {size, value}, (*kernel.arguments)[index], binding);
    } catch (const ApiError& error) {
        throw_kernel_error(
            error.code,
            format_text("argument {} ({}) of kernel {}: {}", index, info.name, kernel.info.name, error.what()),
            {kernel.program->binary.get(), kernel.index, info.name});
    }
    binding.is_set = true;
}

void get_kernel_info(Kernel& kernel, cl_kernel_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_KERNEL_FUNCTION_NAME: output.set_string(kernel.info.name); break;
        case CL_KERNEL_NUM_ARGS: output.set<cl_uint>(kernel.info.arguments.size()); break;
        case CL_KERNEL_REFERENCE_COUNT: output.set<cl_uint>(kernel.get_reference_count()); break;
        case CL_KERNEL_CONTEXT: output.set<cl_context>(get_handle(kernel.context)); break;
        case CL_KERNEL_PROGRAM: output.set<cl_program>(get_handle(kernel.program)); break;
        case CL_KERNEL_ATTRIBUTES: output.set_string(kernel.info.attributes); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

cl_kernel_arg_type_qualifier get_type_qualifiers(const ArgumentInfo& info) {
    const auto select = [&](std::string_view qualifier, cl_kernel_arg_type_qualifier flag) {
        return info.type_qualifiers.contains(qualifier) ? flag : 0;
    };
    return select("const", CL_KERNEL_ARG_TYPE_CONST) | select("restrict", CL_KERNEL_ARG_TYPE_RESTRICT) |
           select("volatile", CL_KERNEL_ARG_TYPE_VOLATILE);
}

void get_argument_info(Kernel& kernel, cl_uint index, cl_kernel_arg_info name, InfoOutput output) {
    static constexpr std::array<cl_uint, 4> spaces{CL_KERNEL_ARG_ADDRESS_PRIVATE, CL_KERNEL_ARG_ADDRESS_GLOBAL,
                                                   CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_LOCAL};
    static constexpr std::array<cl_uint, 4> accesses{CL_KERNEL_ARG_ACCESS_NONE, CL_KERNEL_ARG_ACCESS_READ_ONLY,
                                                     CL_KERNEL_ARG_ACCESS_WRITE_ONLY, CL_KERNEL_ARG_ACCESS_READ_WRITE};
    const ArgumentInfo& info = get_argument(kernel, index);
    require(kernel.program->has_argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
            "the program was not built from source with -cl-kernel-arg-info");
    // clang-format off
    switch (name) {
        case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
            output.set<cl_uint>(spaces.at(std::to_underlying(info.address_space))); break;
        case CL_KERNEL_ARG_ACCESS_QUALIFIER:
            output.set<cl_uint>(accesses.at(std::to_underlying(info.image_access))); break;
        case CL_KERNEL_ARG_TYPE_NAME: output.set_string(info.type_name); break;
        case CL_KERNEL_ARG_TYPE_QUALIFIER: output.set<cl_kernel_arg_type_qualifier>(get_type_qualifiers(info)); break;
        case CL_KERNEL_ARG_NAME: output.set_string(info.name); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

/// The device may be NULL, since a kernel has only one.
void validate_optional_device(const Kernel& kernel, cl_device_id device) {
    if (device != nullptr) {
        kernel.context->validate_device(device);
    }
}

void require_extension(const Kernel& kernel, std::string_view extension, cl_uint name) {
    if (!kernel.context->device.profile.has_extension(extension)) {
        throw_unknown_query(name);
    }
}

void get_work_group_info(Kernel& kernel, cl_device_id device, cl_kernel_work_group_info name, InfoOutput output) {
    validate_optional_device(kernel, device);
    // clang-format off
    switch (name) {
        case CL_KERNEL_WORK_GROUP_SIZE:
            output.set<std::size_t>(kernel.context->get_limits().max_work_group_size); break;
        case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: output.set_array(kernel.info.required_work_group_size); break;
        case CL_KERNEL_LOCAL_MEM_SIZE: output.set<cl_ulong>(kernel.get_local_memory_size()); break;
        case CL_KERNEL_PRIVATE_MEM_SIZE: output.set<cl_ulong>(kernel.info.private_memory_size); break;
        case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: output.set<std::size_t>(kernel.get_sub_group_size()); break;
        case CL_KERNEL_SPILL_MEM_SIZE_INTEL:
            require_extension(kernel, "cl_intel_required_subgroup_size", name);
            output.set<cl_ulong>(0); break;
        case kernel_wave_size_qcom:
            require_extension(kernel, "cl_qcom_reqd_sub_group_size", name);
            output.set<std::size_t>(kernel.get_sub_group_size()); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

std::span<const std::size_t> read_size_list(const void* sizes, std::size_t byte_count, std::size_t max_count) {
    require_non_null(sizes, "input_value");
    const std::size_t count = byte_count / sizeof(std::size_t);
    require(byte_count % sizeof(std::size_t) == 0 && count >= 1 && count <= max_count, CL_INVALID_VALUE,
            "input_value_size {} is not the size of 1 to {} size_t values", byte_count, max_count);
    return {static_cast<const std::size_t*>(sizes), count};
}

void get_local_size_for_count(const Kernel& kernel, std::size_t sub_group_count, const InfoOutput& output) {
    const DeviceLimits& limits = kernel.context->get_limits();
    const std::size_t size = multiply_saturating(sub_group_count, kernel.get_sub_group_size());
    const bool is_possible = size > 0 && size <= std::min(limits.max_work_group_size, limits.max_work_item_sizes[0]);
    const Size3 local_size = is_possible ? Size3{size, 1, 1} : Size3{};
    // The capacity of the output selects the number of dimensions.
    const std::size_t dimension_count = output.capacity == 0 ? 3 : output.capacity / sizeof(std::size_t);
    output.set_array(std::span(local_size).first(std::clamp<std::size_t>(dimension_count, 1, 3)));
}

void get_sub_group_info(Kernel& kernel, cl_device_id device, cl_kernel_sub_group_info name, std::size_t input_size,
                        const void* input, InfoOutput output) {
    validate_optional_device(kernel, device);
    const std::size_t size = kernel.get_sub_group_size();
    const auto count_sub_groups = [&](std::size_t item_count) { return add_saturating(item_count, size - 1) / size; };
    switch (name) {
        case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
            read_size_list(input, input_size, 3);
            output.set<std::size_t>(size);
            break;
        case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE:
            output.set<std::size_t>(count_sub_groups(
                std::ranges::fold_left(read_size_list(input, input_size, 3), 1UZ, multiply_saturating)));
            break;
        case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT:
            get_local_size_for_count(kernel, read_size_list(input, input_size, 1)[0], output);
            break;
        case CL_KERNEL_MAX_NUM_SUB_GROUPS:
            output.set<std::size_t>(count_sub_groups(kernel.context->get_limits().max_work_group_size));
            break;
        case CL_KERNEL_COMPILE_NUM_SUB_GROUPS:
            output.set<std::size_t>(0);
            break;
        case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL:
            require_extension(kernel, "cl_intel_required_subgroup_size", name);
            output.set<std::size_t>(kernel.info.required_sub_group_size);
            break;
        default:
            throw_unknown_query(name);
    }
}

}  // namespace

Kernel::Kernel(ProgramObject& owner, std::size_t kernel_index)
    : ContextObject(*owner.context),
      program(share_object(owner)),
      index(kernel_index),
      info(owner.get_executable_kernels()[kernel_index]),
      arguments(std::make_shared<std::vector<Argument>>(info.arguments.size())),
      bindings(info.arguments.size()) {
    ++program->kernel_object_count;
}

Kernel::~Kernel() { --program->kernel_object_count; }

std::uint32_t Kernel::get_sub_group_size() const {
    // A device without Intel's extension ignores a size that it lacks, as it would any unknown attribute.
    return std::ranges::binary_search(context->device.profile.sub_group_sizes, info.required_sub_group_size)
               ? info.required_sub_group_size
               : context->sub_group_size;
}

std::size_t Kernel::get_local_memory_size() const {
    std::size_t size = info.local_memory_size;
    for (const Argument& argument : *arguments) {
        if (const auto* local = std::get_if<LocalArgument>(&argument)) {
            size = add_saturating(size, local->size);
        }
    }
    return size;
}

void add_kernel_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateKernel, create_kernel);
    CLVET_DISPATCH(clCreateKernelsInProgram, create_all_kernels);
    CLVET_DISPATCH(clCloneKernel, clone_kernel);
    CLVET_DISPATCH(clRetainKernel, retain_object<Kernel>);
    CLVET_DISPATCH(clReleaseKernel, release_object<Kernel>);
    CLVET_DISPATCH(clSetKernelArg, set_kernel_argument);
    CLVET_DISPATCH(clGetKernelInfo, get_kernel_info);
    CLVET_DISPATCH(clGetKernelArgInfo, get_argument_info);
    CLVET_DISPATCH(clGetKernelWorkGroupInfo, get_work_group_info);
    CLVET_DISPATCH(clGetKernelSubGroupInfo, get_sub_group_info);
    CLVET_DISPATCH(clGetKernelSubGroupInfoKHR, get_sub_group_info);
}

}  // namespace clvet::simulator::api
