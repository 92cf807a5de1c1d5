// The order of commands, events, callbacks and threads.
#include <gmock/gmock.h>

#include <thread>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {
namespace {

using testing::ElementsAre;

cl_int get_status(cl_event event) {
    return query_value<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

class QueueTest : public SimulatorTest {
public:
    void select_queue(cl_command_queue_properties properties) {
        queue = own_object(create_object(clCreateCommandQueue, context, device, properties), clReleaseCommandQueue);
    }

    cl_event enqueue_fill(int new_value, cl_event dependency = nullptr) {
        cl_event event = nullptr;
        require_success(clEnqueueFillBuffer(queue, buffer, &new_value, 4, 0, 4, dependency != nullptr ? 1 : 0,
                                            dependency != nullptr ? &dependency : nullptr, &event));
        return own_object(event, clReleaseEvent);
    }

    int value = 0;
    cl_mem buffer = create_buffer(sizeof(value), CL_MEM_USE_HOST_PTR, &value);
    cl_event user_event = own_object(create_object(clCreateUserEvent, context), clReleaseEvent);
};

TEST_F(QueueTest, InOrderQueueWaitsBehindUserEvent) {
    enqueue_fill(1, user_event);
    cl_event last = enqueue_fill(2);
    EXPECT_EQ(value, 0);
    EXPECT_EQ(get_status(last), CL_QUEUED);
    ASSERT_EQ(clSetUserEventStatus(user_event, CL_COMPLETE), CL_SUCCESS);
    EXPECT_EQ(value, 2);
    EXPECT_EQ(get_status(last), CL_COMPLETE);
    EXPECT_EQ(clSetUserEventStatus(user_event, CL_COMPLETE), CL_INVALID_OPERATION);
    EXPECT_EQ(clSetUserEventStatus(last, CL_COMPLETE), CL_INVALID_EVENT);
}

TEST_F(QueueTest, OutOfOrderQueueIsBlockedByBarrierButNotByMarker) {
    select_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    enqueue_fill(1, user_event);
    cl_event marker = nullptr;
    ASSERT_EQ(clEnqueueMarker(queue, &marker), CL_SUCCESS);
    own_object(marker, clReleaseEvent);
    enqueue_fill(2);
    ASSERT_EQ(clEnqueueBarrier(queue), CL_SUCCESS);
    enqueue_fill(3);
    EXPECT_EQ(value, 2);
    EXPECT_EQ(get_status(marker), CL_QUEUED);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    EXPECT_EQ(value, 3);
    EXPECT_EQ(get_status(marker), CL_COMPLETE);
}

TEST_F(QueueTest, FailedEventTerminatesDependentsInAllQueues) {
    cl_event first = enqueue_fill(1, user_event);
    select_queue(0);
    cl_event second = enqueue_fill(2, first);
    clSetUserEventStatus(user_event, -1);
    EXPECT_LT(get_status(second), 0);
    EXPECT_EQ(value, 0);
    EXPECT_EQ(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    int result = 0;
    EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &result, 1, &second, nullptr),
              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

TEST_F(QueueTest, WaitListIsValidated) {
    cl_event null_event = nullptr;
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 0, &user_event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &null_event, nullptr), CL_INVALID_EVENT_WAIT_LIST);
    select_profile("generic");
    EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &user_event, nullptr), CL_INVALID_CONTEXT);
}

TEST_F(QueueTest, CallbacksRunInStatusOrderAndMayCallTheApi) {
    std::vector<cl_int> statuses;
    cl_event event = enqueue_fill(1, user_event);
    const auto append_status = [](cl_event source, cl_int status, void* list) {
        EXPECT_LE(get_status(source), status);
        static_cast<std::vector<cl_int>*>(list)->push_back(status);
    };
    for (const cl_int status : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED}) {
        ASSERT_EQ(clSetEventCallback(event, status, append_status, &statuses), CL_SUCCESS);
    }
    EXPECT_THAT(statuses, ElementsAre());
    clSetUserEventStatus(user_event, CL_COMPLETE);
    EXPECT_THAT(statuses, ElementsAre(CL_SUBMITTED, CL_RUNNING, CL_COMPLETE));
}

void continue_chain(cl_event event, cl_int /*status*/, void* remaining_count) {
    if (--*static_cast<int*>(remaining_count) > 0) {
        clSetEventCallback(event, CL_COMPLETE, continue_chain, remaining_count);
    }
}

TEST_F(QueueTest, LongChainOfCallbacksDoesNotRecurse) {
    int remaining_count = 50'000;
    clSetEventCallback(enqueue_fill(1), CL_COMPLETE, continue_chain, &remaining_count);
    EXPECT_EQ(remaining_count, 0);
}

TEST_F(QueueTest, PendingCommandKeepsItsBufferAlive) {
    buffer = create_object(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof(value), &value);
    const auto append_digit = [](cl_mem /*buffer*/, void* number) { *static_cast<int*>(number) *= 10; };
    const auto increment = [](cl_mem /*buffer*/, void* number) { ++*static_cast<int*>(number); };
    clSetMemObjectDestructorCallback(buffer, increment, &value);
    clSetMemObjectDestructorCallback(buffer, append_digit, &value);
    enqueue_fill(4, user_event);
    clReleaseMemObject(buffer);
    EXPECT_EQ(value, 0);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    EXPECT_EQ(value, 41);
}

TEST_F(QueueTest, ProfilingNeedsThePropertyAndCompletion) {
    const auto get_error = [](cl_event event) {
        return clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr);
    };
    EXPECT_EQ(get_error(enqueue_fill(1)), CL_PROFILING_INFO_NOT_AVAILABLE);
    select_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_event event = enqueue_fill(1, user_event);
    EXPECT_EQ(get_error(event), CL_PROFILING_INFO_NOT_AVAILABLE);
    clSetUserEventStatus(user_event, CL_COMPLETE);
    cl_ulong previous_time = 1;
    for (cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; ++name) {
        const auto time = query_value<cl_ulong>(clGetEventProfilingInfo, event, name);
        EXPECT_GE(time, std::exchange(previous_time, time));
    }
}

TEST_F(QueueTest, BlockingCallsResumeWhenAnotherThreadSetsTheEvent) {
    enqueue_fill(5, user_event);
    const std::jthread reader([&] { EXPECT_THAT(read_buffer<int>(buffer), ElementsAre(5)); });
    const std::jthread setter([&] { clSetUserEventStatus(user_event, CL_COMPLETE); });
    EXPECT_EQ(clFinish(queue), CL_SUCCESS);
    EXPECT_EQ(value, 5);
}

TEST_F(QueueTest, ThreadsBuildAndLaunchOnOneQueue) {
    constexpr std::size_t thread_count = 3;
    const auto run_launches = [&](cl_program program) {
        require_success(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
        cl_kernel kernel = create_object(clCreateKernel, program, "increment");
        set_arguments(kernel, buffer);
        for (int index = 0; index < 100; ++index) {
            launch_kernel(kernel, {1});
        }
        clReleaseKernel(kernel);
    };
    std::array<std::jthread, thread_count> threads;
    for (std::jthread& thread : threads) {
        thread = std::jthread(run_launches, create_program("kernel void increment(global int* x) { ++*x; }"));
    }
    std::ranges::for_each(threads, &std::jthread::join);
    EXPECT_EQ(value, 300);
}

}  // namespace
}  // namespace clvet::simulator
