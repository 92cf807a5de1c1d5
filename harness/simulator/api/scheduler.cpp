// The order in which commands run.
#include <list>

#include "harness/simulator/api/queue.hpp"

namespace clvet::simulator::api {
namespace {

struct PendingCommand {
    std::shared_ptr<Event> event;
    EventList dependencies;
    std::move_only_function<void()> work;
};

/// Of all queues, in the order of enqueueing. A command depends only on earlier commands and on user events.
using PendingCommands = std::list<PendingCommand>;

bool has_failed(const std::shared_ptr<Event>& event) { return event->status < CL_COMPLETE; }

bool is_ready(const Queue& queue, cl_command_type type, const EventList& dependencies) {
    const bool waits_for_queue = (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER) && dependencies.empty();
    return !queue.is_blocked && !(waits_for_queue && queue.has_pending_command) &&
           std::ranges::all_of(dependencies, &Event::is_finished);
}

void mark_pending(Queue& queue, cl_command_type type) {
    queue.has_pending_command = true;
    queue.is_blocked |= type == CL_COMMAND_BARRIER || (queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
}

void run_command(PendingCommand& command) {
    if (std::ranges::any_of(command.dependencies, has_failed)) {
        command.event->set_status(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        return;
    }
    command.event->set_status(CL_SUBMITTED);
    command.event->set_status(CL_RUNNING);
    command.work();
    command.event->set_status(CL_COMPLETE);
}

}  // namespace

EventList resolve_events(std::span<const cl_event> handles, const Context& context, cl_int invalid_event_error) {
    EventList events;
    events.reserve(handles.size());
    for (cl_event handle : handles) {
        auto& event = resolve_handle<Event>(handle, invalid_event_error);
        require_context(event, context);
        events.push_back(share_object(event));
    }
    return events;
}

void wait_for_events(const EventList& events) {
    wait_until([&] { return std::ranges::all_of(events, &Event::is_finished); });
    for (const auto& event : events) {
        require(!has_failed(event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an awaited event has the status {}",
                event->status);
    }
}

void enqueue_command(const Command& command, std::move_only_function<void()> work) {
    Queue& queue = command.queue;
    const auto& [wait_count, wait_list, event_output] = command.events;
    validate_array(static_cast<const void*>(wait_list), wait_count, "event_wait_list", CL_INVALID_EVENT_WAIT_LIST);
    if (wait_count == 0 && event_output == nullptr && !queue.has_pending_command) {
        work();
        return;
    }
    const auto event = std::make_shared<Event>(queue, command.type);
    PendingCommand pending{event, resolve_events({wait_list, wait_count}, *queue.context, CL_INVALID_EVENT_WAIT_LIST),
                           std::move(work)};
    if (is_ready(queue, command.type, pending.dependencies)) {
        run_command(pending);
    } else {
        get_singleton<PendingCommands>().push_back(std::move(pending));
        mark_pending(queue, command.type);
    }
    if (command.is_blocking) {
        wait_for_events({event});
    }
    if (event_output != nullptr) {
        *event_output = publish_object(event);
    }
}

void run_pending_commands() {
    auto& commands = get_singleton<PendingCommands>();
    for (const PendingCommand& command : commands) {
        command.event->queue->has_pending_command = false;
        command.event->queue->is_blocked = false;
    }
    for (auto command = commands.begin(); command != commands.end();) {
        Event& event = *command->event;
        if (!is_ready(*event.queue, event.type, command->dependencies)) {
            mark_pending(*event.queue, event.type);
            ++command;
            continue;
        }
        try {
            run_command(*command);
        } catch (const std::exception&) {
            event.set_status(report_current_exception("a deferred command"));
            event.queue->deferred_error = event.status;
        }
        command = commands.erase(command);
    }
    notify_waiters();
}

}  // namespace clvet::simulator::api
