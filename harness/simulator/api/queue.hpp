// Queues, events, and the execution of commands. The driver has no threads: a command runs in the call that enqueues
// it or, if it depends on a user event, in the call that completes that event.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "harness/simulator/api/context.hpp"

namespace clvet::simulator::api {

struct Queue final : ContextObject {
    using Handle = cl_command_queue;
    static constexpr std::string_view type_name = "command queue";
    static constexpr cl_int invalid_handle_error = CL_INVALID_COMMAND_QUEUE;

    using ContextObject::ContextObject;

    cl_command_queue_properties properties = 0;
    std::vector<cl_queue_properties> property_list;
    bool has_pending_command = false;
    bool is_blocked = false;             ///< A pending command precedes all later ones.
    cl_int deferred_error = CL_SUCCESS;  ///< Of a command that failed after its call had returned, for clFinish.
};

struct Event final : ContextObject {
    using Handle = cl_event;
    static constexpr std::string_view type_name = "event";
    static constexpr cl_int invalid_handle_error = CL_INVALID_EVENT;

    struct Callback {
        void(CL_CALLBACK* function)(cl_event, cl_int, void*);
        void* user_data;
        cl_int status;
    };

    /// A user event.
    explicit Event(Context& owner) : ContextObject(owner) {}
    Event(Queue& command_queue, cl_command_type command_type);

    [[nodiscard]] bool is_finished() const { return status <= CL_COMPLETE; }
    /// Also records the time, and defers the callbacks that are due.
    void set_status(cl_int new_status);
    void defer_due_callbacks();

    std::shared_ptr<Queue> queue;  ///< Null for a user event.
    cl_command_type type = CL_COMMAND_USER;
    cl_int status = CL_SUBMITTED;
    bool is_profiled = false;
    std::array<cl_ulong, CL_QUEUED + 1> timestamps{};  ///< By status.
    std::vector<Callback> callbacks;
};

using EventList = std::vector<std::shared_ptr<Event>>;

EventList resolve_events(std::span<const cl_event> handles, const Context& context, cl_int invalid_event_error);

/// Blocks until all events have finished. Fails the call if one has an error status.
void wait_for_events(const EventList& events);

/// What all clEnqueue... calls have in common.
struct Command {
    Queue& queue;
    cl_command_type type;
    EventArguments events;
    bool is_blocking = false;
};

/// Validates the wait list, and runs `work` as soon as the command's dependencies allow. `work` owns what it uses.
void enqueue_command(const Command& command, std::move_only_function<void()> work);

/// Runs the commands that a user event has unblocked.
void run_pending_commands();

}  // namespace clvet::simulator::api
