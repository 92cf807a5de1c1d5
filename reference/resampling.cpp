#include "reference/resampling.hpp"

#include "reference/axes.hpp"
#include "reference/scalar.hpp"

namespace clvet::reference {
namespace {

/// A position along one axis, in elements.
template <class Real>
struct SamplePosition {
    Real value = 0;
    Real error = 0;
};

template <class S>
class Sampler {
public:
    using Real = RealOf<S>;
    using Positions = PerAxis<SamplePosition<Real>>;

    Sampler(const Tensor<S>& x, Interpolation method, bool has_zero_border, const BoundedMath<S>& math)
        : x_(x),
          extents_(slice_shape(x.shape, 2, x.shape.rank())),
          method_(method),
          has_zero_border_(has_zero_border),
          math_(math) {}

    /// The error of a coordinate that takes a few steps on values of up to `magnitude`.
    [[nodiscard]] Real get_coordinate_error(Real magnitude) const {
        const Type type = math_.type == Type::f64 ? Type::f64 : Type::f32;
        return magnitude * math_.arithmetic.template get_relative_error<Real>(10, type);
    }

    [[nodiscard]] S sample_plane(Index plane, const Positions& positions) const {
        return method_ == Interpolation::linear ? interpolate(plane, positions) : select_nearest(plane, positions);
    }

private:
    [[nodiscard]] S load_element(Index plane, const Shape& coordinates) const {
        Index index = plane;
        for (int axis = 0; axis < extents_.rank(); ++axis) {
            const Index clamped = std::clamp<Index>(coordinates[axis], 0, extents_[axis] - 1);
            if (has_zero_border_ && clamped != coordinates[axis]) {
                return S{};
            }
            index = index * extents_[axis] + clamped;
        }
        return x_[index];
    }

    [[nodiscard]] Index round_position(Real position, int axis) const {
        const Real rounded = method_ == Interpolation::nearest ? std::ceil(position - Real{0.5}) : std::floor(position);
        return static_cast<Index>(std::fmin(std::fmax(rounded, -2), static_cast<Real>(extents_[axis])));
    }

    /// Calls `visit` with the coordinates of each element that a rounded position may read.
    template <class Visit>
    void for_each_neighbour(const Positions& positions, const Visit& visit) const {
        Shape first;
        Shape counts;
        for (int axis = 0; axis < extents_.rank(); ++axis) {
            const auto [value, error] = positions[axis];
            first.push_back(round_position(value - error, axis));
            counts.push_back(round_position(value + error, axis) - first[axis] + 1 +
                             (method_ == Interpolation::linear));
        }
        for (Index index = 0; index < count_elements(counts); ++index) {
            Shape coordinates = get_coordinates(counts, index);
            for (int axis = 0; axis < extents_.rank(); ++axis) {
                coordinates[axis] += first[axis];
            }
            visit(coordinates);
        }
    }

    [[nodiscard]] S select_nearest(Index plane, const Positions& positions) const {
        Shape nearest;
        for (int axis = 0; axis < extents_.rank(); ++axis) {
            nearest.push_back(round_position(positions[axis].value, axis));
        }
        S sample = load_element(plane, nearest);
        for_each_neighbour(positions, [&](const Shape& other) {
            sample = other == nearest ? sample : math_.merge_branches(sample, load_element(plane, other));
        });
        return sample;
    }

    /// A weight has an absolute error, so each neighbour adds to the bound, however small its weight is.
    [[nodiscard]] S interpolate(Index plane, const Positions& positions) const {
        Real sum = 0;
        Real largest = 0;
        Real inherited = 0;
        for_each_neighbour(positions, [&](const Shape& coordinates) {
            const S element = load_element(plane, coordinates);
            Real weight = 1;
            for (int axis = 0; axis < extents_.rank(); ++axis) {
                const Real position = std::clamp<Real>(positions[axis].value, -1, static_cast<Real>(extents_[axis]));
                weight *= std::max<Real>(1 - std::abs(position - static_cast<Real>(coordinates[axis])), 0);
            }
            sum += weight * get_real(element);
            largest = std::max(largest, std::abs(get_real(element)));
            inherited = std::max(inherited, get_rounding_error(element));
        });
        S sample(static_cast<double>(sum));
        if constexpr (!std::is_same_v<S, double>) {
            const int step_count = 4 * extents_.rank() + (1 << static_cast<unsigned>(extents_.rank()));
            sample.value = sum;
            sample.error = inherited +
                           largest * math_.arithmetic.template get_relative_error<Real>(step_count, math_.type) +
                           step_count * math_.arithmetic.template get_underflow_error<Real>(math_.type);
            for (const auto& position : positions) {
                sample.error += 2 * largest * position.error;
            }
            // A kernel may take the difference of two neighbours.
            sample = 2 * largest > get_traits(math_.type).largest ? make_undefined<S>() : sample;
        }
        return sample;
    }

