#include "harness/run/build_errors.hpp"

#include "harness/support/text.hpp"

namespace clvet {
namespace {

/// Greatest for the kernel that is named last up to `line`. Of two names at the same offset, the longer one wins.
std::pair<std::size_t, std::size_t> rank_by_proximity(const Contract& contract, int line) {
    const std::string_view text = contract.source().text;
    std::size_t end = 0;
    for (; line > 0 && end < text.size(); --line) {
        end = std::min(text.find('\n', end), text.size() - 1) + 1;
    }
    const auto offset = text.substr(0, end).rfind(contract.name());
    return offset == std::string_view::npos ? std::pair<std::size_t, std::size_t>()
                                            : std::pair(offset + 1, contract.name().size());
}

}  // namespace

void merge_build_errors(std::span<ResultCollector* const> collectors) {
    std::map<std::string, const Contract*> owners;  // By message.
    for (const ResultCollector* collector : collectors) {
        const Contract& contract = collector->get_contract();
        std::map<std::string, int> error_lines;
        for (const auto& [group_key, group] : collector->get_groups()) {
            for (const auto& [key, failure] : group.stored) {
                if (failure.fault.signature.kind == Kind::build) {
                    error_lines.emplace(failure.fault.message, failure.fault.source_line);
                }
            }
        }
        for (const auto& [message, line] : error_lines) {
            const Contract*& owner = owners.try_emplace(message, &contract).first->second;
            owner = rank_by_proximity(contract, line) > rank_by_proximity(*owner, line) ? &contract : owner;
        }
    }
    for (ResultCollector* collector : collectors) {
        collector->skip_build_failures([&](const Fault& fault) -> std::optional<Skip> {
            const Contract& owner = *owners.at(fault.message);
            if (&owner == &collector->get_contract()) {
                return std::nullopt;
            }
            return Skip{SkipReason::build_failure, format_text("the program does not build; see {}", owner.name())};
        });
    }
}

}  // namespace clvet
