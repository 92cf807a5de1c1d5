#pragma once

#include "harness/executor/executor.hpp"

namespace clvet::testing {

/// What the fake device does with one case.
struct FakeLaunch {
    CaseResult result{};  ///< A `crash` or `hang` fault ends the worker, and an `api_error` loses the context.
    double seconds = 0;

    static FakeLaunch make_pass() {
        FakeLaunch launch;
        launch.result.coverage = {.checked_elements = 1, .checked_outputs = 1};
        return launch;
    }
    static FakeLaunch make_fault(Kind kind) {
        FakeLaunch launch = make_pass();
        launch.result.add_fault({{kind, ""}, std::string(get_kind_name(kind))});
        return launch;
    }
    static FakeLaunch make_skip(SkipReason reason) {
        FakeLaunch launch;
        launch.result.skip = {reason, std::string(skip_reason_names.at(std::to_underlying(reason)))};
        return launch;
    }
};

using FakeDevice = std::function<FakeLaunch(const Job&, const Case&)>;

/// Runs jobs one at a time in the calling process, with no driver.
class FakeJobRunner : public JobRunner {
public:
    FakeJobRunner(const CaseGenerator& generator, FakeDevice device)
        : generator_(generator), device_(std::move(device)) {}

    void submit_job(std::shared_ptr<Job> job) override { queue_.push_back(std::move(job)); }

    std::vector<std::shared_ptr<Job>> poll_jobs() override {
        const std::shared_ptr<Job> job = queue_.at(0);
        queue_.erase(queue_.begin());
        bool is_running = !job->is_obsolete || !job->is_obsolete();
        while (is_running && job->result.end < job->request.end && Clock::now() < job->request.deadline) {
            is_running = run_next_case(*job);
        }
        return {job};
    }

private:
    /// Returns whether the job continues.
    bool run_next_case(Job& job) const {
        const JobRequest& request = job.request;
        JobResult& result = job.result;
        const Case c = request.cases.empty()
                           ? generator_.draw_case(*job.target.contract, request.batch, result.end).value_or(Case{})
                           : request.cases.at(result.end);
        const FakeLaunch launch = device_(job, c);
        for (const Fault& fault : launch.result.faults) {
            if (fault.signature.kind == Kind::crash || fault.signature.kind == Kind::hang) {
                result.worker_failure = {fault, WorkerPhase::launching, 1};
                return false;
            }
        }
        result.max_launch_seconds = std::max(result.max_launch_seconds, launch.seconds);
        if (!launch.result.skip && launch.result.find_fault({Kind::build, ""}) == nullptr) {
            result.coverage.add({1, launch.result.coverage, c.values});
        }
        if (!launch.result.has_passed()) {
            result.records.emplace_back(result.end, c, launch.result);
        }
        ++result.end;
        result.is_context_lost = launch.result.find_fault({Kind::api_error, ""}) != nullptr;
        return !result.is_context_lost &&
               (!request.stop_signature || launch.result.find_fault(*request.stop_signature) == nullptr);
    }

    const CaseGenerator& generator_;
    FakeDevice device_;
    std::vector<std::shared_ptr<Job>> queue_;
};

/// A copy of `rows` by `columns` elements, with two precisions and an option `mode`. It has no source to run.
class FakeContract : public ContractFor<FakeContract> {
public:
    explicit FakeContract(std::string name = "fake")
        : ContractFor(std::move(name), std::make_shared<const Source>("fake.cl", "")) {}

    Field mode = option(choice_of("mode", {0, 1, 2}));
    Field rows = parameter("rows", 1, 100);
    Field columns = parameter("columns", 1, 100);
    Field remainder = feature("remainder", 3);

    [[nodiscard]] bool offers(const Case& variant, Domain /*domain*/) const override {
        return precision_of(variant) == Precision::fp32 || precision_of(variant) == Precision::fp16;
    }
    void generate(Case& c, Draw& draw) const override {
        c[rows] = draw.between(1, 100);
        c[columns] = draw.between(1, 100);
    }
    void derive(Case& c) const override { c[remainder] = c[columns] % 4; }
    [[nodiscard]] bool admits(const Case& /*c*/, Domain /*domain*/) const override { return true; }
    [[nodiscard]] Problem problem(const Case& c) const override {
        return {.inputs = {{"x", {c[rows], c[columns]}}}, .outputs = {{"y", {c[rows], c[columns]}, Type::f32, {}}}};
    }
    [[nodiscard]] Program program(const Case& /*variant*/) const override { return {"fake", "", ""}; }
    [[nodiscard]] Launch launch(const Case& /*c*/) const override { return {}; }
    template <class S>
    [[nodiscard]] Results<S> reference(const Case& /*c*/, const Evaluation<S>& in) const {
        return only(Tensor<S>(in.input(0)));
    }
};

inline Device make_fake_device(const std::string& name, bool has_detectors = false) {
    Device device;
    device.name = name;
    device.cpu = device.tolerates_faults = device.has_native_half = true;
    device.has_detectors = has_detectors;
    return device;
}

}  // namespace clvet::testing
