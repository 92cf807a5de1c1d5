#include "reference/columns.hpp"

#include "reference/eigen.hpp"

namespace clvet::reference {

template <class S>
Tensor<S> pad_columns(const Tensor<S>& x, Index left, Index right) {
    Shape shape = x.shape;
    const Index width = shape[shape.rank() - 1];
    const Index rows = x.size() / width;
    shape[shape.rank() - 1] += left + right;
    Tensor<S> y(shape);
    Eigen::Map<Plane<S>>(y.values.data(), rows, left + width + right).middleCols(left, width) =
        Eigen::Map<const Plane<S>>(x.values.data(), rows, width);
    return y;
}

#define CLVET_INSTANTIATE(S) template Tensor<S> pad_columns(const Tensor<S>&, Index, Index);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
