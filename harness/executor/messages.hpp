#pragma once

#include <variant>

#include "harness/device/device.hpp"
#include "harness/executor/job.hpp"

namespace clvet {

struct JobMessage {
    std::size_t contract_index = 0;  ///< Among the contracts that the worker was started with.
    ExecutionOptions options;
    JobRequest request;
};

struct JobCompletion {
    Index end = 0;
    bool is_context_lost = false;
    bool is_worker_retiring = false;  ///< Drivers leak memory with each build.
};

/// Bad input or a defect in a contract, which ends the run.
struct WorkerError {
    std::string message;
};

/// A fork of the worker died in a launch. The worker itself takes further jobs.
struct ForkCrash {};

/// A worker sends each record at once, so that its crash loses nothing.
using WorkerReply = std::variant<CaseRecord, JobCompletion, WorkerError, ForkCrash>;

/// For JobMessage, WorkerReply and std::vector<Device>, between processes of the same program.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(const std::string& bytes);

}  // namespace clvet
