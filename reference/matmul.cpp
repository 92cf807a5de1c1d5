#include "reference/matmul.hpp"

#include "reference/axes.hpp"
#include "reference/eigen.hpp"

namespace clvet::reference {

template <class S>
Tensor<S> multiply_matrices(const Tensor<S>& a, const Tensor<S>& b, bool transpose_a, bool transpose_b) {
    const Shape a_batch = slice_shape(a.shape, 0, a.shape.rank() - 2);
    const Shape b_batch = slice_shape(b.shape, 0, b.shape.rank() - 2);
    const Shape batch = broadcast_shapes(a_batch, b_batch).value_or(a_batch);
    Tensor<S> y(join_shapes(
        batch, {get_trailing_extent(a.shape, transpose_a ? 1 : 2), get_trailing_extent(b.shape, transpose_b ? 2 : 1)}));
    for (Index matrix = 0; matrix < count_elements(batch); ++matrix) {
        const auto stored_a = map_plane(a, get_broadcast_index(a_batch, batch, matrix));
        const auto right = map_plane(b, get_broadcast_index(b_batch, batch, matrix));
        auto out = map_plane(y, matrix);
        RowArray<S> left;
        for (Index m = 0; m < out.rows(); ++m) {
            if (transpose_a) {
                left = stored_a.col(m).transpose();
            } else {
                left = stored_a.row(m);
            }
            for (Index row = 0; row < right.rows(); ++row) {
                if (transpose_b) {
                    out(m, row) += (right.row(row) * left).sum();
                } else {
                    out.row(m) += right.row(row) * left[row];
                }
            }
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S) template Tensor<S> multiply_matrices(const Tensor<S>&, const Tensor<S>&, bool, bool);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
