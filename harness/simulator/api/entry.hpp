// Turns a function that takes objects and throws into an OpenCL entry point.
#pragma once

#include <CL/cl_icd.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "harness/simulator/api/object.hpp"
#include "harness/simulator/api/records.hpp"

namespace clvet::simulator::api {

/// The last three parameters of a clGet...Info function.
struct InfoOutput {
    std::size_t capacity;
    void* value;
    std::size_t* size;

    void set_bytes(std::span<const std::byte> bytes) const;
    void set_string(std::string_view text) const;

    template <class Range>
    void set_array(const Range& values) const {
        set_bytes(std::as_bytes(std::span(values)));
    }

    /// `Type` is always given, since it is the type in the specification's table.
    template <class Type>
    void set(std::type_identity_t<Type> scalar) const {
        set_array(std::span(&scalar, 1));
    }
};

[[noreturn]] void throw_unknown_query(cl_uint name);

/// The last three parameters of a clEnqueue... function.
struct EventArguments {
    cl_uint wait_count;
    const cl_event* wait_list;
    cl_event* event;
};

/// The last three parameters of a function that returns a list, such as clGetDeviceIDs.
template <class Element>
struct ListOutput {
    cl_uint capacity;
    Element* elements;
    cl_uint* count;

    void validate() const {
        require(elements == nullptr || capacity > 0, CL_INVALID_VALUE, "num_entries is 0, but the list is not NULL");
    }

    void set(std::span<const Element> values) const {
        if (elements != nullptr) {
            std::copy_n(values.begin(), std::min<std::size_t>(capacity, values.size()), elements);
        }
        if (count != nullptr) {
            *count = static_cast<cl_uint>(values.size());
        }
    }
};

/// Copies a list of name-value pairs with its terminator, calling visitor(name, value) for each pair.
template <class Property, class Visitor>
std::vector<Property> read_properties(const Property* list, cl_int duplicate_error, const Visitor& visitor) {
    if (list == nullptr) {
        return {};
    }
    std::size_t size = 0;
    for (; list[size] != 0; size += 2) {
        for (std::size_t index = 0; index < size; index += 2) {
            require(list[index] != list[size], duplicate_error, "property {:#x} is given twice", list[size]);
        }
        visitor(list[size], list[size + 1]);
    }
    return {list, list + size + 1};
}

namespace detail {

template <class Parameter, std::size_t Index, class Arguments>
Parameter convert_argument(const Arguments& arguments) {
    using Type = std::remove_cvref_t<Parameter>;
    if constexpr (std::derived_from<Type, Object>) {
        return resolve_handle<Type>(std::get<Index>(arguments));
    } else if constexpr (std::is_class_v<Type>) {
        return {std::get<Index>(arguments), std::get<Index + 1>(arguments), std::get<Index + 2>(arguments)};
    } else {
        static_assert(std::same_as<Parameter, std::tuple_element_t<Index, Arguments>>);
        return std::get<Index>(arguments);
    }
}

template <class Result, class... Parameters, class Arguments, std::size_t... Indices>
Result invoke_converted(Result (*function)(Parameters...), [[maybe_unused]] const Arguments& arguments,
                        std::index_sequence<Indices...> /*indices*/) {
    // The braces validate handles from left to right.
    return std::apply(function, std::tuple<Parameters...>{convert_argument<Parameters, Indices>(arguments)...});
}

template <class Result, class... Arguments, class FunctionResult, class... Parameters>
Result call_entry(Result (* /*signature*/)(Arguments...), const char* name, FunctionResult (*function)(Parameters...),
                  const std::tuple<Arguments...>& arguments) {
    const ApiLock lock;
    cl_int code = CL_SUCCESS;
    [[maybe_unused]] void* handle = nullptr;
    try {
        if constexpr (std::is_void_v<FunctionResult>) {
            invoke_converted(function, arguments, std::index_sequence_for<Parameters...>{});
        } else {
            static_assert(std::same_as<FunctionResult, Result>);
            handle = invoke_converted(function, arguments, std::index_sequence_for<Parameters...>{});
        }
    } catch (const ApiError& error) {
        handle = error.handle;
        code = report_current_exception(name);
    } catch (const std::exception&) {
        code = report_current_exception(name);
    }
    if constexpr (std::same_as<Result, cl_int>) {
        return code;
    } else if constexpr (std::is_pointer_v<Result>) {
        const auto last_argument = std::get<sizeof...(Arguments) - 1>(arguments);
        if constexpr (std::same_as<decltype(last_argument), cl_int* const>) {
            if (last_argument != nullptr) {
                *last_argument = code;
            }
        }
        return static_cast<Result>(handle);
    }
}

}  // namespace detail

/// An entry point of function pointer type `Signature` that calls `function` under the API lock. Parameters match by
/// position. A reference to an object receives a validated handle; InfoOutput, EventArguments and ListOutput, which
/// come last, receive three arguments; arguments beyond the last parameter, such as errcode_ret, are not passed.
#define CLVET_ENTRY_POINT(Signature, name, function)                                                            \
    static_cast<Signature>([](auto... arguments) {                                                              \
        return detail::call_entry(std::type_identity_t<Signature>{}, name, function, std::tuple{arguments...}); \
    })

/// Sets a member of the dispatch table `table`.
#define CLVET_DISPATCH(name, function) table.name = CLVET_ENTRY_POINT(decltype(table.name), #name, function)

const cl_icd_dispatch& get_dispatch_table();

void add_buffer_command_entries(cl_icd_dispatch& table);
void add_context_entries(cl_icd_dispatch& table);
void add_device_entries(cl_icd_dispatch& table);
void add_event_entries(cl_icd_dispatch& table);
void add_image_entries(cl_icd_dispatch& table);
void add_image_command_entries(cl_icd_dispatch& table);
void add_kernel_entries(cl_icd_dispatch& table);
void add_launch_entries(cl_icd_dispatch& table);
void add_memory_entries(cl_icd_dispatch& table);
void add_program_entries(cl_icd_dispatch& table);
void add_queue_entries(cl_icd_dispatch& table);
void add_sampler_entries(cl_icd_dispatch& table);
void add_unsupported_entries(cl_icd_dispatch& table);

}  // namespace clvet::simulator::api
