#include "harness/run/result_builder.hpp"

#include "harness/contract/case_line.hpp"
#include "harness/source/files.hpp"
#include "harness/support/text.hpp"

namespace clvet {

Row ResultBuilder::make_empty_row(const Contract& contract, const Device& device) {
    const Source& source = contract.source();
    Row row;
    row.kernel = contract.name();
    row.device = device.get_label();
    row.source = (source.built_in ? "built-in " : "") + source.path.string();
    row.source_hash = compute_source_hash(source);
    return row;
}

Finding ResultBuilder::make_finding(const Contract& contract, const Failure& failure) const {
    Finding finding;
    finding.fault = failure.fault;
    finding.case_line = format_case_line(contract, failure.c);
    finding.variant = format_variant_line(contract, failure.c);
    finding.build_options = contract.program(contract.variant_of(failure.c)).options;
    finding.device = failure.device != nullptr ? failure.device->get_label() : "clvet's reference";
    finding.from_detector = failure.device != nullptr && failure.device->has_detectors;
    finding.replay = format_text("{} replay {}{}", program, quote_shell_word(finding.case_line), replay_options);
    finding.work = contract.problem(failure.c).estimate_work();
    finding.minimal = failure.is_minimal;
    return finding;
}

}  // namespace clvet
