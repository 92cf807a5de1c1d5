#include "reference/matmul.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "reference/axes.hpp"
#include "reference/testing/loops.hpp"

namespace clvet::reference {
namespace {

RC_GTEST_PROP(Matmul, MatchesANaiveLoop, ()) {
    const Index m = draw_integer(1, 3);
    const Index n = draw_integer(1, 3);
    const Index k = draw_integer(1, 3);
    const bool transpose_a = draw_integer(0, 1) == 1;
    const bool transpose_b = draw_integer(0, 1) == 1;
    const Reals a = draw_tensor(join_shapes(draw_broadcast_shape({2, 3}), transpose_a ? Shape{k, m} : Shape{m, k}));
    const Reals b = draw_tensor(join_shapes(draw_broadcast_shape({3}), transpose_b ? Shape{n, k} : Shape{k, n}));
    Reals expected({a.shape[0], std::max(a.shape[1], b.shape[0]), m, n});
    for_each_coordinate(join_shapes(expected.shape, {k}), [&](const Shape& i) {
        get_element(expected, {i[0], i[1], i[2], i[3]}) +=
            get_element(a, {i[0], i[1], i[transpose_a ? 4 : 2], i[transpose_a ? 2 : 4]}) *
            get_element(b, {i[1], i[transpose_b ? 3 : 4], i[transpose_b ? 4 : 3]});
    });
    RC_ASSERT(multiply_matrices(a, b, transpose_a, transpose_b) == expected);
}

}  // namespace
}  // namespace clvet::reference
