// Delivery of findings, API errors and failures to the host. The caller holds the API lock.
#pragma once

#include <span>

#include "harness/simulator/engine.hpp"
#include "harness/simulator/extension.hpp"

namespace clvet::simulator::api {

void set_record_sink(RecordCallback callback, void* user_data);

void report_findings(std::span<const Finding> findings);

/// Reports the exception that is being handled, and returns its error code.
cl_int report_current_exception(const char* function_name) noexcept;

}  // namespace clvet::simulator::api
