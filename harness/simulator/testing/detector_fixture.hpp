// Runs the body of a kernel in a fixed setting, as quickly generated and as optimised code.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "harness/simulator/testing/fixture.hpp"

namespace clvet::simulator {

class DetectorTest : public SimulatorTest {
public:
    struct Outcome {
        std::vector<cl_int> output;
        std::vector<Record> findings;
        std::vector<Record> notes;
    };

    DetectorTest() { select_profile("generic", 8); }

    // The body starts at line 1, and runs as 2 work-groups of 32. Each argument has 64 elements: `input` holds 0 to 63,
    // `output` holds zeros, and `fresh` and `scratch` are uninitialised.
    Outcome run_body(const std::string& body, const std::string& options = "") {
        Outcome quick = run_body_once(body, options);
        setenv("CLVET_SIMULATOR_OPTIMISE", "1", 1);
        const Outcome optimised = run_body_once(body, options);
        unsetenv("CLVET_SIMULATOR_OPTIMISE");
        EXPECT_EQ(quick.output, optimised.output) << body;
        EXPECT_EQ(testing::PrintToString(quick.findings), testing::PrintToString(optimised.findings)) << body;
        return quick;
    }

    // PICK(a, b) in the body is `a` in the faulty kernel, which must give exactly one finding, and `b` in its correct
    // look-alike, which must give none. Returns the finding.
    Record check_pair(RecordKind kind, const std::string& object, const std::string& body) {
        EXPECT_THAT(run_body(body, "-DPICK(a,b)=b").findings, testing::IsEmpty()) << body;
        const std::vector<Record> findings = run_body(body, "-DPICK(a,b)=a").findings;
        EXPECT_THAT(findings, testing::ElementsAre(
                                  testing::AllOf(testing::Field(&Record::kind, kind),
                                                 testing::Field(&Record::variable_name, testing::StrEq(object)))))
            << body;
        return findings.empty() ? Record{} : findings.front();
    }

    std::vector<cl_int> check_clean(const std::string& body) {
        const Outcome outcome = run_body(body);
        EXPECT_THAT(outcome.findings, testing::IsEmpty()) << body;
        return outcome.output;
    }

private:
    Outcome run_body_once(const std::string& body, const std::string& options) {
        constexpr std::size_t count = 64;
        cl_kernel kernel = build_kernel(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            "kernel void test(global int* input, global int* output, global int* fresh, local int* scratch) {\n"
            "const int i = get_global_id(0), l = get_local_id(0);\n#line 1\n" +
                body + "\n}",
            "-cl-std=CL3.0 " + options);
        std::vector<cl_int> input(count);
        std::ranges::iota(input, 0);
        cl_mem output = create_buffer(std::vector<cl_int>(count));
        set_arguments(kernel, create_buffer(input), output, create_buffer(count * sizeof(cl_int)),
                      LocalSize{count * sizeof(cl_int)});
        launch_kernel(kernel, {count}, {count / 2});
        Outcome outcome{read_buffer<cl_int>(output), {}, {}};
        for (const Record& record : take_records()) {
            (record.severity == Severity::note ? outcome.notes : outcome.findings).push_back(record);
        }
        return outcome;
    }
};

}  // namespace clvet::simulator
