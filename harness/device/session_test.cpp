// Each test loads a driver in a child process.
#include "harness/device/session.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>

#include "harness/device/compiler.hpp"
#include "harness/device/device_memory.hpp"
#include "harness/device/query.hpp"
#include "harness/support/environment.hpp"
#include "harness/support/process.hpp"
#include "harness/testing/program.hpp"

namespace clvet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Environment = std::map<std::string, std::string>;

constexpr const char* copy_parameters = "(global const float* x, global float* y)";

/// Copies 8 elements.
class CopyContract : public ContractFor<CopyContract> {
public:
    explicit CopyContract(const std::string& text)
        : ContractFor("copy", std::make_shared<const Source>("copy.cl", text)) {}

    [[nodiscard]] bool offers(const Case& /*variant*/, Domain /*domain*/) const override { return true; }
    void generate(Case& /*c*/, Draw& /*draw*/) const override {}
    void derive(Case& /*c*/) const override {}
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& /*c*/) const override { return {}; }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {"copy", "", ""}; }
    [[nodiscard]] Launch launch(const Case& c) const override {
        const Layout layout = Layout::dense({8});
        return {{input("x", 0, storage_type(c), layout), output("y", 0, storage_type(c), layout)}, {8}, {4}};
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        return only(Tensor<S>(in.input(0)));
    }
};

std::string make_copy_kernel(const std::string& body, const std::string& parameters = copy_parameters) {
    return "kernel void copy" + parameters + " {\nconst int i = get_global_id(0);\n" + body + "\n}";
}

/// Returns the result of `function`, or the message of its exception.
std::string run_in_child(const Environment& environment, const std::function<std::string()>& function) {
    const Process child([&](const Channel& parent) {
        for (const auto& [name, value] : environment) {
            setenv(name.c_str(), value.c_str(), 1);
        }
        parent.send(function());
    });
    const auto reply = child.get_channel().receive();
    return reply ? *reply : "error: " + child.read_stderr_tail();
}

std::string read_library_path(const std::string& icd) {
    const std::string text = testing::read_project_file(icd);
    return text.substr(0, text.find('\n'));
}

std::string get_pocl_library() { return read_library_path("/etc/OpenCL/vendors/pocl.icd"); }
std::string get_faulty_library() {
    return read_library_path(std::filesystem::path(CLVET_PROGRAM).parent_path() / "../faulty.icd");
}
constexpr const char* oclgrind_library = "/usr/lib/oclgrind/liboclgrind-rt-icd.so";

struct CopyRequest {
    std::string library = get_pocl_library();
    std::string text = make_copy_kernel("y[i] = x[i];");
    Environment environment{};
    Precision precision = Precision::fp32;
    int sub_group_size = 0;
    std::vector<ExecutionOptions> launches{{}};
};

/// One line for each launch: "skip REASON: ...", "KIND at SOURCE_LINE: ..." or the last element of the output.
std::string run_copy(const CopyRequest& request) {
    return run_in_child(request.environment, [&] {
        const Device device = query_devices(request.library).at(0);
        TimeoutMonitor monitor;
        DeviceSession session(device, true, monitor);
        const CopyContract contract(request.text);
        Case c;
        c[Contract::precision] = std::to_underlying(request.precision);
        c.data.sub_group_size = request.sub_group_size;
        const Launch launch = contract.launch(c);
        std::string lines;
        for (const ExecutionOptions& options : request.launches) {
            CaseResult result;
            try {
                session.set_options(options);
                session.select_kernel(contract, c, launch);
                const auto memory = session.launch(launch, {Reals({8}, {1, 2, 3, 4, 5, 6, 7, 8})}, 1, {}, result);
                session.probe_arithmetic(contract.source());
                lines += result.has_passed()
                             ? format_text("{}\n", read_argument(launch.arguments[1], memory.after[1])[7])
                             : "";
            } catch (const CaseAborted& aborted) {
                result = aborted.result;
            }
            if (result.skip) {
                lines += format_text("skip {}: {}\n", skip_reason_names.at(std::to_underlying(result.skip->reason)),
                                     result.skip->message);
            }
            for (const Fault& fault : result.faults) {
                lines += format_text("{} at {}: {}\n", get_kind_name(fault.signature.kind), fault.source_line,
                                     fault.message);
            }
        }
        return lines;
    });
}

TEST(DeviceSession, AReplacementSourceIsPartOfTheCacheKey) {
    EXPECT_EQ(run_copy({.launches = {{}, {.source_text = make_copy_kernel("y[i] = -x[i];")}, {}}}), "8\n-8\n8\n");
}

