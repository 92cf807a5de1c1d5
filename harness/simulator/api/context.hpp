#pragma once

#include <memory>
#include <vector>

#include "harness/simulator/api/device.hpp"

namespace clvet::simulator::api {

/// A context has exactly one device.
struct Context final : Object {
    using Handle = cl_context;
    static constexpr std::string_view type_name = "context";
    static constexpr cl_int invalid_handle_error = CL_INVALID_CONTEXT;

    Context(Device& device, std::vector<cl_context_properties> properties)
        : device(device), properties(std::move(properties)) {}

    [[nodiscard]] const DeviceLimits& get_limits() const { return device.profile.limits; }
    /// Requires `handle` to be the context's device.
    void validate_device(cl_device_id handle) const;
    void validate_device_list(cl_uint device_count, const cl_device_id* devices) const;

    Device& device;
    std::vector<cl_context_properties> properties;
    bool are_checks_enabled = true;
    bool is_execution_enabled = true;
    cl_uint sub_group_size = device.profile.default_sub_group_size;
};

/// An object that belongs to a context.
struct ContextObject : Object {
    explicit ContextObject(Context& owner) : context(share_object(owner)) {}

    std::shared_ptr<Context> context;
};

template <class Type>
void require_context(const Type& object, const Context& context) {
    require(object.context.get() == &context, CL_INVALID_CONTEXT, "the {} belongs to another context", Type::type_name);
}

template <class Callback>
void validate_callback(Callback callback, const void* user_data) {
    require(callback != nullptr || user_data == nullptr, CL_INVALID_VALUE, "pfn_notify is NULL, but user_data is not");
}

}  // namespace clvet::simulator::api
