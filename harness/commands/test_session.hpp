#pragma once

#include <chrono>

#include "harness/commands/command_inputs.hpp"
#include "harness/commands/test_devices.hpp"

namespace clvet {

/// Binds a command's inputs to devices: what an Executor and a ResultCollector need, and the report that they fill.
class TestSession {
public:
    /// Throws InputError.
    TestSession(const CommandInputs& inputs, DeviceScope scope);
    TestSession(const TestSession&) = delete;
    TestSession& operator=(const TestSession&) = delete;

    /// The seed, the devices and the sources.
    [[nodiscard]] std::string format_heading() const;
    /// The plan that the options request. Throws InputError.
    [[nodiscard]] RunSettings make_run_settings() const;
    /// Completes the report with `rows`, publishes it, and returns the exit status.
    int finish_report(std::vector<Row> rows);

    Report report;
    RunContext context;
    DeviceSelection selection;
    ResultBuilder builder{context};

private:
    const Options& options_;
    std::vector<InvalidManifest> invalid_manifests_;
    std::chrono::steady_clock::time_point start_time_ = std::chrono::steady_clock::now();
};

}  // namespace clvet