    const Tensor<S>& x_;
    Shape extents_;
    Interpolation method_;
    bool has_zero_border_;
    const BoundedMath<S>& math_;
};

/// Folds `position` into the range from `low` to `low + span`.
template <class Real>
Real reflect_position(Real position, Real low, Real span) {
    return span > 0 ? low + std::abs(std::remainder(position - low, 2 * span)) : low;
}

}  // namespace

template <class S>
Tensor<S> resize(const Tensor<S>& x, const Shape& output, Interpolation method, Coordinates coordinates,
                 const BoundedMath<S>& math) {
    using Real = RealOf<S>;
    const Sampler<S> sampler(x, method, false, math);
    const Index shortening = coordinates == Coordinates::align_corners;
    const Real shift = coordinates == Coordinates::half_pixel ? 0.5 : 0;
    Tensor<S> y(output);
    for (Index index = 0; index < y.size(); ++index) {
        const Shape element = get_coordinates(output, index);
        typename Sampler<S>::Positions positions;
        for (int axis = 2; axis < output.rank(); ++axis) {
            const Index numerator = x.shape[axis] - shortening;
            const Index denominator = std::max<Index>(output[axis] - shortening, 1);
            const Real position = (static_cast<Real>(element[axis]) + shift) * static_cast<Real>(numerator) /
                                  static_cast<Real>(denominator);
            // With a ratio of few bits, no step rounds.
            const bool is_exact = numerator * 16 % denominator == 0 && x.shape[axis] < 1 << 16;
            positions.push_back({position - shift, is_exact ? 0 : sampler.get_coordinate_error(position + shift)});
        }
        y[index] = sampler.sample_plane(element[0] * output[1] + element[1], positions);
    }
    return y;
}

template <class S>
Tensor<S> sample_grid(const Tensor<S>& x, const Tensor<S>& grid, const GridSampling& sampling,
                      const BoundedMath<S>& math) {
    using Real = RealOf<S>;
    const Sampler<S> sampler(x, sampling.method, sampling.border == Border::zeros, math);
    const int axis_count = x.shape.rank() - 2;
    const Shape extents = slice_shape(grid.shape, 1, axis_count + 1);
    const Index point_count = count_elements(extents);
    const Real low = sampling.aligns_corners ? 0 : -0.5;
    Tensor<S> y(join_shapes({x.shape[0], x.shape[1]}, extents));
    for (Index point = 0; point < x.shape[0] * point_count; ++point) {
        typename Sampler<S>::Positions positions;
        for (int axis = 0; axis < axis_count; ++axis) {
            const S& coordinate = grid[(point + 1) * axis_count - 1 - axis];
            const auto span = static_cast<Real>(x.shape[2 + axis] - sampling.aligns_corners);
            const Real position = (get_real(coordinate) + 1) / 2 * span + low;
            const Real error = sampler.get_coordinate_error((std::abs(get_real(coordinate)) + 2) * span) +
                               get_rounding_error(coordinate) * span;
            positions.push_back(
                {sampling.border == Border::reflection ? reflect_position(position, low, span) : position, error});
        }
        for (Index channel = 0; channel < x.shape[1]; ++channel) {
            const Index plane = point / point_count * x.shape[1] + channel;
            y[plane * point_count + point % point_count] = sampler.sample_plane(plane, positions);
        }
    }
    return y;
}

#define CLVET_INSTANTIATE(S)                                                                                      \
    template Tensor<S> resize(const Tensor<S>&, const Shape&, Interpolation, Coordinates, const BoundedMath<S>&); \
    template Tensor<S> sample_grid(const Tensor<S>&, const Tensor<S>&, const GridSampling&, const BoundedMath<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
#undef CLVET_INSTANTIATE

}  // namespace clvet::reference
