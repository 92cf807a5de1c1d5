#include "harness/commands/conform/reproducer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/commands/conform/reproducer_files.hpp"
#include "harness/contract/case_line.hpp"
#include "harness/device/build_log.hpp"
#include "harness/executor/case_executor.hpp"
#include "harness/oracle/case_arithmetic.hpp"
#include "harness/oracle/ties.hpp"
#include "harness/support/error.hpp"
#include "harness/support/text.hpp"

namespace clvet {
namespace {

constexpr double preserved_bound = -1;  // It agrees with repro.c.

struct ReproducerContent {
    ReproducerWriter writer;
    std::shared_ptr<const ProgramRecord> first_program;
    bool guard_front = false;
};

/// Records the launches of the case executor, and acts as a correct kernel, so that each stage of a pipeline gets the
/// reference's result of the previous one.
class RecordingBackend : public DeviceSession::Backend {
public:
    RecordingBackend(const Arithmetic& arithmetic, ReproducerContent& content)
        : arithmetic_(arithmetic), content_(content) {}

    void select_variant(const KernelContract& contract, const Case& c, const Launch& /*launch*/) override {
        contract_ = &contract;
        case_ = c;
        record_.program = std::make_shared<const ProgramRecord>(
            record_program(contract.source(), contract.program(contract.variant_of(c))));
        content_.first_program = content_.first_program ? content_.first_program : record_.program;
        is_next_round_ = false;
    }

    DeviceSession::LaunchResult launch_kernel(const Launch& launch, const Operands& operands, double /*work*/,
                                              StagingOptions staging, CaseResult& /*result*/) override {
        record_launch(launch, operands, staging, {reproducer_margin, reproducer_margin}, record_);
        final_state_ = record_;
        get_argument_regions(record_, before_);
        get_argument_regions(final_state_, after_);
        content_.guard_front = staging.front;
        const Problem problem = contract_->problem(case_);
        const std::vector<ExpectedOutput> expected = compute_expected_outputs(
            *contract_, case_, problem, operands, get_case_arithmetic(arithmetic_, *contract_, case_));
        expectations_.clear();
        for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
            const Argument& argument = launch.arguments[index];
            if (!argument.is_writable()) {
                continue;
            }
            const std::size_t first = expectations_.size();
            expectations_.resize(first + argument.layout.size,
                                 {0, argument.is_scratch ? HUGE_VAL : preserved_bound, get_type_code(argument.type)});
            for (const Argument& view : argument.list_views()) {
                if (view.is_output()) {
                    write_output(view, expected.at(view.result), after_[index]);
                    ExpectedOutput required = expected[view.result];
                    if (const std::optional<Ranking>& ranking = problem.outputs[view.result].ranking) {
                        unspecify_ties(std::get<Reals>(operands.at(ranking->input)), ranking->axis, required);
                    }
                    record_expectations(view, required, get_traits(view.type).bytes / get_traits(argument.type).bytes,
                                        std::span(expectations_).subspan(first));
                }
            }
        }
        content_.writer.add_launch(record_, std::exchange(is_next_round_, true), expectations_);
        return {before_, after_};
    }

private:
    /// The `element_type` of repro.c has the same order.
    static double get_type_code(Type type) { return std::to_underlying(type); }

    static void write_output(const Argument& view, const ExpectedOutput& expected, const Region& region) {
        visit_element_type(view.type, [&]<class T>(T) {
            Index index = 0;
            view.layout.for_each([&](Index offset) {
                if (!expected.is_preserved(index)) {
                    const bool is_checked = expected.get_state(index) == ElementState::checked;
                    region.elements<T>()[offset] = static_cast<T>(is_checked ? expected.value[index] : 0);
                }
                ++index;
            });
        });
    }

    /// Each element of `view` covers `width` entries of `expectations`.
    static void record_expectations(const Argument& view, const ExpectedOutput& expected, Index width,
                                    std::span<std::array<double, 3>> expectations) {
        const auto set_bound = [&](Index offset, double bound) {
            std::ranges::for_each(expectations.subspan(offset * width, width), [&](auto& entry) { entry[1] = bound; });
        };
        if (view.margin) {
            view.margin->for_each([&](Index offset) { set_bound(offset, HUGE_VAL); });
        }
        Index index = 0;
        view.layout.for_each([&](Index offset) {
            set_bound(offset, expected.is_preserved(index) ? preserved_bound : HUGE_VAL);
            if (expected.get_state(index) == ElementState::checked) {
                const double value = expected.value[index];
                const bool keeps_sign = value == 0 && !expected.accepts(index, 0.0);
                expectations[offset * width] = {value, keeps_sign ? -0.0 : expected.get_bound(index),
                                                get_type_code(view.type)};
            }
            ++index;
        });
    }

    Arithmetic arithmetic_;
    ReproducerContent& content_;
    const KernelContract* contract_ = nullptr;
    Case case_;
    LaunchRecord record_;
    LaunchRecord final_state_;
    std::vector<Region> before_;
    std::vector<Region> after_;
    std::vector<std::array<double, 3>> expectations_;
    bool is_next_round_ = false;
};

ReproducerContent record_case(const Contract& contract, const Case& c, Device device) {
    // The reproducer may run on another device, which has the types that this one lacks.
    device.has_native_half = device.has_double = true;
    ReproducerContent content;
    TimeoutMonitor no_timeout;
    DeviceSession session(device, std::make_unique<RecordingBackend>(device.arithmetic, content), no_timeout);
    if (const CaseResult result = execute_case(session, contract, c); !result.has_passed()) {
        throw InputError("cannot export the case: {}", result.skip ? result.skip->message : result.faults[0].message);
    }
    return content;
}

std::string describe_exported_case(const Contract& contract, const Case& c, const Device& device, const Row& row) {
    std::string findings;
    for (const Finding& finding : row.findings) {
        findings += format_text("{} on {}: {}\n", get_kind_name(finding.fault.signature.kind), finding.device,
                                finding.fault.message);
    }
    return format_text(
        "The case:\n\n    {}\n\nWhat clvet {} found:\n\n{}\n"
        "The error bounds follow from the rounding mode and subnormal support of that device.\n",
        format_case_line(contract, c), CLVET_VERSION,
        format_code_block(findings.empty() ? "no fault on " + device.get_label() : findings));
}

std::string_view get_required_extension(const Case& c, const ProgramRecord& program) {
    if (Contract::precision_of(c) == Precision::mixed && get_half_usage(program) == HalfUsage::storage_only) {
        return "";
    }
    return std::array{"cl_khr_fp16", "", "cl_khr_fp64"}.at(std::to_underlying(Contract::storage_type(c)));
}

}  // namespace

void export_reproducer(const std::filesystem::path& directory, const Contract& contract, const Case& c,
                       const Device& device, bool busy_queue, const Row& row) {
    ReproducerContent content = record_case(contract, c, device);
    const ReproducerSettings settings{
        .sub_group_size = static_cast<std::uint32_t>(c.data.sub_group_size),
        .required_extension = std::string(get_required_extension(c, *content.first_program)),
        .guard_front = content.guard_front,
        .busy_queue = busy_queue};
    write_new_files(directory,
                    std::move(content.writer).make_files(settings, describe_exported_case(contract, c, device, row)));
}

}  // namespace clvet
