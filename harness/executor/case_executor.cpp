#include "harness/executor/case_executor.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "harness/contract/case_line.hpp"
#include "harness/contract/pipeline.hpp"
#include "harness/executor/limit_cases.hpp"
#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/compare.hpp"
#include "harness/oracle/rounding.hpp"
#include "harness/oracle/staging.hpp"
#include "harness/oracle/ties.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

void abort_if_skipped(const std::optional<Skip>& skip) {
    if (skip) {
        throw CaseAborted(*skip);
    }
}

bool has_fault_kind(const CaseResult& result, Kind kind) {
    return std::ranges::any_of(result.faults, [&](const Fault& fault) { return fault.signature.kind == kind; });
}

/// Turns a session's detectors off while it exists.
class DetectorPause {
public:
    explicit DetectorPause(DeviceSession& session) : session_(session) { set_detectors(false); }
    DetectorPause(const DetectorPause&) = delete;
    DetectorPause& operator=(const DetectorPause&) = delete;
    ~DetectorPause() { set_detectors(true); }

private:
    void set_detectors(bool use_detectors) {
        ExecutionOptions options = session_.get_options();
        options.use_detectors = use_detectors;
        session_.set_options(std::move(options));
    }

    DeviceSession& session_;
};

/// One case of one kernel, on one device.
class CaseExecutor {
public:
    CaseExecutor(DeviceSession& session, const KernelContract& contract, const Case& c)
        : session_(session), contract_(contract), case_(c), problem_(contract.problem(c)) {
        abort_if_skipped(get_skip_reason(session.get_device(), c, problem_));
        launch_ = contract.launch(c);
        abort_if_skipped(session.get_device().find_exceeded_limit(launch_));
        if (session.get_device().is_simulator() && session.get_options().use_detectors &&
            !fits_in_memory(c, problem_, launch_, true)) {
            detector_pause_.emplace(session);
        }
        session.select_kernel(contract, c, launch_);
    }

    void run_drawn_vectors(CaseResult& result) {
        const InputGenerator generator(problem_, case_.data);
        const Arithmetic arithmetic =
            needs_bounds(problem_, case_.data) ? adjust_arithmetic(session_.get_device().arithmetic) : Arithmetic{};
        for (Index round = 0; round < generator.get_round_count() && result.faults.empty(); ++round) {
            TestVector vector = draw_test_vector(contract_, case_, problem_, generator, round, arithmetic);
            run_vector(vector, result);
        }
    }

    void run_stored_vectors(std::span<const TestVector> vectors, CaseResult& result) {
        for (TestVector vector : vectors) {
            contract_.prepare(case_, vector.operands);
            run_vector(vector, result);
        }
    }

    /// Returns the first output, with zeros where the kernel must not write.
    Reals run_stage(Operands inputs, CaseResult& result) {
        for (std::size_t i = 0; i < problem_.inputs.size(); ++i) {
            if (auto* reals = std::get_if<Reals>(&inputs.at(i))) {
                *reals = Reals(problem_.inputs[i].shape, std::move(reals->values));
                round_values(reals->values, problem_.inputs[i].type);
            }
        }
        TestVector vector = make_test_vector(contract_, case_, problem_, std::move(inputs),
                                             adjust_arithmetic(session_.get_device().arithmetic));
        run_vector(vector, result);
        const auto position = std::ranges::find(launch_.arguments, 0, &Argument::result) - launch_.arguments.begin();
        Reals output = read_argument(launch_.arguments.at(position), last_launch_.after[position]);
        std::ranges::transform(
            vector.expected[0].state, output.values, output.values.begin(),
            [](ElementState state, double value) { return state == ElementState::preserved ? 0 : value; });
        output.shape = problem_.outputs[0].shape;
        return output;
    }

private:
    [[nodiscard]] Arithmetic adjust_arithmetic(const Arithmetic& device_arithmetic) const {
        return get_case_arithmetic(device_arithmetic, session_.get_program(contract_, case_), launch_);
    }

