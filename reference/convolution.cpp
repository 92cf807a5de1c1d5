#include "reference/convolution.hpp"

#include "reference/eigen.hpp"

namespace clvet::reference {
namespace {

/// Planes of an image with the layer's pads around them.
template <class Real>
class PaddedImage {
public:
    PaddedImage(const Convolution& layer, const Shape& image)
        : layer_(layer),
          image_(image),
          planes_(image[0], Plane<Real>::Zero(layer.down.pad_before + image[1] + layer.down.pad_after,
                                              layer.across.pad_before + image[2] + layer.across.pad_after)) {}

    auto get_interior(Index channel) {
        return planes_[channel].block(layer_.down.pad_before, layer_.across.pad_before, image_[1], image_[2]);
    }

    /// Calls `visit(output, weight, samples)` for each tap, with the samples that it meets at the output's
    /// positions.
    template <class Visit>
    void for_each_tap(const Tensor<double>& filters, Visit visit) {
        const auto get_sample_indices = [&](const Window& window, int axis, Index tap) {
            return Eigen::seqN(tap * window.dilation, window.count_outputs(image_[axis], filters.shape[axis + 1]),
                               window.stride);
        };
        for (Index tap = 0; tap < filters.size(); ++tap) {
            const Shape coordinates = get_coordinates(filters.shape, tap);
            Plane<Real>& channel =
                planes_[layer_.get_input_channel(filters.shape, coordinates[0] * filters.shape[1] + coordinates[1])];
            visit(coordinates[0], static_cast<Real>(filters[tap]),
                  channel(get_sample_indices(layer_.down, 1, coordinates[2]),
                          get_sample_indices(layer_.across, 2, coordinates[3])));
        }
    }

private:
    Convolution layer_;
    Shape image_;
    std::vector<Plane<Real>> planes_;
};

template <class Real>
Tensor<double> compute_forward(const Convolution& layer, const Tensor<double>& x, const Tensor<double>& filters) {
    PaddedImage<Real> image(layer, x.shape);
    for (Index channel = 0; channel < x.shape[0]; ++channel) {
        image.get_interior(channel) = map_plane(x, channel).cast<Real>();
    }
    Tensor<Real> y({filters.shape[0], layer.down.count_outputs(x.shape[1], filters.shape[2]),
                    layer.across.count_outputs(x.shape[2], filters.shape[3])});
    image.for_each_tap(filters,
                       [&](Index output, Real weight, auto samples) { map_plane(y, output) += samples * weight; });
    return {y.shape, std::vector<double>(y.values.begin(), y.values.end())};
}

template <class Real>
Tensor<double> compute_backward(const Convolution& layer, const Tensor<double>& dy, const Tensor<double>& filters,
                                Index rows, Index columns) {
    Tensor<double> dx({layer.groups * filters.shape[1], rows, columns});
    PaddedImage<Real> image(layer, dx.shape);
    image.for_each_tap(filters, [&](Index output, Real weight, auto samples) {
        samples += map_plane(dy, output).cast<Real>() * weight;
    });
    for (Index channel = 0; channel < dx.shape[0]; ++channel) {
        map_plane(dx, channel) = image.get_interior(channel).template cast<double>();
    }
    return dx;
}

}  // namespace

Tensor<double> Convolution::forward(const Tensor<double>& x, const Tensor<double>& filters) const {
    return (sums_in_long_double ? compute_forward<long double> : compute_forward<double>)(*this, x, filters);
}

Tensor<double> Convolution::backward_data(const Tensor<double>& dy, const Tensor<double>& filters, Index rows,
                                          Index columns) const {
    const auto compute = sums_in_long_double ? compute_backward<long double> : compute_backward<double>;
    return compute(*this, dy, filters, rows, columns);
}

}  // namespace clvet::reference
