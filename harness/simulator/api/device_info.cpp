// The values of clGetPlatformInfo and clGetDeviceInfo.
#include <CL/cl_ext.h>

#include "harness/simulator/api/device.hpp"

namespace clvet::simulator::api {
namespace {

constexpr cl_version opencl_version = CL_MAKE_VERSION(3, 0, 0);
constexpr cl_version first_version = CL_MAKE_VERSION(1, 0, 0);

cl_name_version make_name_version(std::string_view name, cl_version version) {
    cl_name_version entry{version, {}};
    name.copy(std::data(entry.name), CL_NAME_VERSION_MAX_NAME_SIZE - 1);
    return entry;
}

std::vector<cl_name_version> list_extensions(const Profile& profile) {
    std::vector entries{make_name_version("cl_khr_icd", first_version),
                        make_name_version(extension_name, first_version)};
    for (const std::string& name : profile.extensions) {
        entries.push_back(
            make_name_version(name, name == "cl_khr_integer_dot_product" ? CL_MAKE_VERSION(2, 0, 0) : first_version));
    }
    return entries;
}

std::string join_extensions(const Profile& profile) {
    std::string text;
    for (const cl_name_version& entry : list_extensions(profile)) {
        text.append(text.empty() ? "" : " ").append(std::data(entry.name));
    }
    return text;
}

std::vector<cl_name_version> list_features(const Profile& profile) {
    std::vector<cl_name_version> entries;
    entries.reserve(profile.opencl_c_features.size());
    for (const std::string& name : profile.opencl_c_features) {
        entries.push_back(make_name_version(name, opencl_version));
    }
    return entries;
}

/// A device may list OpenCL C 2.0 only if it has pipes and device-side enqueue. -cl-std=CL2.0 works nevertheless.
std::array<cl_name_version, 4> list_language_versions() {
    return {make_name_version("OpenCL C", first_version), make_name_version("OpenCL C", CL_MAKE_VERSION(1, 1, 0)),
            make_name_version("OpenCL C", CL_MAKE_VERSION(1, 2, 0)), make_name_version("OpenCL C", opencl_version)};
}

cl_device_fp_config get_fp_config(bool is_supported, bool has_subnormals) {
    constexpr cl_device_fp_config common =
        CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    return is_supported ? common | (has_subnormals ? CL_FP_DENORM : 0) : 0;
}

cl_device_atomic_capabilities get_atomic_capabilities(const Profile& profile) {
    const auto select = [&](std::string_view feature, cl_device_atomic_capabilities capability) {
        return profile.has_feature(feature) ? capability : 0;
    };
    return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
           select("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
           select("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
           select("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
           select("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

/// The extension without which a query is invalid; empty for a core query.
std::string_view get_required_extension(cl_device_info name) {
    switch (name) {
        case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
            return "cl_intel_required_subgroup_size";
        case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
            return "cl_khr_integer_dot_product";
        default:
            return "";
    }
}

/// The vector widths of a type that the device lacks are 0, whatever the profile inherits.
bool is_width_of_missing_type(const Profile& profile, cl_device_info name) {
    if (name == CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE || name == CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE) {
        return !profile.has_extension("cl_khr_fp64");
    }
    return (name == CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF || name == CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF) &&
           !profile.has_extension("cl_khr_fp16");
}

std::size_t zero_unless(bool condition, std::size_t value) { return condition ? value : 0; }

}  // namespace

void get_platform_info(Platform& platform, cl_platform_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_PLATFORM_PROFILE: output.set_string("FULL_PROFILE"); break;
        case CL_PLATFORM_VERSION: output.set_string("OpenCL 3.0 clvet " CLVET_VERSION); break;
        case CL_PLATFORM_NUMERIC_VERSION: output.set<cl_version>(opencl_version); break;
        case CL_PLATFORM_NAME: output.set_string(platform_name); break;
        case CL_PLATFORM_VENDOR: output.set_string("clvet"); break;
        case CL_PLATFORM_EXTENSIONS: output.set_string(join_extensions(platform.default_device.profile)); break;
        case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
            output.set_array(list_extensions(platform.default_device.profile)); break;
        case CL_PLATFORM_HOST_TIMER_RESOLUTION: output.set<cl_ulong>(1); break;
        case CL_PLATFORM_ICD_SUFFIX_KHR: output.set_string("CLVET"); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

void get_device_info(Device& device, cl_device_info name, InfoOutput output) {
    const Profile& profile = device.profile;
    const DeviceLimits& limits = profile.limits;
    const std::string_view extension = get_required_extension(name);
    require(extension.empty() || profile.has_extension(extension), CL_INVALID_VALUE, "param_name {:#x} requires {}",
            name, extension);
    if (is_width_of_missing_type(profile, name)) {
        output.set<cl_uint>(0);
        return;
    }
    if (const auto query = profile.queries.find(name); query != profile.queries.end()) {
        output.set_bytes(query->second);
        return;
    }
    const bool has_image_from_buffer = profile.has_extension("cl_khr_image2d_from_buffer");
    // clang-format off
    switch (name) {
        // Identity
        case CL_DEVICE_TYPE: output.set<cl_device_type>(CL_DEVICE_TYPE_GPU); break;
        case CL_DEVICE_PLATFORM: output.set<cl_platform_id>(get_handle(get_platform())); break;
        case CL_DEVICE_NAME: output.set_string(profile.device_name); break;
        case CL_DEVICE_VENDOR: output.set_string(profile.vendor); break;
        case CL_DEVICE_VERSION: output.set_string(profile.device_version); break;
        case CL_DRIVER_VERSION: output.set_string(profile.driver_version); break;
        case CL_DEVICE_NUMERIC_VERSION: output.set<cl_version>(opencl_version); break;
        case CL_DEVICE_PROFILE: output.set_string("FULL_PROFILE"); break;
        case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: output.set_string("v0000-01-01-00"); break;
        case CL_DEVICE_EXTENSIONS: output.set_string(join_extensions(profile)); break;
        case CL_DEVICE_EXTENSIONS_WITH_VERSION: output.set_array(list_extensions(profile)); break;
        case device_profile_name: output.set_string(profile.name); break;

        // OpenCL C
        case CL_DEVICE_OPENCL_C_VERSION: output.set_string(profile.opencl_c_version); break;
        case CL_DEVICE_OPENCL_C_ALL_VERSIONS: output.set_array(list_language_versions()); break;
        case CL_DEVICE_OPENCL_C_FEATURES: output.set_array(list_features(profile)); break;
        case CL_DEVICE_ADDRESS_BITS: output.set<cl_uint>(64); break;
        case CL_DEVICE_HALF_FP_CONFIG:
            output.set<cl_bitfield>(get_fp_config(profile.has_extension("cl_khr_fp16"), profile.fp16_subnormals));
            break;
        case CL_DEVICE_SINGLE_FP_CONFIG: output.set<cl_bitfield>(get_fp_config(true, profile.fp32_subnormals)); break;
        case CL_DEVICE_DOUBLE_FP_CONFIG:
            output.set<cl_bitfield>(get_fp_config(profile.has_extension("cl_khr_fp64"), true)); break;
        case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: output.set<cl_bitfield>(get_atomic_capabilities(profile)); break;
        case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
            output.set<cl_bitfield>(get_atomic_capabilities(profile) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                    CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM); break;
        case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
            output.set<cl_bool>(profile.has_feature("__opencl_c_generic_address_space")); break;
        case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
            output.set<cl_bool>(profile.has_feature("__opencl_c_work_group_collective_functions")); break;
        case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
            output.set<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
                                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR); break;
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
            output.set<cl_device_integer_dot_product_acceleration_properties_khr>({}); break;

        // Execution
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: output.set<cl_uint>(limits.max_work_item_sizes.size()); break;
        case CL_DEVICE_MAX_WORK_ITEM_SIZES: output.set_array(limits.max_work_item_sizes); break;
        case CL_DEVICE_MAX_WORK_GROUP_SIZE: output.set<std::size_t>(limits.max_work_group_size); break;
        case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: output.set<cl_bool>(CL_TRUE); break;
        case CL_DEVICE_MAX_NUM_SUB_GROUPS:
            output.set<cl_uint>(((limits.max_work_group_size - 1) / profile.sub_group_sizes.front()) + 1); break;
        case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
            output.set_array(std::vector<std::size_t>(profile.sub_group_sizes.begin(), profile.sub_group_sizes.end()));
            break;
        case device_sub_group_sizes: output.set_array(profile.sub_group_sizes); break;
        case device_default_sub_group_size: output.set<cl_uint>(profile.default_sub_group_size); break;
        case CL_DEVICE_EXECUTION_CAPABILITIES: output.set<cl_bitfield>(CL_EXEC_KERNEL); break;
        case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
            output.set<cl_bitfield>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE); break;
        case CL_DEVICE_PROFILING_TIMER_RESOLUTION: output.set<std::size_t>(1); break;
        case CL_DEVICE_MAX_PARAMETER_SIZE: output.set<std::size_t>(limits.max_parameter_size); break;
        case CL_DEVICE_PRINTF_BUFFER_SIZE: output.set<std::size_t>(limits.printf_buffer_size); break;
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_COMPILER_AVAILABLE:
        case CL_DEVICE_LINKER_AVAILABLE:
        case CL_DEVICE_ENDIAN_LITTLE:
        case CL_DEVICE_IMAGE_SUPPORT:
        case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
        case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
        case CL_DEVICE_REFERENCE_COUNT: output.set<cl_uint>(1); break;

        // Memory
        case CL_DEVICE_GLOBAL_MEM_SIZE: output.set<cl_ulong>(limits.global_mem_size); break;
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE: output.set<cl_ulong>(limits.max_mem_alloc_size); break;
        case CL_DEVICE_LOCAL_MEM_SIZE: output.set<cl_ulong>(limits.local_mem_size); break;
        case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: output.set<cl_ulong>(limits.max_constant_buffer_size); break;
        case CL_DEVICE_MAX_CONSTANT_ARGS: output.set<cl_uint>(limits.max_constant_args); break;
        case CL_DEVICE_MEM_BASE_ADDR_ALIGN: output.set<cl_uint>(limits.buffer_alignment * 8); break;
        case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: output.set<cl_uint>(sizeof(cl_long16)); break;
        case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: output.set<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE); break;
        case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
        case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
            output.set<std::size_t>(zero_unless(profile.has_feature("__opencl_c_program_scope_global_variables"),
                                                limits.max_global_variable_size)); break;

        // Images
        case CL_DEVICE_MAX_SAMPLERS: output.set<cl_uint>(limits.max_samplers); break;
        case CL_DEVICE_MAX_READ_IMAGE_ARGS: output.set<cl_uint>(limits.max_read_image_args); break;
        case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: output.set<cl_uint>(limits.max_write_image_args); break;
        case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
            output.set<cl_uint>(zero_unless(profile.has_feature("__opencl_c_read_write_images"),
                                            limits.max_read_write_image_args)); break;
        case CL_DEVICE_IMAGE2D_MAX_WIDTH: output.set<std::size_t>(limits.image2d_max_width); break;
        case CL_DEVICE_IMAGE2D_MAX_HEIGHT: output.set<std::size_t>(limits.image2d_max_height); break;
        case CL_DEVICE_IMAGE3D_MAX_WIDTH: output.set<std::size_t>(limits.image3d_max_width); break;
        case CL_DEVICE_IMAGE3D_MAX_HEIGHT: output.set<std::size_t>(limits.image3d_max_height); break;
        case CL_DEVICE_IMAGE3D_MAX_DEPTH: output.set<std::size_t>(limits.image3d_max_depth); break;
        case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: output.set<std::size_t>(limits.image_max_buffer_size); break;
        case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: output.set<std::size_t>(limits.image_max_array_size); break;
        case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
            output.set<cl_uint>(zero_unless(has_image_from_buffer, limits.image_pitch_alignment)); break;
        case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
            output.set<cl_uint>(zero_unless(has_image_from_buffer, limits.image_base_address_alignment)); break;

        // Unsupported features
        case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
        case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        case CL_DEVICE_PIPE_SUPPORT:
        case CL_DEVICE_MAX_PIPE_ARGS:
        case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
        case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
        case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
        case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
        case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
        case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
        case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
        case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
        case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: output.set<cl_uint>(0); break;
        case CL_DEVICE_SVM_CAPABILITIES:
        case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
        case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: output.set<cl_bitfield>(0); break;
        case CL_DEVICE_PARENT_DEVICE: output.set<cl_device_id>(nullptr); break;
        case CL_DEVICE_PARTITION_PROPERTIES:
        case CL_DEVICE_PARTITION_TYPE: output.set<cl_device_partition_property>(0); break;
        case CL_DEVICE_IL_VERSION:
        case CL_DEVICE_BUILT_IN_KERNELS: output.set_string(""); break;
        case CL_DEVICE_ILS_WITH_VERSION:
        case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: output.set_bytes({}); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace clvet::simulator::api
