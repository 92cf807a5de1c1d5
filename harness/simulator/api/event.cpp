#include "harness/simulator/api/queue.hpp"

namespace clvet::simulator::api {
namespace {

cl_event create_user_event(Context& context) { return publish_object(std::make_shared<Event>(context)); }

void set_user_event_status(Event& event, cl_int status) {
    require(event.type == CL_COMMAND_USER, CL_INVALID_EVENT, "the event is not a user event");
    require(status <= CL_COMPLETE, CL_INVALID_VALUE, "execution_status {} is neither CL_COMPLETE nor negative", status);
    require(!event.is_finished(), CL_INVALID_OPERATION, "the status of the event is already {}", event.status);
    event.set_status(status);
    run_pending_commands();
}

void wait_for_event_handles(cl_uint event_count, const cl_event* events) {
    require(events != nullptr && event_count > 0, CL_INVALID_VALUE, "event_list is NULL or num_events is 0");
    wait_for_events(resolve_events({events, event_count}, *resolve_handle<Event>(events[0]).context, CL_INVALID_EVENT));
}

void set_event_callback(Event& event, cl_int status, decltype(Event::Callback::function) callback, void* user_data) {
    require_non_null(callback, "pfn_notify");
    require(status == CL_SUBMITTED || status == CL_RUNNING || status == CL_COMPLETE, CL_INVALID_VALUE,
            "command_exec_callback_type {} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE", status);
    event.callbacks.push_back({callback, user_data, status});
    event.defer_due_callbacks();
}

void get_event_info(Event& event, cl_event_info name, InfoOutput output) {
    // clang-format off
    switch (name) {
        case CL_EVENT_COMMAND_QUEUE: output.set<cl_command_queue>(get_handle(event.queue)); break;
        case CL_EVENT_CONTEXT: output.set<cl_context>(get_handle(event.context)); break;
        case CL_EVENT_COMMAND_TYPE: output.set<cl_command_type>(event.type); break;
        case CL_EVENT_COMMAND_EXECUTION_STATUS: output.set<cl_int>(event.status); break;
        case CL_EVENT_REFERENCE_COUNT: output.set<cl_uint>(event.get_reference_count()); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

void get_profiling_info(Event& event, cl_profiling_info name, InfoOutput output) {
    require(event.is_profiled, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event is not of a queue with CL_QUEUE_PROFILING_ENABLE");
    require(event.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the status of the event is {}, not CL_COMPLETE", event.status);
    // clang-format off
    switch (name) {
        case CL_PROFILING_COMMAND_QUEUED: output.set<cl_ulong>(event.timestamps[CL_QUEUED]); break;
        case CL_PROFILING_COMMAND_SUBMIT: output.set<cl_ulong>(event.timestamps[CL_SUBMITTED]); break;
        case CL_PROFILING_COMMAND_START: output.set<cl_ulong>(event.timestamps[CL_RUNNING]); break;
        case CL_PROFILING_COMMAND_END:
        case CL_PROFILING_COMMAND_COMPLETE: output.set<cl_ulong>(event.timestamps[CL_COMPLETE]); break;
        default: throw_unknown_query(name);
    }
    // clang-format on
}

}  // namespace

Event::Event(Queue& command_queue, cl_command_type command_type)
    : ContextObject(*command_queue.context),
      queue(share_object(command_queue)),
      type(command_type),
      is_profiled((command_queue.properties & CL_QUEUE_PROFILING_ENABLE) != 0) {
    set_status(CL_QUEUED);
}

void Event::set_status(cl_int new_status) {
    status = new_status;
    if (is_profiled && status >= CL_COMPLETE) {
        timestamps.at(status) = get_timestamp();
    }
    defer_due_callbacks();
}

void Event::defer_due_callbacks() {
    const auto is_due = [this](const Callback& callback) { return status <= callback.status; };
    for (const Callback& callback : callbacks) {
        if (is_due(callback)) {
            const cl_int reported_status = status < CL_COMPLETE ? status : callback.status;
            defer_callback([callback, reported_status, event = share_object(*this)] {
                callback.function(get_handle(event), reported_status, callback.user_data);
            });
        }
    }
    std::erase_if(callbacks, is_due);
}

void add_event_entries(cl_icd_dispatch& table) {
    CLVET_DISPATCH(clCreateUserEvent, create_user_event);
    CLVET_DISPATCH(clSetUserEventStatus, set_user_event_status);
    CLVET_DISPATCH(clWaitForEvents, wait_for_event_handles);
    CLVET_DISPATCH(clSetEventCallback, set_event_callback);
    CLVET_DISPATCH(clRetainEvent, retain_object<Event>);
    CLVET_DISPATCH(clReleaseEvent, release_object<Event>);
    CLVET_DISPATCH(clGetEventInfo, get_event_info);
    CLVET_DISPATCH(clGetEventProfilingInfo, get_profiling_info);
}

}  // namespace clvet::simulator::api
