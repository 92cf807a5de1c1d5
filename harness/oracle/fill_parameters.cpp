#include "harness/oracle/fill_parameters.hpp"

#include "harness/support/split_mix.hpp"

namespace clvet {
namespace {

// Only integer steps and exact floating-point ones are used here, so that a fill is the same with any math library.

int floor_log2(Index value) { return std::bit_width(static_cast<std::uint64_t>(std::max<Index>(value, 1))) - 1; }
int ceil_log2(Index value) { return value <= 1 ? 0 : floor_log2(value - 1) + 1; }
Index get_power_of_two(int exponent) { return Index{1} << static_cast<unsigned>(exponent); }

const Input* find_input(const Problem& problem, Role role) {
    const auto found = std::ranges::find(problem.inputs, role, &Input::role);
    return found == problem.inputs.end() ? nullptr : &*found;
}

Type get_role_type(const Problem& problem, Role role) {
    const Input* input = find_input(problem, role);
    if (input == nullptr) {
        return problem.accumulator;
    }
    // Fill version 1 does not depend on the signedness of bytes.
    return input->type == Type::u8 ? Type::i8 : input->type;
}

/// The largest factor by which any dequantisation multiplies a scale. Narrow codes are stored with an origin added,
/// which a kernel may remove before or after scaling.
Index get_max_code_factor(const Problem& problem) {
    const Index origin = problem.code_bits == 0 ? 1 : get_power_of_two(problem.code_bits - 1);
    return problem.code_bits == 0 || problem.code_bits == 8 ? origin : 3 * origin;
}

Index count_masks(const Problem& problem, Index max_terms) {
    const bool maskable = std::ranges::any_of(problem.inputs, &Input::masks_terms);
    return maskable ? ceil_div(problem.terms, std::max<Index>(max_terms, 1)) : 1;
}

/// The root mean square of the integers from 1 to `largest`, roughly.
double estimate_rms(Index largest) { return 0.6 * static_cast<double>(largest) + 0.4; }

double estimate_code_rms(const Problem& problem) {
    return problem.code_bits == 0 ? 1 : estimate_rms(get_power_of_two(problem.code_bits - 1));
}

/// The exponent that brings a sum to about 4, so that RELU6 has outputs below, within and above its range.
int draw_sum_exponent(double typical_sum, SplitMix64& random) {
    return 1 - std::ilogb(typical_sum) + static_cast<int>(random.between(0, 1));
}

FillParameters choose_exact_parameters(const Problem& problem, Fill fill, SplitMix64& random) {
    const bool quantised = problem.code_bits > 0;
    const bool has_offset = find_input(problem, Role::offset) != nullptr;
    // Even scales and odd offsets keep every weight from being zero.
    const Index min_weight = has_offset ? 2 * get_max_code_factor(problem) + 4 : get_max_code_factor(problem);
    const Index budget = get_power_of_two(get_traits(problem.accumulator).digits);

    FillParameters parameters{.signal = {}, .weight = {}, .addend = {}, .offset = {}, .zero_codes = has_offset};
    parameters.masks = count_masks(problem, (budget - 1) / min_weight);
    const Index terms = ceil_div(problem.terms, parameters.masks);
    const int spare_bits = floor_log2((budget - 1) / (terms * min_weight));

    const int max_signal_bits = get_traits(get_role_type(problem, Role::signal)).digits;
    // An offset with the origin folded in needs five bits more than its scale.
    const int max_weight_bits = quantised ? get_traits(get_role_type(problem, Role::scale)).digits - 5
                                          : get_traits(get_role_type(problem, Role::weight)).digits;
    const int used_bits = fill == Fill::wide ? spare_bits : std::min(spare_bits, 6);
    const int preferred_weight_bits =
        fill == Fill::wide ? static_cast<int>(random.between(0, used_bits)) : (used_bits + 1) / 2;
    const int signal_bits = std::min(used_bits - std::min(preferred_weight_bits, max_weight_bits), max_signal_bits);
    const int weight_bits = std::min(used_bits - signal_bits, max_weight_bits);

    const double sum = std::sqrt(static_cast<double>(terms)) * estimate_rms(get_power_of_two(signal_bits)) *
                       estimate_rms(get_power_of_two(weight_bits)) * estimate_code_rms(problem) * (has_offset ? 2 : 1);
    const int unit = draw_sum_exponent(sum, random);
    parameters.signal = {get_power_of_two(signal_bits), static_cast<int>(random.between(-1, 2)) - signal_bits};
    parameters.weight = {get_power_of_two(weight_bits), unit - parameters.signal.exponent + (has_offset ? 1 : 0)};
    parameters.offset = {get_power_of_two(weight_bits + 2) - 1, unit - parameters.signal.exponent, true};

    const Index max_addend = budget - terms * min_weight * get_power_of_two(signal_bits + weight_bits);
    const Index addend = std::clamp<Index>(static_cast<Index>(sum) + 2, 1, std::max<Index>(max_addend, 1));
    const int dropped = std::max(ceil_log2(addend) - get_traits(get_role_type(problem, Role::addend)).digits, 0);
    parameters.addend = {addend / get_power_of_two(dropped), unit + dropped};
    return parameters;
}

FillParameters choose_bounded_parameters(const Problem& problem, Fill fill, SplitMix64& random) {
    // The bound on K terms grows as K^2 u, and their sum as the root of K. This many keep it below 1/32 of the sum.
    FillParameters parameters;
    parameters.masks = count_masks(problem, get_power_of_two((get_traits(problem.accumulator).digits - 5) * 2 / 3));
    const Index terms = ceil_div(problem.terms, parameters.masks);
    const TypeTraits& stored = get_traits(get_role_type(problem, Role::signal));
    // Values of mixed magnitude below 1 have a root mean square of about 0.44.
    const int balanced =
        draw_sum_exponent(std::sqrt(static_cast<double>(terms)) * 0.19 * estimate_code_rms(problem), random);
    if (fill == Fill::large) {
        // A kernel may sum products with a byte code and a byte scale before it applies the real scale.
        const int headroom_bits = problem.has_packed_factors ? ceil_log2(terms) + 16 : 0;
        parameters.signal.exponent = std::max(std::ilogb(stored.largest) + 1 - headroom_bits, 1);
        parameters.weight.exponent =
            -ceil_log2(terms * (get_max_code_factor(problem) + get_power_of_two(problem.code_bits) / 4)) - 2;
        parameters.addend.exponent = parameters.signal.exponent - 1;
    } else if (fill == Fill::small) {
        parameters.signal.exponent = parameters.addend.exponent = std::ilogb(stored.smallest_normal) + 2;
        parameters.weight.exponent = balanced - 2;
    } else {
        parameters.signal.exponent = static_cast<int>(random.between(0, 2));
        parameters.weight.exponent = balanced - parameters.signal.exponent;
        parameters.addend.exponent = 2;
    }
    parameters.offset.exponent = parameters.weight.exponent + problem.code_bits - 2;
    return parameters;
}

}  // namespace

FillParameters choose_fill_parameters(const Problem& problem, Data data) {
    if (problem.terms == 0) {
        return {};
    }
    SplitMix64 random{data.seed, std::to_underlying(data.fill)};
    return data.exact() ? choose_exact_parameters(problem, data.fill, random)
                        : choose_bounded_parameters(problem, data.fill, random);
}

}  // namespace clvet
