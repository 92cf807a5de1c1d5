#include "harness/simulator/api/queue.hpp"

#include <CL/cl_ext.h>

#include <bit>

#include "harness/support/text.hpp"

namespace clvet::simulator::api {
namespace {

constexpr cl_command_queue_properties host_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

cl_command_queue create_queue(Context& context, cl_device_id device, cl_command_queue_properties properties) {
    context.validate_device(device);
    validate_flags(properties, host_queue_properties, "properties");
    const auto queue = std::make_shared<Queue>(context);
    queue->properties = properties;
    return publish_object(queue);
}

bool is_supported_hint(const Profile& profile, cl_queue_properties name, cl_queue_properties value) {
    return ((name == CL_QUEUE_PRIORITY_KHR && profile.has_extension("cl_khr_priority_hints")) ||
            (name == CL_QUEUE_THROTTLE_KHR && profile.has_extension("cl_khr_throttle_hints"))) &&
           std::has_single_bit(value) && value <= CL_QUEUE_PRIORITY_LOW_KHR;
}

cl_command_queue create_queue_with_properties(Context& context, cl_device_id device, const cl_queue_properties* list) {
    context.validate_device(device);
    const auto queue = std::make_shared<Queue>(context);
    bool has_size = false;
    queue->property_list = read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
        if (name == CL_QUEUE_PROPERTIES) {
            queue->properties = value;
        } else if (name == CL_QUEUE_SIZE) {
            has_size = true;
        } else {
            require(is_supported_hint(context.device.profile, name, value), CL_INVALID_VALUE,
                    "property {:#x} with value {:#x} is not supported", name, value);
        }
    });
    constexpr cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    if ((queue->properties & on_device) == on_device) {
        validate_flags(queue->properties, host_queue_properties | on_device | CL_QUEUE_ON_DEVICE_DEFAULT,
                       "CL_QUEUE_PROPERTIES");
        throw_error(CL_INVALID_QUEUE_PROPERTIES, "on-device queues are not supported");
    }
    validate_flags(queue->properties, host_queue_properties, "CL_QUEUE_PROPERTIES");
    require(!has_size, CL_INVALID_VALUE, "CL_QUEUE_SIZE requires CL_QUEUE_ON_DEVICE");
    return publish_object(queue);
}

void get_queue_info(Queue& queue, cl_command_queue_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_QUEUE_CONTEXT: output.set<cl_context>(get_handle(queue.context)); break;
        case CL_QUEUE_DEVICE: output.set<cl_device_id>(get_handle(queue.context->device)); break;
        case CL_QUEUE_REFERENCE_COUNT: output.set<cl_uint>(queue.get_reference_count()); break;
        case CL_QUEUE_PROPERTIES: output.set<cl_command_queue_properties>(queue.properties); break;
        case CL_QUEUE_PROPERTIES_ARRAY: output.set_array(queue.property_list); break;
        case CL_QUEUE_DEVICE_DEFAULT: output.set<cl_command_queue>(nullptr); break;
        case CL_QUEUE_SIZE: throw_error(CL_INVALID_COMMAND_QUEUE, "CL_QUEUE_SIZE requires an on-device queue");
        default: throw_unknown_query(name);
    }
    // clang-format on
}

/// Commands never wait for a flush.
void flush_queue(Queue& /*queue*/) {}

void finish_queue(Queue& queue) {
    // Another thread may release the queue during the wait.
    const std::shared_ptr<Queue> reference = share_object(queue);
    enqueue_command({queue, CL_COMMAND_MARKER, {}, true}, [] {});
    const cl_int error = std::exchange(queue.deferred_error, CL_SUCCESS);
    if (error != CL_SUCCESS) {
        throw SimulatorError(format_text("a command of the queue failed with {}", get_error_name(error)));
    }
}

void set_queue_property(Queue& queue, cl_command_queue_properties properties, cl_bool is_enabled,
                        cl_command_queue_properties* old_properties) {
    validate_flags(properties, host_queue_properties, "properties");
    if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
        finish_queue(queue);
    }
    if (old_properties != nullptr) {
        *old_properties = queue.properties;
    }
    queue.properties = is_enabled ? queue.properties | properties : queue.properties & ~properties;
}

template <cl_command_type Type>
void enqueue_synchronisation(Queue& queue, EventArguments events) {
    enqueue_command({queue, Type, events}, [] {});
}

void enqueue_marker(Queue& queue, cl_event* event) {
    require_non_null(static_cast<const void*>(event), "event");
    enqueue_synchronisation<CL_COMMAND_MARKER>(queue, {0, nullptr, event});
}

void enqueue_barrier(Queue& queue) { enqueue_synchronisation<CL_COMMAND_BARRIER>(queue, {}); }

void enqueue_wait_for_events(Queue& queue, cl_uint event_count, const cl_event* events) {
    require(events != nullptr && event_count > 0, CL_INVALID_VALUE, "event_list is NULL or num_events is 0");
    resolve_events({events, event_count}, *queue.context, CL_INVALID_EVENT);
    enqueue_synchronisation<CL_COMMAND_BARRIER>(queue, {event_count, events, nullptr});
}

}  // namespace

void add_queue_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateCommandQueue, create_queue);
    CLVET_DISPATCH(clCreateCommandQueueWithProperties, create_queue_with_properties);
    CLVET_DISPATCH(clRetainCommandQueue, retain_object<Queue>);
    CLVET_DISPATCH(clReleaseCommandQueue, release_object<Queue>);
    CLVET_DISPATCH(clGetCommandQueueInfo, get_queue_info);
    CLVET_DISPATCH(clSetCommandQueueProperty, set_queue_property);
    CLVET_DISPATCH(clFlush, flush_queue);
    CLVET_DISPATCH(clFinish, finish_queue);
    CLVET_DISPATCH(clEnqueueMarkerWithWaitList, enqueue_synchronisation<CL_COMMAND_MARKER>);
    CLVET_DISPATCH(clEnqueueBarrierWithWaitList, enqueue_synchronisation<CL_COMMAND_BARRIER>);
    CLVET_DISPATCH(clEnqueueMarker, enqueue_marker);
    CLVET_DISPATCH(clEnqueueBarrier, enqueue_barrier);
    CLVET_DISPATCH(clEnqueueWaitForEvents, enqueue_wait_for_events);
}

}  // namespace clvet::simulator::api