    /// Launches once if all values match. Otherwise other canaries tell unwritten elements from wrong ones.
    void run_vector(TestVector& vector, CaseResult& result) {
        if (detector_pause_) {
            result.note = "the largest cases ran without memory and race checks, to stay within 2 GB";
            result.coverage.cases_without_detectors = 1;
        }
        StagingOptions options = get_staging_options(case_.data);
        CaseResult comparison = launch_and_compare(vector, options, result);
        if (options.canary == Canary::nan && !comparison.faults.empty() &&
            std::ranges::any_of(launch_.arguments, can_start_as_nan)) {
            options.canary = Canary::finite;
            CaseResult finite = launch_and_compare(vector, options, result);
            if (finite.faults.empty()) {
                for (Fault& fault : comparison.faults) {
                    fault.message += "; the output starts as NaN, and the case passes if it starts finite";
                }
            } else {
                comparison = std::move(finite);
            }
        }
        if (has_fault_kind(comparison, Kind::unwritten)) {
            // A wrong value may equal its canary by chance, as half has few values. It will not equal two.
            options.canary = Canary::negated;
            const CaseResult negated = launch_and_compare(vector, options, result);
            for (Fault& fault : comparison.faults) {
                const Fault* const wrong = negated.find_fault({Kind::wrong_value, fault.signature.argument});
                if (fault.signature.kind == Kind::unwritten && wrong != nullptr &&
                    negated.find_fault(fault.signature) == nullptr) {
                    fault = *wrong;
                }
            }
        }
        for (Fault& fault : comparison.faults) {
            result.add_fault(std::move(fault));
        }
        result.coverage.add(comparison.coverage);
        std::ranges::move(comparison.observed, std::back_inserter(result.observed));
    }

    /// Returns what the comparison finds. What the device itself reports is added to `result`.
    CaseResult launch_and_compare(TestVector& vector, StagingOptions options, CaseResult& result) {
        last_launch_ = session_.launch(launch_, vector.operands, problem_.estimate_work(), options, result);
        CaseResult comparison;
        if (session_.get_options().observe) {
            comparison.observed.emplace_back(problem_.outputs.size());
        }
        for_each_view([&](const Argument& view, const Region& before, const Region& after) {
            if (!view.is_output()) {
                return;
            }
            const Output& output = problem_.outputs.at(view.result);
            const OutputComparison values = compare_output(view, vector, before, after, result.note);
            record_comparison(values, view, output, vector.expected[view.result], after, comparison);
            if (session_.get_options().observe) {
                comparison.observed.back()[view.result] = Reals(output.shape, read_argument(view, after).values);
            }
        });
        // Tensors may share memory, so every legitimate write is accepted before any other is sought.
        for_each_view([&](const Argument& view, const Region& before, const Region& after) {
            accept_writes(view, view.is_output() ? &vector.expected[view.result] : nullptr, before, after);
        });
        for (int position = 0; const Argument& argument : launch_.arguments) {
            // The output of two arguments that share a buffer explains a write better.
            const bool has_output_alias = std::ranges::any_of(launch_.arguments, [&](const Argument& other) {
                return other.alias == position && other.is_writable();
            });
            if (argument.is_memory() && !has_output_alias && (argument.alias < 0 || argument.is_writable())) {
                if (auto fault = find_out_of_bounds_write(argument, last_launch_.before[position],
                                                          last_launch_.after[position])) {
                    comparison.add_fault(std::move(*fault));
                }
            }
            ++position;
        }
        return comparison;
    }

    /// Calls `visit(view, before, after)` for each tensor of the last launch.
    template <class Visit>
    void for_each_view(const Visit& visit) const {
        for (std::size_t position = 0; position < launch_.arguments.size(); ++position) {
            for (const Argument& view : launch_.arguments[position].list_views()) {
                if (view.is_memory()) {
                    visit(view, last_launch_.before[position], last_launch_.after[position]);
                }
            }
        }
    }

    /// Before it accepts a mismatch, replaces expected values that assume more exactness than is proven.
    OutputComparison compare_output(const Argument& argument, TestVector& vector, const Region& before,
                                    const Region& after, std::string& note) {
        const auto compare = [&] {
            ExpectedOutput& expected = vector.expected.at(argument.result);
            if (const std::optional<Ranking>& ranking = problem_.outputs.at(argument.result).ranking) {
                adopt_order_of_ties(std::get<Reals>(vector.operands.at(ranking->input)), ranking->axis,
                                    read_argument(argument, after), expected);
            }
            return compare_values(argument, expected, before, after);
        };
        OutputComparison comparison = compare();
        if (comparison.wrong.empty()) {
            return comparison;
        }
        const Arithmetic arithmetic =
            problem_.terms > 0 ? session_.probe_arithmetic(contract_.source()) : session_.get_device().arithmetic;
        const bool is_inexact = !arithmetic.exact_sums || !arithmetic.exact_division;
        if (is_inexact) {
            note = "the device's mad, dot or division is not exact, so values were checked against bounds only";
        } else if (vector.proven) {
            return comparison;
        }
        // A large case has no memory for both.
        comparison = {};
        vector.expected.clear();
        vector.expected =
            compute_expected_outputs(contract_, case_, problem_, vector.operands, adjust_arithmetic(arithmetic));
        vector.proven = true;
        return compare();
    }

