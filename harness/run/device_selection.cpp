#include "harness/run/device_selection.hpp"

#include "harness/support/text.hpp"

namespace clvet {
namespace {

bool has_build_fault(const CaseRecord& record) { return record.result.find_fault({Kind::build, ""}) != nullptr; }

bool has_unsupported_feature(const CaseRecord& record) {
    const auto& skip = record.result.skip;
    return skip && skip->reason <= SkipReason::unsupported_feature;
}

}  // namespace

Target DeviceSelection::make_target(const Contract& contract, const Device& on_device, ExecutionOptions options) const {
    options.use_detectors = use_detectors;
    return {&contract, &on_device, std::move(options)};
}

Task<BatchResult> DeviceSelection::run_with_fallback(const Device& first_choice,
                                                     std::function<Task<BatchResult>(const Device&)> run) const {
    BatchResult result = co_await run(first_choice);
    if (simulator == nullptr || &first_choice == simulator) {
        co_return result;
    }
    // A CPU driver only stands in for the GPU that the kernel is written for, and may lack features such as sub-groups.
    const bool is_unbuildable = first_choice.cpu && std::ranges::any_of(result.records, has_build_fault);
    if (!is_unbuildable && std::ranges::none_of(result.records, has_unsupported_feature)) {
        co_return result;
    }
    BatchResult simulated = co_await run(*simulator);
    if (is_unbuildable && simulated.coverage.launched_cases == 0) {
        co_return result;
    }
    if (is_unbuildable) {
        simulated.note =
            format_text("only the simulator builds some variants; {} gives: {}", first_choice.get_label(),
                        std::ranges::find_if(result.records, has_build_fault)->result.faults.front().message);
    }
    co_return simulated;
}

}  // namespace clvet
