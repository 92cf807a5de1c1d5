#include "reference/selection.hpp"

#include "reference/eigen.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {

template <class S>
Tensor<S> gather(const Tensor<S>& x, const Tensor<S>& indices, int axis, int batch_axis_count) {
    const AxisLines lines(x.shape, axis);
    const Index index_count = count_elements(slice_shape(indices.shape, batch_axis_count, indices.shape.rank()));
    const Index blocks_per_batch = count_elements(slice_shape(x.shape, batch_axis_count, axis));
    Tensor<S> y(get_gathered_shape(x.shape, indices.shape, axis, batch_axis_count));
    const Eigen::Map<const Plane<S>> in(x.values.data(), x.size() / lines.stride, lines.stride);
    Eigen::Map<Plane<S>> out(y.values.data(), y.size() / lines.stride, lines.stride);
    for (Index row = 0; row < out.rows(); ++row) {
        const Index block = row / index_count;
        const auto index = get_real(indices[block / blocks_per_batch * index_count + row % index_count]);
        if (index >= -lines.length && index < lines.length) {
            out.row(row) = in.row(block * lines.length + (static_cast<Index>(index) + lines.length) % lines.length);
        } else {
            out.row(row).setConstant(make_undefined<S>());
        }
    }
    return y;
}

template <class S>
Ranked<S> rank_elements(const Tensor<S>& x, int axis, Index count, bool smallest_first) {
    Shape shape = x.shape;
    shape[axis] = count;
    const AxisLines lines(x.shape, axis);
    const AxisLines results(shape, axis);
    Ranked<S> ranked{Tensor<S>(shape, make_undefined<S>()), Tensor<S>(shape, make_undefined<S>())};
    std::vector<std::pair<RealOf<S>, Index>> order(lines.length);
    for (Index line = 0; line < lines.count; ++line) {
        bool has_nan = false;
        std::vector<const S*> inexact;
        for (Index position = 0; position < lines.length; ++position) {
            const S& element = x[lines.get_index(line, position)];
            order[position] = {smallest_first ? get_real(element) : -get_real(element), position};
            has_nan = has_nan || std::isnan(get_real(element));
            if constexpr (!std::is_same_v<S, double>) {
                inexact.insert(inexact.end(), element.error > 0, &element);
            }
        }
        if (has_nan) {
            continue;
        }
        std::partial_sort(order.begin(), order.begin() + count, order.end());
        for (Index rank = 0; rank < count; ++rank) {
            const Index index = results.get_index(line, rank);
            ranked.indices[index] = S(static_cast<double>(order[rank].second));
            const S& selected = x[lines.get_index(line, order[rank].second)];
            ranked.values[index] = selected;
            for (const S* const rival : inexact) {
                cover_rival(ranked.values[index], *rival);
                // Rounding, or the flushing of subnormals, may exchange the two.
                const S difference = selected - *rival;
                if (rival != &selected && std::abs(get_real(difference)) <= get_rounding_error(difference)) {
                    ranked.indices[index] = make_undefined<S>();
                }
            }
        }
    }
    return ranked;
}

#define CLVET_INSTANTIATE(S)                                                 \
    template Tensor<S> gather(const Tensor<S>&, const Tensor<S>&, int, int); \
    template Ranked<S> rank_elements(const Tensor<S>&, int, Index, bool);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
