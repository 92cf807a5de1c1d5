#include <gmock/gmock.h>

#include "harness/report/terminal.hpp"
#include "harness/run/check.hpp"
#include "harness/support/error.hpp"

#include "harness/executor/discovery.hpp"
#include "harness/run/shrink.hpp"

namespace clvet {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

/// y[i] = sum over k of x[i,k] * w[k], in groups of four work-items. Rows of x have one element of padding.
class DotContract : public ContractFor<DotContract> {
public:
    /// What comes before an "@" in `body` goes in front of the kernel.
    explicit DotContract(const std::string& body)
        : ContractFor(
              "dots",
              std::make_shared<const Source>("dots.cl", (body.contains('@') ? body.substr(0, body.find('@')) : "") + R"(
            __kernel void dots(__global T* x, __global T* w, __global T* y, __local T* shared, int n, int terms, int odd_one) {
                const int i = get_global_id(0), item = get_local_id(0);
                A sum = 0;
                #define TERM(k) ((A)x[i * (terms + 1) + (k)] * (A)w[k])
                #define SUM(end) for (int k = 0; i < n && k < (end); ++k) sum += TERM(k);
                #define STORE if (i < n) y[i] = sum;
                )" + body.substr(body.find('@') + 1) + "}")) {}

    Field n = parameter("n", 1), terms = parameter("terms", 1), odd_one = parameter("odd_one", 0);

    [[nodiscard]] bool offers(const Case& k, Domain /*domain*/) const override {
        return precision_of(k) != Precision::fp64;
    }
    void generate(Case& k, Draw& draw) const override {
        k[n] = draw.between(1, 9);
        k[terms] = draw.between(1, 6);
    }
    void derive(Case& /*k*/) const override {}
    [[nodiscard]] bool admits(const Case& /*k*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& k) const override {
        return {.inputs = {{"x", {k[n], k[terms]}, storage_type(k), Role::signal, true},
                           {"w", {k[terms]}, storage_type(k), Role::weight}},
                .outputs = {{"y", {k[n]}, storage_type(k), {"row"}}},
                .terms = k[terms],
                .accumulator = compute_type(k)};
    }
    [[nodiscard]] Program program(const Case& k) const override {
        return {"dots",
                format_text("-DT={} -DA={}", get_traits(storage_type(k)).name, get_traits(compute_type(k)).name),
                storage_type(k) == Type::f16 ? "#pragma OPENCL EXTENSION cl_khr_fp16 : enable" : ""};
    }
    [[nodiscard]] Launch launch(const Case& k) const override {
        const Type type = storage_type(k);
        return {{input("x", 0, type, Layout::dense({k[n], k[terms] + 1}).with_extent(1, k[terms])),
                 input("w", 1, type, Layout::dense({k[terms]})), output("y", 0, type, Layout::dense({k[n]})),
                 local_memory("shared", type, 4), integer("n", k[n]), integer("terms", k[terms]),
                 integer("odd_one", k[odd_one])},
                {k[n]},
                {4}};
    }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& k, const Evaluation<S>& in) const {
        const Tensor<S>& x = in.input(0);
        const Tensor<S>& w = in.input(1);
        Tensor<S> y({k[n]});
        for (Index at = 0; at < x.size(); ++at) {
            y[at / k[terms]] += x[at] * w[at % k[terms]];
        }
        return only(std::move(y));
    }
};

Row check_kernel(const std::string& body, Precision precision = Precision::fp32, bool use_detectors = true,
                 Index cases = 60) {
    return check_contract(std::make_shared<DotContract>(body),
                          {.plan = {Tier::smoke, cases, precision}, .oclgrind = use_detectors});
}

struct DetectorExample {
    std::string name;
    std::string faulty;
    std::string correct;
    FailureSignature signature;
    std::string message;
    std::string smallest;
    Precision precision = Precision::fp32;
    bool use_detectors = true;
};

std::vector<DetectorExample> list_examples() {
    const std::string swap = "if (i < n) y[i] = shared[item];";
    return {
        {"DroppedTerm",
         "SUM(min(terms, 4)) STORE",
         "SUM(min(terms, 6)) STORE",
         {Kind::wrong_value, "y"},
         "y[row 0] is",
         "n=1 terms=5"},
        {"PaddingTimesZero",
         "SUM(terms) if (i < n) y[i] = sum + 0 * x[terms];",
         "SUM(terms) if (i < n) y[i] = isnan(x[terms]) ? sum : sum + 0;",
         {Kind::wrong_value, "y"},
         "is NaN",
         "n=1 terms=1"},
        {"FloatSumOf11Bits",
         "for (int k = 0; i < n && k < terms; ++k) sum = as_float(as_uint(sum + TERM(k)) + 0x1000 & ~0x1FFF); STORE",
         "for (int k = terms - 1; i < n && k >= 0; --k) sum = fma(x[i * (terms + 1) + k], w[k], sum); STORE",
         {Kind::wrong_value, "y"},
         "expected",
         "n=1 terms=1"},
        {"HalfSumInMixedPrecision",
         "for (int k = 0; i < n && k < terms; ++k) sum = (half)(sum + TERM(k)); STORE",
         "SUM(terms) sum = (half)sum; STORE",
         {Kind::wrong_value, "y"},
         "expected",
         "n=1 terms=2",
         Precision::mixed},
        {"Unwritten",
         "SUM(terms) if (i != 6) STORE",
         "SUM(terms) if (i != 9) STORE",
         {Kind::unwritten, "y"},
         "only the last row",
         "n=7 terms=1"},
        {"WritePastTheEnd",
         "SUM(terms) if (i <= n) y[i] = sum;",
         "SUM(terms) if (i < n) y[i] = sum;",
         {Kind::out_of_bounds, "y"},
         "element 1 of y",
         "n=1 terms=1",
         Precision::fp32,
         false},
        {"WriteToAnInput",
         "SUM(terms) STORE if (i == 2 && i < n) x[i * (terms + 1)] = 0;",
         "SUM(terms) STORE if (i == 2 && i < n) shared[0] = 0;",
         {Kind::out_of_bounds, "x"},
         "is an input",
         "n=3 terms=1"},
        {"ReadIntoAGuardPage",
         "SUM(terms) STORE shared[item] = ((volatile __global T*)w)[terms + 40];",
         "SUM(terms) STORE shared[item] = ((volatile __global T*)w)[terms - 1];",
         {Kind::out_of_bounds, "w"},
         "reads element 41 of w",
         "n=1 terms=1",
         Precision::fp32,
         false},
        {"ReadOneTooFar",
         "SUM(terms) STORE shared[item] = w[terms];",
         "SUM(terms) STORE shared[item] = x[terms];",
         {Kind::out_of_bounds, "w"},
         "at line 8 reads element 1 of w",
         "n=1 terms=1"},
        {"MissingBarrier",
         "SUM(terms) shared[item] = sum; if (i < n) y[i] = shared[item ^ 1] > 1e30f ? 0 : sum;",
         "SUM(terms) shared[item] = sum; barrier(CLK_LOCAL_MEM_FENCE); if (i < n) y[i] = shared[item ^ 1] > 1e38f ? "
         "sum + 0 : sum;",
         {Kind::race, "shared"},
         "read-write race on element",
         "n=1 terms=1"},
        {"BarrierDivergence",
         "if (i >= n) return; SUM(terms) shared[item] = sum; barrier(CLK_LOCAL_MEM_FENCE);" + swap,
         "SUM(terms) shared[item] = sum; barrier(CLK_LOCAL_MEM_FENCE); if (i >= n) return;" + swap,
         {Kind::race, ""},
         "barrier divergence",
         "n=1 terms=1"},
        {"BuildError",
         "SUM(terms) STORE undeclared = 1;",
         "SUM(terms) STORE int unused = 1;",
         {Kind::build, ""},
         "dots.cl:8:",
         "n=1 terms=1"},
        {"ApiError",
         "__attribute__((reqd_work_group_size(8, 1, 1))) @ SUM(terms) STORE",
         "__attribute__((reqd_work_group_size(4, 1, 1))) @ SUM(terms) STORE",
         {Kind::api_error, ""},
         "CL_INVALID_WORK_GROUP_SIZE",
         "n=1 terms=1"},
        {"Crash",
         "SUM(terms) STORE if (n > 7 && terms > 4) y[1L << 44] = 1;",
         "SUM(terms) STORE if (n > 9) y[1L << 44] = 1;",
         {Kind::crash, ""},
         "SIGSEGV",
         "n=8 terms=5",
         Precision::fp32,
         false},
        {"Hang",
         "SUM(terms) STORE for (volatile int spin = n > 7 && terms > 4; spin;) {}",
         "SUM(terms) STORE for (volatile int spin = 200000; spin; --spin) {}",
         {Kind::hang, ""},
         "did not finish",
         "n=8 terms=5",
         Precision::fp32,
         false},
    };
}

class Detector : public ::testing::TestWithParam<DetectorExample> {};

TEST_P(Detector, ReportsTheSmallestFaultyCaseAndSparesTheLookAlike) {
    const DetectorExample& example = GetParam();
    const Row faulty = check_kernel(example.faulty, example.precision, example.use_detectors);
    const auto found = std::ranges::find(faulty.findings, example.signature,
                                         [](const Finding& finding) { return finding.fault.signature; });
    ASSERT_NE(found, faulty.findings.end()) << show(faulty);
    EXPECT_THAT(found->fault.message, HasSubstr(example.message));
    EXPECT_THAT(found->case_line, HasSubstr(example.smallest + " "));
    EXPECT_EQ(faulty.cases, 60);

    const Row correct = check_kernel(example.correct, example.precision, example.use_detectors);
    EXPECT_EQ(correct.status(), Status::pass) << show(correct);
}

INSTANTIATE_TEST_SUITE_P(Kinds, Detector, ::testing::ValuesIn(list_examples()),
                         [](const auto& test) { return test.param.name; });

TEST(Detectors, AVerdictThatChangesIsFlaky) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "AddressSanitizer's allocator does not reuse PoCL's local memory";
#endif
    // PoCL leaves local memory as the last launch left it.
    const std::string coin = "SUM(terms) const int coin = i == 0 && ((__local uint*)shared)[500]++ % 3 == 0;";
    const Row row = check_kernel(coin + "sum += i == 0 && coin ? 1e30f : 0; STORE", Precision::fp32, false, 300);
    ASSERT_EQ(row.findings.size(), 1) << show(row);
    EXPECT_EQ(row.findings[0].fault.signature.kind, Kind::flaky);
    EXPECT_EQ(check_kernel(coin + "shared[item] = coin; STORE", Precision::fp32, false).status(), Status::pass);
}

TEST(Detectors, AWrongValueThatEqualsItsCanaryIsNotUnwritten) {
    const Row row = check_kernel("if (i < n) y[i] = -fabs(y[i]);");
    ASSERT_EQ(row.findings.size(), 1) << show(row);
    EXPECT_EQ(row.findings[0].fault.signature.kind, Kind::wrong_value);
}

TEST(Detectors, AClassNamesOnlyPrecisionsThatTheKernelHas) {
    const auto dot = std::make_shared<DotContract>("SUM(terms) sum += sizeof(T) != sizeof(A); STORE");
    const Row row = check_contract(dot, {.plan = {Tier::smoke, 200, std::nullopt}, .oclgrind = false});
    ASSERT_EQ(row.findings.size(), 1) << show(row);
    EXPECT_EQ(row.findings[0].condition, "precision == mixed");
}

TEST(Detectors, HalfRunsOnTheSimulatorWhereATypeErrorIsStillABuildFinding) {
    const Row correct = check_kernel("SUM(terms) sum = copysign(fabs((half4)sum).x, sum); STORE", Precision::fp16);
    EXPECT_EQ(correct.status(), Status::pass) << show(correct);
    EXPECT_EQ(correct.simulator_only_variants, 1);
    EXPECT_THAT(show(check_kernel("SUM(terms) sum = mad((half4)sum, (float4)1, (half4)0).x; STORE", Precision::fp16)),
                AllOf(HasSubstr("FAIL"), HasSubstr("build")));
}

TEST(EveryTerm, AKernelThatDropsAnyOneOf4096HalfTermsIsCaught) {
    const auto dot = std::make_shared<DotContract>(
        "for (int k = 0; i < n && k < terms; ++k) if (k != odd_one) sum += TERM(k); STORE");
    const RunContext context{.devices = {discover_devices(list_installed_drivers()).choose_device("clvet simulator")},
                             .contracts = {dot},
                             .generator = {}};
    Case c;
    c[Contract::precision] = std::to_underlying(Precision::fp16);
    c[dot->n] = 1;
    c[dot->terms] = 4096;
    std::vector<Case> cases;
    // The last case drops nothing.
    for (; c[dot->odd_one] <= 4096; ++c[dot->odd_one]) {
        cases.push_back(c);
    }
    Executor executor(context, 1);
    const BatchResult result = executor.wait_for(executor.run_cases({dot.get(), context.devices.data()}, cases));
    ASSERT_EQ(result.records.size(), 4096);
    EXPECT_EQ(result.records.back().index, 4095);
    EXPECT_TRUE(std::ranges::all_of(result.records, [](const CaseRecord& record) {
        return record.result.find_fault({Kind::wrong_value, "y"}) != nullptr;
    }));
}

}  // namespace
}  // namespace clvet
