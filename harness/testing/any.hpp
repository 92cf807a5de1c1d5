#pragma once

#include <rapidcheck.h>

#include "reference/tensor.hpp"

namespace clvet::testing {

/// Within a RapidCheck property: a number from the whole range, both ends included.
inline Index draw_integer(Index low, Index high) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

/// Within a RapidCheck property: a tensor of such numbers.
template <class T = double>
Tensor<T> draw_tensor(const Shape& shape, Index low = -9, Index high = 9) {
    Tensor<T> tensor(shape);
    std::ranges::generate(tensor.values, [&] { return static_cast<T>(draw_integer(low, high)); });
    return tensor;
}

}  // namespace clvet::testing