TEST(DeviceSession, AMismatchedSignatureIsABuildFaultOnlyInAReplacementSource) {
    const std::string retyped = make_copy_kernel("y[i] = x[i];", "(global int* x, global float* y)");
    EXPECT_THAT(run_copy({.text = retyped}), StartsWith("error: copy in copy.cl has another signature"));
    EXPECT_THAT(run_copy({.launches = {{.source_text = retyped},
                                       {.source_text = "kernel void other(global int* x) {}"},
                                       {.source_text = make_copy_kernel("undeclared = 1;")}}}),
                AllOf(StartsWith("build at 0: copy in copy.cl has another signature"),
                      HasSubstr("build at 0: copy.cl lacks the entry point copy"), HasSubstr("build at 3: ")));
}

TEST(DeviceSession, AnUnwritableCompileCacheIsAnErrorAndNoFinding) {
    const testing::TemporaryDirectory directory;
    const std::string file = directory.write("file", "");
    for (const std::string& cache : {file, file + "/below"}) {
        EXPECT_THAT(run_copy({.environment = {{"POCL_CACHE_DIR", cache}}}),
                    StartsWith("error: cannot write to the driver's compile cache " + cache));
    }
}

TEST(DeviceSession, InheritedPoclFlagsDoNotChangeResults) {
    EXPECT_EQ(run_copy({.environment = {{"POCL_EXTRA_BUILD_FLAGS", "-Dget_global_id=undeclared"}}}), "8\n");
}

TEST(DeviceSession, AConstantBufferOverTheLimitIsASkip) {
    EXPECT_THAT(run_copy({.library = get_faulty_library(),
                          .text = make_copy_kernel("y[i] = x[i];", "(constant float* x, global float* y)"),
                          .environment = {{"CLVET_FAULT", "small-constant-buffer"}}}),
                StartsWith("skip device-limit: the constant buffer x"));
}

TEST(DeviceSession, ProbesNeedNo64BitIntegers) {
    EXPECT_EQ(run_copy({.library = get_faulty_library(), .environment = {{"CLVET_FAULT", "no-int64"}}}), "8\n");
}

TEST(DeviceSession, AGpuIsCheckedThroughSubBuffersAndReportsALostContext) {
    const testing::TemporaryDirectory directory;
    const std::string log = directory.path() / "log";
    EXPECT_EQ(run_copy({.library = get_faulty_library(), .environment = {{"CLVET_FAULT_GPU", "1"}}}), "8\n");
    EXPECT_THAT(run_copy({.library = get_faulty_library(),
                          .environment = {{"CLVET_FAULT", "lost-context-always"}, {"CLVET_FAULT_LOG", log}}}),
                HasSubstr("CL_OUT_OF_RESOURCES"));
    EXPECT_EQ(testing::read_project_file(log), "8\n");
}

TEST(DeviceQuery, APlatformThatIsListedTwiceGivesOneDevice) {
    EXPECT_EQ(run_in_child({{"CLVET_FAULT", "duplicate-platform"}},
                           [] { return std::to_string(query_devices(get_faulty_library()).size()); }),
              "1");
}

TEST(DeviceMemory, BindsAliasedViewsSamplersAndNullPointers) {
    const std::string result = run_in_child({}, [] {
        const Device device = query_devices(get_pocl_library()).at(0);
        const cl::Context context(open_device(device, true));
        const cl::CommandQueue queue(context);
        cl::Kernel kernel = KernelCompiler(device, context)
                                .build_kernel({"a.cl",
                                               "kernel void k(global char* a, global char* b, global char* c, "
                                               "global char* none, sampler_t s) {"
                                               "a[0] = a == b && none == 0 ? 'y' : 'n'; c[0] = 'c'; }",
                                               "", "k"})
                                .value_or(cl::Kernel());
        const ArgumentRecord view{.name = "a", .kind = ArgumentRecord::Kind::buffer, .size = 4};
        LaunchRecord record{nullptr, {1}, {}, 0, {std::string(1024, '.')}, {view, view, view}};
        record.arguments[2].offset = 512;
        record.arguments.push_back({.name = "none", .kind = ArgumentRecord::Kind::null});
        record.arguments.push_back({.name = "s",
                                    .kind = ArgumentRecord::Kind::sampler,
                                    .addressing_mode = CL_ADDRESS_CLAMP,
                                    .filter_mode = CL_FILTER_NEAREST});
        DeviceMemory memory(device, context, queue);
        memory.create_objects(record, false);
        memory.set_arguments(record, 0, kernel);
        enqueue_launch(queue, kernel, record);
        memory.enqueue_reads(record);
        queue.finish();
        CaseResult faults;
        const char* const bytes = memory.collect_results(record, faults)[1].elements<char>();
        return std::string{bytes[0], bytes[1], bytes[512]};
    });
    EXPECT_EQ(result, "y.c");
}

