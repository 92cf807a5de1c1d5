#pragma once

#include <gmock/gmock.h>

#include "harness/executor/discovery.hpp"
#include "harness/report/json.hpp"
#include "harness/support/files.hpp"
#include "harness/support/text.hpp"
#include "harness/testing/program.hpp"

namespace clvet::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

/// Runs commands in a temporary directory, in which `clvet` and `host`, the scripted host, are on the path.
class Exec : public ::testing::Test {
public:
    /// `shift` reads past `x` at line 3 unless `x` is longer than the launch.
    static constexpr std::string_view shift_source =
        "kernel void shift(global int* y, global const int* x) {\n"
        "    const int i = get_global_id(0);\n"
        "    y[i] = x[i + 1];\n"
        "}\n";
    static constexpr std::string_view correct_steps = "build:k.cl kernel:shift buffer:8 buffer:9 launch:8:4";
    static constexpr std::string_view faulty_steps = "build:k.cl kernel:shift buffer:8 buffer:8 launch:8:4";

    [[nodiscard]] ProcessResult run_command(const std::string& command) const {
        return run_shell(
            format_text("cd {} && PATH=$PWD/bin:$PATH && {}", quote_shell_word(directory.path().string()), command));
    }

    /// Runs the scripted host under `clvet exec`, and loads the report.
    ProcessResult run_steps(std::string_view steps, std::string_view options = "") {
        ProcessResult result = run_command(format_text("clvet exec --json r.json {} -- host {}", options, steps));
        report = load_report(directory.path() / "r.json");
        return result;
    }

    [[nodiscard]] std::vector<Finding> list_findings() const {
        std::vector<Finding> findings;
        for (const Row& row : report.rows) {
            findings.insert(findings.end(), row.findings.begin(), row.findings.end());
        }
        return findings;
    }

    /// Each finding as "kind file:line".
    [[nodiscard]] std::vector<std::string> list_positions() const {
        std::vector<std::string> positions;
        for (const Finding& finding : list_findings()) {
            positions.push_back(format_text("{} {}:{}", get_kind_name(finding.fault.signature.kind),
                                            finding.source_file, finding.source_line));
        }
        return positions;
    }

    [[nodiscard]] std::string read_file(const std::string& name) const {
        return read_bytes(directory.path() / name, SIZE_MAX / 2);
    }

    TemporaryDirectory directory;
    Report report;

protected:
    void SetUp() override {
        if (find_simulator_library().empty()) {
            GTEST_SKIP() << "the simulator is not built";
        }
        std::filesystem::create_directory(directory.path() / "bin");
        std::filesystem::create_symlink(CLVET_PROGRAM, directory.path() / "bin/clvet");
        std::filesystem::create_symlink(CLVET_SCRIPTED_HOST, directory.path() / "bin/host");
        directory.write("k.cl", shift_source);
    }
};

}  // namespace clvet::testing
