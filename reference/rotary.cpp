#include "reference/rotary.hpp"

#include "reference/axes.hpp"
#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

template <class S>
S compute_frequency(const Rotary<S>& operands, Index pair, const BoundedMath<S>& math) {
    const S exponent = divide_by_count(S(-static_cast<double>(pair)), operands.factors.size(), math);
    const S power = math.call_function(get_math_function("^"), operands.base, exponent);
    // A ratio within 1 ulp costs three roundings for each pair. A logarithm within 4 ulps is multiplied by its size.
    const double logarithm = std::fmin(std::abs(std::log(static_cast<double>(get_real(power)))), 1000);
    const int rounding_count = static_cast<int>(3 * pair + std::llround(8 * logarithm));
    return math.divide_values(add_roundings(power, rounding_count, math) * operands.scale, operands.factors[pair]);
}

}  // namespace

template <class S>
Tensor<S> rotate_pairs(const Rotary<S>& operands, const BoundedMath<S>& math) {
    const Tensor<S>& x = operands.input;
    const Index pair_count = operands.factors.size();
    const MathFunction& cosine = get_math_function("cos");
    const MathFunction& sine = get_math_function("sin");
    Plane<S> cosines(operands.positions.size(), pair_count);
    Plane<S> sines(operands.positions.size(), pair_count);
    for (Index pair = 0; pair < pair_count; ++pair) {
        const S frequency = compute_frequency(operands, pair, math);
        for (Index row = 0; row < cosines.rows(); ++row) {
            const S angle = math.arithmetic.apply_conversion(operands.positions[row], math.type) * frequency;
            cosines(row, pair) = math.call_function(cosine, angle);
            sines(row, pair) = math.call_function(sine, angle);
        }
    }
    const Shape rows = slice_shape(x.shape, 0, x.shape.rank() - 1);
    Tensor<S> y = x;
    for (Index row = 0; row < count_elements(rows); ++row) {
        const Index position = get_broadcast_index(operands.positions.shape, rows, row);
        for (Index pair = 0; pair < pair_count; ++pair) {
            const Index first = row * get_trailing_extent(x.shape, 1) + (operands.is_half_split ? pair : 2 * pair);
            const Index second = first + (operands.is_half_split ? pair_count : 1);
            y[first] = x[first] * cosines(position, pair) - x[second] * sines(position, pair);
            y[second] = x[first] * sines(position, pair) + x[second] * cosines(position, pair);
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S) template Tensor<S> rotate_pairs(const Rotary<S>&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
