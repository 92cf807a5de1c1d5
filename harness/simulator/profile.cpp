#include "harness/simulator/profile.hpp"

#include <CL/cl_ext.h>
#include <toml++/toml.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <span>

#include "embedded/adreno.hpp"
#include "embedded/generic.hpp"
#include "embedded/intel.hpp"
#include "embedded/mali.hpp"
#include "harness/simulator/extension.hpp"
#include "harness/support/text.hpp"

namespace clvet::simulator {
namespace {

template <class Value>
using KeyEntry = std::pair<std::string_view, Value>;

constexpr auto built_in_profiles = std::to_array<KeyEntry<std::string_view>>({
    {"generic", embedded::generic},
    {"adreno", embedded::adreno},
    {"mali", embedded::mali},
    {"intel", embedded::intel},
});

constexpr auto string_keys = std::to_array<KeyEntry<std::string Profile::*>>({
    {"device_name", &Profile::device_name},
    {"vendor", &Profile::vendor},
    {"device_version", &Profile::device_version},
    {"driver_version", &Profile::driver_version},
    {"opencl_c_version", &Profile::opencl_c_version},
});

constexpr auto list_keys = std::to_array<KeyEntry<std::vector<std::string> Profile::*>>({
    {"extensions", &Profile::extensions},
    {"opencl_c_features", &Profile::opencl_c_features},
});

constexpr auto boolean_keys = std::to_array<KeyEntry<bool Profile::*>>({
    {"lock_step", &Profile::lock_step},
    {"fp16_subnormals", &Profile::fp16_subnormals},
    {"fp32_subnormals", &Profile::fp32_subnormals},
});

// clang-format off
#define LIMIT(name) {#name, &DeviceLimits::name}
constexpr auto limit_keys = std::to_array<KeyEntry<std::size_t DeviceLimits::*>>({
    LIMIT(max_work_group_size), LIMIT(global_mem_size), LIMIT(max_mem_alloc_size), LIMIT(local_mem_size),
    LIMIT(max_constant_buffer_size), LIMIT(max_constant_args), LIMIT(max_parameter_size),
    LIMIT(max_global_variable_size), LIMIT(printf_buffer_size), LIMIT(buffer_alignment), LIMIT(max_samplers),
    LIMIT(max_read_image_args), LIMIT(max_write_image_args), LIMIT(max_read_write_image_args),
    LIMIT(image2d_max_width), LIMIT(image2d_max_height), LIMIT(image3d_max_width), LIMIT(image3d_max_height),
    LIMIT(image3d_max_depth), LIMIT(image_max_buffer_size), LIMIT(image_max_array_size),
    LIMIT(image_pitch_alignment), LIMIT(image_base_address_alignment),
});
#undef LIMIT

struct Query {
    cl_device_info name;
    std::size_t size;
};

#define QUERY(name, type) {#name, {name, sizeof(type)}}
#define WIDTHS(type) QUERY(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##type, cl_uint), \
                     QUERY(CL_DEVICE_NATIVE_VECTOR_WIDTH_##type, cl_uint)
constexpr auto query_keys = std::to_array<KeyEntry<Query>>({
    QUERY(CL_DEVICE_VENDOR_ID, cl_uint), QUERY(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint),
    QUERY(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint), QUERY(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong),
    QUERY(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint), QUERY(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type),
    QUERY(CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool), QUERY(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, std::size_t),
    WIDTHS(CHAR), WIDTHS(SHORT), WIDTHS(INT), WIDTHS(LONG), WIDTHS(HALF), WIDTHS(FLOAT), WIDTHS(DOUBLE),
    QUERY(CL_DEVICE_IP_VERSION_INTEL, cl_version), QUERY(CL_DEVICE_ID_INTEL, cl_uint),
    QUERY(CL_DEVICE_NUM_SLICES_INTEL, cl_uint), QUERY(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL, cl_uint),
    QUERY(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL, cl_uint), QUERY(CL_DEVICE_NUM_THREADS_PER_EU_INTEL, cl_uint),
    QUERY(CL_DEVICE_FEATURE_CAPABILITIES_INTEL, cl_bitfield),
});
#undef WIDTHS
#undef QUERY
// clang-format on

constexpr std::size_t min_sub_group_size = 4;
constexpr std::size_t max_sub_group_size = 128;

template <class Value, std::size_t Size>
const Value* find_entry(const std::array<KeyEntry<Value>, Size>& entries, std::string_view key) {
    const auto entry = std::ranges::find(entries, key, &KeyEntry<Value>::first);
    return entry == entries.end() ? nullptr : &entry->second;
}

template <class Range>
std::string join_with_commas(const Range& values) {
    std::string text;
    for (const auto& value : values) {
        text += format_text("{}{}", text.empty() ? "" : ", ", value);
    }
    return text;
}

[[noreturn]] void throw_at(const toml::source_region& source, std::string_view message) {
    throw ProfileError(format_text("{}:{}: {}", source.path ? *source.path : "", source.begin.line, message));
}

/// A value of the file, with the dotted key that error messages name.
struct Field {
    const toml::node& node;
    std::string key;

    void check(bool condition, std::string_view message) const {
        if (!condition) {
            throw_at(node.source(), format_text("key '{}' {}", key, message));
        }
    }

    template <class Value>
    [[nodiscard]] const auto& get(std::string_view type_name) const {
        check(node.is<Value>(), format_text("must be {}", type_name));
        return *node.as<Value>();
    }

    [[nodiscard]] std::string get_string() const { return *get<std::string>("a string"); }
    [[nodiscard]] bool get_boolean() const { return *get<bool>("true or false"); }

    [[nodiscard]] std::size_t get_size(std::int64_t minimum = 1) const {
        const std::int64_t value = *get<std::int64_t>("an integer");
        check(value >= minimum, format_text("must be at least {}, but is {}", minimum, value));
        return static_cast<std::size_t>(value);
    }

    [[nodiscard]] std::vector<Field> get_elements() const {
        std::vector<Field> elements;
        for (const toml::node& element : get<toml::array>("an array")) {
            elements.push_back({element, format_text("{}[{}]", key, elements.size())});
        }
        return elements;
    }

    template <class Visitor>
    void visit_members(const Visitor& visitor) const {
        for (const auto& [name, value] : get<toml::table>("a table")) {
            visitor(name.str(), Field{value, format_text("{}{}{}", key, key.empty() ? "" : ".", name.str())});
        }
    }
};

void read_limit(std::string_view key, const Field& field, DeviceLimits& limits) {
    if (key == "max_work_item_sizes") {
        const std::vector<Field> sizes = field.get_elements();
        field.check(sizes.size() == limits.max_work_item_sizes.size(), "must have 3 elements");
        std::ranges::transform(sizes, limits.max_work_item_sizes.begin(),
                               [](const Field& size) { return size.get_size(); });
        return;
    }
    const auto* member = find_entry(limit_keys, key);
    field.check(member != nullptr, "is unknown");
    const std::size_t value = field.get_size(key == "buffer_alignment" ? sizeof(cl_long16) : 1);
    field.check(!key.ends_with("alignment") || std::has_single_bit(value), "must be a power of two");
    limits.*(*member) = value;
}

void read_query(std::string_view key, const Field& field, Profile& profile) {
    const Query* query = find_entry(query_keys, key);
    field.check(query != nullptr, "is unknown");
    const std::uint64_t value = field.get_size(0);
    field.check(std::cmp_less_equal(std::bit_width(value), query->size * 8),
                format_text("must fit in {} bytes", query->size));
    static_assert(std::endian::native == std::endian::little);
    const auto bytes = std::as_bytes(std::span(&value, 1)).first(query->size);
    profile.queries[query->name].assign(bytes.begin(), bytes.end());
}

std::uint32_t read_sub_group_size(const Field& field) {
    const std::size_t size = field.get_size();
    field.check(std::has_single_bit(size) && size >= min_sub_group_size && size <= max_sub_group_size,
                format_text("must be a power of two from {} to {}", min_sub_group_size, max_sub_group_size));
    return static_cast<std::uint32_t>(size);
}

std::vector<std::string> read_names(const Field& field) {
    std::vector<std::string> names;
    for (const Field& element : field.get_elements()) {
        const std::string& name = names.emplace_back(element.get_string());
        const bool is_identifier = std::ranges::all_of(
            name, [](unsigned char character) { return character == '_' || std::isalnum(character); });
        element.check(is_identifier && !name.empty() && name.size() < CL_NAME_VERSION_MAX_NAME_SIZE,
                      format_text("must be an identifier shorter than {} characters", CL_NAME_VERSION_MAX_NAME_SIZE));
    }
    return names;
}

void read_member(std::string_view key, const Field& field, Profile& profile) {
    if (const auto* text = find_entry(string_keys, key)) {
        profile.*(*text) = field.get_string();
    } else if (const auto* list = find_entry(list_keys, key)) {
        profile.*(*list) = read_names(field);
    } else if (const auto* flag = find_entry(boolean_keys, key)) {
        profile.*(*flag) = field.get_boolean();
    } else if (key == "limits") {
        field.visit_members([&](auto name, const Field& value) { read_limit(name, value, profile.limits); });
    } else if (key == "queries") {
        field.visit_members([&](auto name, const Field& value) { read_query(name, value, profile); });
    } else if (key == "sub_group_sizes") {
        profile.sub_group_sizes.clear();
        for (const Field& element : field.get_elements()) {
            const std::uint32_t size = read_sub_group_size(element);
            field.check(profile.sub_group_sizes.empty() || profile.sub_group_sizes.back() < size, "must be ascending");
            profile.sub_group_sizes.push_back(size);
        }
        field.check(!profile.sub_group_sizes.empty(), "must not be empty");
    } else if (key == "default_sub_group_size") {
        profile.default_sub_group_size = read_sub_group_size(field);
    } else {
        field.check(key == "base", "is unknown");
    }
}

std::string list_built_in_profiles() { return join_with_commas(built_in_profiles | std::views::keys); }

bool has_default_sub_group_size(const Profile& profile) {
    return std::ranges::binary_search(profile.sub_group_sizes, profile.default_sub_group_size);
}

Profile load_base_profile(const toml::table& table) {
    if (!table.contains("base")) {
        return load_profile("generic");
    }
    const Field base{table.at("base"), "base"};
    base.check(find_entry(built_in_profiles, base.get_string()) != nullptr,
               format_text("must be one of {}", list_built_in_profiles()));
    return load_profile(base.get_string());
}

Profile read_profile(const toml::table& table, Profile profile) {
    Field{table, ""}.visit_members([&](auto key, const Field& field) { read_member(key, field, profile); });
    // OpenCL C 3.0 requires the extension and the feature to agree.
    std::erase(profile.opencl_c_features, "__opencl_c_fp64");
    if (profile.has_extension("cl_khr_fp64")) {
        profile.opencl_c_features.emplace_back("__opencl_c_fp64");
    }
    if (!has_default_sub_group_size(profile)) {
        const toml::node* size = table.get("default_sub_group_size");
        throw_at((size != nullptr ? *size : table.at("sub_group_sizes")).source(),
                 format_text("key 'default_sub_group_size' is {}, but 'sub_group_sizes' lists {}",
                             profile.default_sub_group_size, join_with_commas(profile.sub_group_sizes)));
    }
    return profile;
}

std::string_view get_environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

}  // namespace

bool Profile::has_extension(std::string_view extension) const { return std::ranges::count(extensions, extension) != 0; }

bool Profile::has_feature(std::string_view feature) const {
    return std::ranges::count(opencl_c_features, feature) != 0;
}

Profile load_profile(std::string_view name_or_path) {
    const std::string_view* text = find_entry(built_in_profiles, name_or_path);
    if (text == nullptr && !name_or_path.ends_with(".toml")) {
        throw ProfileError(format_text("unknown profile '{}': expected one of {}, or the path of a .toml file",
                                       name_or_path, list_built_in_profiles()));
    }
    std::error_code error;
    if (text == nullptr && !std::filesystem::is_regular_file(name_or_path, error)) {
        throw ProfileError(format_text("{}: {}", name_or_path, error ? error.message() : "not a regular file"));
    }
    try {
        const toml::table table = text != nullptr ? toml::parse(*text, name_or_path) : toml::parse_file(name_or_path);
        Profile profile = read_profile(table, name_or_path == "generic" ? Profile{} : load_base_profile(table));
        profile.name = std::filesystem::path(name_or_path).stem();
        return profile;
    } catch (const toml::parse_error& parse_error) {
        throw_at(parse_error.source(), parse_error.description());
    }
}

Profile load_profile_from_environment() {
    const std::string_view name = get_environment_variable(profile_variable);
    Profile profile = load_profile(name.empty() ? "generic" : name);
    if (const std::string_view size = get_environment_variable(sub_group_size_variable); !size.empty()) {
        const auto [end, error] = std::from_chars(size.begin(), size.end(), profile.default_sub_group_size);
        if (error != std::errc{} || end != size.end() || !has_default_sub_group_size(profile)) {
            throw ProfileError(format_text("{} is '{}', but the sub-group sizes of profile '{}' are {}",
                                           sub_group_size_variable, size, profile.name,
                                           join_with_commas(profile.sub_group_sizes)));
        }
    }
    return profile;
}

}  // namespace clvet::simulator
