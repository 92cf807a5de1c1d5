#pragma once

// Eigen's view of tensors. Only the references' own sources include this, which keeps contracts quick to compile.

#include <Eigen/Core>

#include "reference/tensor.hpp"
#include "reference/tracked.hpp"

template <class Real>
struct Eigen::NumTraits<clvet::Tracked<Real>> : Eigen::GenericNumTraits<clvet::Tracked<Real>> {
    static constexpr int IsSigned = 1;
    static constexpr int AddCost = 4;
    static constexpr int MulCost = 8;
};

namespace clvet::reference {

template <class S>
using Plane = Eigen::Array<S, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class S>
using RowArray = Eigen::Array<S, 1, Eigen::Dynamic>;

/// The `index`th matrix that the last two axes of a tensor form.
template <class AnyTensor>
auto map_plane(AnyTensor& tensor, Index index = 0) {
    using S = decltype(tensor.values)::value_type;
    using Array = std::conditional_t<std::is_const_v<AnyTensor>, const Plane<S>, Plane<S>>;
    const Index rows = tensor.shape[tensor.shape.rank() - 2];
    const Index columns = tensor.shape[tensor.shape.rank() - 1];
    return Eigen::Map<Array>(tensor.values.data() + index * rows * columns, rows, columns);
}

}  // namespace clvet::reference
