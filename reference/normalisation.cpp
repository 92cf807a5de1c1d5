#include "reference/normalisation.hpp"

#include "reference/axes.hpp"
#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {

template <class S>
Tensor<S> normalise(const Normalisation<S>& operands, const BoundedMath<S>& math) {
    const Shape& shape = operands.input.shape;
    const Index length = count_elements(slice_shape(shape, operands.first_axis, shape.rank()));
    const MathFunction& square_root = get_math_function("sqrt");
    Tensor<S> y(shape);
    RowArray<S> deviations;
    for (Index first = 0; first < y.size(); first += length) {
        deviations = Eigen::Map<const RowArray<S>>(&operands.input[first], length);
        if (operands.subtracts_mean) {
            // Never exact, since a kernel may keep a running mean, or scale the mean before it subtracts it.
            const S mean = divide_by_count(add_roundings(deviations.sum(), 2, math), length, math);
            for (S& deviation : deviations) {
                deviation = store_rounded(deviation - mean, math);
            }
        }
        const S variance = math.assume_nonnegative(divide_by_count((deviations * deviations).sum(), length, math));
        const S factor = math.divide_values(S(1), math.call_function(square_root, variance + operands.epsilon));
        for (Index index = first; index < first + length; ++index) {
            y[index] = deviations[index - first] * factor * get_broadcast(operands.weight, shape, index) +
                       get_broadcast(operands.bias, shape, index);
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S) template Tensor<S> normalise(const Normalisation<S>&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
