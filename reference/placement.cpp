#include "reference/placement.hpp"

#include "reference/eigen.hpp"

namespace clvet::reference {
namespace {

std::vector<Index> list_wrapped_indices(const Placement& placement) {
    std::vector<Index> wrapped(placement.count);
    for (Index i = 0; i < placement.count; ++i) {
        wrapped[i] = (placement.at(i) % placement.period + placement.period) % placement.period;
    }
    return wrapped;
}

}  // namespace

template <class S>
Tensor<S> scatter(const Tensor<S>& dense, const Placement& rows, const Placement& columns, const S& background) {
    Tensor<S> periodic({dense.shape[0], rows.period, columns.period}, background);
    const auto down = list_wrapped_indices(rows);
    const auto across = list_wrapped_indices(columns);
    for (Index n = 0; n < dense.shape[0]; ++n) {
        map_plane(periodic, n)(down, across) = map_plane(dense, n);
    }
    return periodic;
}

template <class S>
Tensor<S> gather(const Tensor<S>& periodic, const Placement& rows, const Placement& columns) {
    Tensor<S> dense({periodic.shape[0], rows.count, columns.count});
    const auto down = list_wrapped_indices(rows);
    const auto across = list_wrapped_indices(columns);
    for (Index n = 0; n < dense.shape[0]; ++n) {
        map_plane(dense, n) = map_plane(periodic, n)(down, across);
    }
    return dense;
}

#define CLVET_INSTANTIATE(S)                                                                    \
    template Tensor<S> scatter(const Tensor<S>&, const Placement&, const Placement&, const S&); \
    template Tensor<S> gather(const Tensor<S>&, const Placement&, const Placement&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
