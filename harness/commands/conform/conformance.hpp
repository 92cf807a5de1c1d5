#pragma once

#include <list>

#include "harness/run/test_runner.hpp"

namespace clvet {

/// Runs the same cases on every device of the executor's context, and gathers evidence on each failure.
class ConformanceRunner {
public:
    /// `settings.selection` is ignored.
    ConformanceRunner(Executor& executor, const Baseline& baseline, const ResultBuilder& builder,
                      const RunSettings& settings);

    /// One row for each kernel and device.
    Task<std::vector<Row>> run_tests();
    [[nodiscard]] std::string format_progress() const;

private:
    enum class Stage : std::uint8_t { planned_cases, repeats, done };
    struct DeviceRun {
        DeviceRun(Executor& executor, const Baseline& baseline, ResultBuilder shared, const RunSettings& settings);

        ResultBuilder builder;
        TestRunner runner;
        std::vector<Row> rows;
        Stage stage = Stage::planned_cases;
    };

    Task<> run_on_device(DeviceRun& run);

    Executor& executor_;
    const Baseline& baseline_;
    std::list<DeviceRun> runs_;
};

}  // namespace clvet