TEST(DeviceSession, AFeatureThatTheDeviceLacksIsASkipAndNoBuildFault) {
    EXPECT_THAT(run_copy({.text = make_copy_kernel("y[i] = sub_group_reduce_add(x[i]);")}),
                StartsWith("skip unsupported-feature: the device has no sub-groups"));
    EXPECT_THAT(run_copy({.text = make_copy_kernel("half h = x[i]; y[i] = h;")}), StartsWith("skip unsupported-fp16"));
}

std::string get_simulator_library() {
    return get_environment_variable("CLVET_SIMULATOR_LIBRARY")
        .value_or(std::filesystem::path(CLVET_PROGRAM).parent_path() / "../lib/libclvet-simulator.so");
}

class SimulatorSession : public ::testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(get_simulator_library())) {
            GTEST_SKIP() << "the simulator is not built";
        }
    }
};

TEST_F(SimulatorSession, ReportsFindingsUnlessDetectorsAreOff) {
    EXPECT_EQ(run_copy({.library = get_simulator_library(),
                        .text = make_copy_kernel("y[i] = x[i]; float unused = x[i + 1];"),
                        .launches = {{}, {.use_detectors = false}}}),
              "out-of-bounds at 0: work-item (7,0,0) at line 3 reads element 8 of x, which has 8\n8\n");
}

TEST_F(SimulatorSession, ReportsAnOutputThatDependsOnUninitialisedMemory) {
    EXPECT_THAT(run_copy({.library = get_simulator_library(),
                          .text = make_copy_kernel("local float tile[4]; y[i] = tile[i % 4];")}),
                AllOf(StartsWith("uninitialised"), HasSubstr("at line 3 reads element 0 of tile")));
}

TEST_F(SimulatorSession, AppliesTheSubGroupSizeOfTheCase) {
    const auto run_with_size = [](int size) {
        return run_copy({.library = get_simulator_library(),
                         .text = make_copy_kernel("y[i] = get_max_sub_group_size();"),
                         .environment = {{"CLVET_SIMULATOR_SUB_GROUP_SIZE", "64"}},
                         .sub_group_size = size});
    };
    EXPECT_EQ(run_with_size(0), "16\n");
    EXPECT_EQ(run_with_size(4), "4\n");
    EXPECT_THAT(run_with_size(256), StartsWith("skip device-limit"));
}

TEST_F(SimulatorSession, TheLabelNamesTheProfile) {
    const auto query_label = [](const char* profile) {
        return run_in_child({}, [&] { return query_devices(get_simulator_library(), profile).at(0).get_label(); });
    };
    EXPECT_EQ(query_label("mali"), "clvet simulator " CLVET_VERSION ", profile mali");
    EXPECT_THAT(query_label("missing"), AllOf(StartsWith("error: "), HasSubstr("missing")));
}

class OclgrindSession : public ::testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(oclgrind_library)) {
            GTEST_SKIP() << "Oclgrind is not installed";
        }
    }
};

TEST_F(OclgrindSession, InheritedVariablesDoNotChangeResults) {
    EXPECT_EQ(run_copy({.library = oclgrind_library, .environment = {{"OCLGRIND_BUILD_OPTIONS", "-Dx=1"}}}), "8\n");
}

TEST_F(OclgrindSession, AKernelThatItCannotBuildIsADetectorFailure) {
    EXPECT_THAT(run_copy({.library = oclgrind_library, .launches = {{.build_options = "-cl-std=CL3.0"}}}),
                StartsWith("skip detector-failure: Oclgrind cannot build the kernel: error"));
    EXPECT_THAT(
        run_copy({.library = oclgrind_library, .text = "float f(float);" + make_copy_kernel("y[i] = f(x[i]);")}),
        StartsWith("skip detector-failure: Oclgrind cannot run the kernel: Undefined external function: f"));
}

TEST_F(OclgrindSession, HalfStorageWithVloadHalfNeedsNoFp16) {
    const auto run_mixed = [](const char* body) {
        return run_copy({.library = oclgrind_library,
                         .text = make_copy_kernel(body, "(global const half* x, global half* y)"),
                         .precision = Precision::mixed});
    };
    EXPECT_EQ(run_mixed("vstore_half(vload_half(i, x), i, y);"), "8\n");
    EXPECT_THAT(run_mixed("y[i] = x[i];"), StartsWith("skip unsupported-fp16"));
}

}  // namespace
}  // namespace clvet
