#include "reference/quantised.hpp"

#include "reference/eigen.hpp"
#include "reference/packing.hpp"

namespace clvet::reference {
namespace {

template <class S>
class Dequantiser {
public:
    Dequantiser(const Quantised<S>& weights, const Arithmetic& arithmetic)
        : weights_(weights),
          arithmetic_(arithmetic),
          lowest_(-(1 << static_cast<unsigned>(weights.bits - 1))),
          levels_(-2 * lowest_),
          row_(weights.codes.shape[1]) {}

    const RowArray<S>& dequantise_row(Index output) {
        const Index blocks = weights_.scale.shape[1];
        const Index size = row_.size() / blocks;
        for (Index block = 0; block < blocks; ++block) {
            const S scale = weights_.scale[output * blocks + block];
            const S offset = weights_.offset.size() == 0 ? S{} : weights_.offset[output * blocks + block];
            const auto codes = map_plane(weights_.codes).row(output).segment(block * size, size);
            auto out = row_.segment(block * size, size);
            if (std::is_same_v<S, double> || size < levels_.size()) {
                out = codes.unaryExpr([&](std::int8_t code) { return compute_weight(code, scale, offset); });
            } else {
                // Tracking is costly, and a block has only so many different weights.
                levels_ = RowArray<S>::NullaryExpr(levels_.size(), [&](Index level) {
                    return compute_weight(static_cast<int>(level) + lowest_, scale, offset);
                });
                out = codes.unaryExpr([&](std::int8_t code) { return levels_[code - lowest_]; });
            }
        }
        return row_;
    }

private:
    /// Starts from the stored code as the kernel does, since the cancellation of the origin determines the error.
    [[nodiscard]] S compute_weight(int code, const S& scale, const S& offset) const {
        const S centred = S(static_cast<double>(code) + origin_) - S(removed_);
        const S computed = arithmetic_.apply_rounding(centred * scale + offset, weights_.computed_in);
        return weights_.used_in == weights_.computed_in ? computed
                                                        : arithmetic_.apply_conversion(computed, weights_.used_in);
    }

    const Quantised<S>& weights_;
    const Arithmetic& arithmetic_;
    int lowest_;
    double origin_ = get_stored_origin(weights_.bits);
    double removed_ = weights_.folded ? 0 : origin_;
    RowArray<S> levels_;
    RowArray<S> row_;
};

}  // namespace

template <class S>
Tensor<S> dequantise(const Quantised<S>& weights, const Arithmetic& arithmetic) {
    Dequantiser<S> dequantiser(weights, arithmetic);
    Tensor<S> w(weights.codes.shape);
    for (Index output = 0; output < w.shape[0]; ++output) {
        map_plane(w).row(output) = dequantiser.dequantise_row(output);
    }
    return w;
}

template <class S>
Tensor<S> multiply_quantised(const Tensor<S>& x, const Quantised<S>& weights, const Tensor<S>& bias,
                             const Arithmetic& arithmetic) {
    Dequantiser<S> dequantiser(weights, arithmetic);
    Tensor<S> y({x.shape[0], weights.codes.shape[0]});
    for (Index output = 0; output < y.shape[1]; ++output) {
        const RowArray<S>& w = dequantiser.dequantise_row(output);
        for (Index m = 0; m < y.shape[0]; ++m) {
            map_plane(y)(m, output) = bias[output] + (map_plane(x).row(m) * w).sum();
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                               \
    template Tensor<S> dequantise(const Quantised<S>&, const Arithmetic&); \
    template Tensor<S> multiply_quantised(const Tensor<S>&, const Quantised<S>&, const Tensor<S>&, const Arithmetic&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
