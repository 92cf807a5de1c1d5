#include "harness/executor/limit_cases.hpp"

#include <set>

#include "harness/support/error.hpp"

namespace clvet {
namespace {

/// Leaves room for the driver and the compiler.
constexpr double max_case_bytes = 1.65e9;
constexpr double max_case_work = 0x1p26;
constexpr double shadow_bytes_per_byte = 6;

std::vector<Index> list_tensor_sizes(const Problem& problem) {
    std::vector<Index> sizes;
    sizes.reserve(problem.outputs.size() + problem.inputs.size());
    for (const Output& output : problem.outputs) {
        sizes.push_back(count_elements(output.shape));
    }
    for (const Input& input : problem.inputs) {
        sizes.push_back(count_elements(input.shape));
    }
    return sizes;
}

class CaseGrower {
public:
    CaseGrower(const Contract& contract, const CaseLimits& limits) : contract_(contract), limits_(limits) {}

    /// Prefers to keep the other parameters as they were drawn.
    [[nodiscard]] Case maximise_parameter(const Case& drawn, std::size_t slot) const {
        const Index maximum = contract_.fields()[slot].high;
        Case best = raise_parameter(drawn, slot, maximum);
        const auto try_start = [&](const Case& start) {
            const Case raised = raise_parameter(start, slot, maximum);
            best = raised.values[slot] > best.values[slot] ? raised : best;
        };
        if (best.values[slot] < maximum) {
            const Case smallest = lower_parameters(drawn, slot);
            try_start(smallest);
            // Another parameter may bound this one, as the length of a row bounds the number of results.
            for (const std::size_t other : parameters_) {
                if (other != slot && best.values[slot] < maximum) {
                    try_start(raise_parameter(smallest, other, std::min(maximum, contract_.fields()[other].high)));
                }
            }
        }
        return best;
    }

    /// Grows each tensor in turn, and returns the case of the one with this rank in size.
    [[nodiscard]] Case maximise_tensor(const Case& drawn, Index rank) const {
        const Case smallest = lower_parameters(drawn, contract_.fields().size());
        std::vector<std::pair<Index, Case>> grown;
        for (std::size_t tensor = 0; tensor < list_tensor_sizes(contract_.problem(smallest)).size(); ++tensor) {
            const auto get_size = [&](const Case& c) {
                const std::vector<Index> sizes = list_tensor_sizes(contract_.problem(c));
                return tensor < sizes.size() ? sizes[tensor] : 0;
            };
            Case c = smallest;
            // Doubling each in turn keeps the extents comparable.
            for (Index size = 0; size != get_size(c);) {
                size = get_size(c);
                for (const std::size_t slot : parameters_) {
                    const Index target = std::min(2 * std::abs(c.values[slot]) + 4, contract_.fields()[slot].high);
                    const Case raised = raise_parameter(c, slot, target);
                    c = get_size(raised) > get_size(c) ? raised : c;
                }
            }
            grown.emplace_back(get_size(c), c);
        }
        // The detectors take the outputs first, whose size sets the number of work-items.
        if (!limits_.has_detectors) {
            std::ranges::stable_sort(grown, std::greater{}, [](const auto& entry) { return entry.first; });
        }
        return grown.at(rank % grown.size()).second;
    }

    [[nodiscard]] const std::vector<std::size_t>& get_parameters() const { return parameters_; }

private:
    /// Completes `c`. A contract may reject a size only when it is asked for the launch.
    [[nodiscard]] bool admits(Case& c, const Case& original) const {
        try {
            if (!contract_.complete(c, limits_.domain) || contract_.variant_of(c) != contract_.variant_of(original)) {
                return false;
            }
            const Problem problem = contract_.problem(c);
            return problem.get_max_tensor_size() <= limits_.max_elements && problem.estimate_work() <= max_case_work &&
                   fits_in_memory(c, problem, contract_.get_kernel()->launch(c), limits_.has_detectors);
        } catch (const InputError&) {
            return false;
        }
    }

