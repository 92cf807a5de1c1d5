#include "harness/contract/evaluation.hpp"

#include "reference/vectorised.hpp"

namespace clvet {

template <class Real>
Tensor<Tracked<Real>> load_tracked_input(const Evaluation<Tracked<Real>>& in, int operand, Type type) {
    const auto& reals = std::get<Reals>(in.operands.at(operand));
    std::vector<Tracked<Real>> loaded;
    loaded.reserve(reals.values.size());
    const double smallest_normal = get_traits(type).smallest_normal;
    for (const double value : reals.values) {
        // A normal value is read exactly on every device.
        if (std::abs(value) >= smallest_normal && std::isfinite(value)) {
            loaded.emplace_back(value);
        } else {
            loaded.push_back(in.load_element(operand, value, type));
        }
    }
    return {reals.shape, std::move(loaded)};
}

template Tensor<Tracked<double>> load_tracked_input(const Evaluation<Tracked<double>>&, int, Type);
template Tensor<Tracked<long double>> load_tracked_input(const Evaluation<Tracked<long double>>&, int, Type);

bool is_read_exactly(const Problem& problem, const Operands& operands, const Arithmetic& arithmetic, int operand) {
    const Type type = problem.inputs.at(operand).type;
    const TypeTraits& traits = get_traits(type);
    const double min_exact =
        arithmetic.load_value<double>(traits.smallest, type).error == 0 ? 0 : traits.smallest_normal;
    const std::span<const double> values = std::get<Reals>(operands.at(operand)).values;
    return call_vectorised([=] {
        Index inexact_count = 0;
        for (const double value : values) {
            const double size = std::abs(value);
            inexact_count += size < HUGE_VAL ? 0 : 1;
            inexact_count += (size > 0 ? size : min_exact) < min_exact ? 1 : 0;
        }
        return inexact_count == 0;
    });
}

}  // namespace clvet