    DeviceSession& session_;
    const KernelContract& contract_;
    Case case_;
    Problem problem_;
    Launch launch_;
    std::optional<DetectorPause> detector_pause_;
    DeviceSession::LaunchResult last_launch_;
};

class DeviceStages : public Stages {
public:
    DeviceStages(DeviceSession& session, Data data, CaseResult& result)
        : session_(session), data_(data), result_(result) {}

    Reals run(std::string_view stage, const KernelContract& kernel, Case c, Operands inputs) override {
        c.data = data_;
        if (!kernel.complete(c, Domain::full)) {
            throw std::logic_error(
                format_text("stage '{}' lies outside its kernel's domain: {}", stage, format_case_line(kernel, c)));
        }
        const std::string context = format_text("stage '{}' ({}): ", stage, kernel.name());
        session_.get_monitor().set_context(context);
        // Outside the try: a build failure belongs to the whole program, not to this stage.
        CaseExecutor executor(session_, kernel, c);
        Reals output;
        try {
            output = executor.run_stage(std::move(inputs), result_);
        } catch (CaseAborted& aborted) {
            if (aborted.result.faults.empty()) {
                throw;
            }
            for (Fault& fault : aborted.result.faults) {
                result_.add_fault(std::move(fault));
            }
        }
        // A stage's outputs are not the pipeline's.
        result_.coverage.checked_outputs = 0;
        if (result_.faults.empty()) {
            return output;
        }
        for (Fault& fault : result_.faults) {
            fault.message.insert(0, context);
        }
        throw CaseAborted(result_.faults.front());
    }

private:
    DeviceSession& session_;
    Data data_;
    CaseResult& result_;
};

void run_pipeline(DeviceSession& session, const Pipeline& pipeline, const Case& c, CaseResult& result) {
    const Problem problem = pipeline.problem(c);
    abort_if_skipped(get_skip_reason(session.get_device(), c, problem));
    const Operands inputs = InputGenerator(problem, {Fill::bounded, c.data.seed}).draw(0, 0);
    DeviceStages stages(session, c.data, result);
    const Reals actual = pipeline.chain(c, inputs, stages);
    const Arithmetic arithmetic =
        get_case_arithmetic(session.get_device().arithmetic, pipeline.program(pipeline.variant_of(c)), {});
    const NormwiseResult expected = pipeline.reference(c, inputs, arithmetic);
    compare_normwise(problem.outputs.at(0), expected.value, expected.bound, actual, result);
}

}  // namespace

std::optional<Skip> get_skip_reason(const Device& device, const Case& c, const Problem& problem) {
    if (problem.get_max_tensor_size() > max_tensor_elements) {
        return Skip{SkipReason::size_limit,
                    format_text("a tensor is too large: the limit is {} elements", max_tensor_elements)};
    }
    if (std::max(problem.estimate_work(), static_cast<double>(problem.get_max_tensor_size())) >
        device.max_launch_work) {
        return Skip{SkipReason::detector_limit, "too large for so slow a device"};
    }
    return device.find_unsupported_type(Contract::compute_type(c));
}

CaseResult execute_case(DeviceSession& session, const Contract& contract, const Case& c,
                        std::span<const TestVector> stored_vectors) {
    CaseResult result;
    session.get_monitor().set_context("");
    try {
        if (const auto* kernel = contract.get_kernel()) {
            CaseExecutor executor(session, *kernel, c);
            stored_vectors.empty() ? executor.run_drawn_vectors(result)
                                   : executor.run_stored_vectors(stored_vectors, result);
        } else {
            run_pipeline(session, *contract.get_pipeline(), c, result);
        }
    } catch (CaseAborted& aborted) {
        result.skip = std::move(aborted.result.skip);
        for (Fault& fault : aborted.result.faults) {
            result.add_fault(std::move(fault));
        }
    }
    return result;
}

}  // namespace clvet