    /// The largest admitted value near `target` that keeps the parameter's remainder by some common divisor.
    [[nodiscard]] std::optional<Case> find_near(const Case& c, std::size_t slot, Index target) const {
        const Index distance = target - c.values[slot];
        std::set<Index> shortfalls{distance % std::max<Index>(c.values[slot], 1)};
        for (Index step = 1; step <= 4096; step = step < 16 ? step + 1 : 2 * step) {
            shortfalls.insert(distance % step);
        }
        for (const Index shortfall : shortfalls) {
            Case raised = c;
            raised.values[slot] = target - shortfall;
            if (admits(raised, c)) {
                return raised;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Case raise_parameter(Case c, std::size_t slot, Index target) const {
        Index low = c.values[slot];
        for (Index probe = target; probe > low; probe = low + (target - low + 1) / 2) {
            if (const std::optional<Case> raised = find_near(c, slot, probe)) {
                c = *raised;
                low = probe;
            } else {
                target = probe - 1;
            }
        }
        return c;
    }

    /// Makes every parameter but `kept_slot` as small as it can be on its own.
    [[nodiscard]] Case lower_parameters(Case c, std::size_t kept_slot) const {
        for (std::size_t slot = 0; slot < contract_.fields().size(); ++slot) {
            const FieldInfo& field = contract_.fields()[slot];
            if (field.derived || !field.values.empty() || slot == kept_slot) {
                continue;
            }
            for (Index value = field.simplest; value < std::min(c.values[slot], field.simplest + 256); ++value) {
                Case lowered = c;
                lowered.values[slot] = value;
                c = admits(lowered, c) ? lowered : c;
            }
        }
        return c;
    }

    const Contract& contract_;
    CaseLimits limits_;
    std::vector<std::size_t> parameters_ = list_limited_parameters(contract_);
};

}  // namespace

bool fits_in_memory(const Case& c, const Problem& problem, const Launch& launch, bool has_detectors) {
    double input_count = 0;
    double output_count = 0;
    double buffer_bytes = 0;
    for (const Input& input : problem.inputs) {
        input_count += static_cast<double>(count_elements(input.shape));
    }
    for (const Output& output : problem.outputs) {
        output_count += static_cast<double>(count_elements(output.shape));
    }
    for (const Argument& argument : launch.arguments) {
        buffer_bytes += argument.is_memory() ? static_cast<double>(argument.bytes()) : 0;
    }
    const double tracked_size =
        Contract::precision_of(c) == Precision::fp64 ? sizeof(Tracked<long double>) : sizeof(Tracked<double>);
    // An output element has a value, a bound and, if it is wrong, an index. A buffer exists before and after the
    // launch.
    return sizeof(double) * (input_count + 3 * output_count) +
               tracked_size * problem.tracked_elements.value_or(2 * (input_count + output_count)) +
               buffer_bytes * (has_detectors ? 2 + shadow_bytes_per_byte : 2) <=
           max_case_bytes;
}

std::vector<std::size_t> list_limited_parameters(const Contract& contract) {
    std::vector<std::size_t> slots;
    for (std::size_t slot = 0; slot < contract.fields().size(); ++slot) {
        const FieldInfo& field = contract.fields()[slot];
        if (!field.derived && field.values.empty() &&
            (field.high != Contract::default_limit || contract.declares_size_limits())) {
            slots.push_back(slot);
        }
    }
    return slots;
}

Case grow_to_limit(const Contract& contract, const Case& c, Index index, const CaseLimits& limits) {
    const CaseGrower grower(contract, limits);
    const Index parameter_count = std::ssize(grower.get_parameters());
    const Index position = index % (parameter_count + 1);
    return position < parameter_count ? grower.maximise_parameter(c, grower.get_parameters()[position])
                                      : grower.maximise_tensor(c, index / (parameter_count + 1));
}

}  // namespace clvet
