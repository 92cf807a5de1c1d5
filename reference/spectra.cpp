#include "reference/spectra.hpp"

#include <span>

#include "reference/eigen.hpp"
#include "reference/vectorised.hpp"

namespace clvet::reference {
namespace {

/// Two vectors of complex numbers, each with its real part first.
template <class Factor>
struct ComplexFactors {
    const Factor* a;
    const Factor* b;
};

constexpr std::integral_constant<Index, 2> contiguous;

/// Calls `add(2 * k + part, w, x, y, z)` to add `w * x + y * z` to each part of the product number k.
template <bool is_conjugate, class Factor, class Stride, class Add>
void for_each_product(ComplexFactors<Factor> factors, Index count, Stride stride, const Add& add) {
    for (Index k = 0; k < count; ++k) {
        const Factor* const a = factors.a + k * stride;
        const Factor* const b = factors.b + k * stride;
        const Factor imaginary = is_conjugate ? -b[1] : b[1];
        add(2 * k, a[0], b[0], -a[1], imaginary);
        add(2 * k + 1, a[1], b[0], a[0], imaginary);
    }
}

/// Adds `term_count` products of complex vectors to `sums`. `get_factors(term)` gives the vectors.
template <bool is_conjugate, class S, class Stride, class GetFactors>
void add_terms(std::span<S> sums, Index term_count, Stride stride, const GetFactors& get_factors)
    requires std::is_same_v<decltype(get_factors(0)), ComplexFactors<S>>
{
    for (Index term = 0; term < term_count; ++term) {
        for_each_product<is_conjugate>(
            get_factors(term), std::ssize(sums) / 2, stride,
            [=](Index index, const S& w, const S& x, const S& y, const S& z) { sums[index] += w * x + y * z; });
    }
}

/// The same for exact factors, whose products differ only in value and quantum. So the loop is vectorised.
template <bool is_conjugate, class Real, class Stride, class GetFactors>
void add_terms(std::span<Tracked<Real>> sums, Index term_count, Stride stride, const GetFactors& get_factors)
    requires std::is_same_v<decltype(get_factors(0)), ComplexFactors<double>>
{
    constexpr Index max_block_size = 256;
    std::array<Real, max_block_size> values;
    std::array<Real, max_block_size> magnitudes;
    std::array<Real, max_block_size> quanta;
    std::array<Real, max_block_size> counts;  // Of the products that are not zero.
    const auto add = [&](Index index, double w, double x, double y, double z) {
        const Real first = Real{w} * x;
        const Real second = Real{y} * z;
        values[index] += first + second;
        magnitudes[index] += std::abs(first) + std::abs(second);
        const Real quantum = std::min(Real{get_quantum(w)} * get_quantum(x), Real{get_quantum(y)} * get_quantum(z));
        quanta[index] = std::min(Real{quanta[index]}, quantum);
        counts[index] += (first != 0 ? Real{1} : Real{0}) + (second != 0 ? Real{1} : Real{0});
    };
    for (Index first = 0; first < std::ssize(sums); first += max_block_size) {
        const auto block = sums.subspan(first, std::min(max_block_size, std::ssize(sums) - first));
        for (std::size_t index = 0; index < block.size(); ++index) {
            values[index] = block[index].value;
            magnitudes[index] = block[index].magnitude;
            quanta[index] = std::numeric_limits<Real>::infinity();
            counts[index] = 0;
        }
        for (Index term = 0, offset = first / 2 * stride; term < term_count; ++term) {
            const auto [a, b] = get_factors(term);
            for_each_product<is_conjugate>(ComplexFactors{a + offset, b + offset}, std::ssize(block) / 2, stride, add);
        }
        for (std::size_t index = 0; index < block.size(); ++index) {
            Tracked<Real> products;
            products.magnitude = counts[index];
            products.quantum = quanta[index];
            products.underflows = 2 * counts[index] - 1;
            products.depth = 1;
            products.additions = static_cast<int>(counts[index]) - 1;
            block[index] += products;
            // These are summed in the order of the general case, so both give the same bits.
            block[index].value = values[index];
            block[index].magnitude = magnitudes[index];
        }
    }
}

/// The vector of complex numbers with this index.
template <class AnyTensor>
auto get_vector(AnyTensor& tensor, Index index) {
    const Index size = 2 * tensor.shape[tensor.shape.rank() - 2];
    return std::span(tensor.values).subspan(index * size, size);
}

}  // namespace

template <class S, class Factor>
Tensor<S> add_conjugate_products(Tensor<S> sums, const Tensor<Factor>& x, const Tensor<Factor>& filters) {
    const Index channels = filters.shape[1];
    call_vectorised([&] {
        for (Index output = 0; output < filters.shape[0]; ++output) {
            add_terms<true>(get_vector(sums, output), channels, contiguous, [&](Index c) {
                return ComplexFactors{get_vector(x, c).data(), get_vector(filters, output * channels + c).data()};
            });
        }
    });
    return sums;
}

template <class S, class Factor>
Tensor<S> add_products(Tensor<S> sums, const Tensor<Factor>& y, const Tensor<Factor>& filters) {
    const Index channels = filters.shape[1];
    const Index outputs_per_group = filters.shape[0] / (sums.shape[0] / channels);
    call_vectorised([&] {
        for (Index index = 0; index < sums.shape[0]; ++index) {
            add_terms<false>(get_vector(sums, index), outputs_per_group, contiguous, [&](Index term) {
                const Index p = index / channels * outputs_per_group + term;
                return ComplexFactors{get_vector(y, p).data(),
                                      get_vector(filters, p * channels + index % channels).data()};
            });
        }
    });
    return sums;
}

template <class S>
Tensor<S> to_channel_major(const Tensor<S>& spectra) {
    const Index channels = spectra.shape[1];
    const Index bins = spectra.shape[2];
    Tensor<S> transposed({spectra.shape[0], bins, channels, 2});
    Eigen::Map<Plane<S>> rows(transposed.values.data(), spectra.shape[0] * bins, channels * 2);
    for (Index spectrum = 0; spectrum < spectra.shape[0] * channels; ++spectrum) {
        rows.block(spectrum / channels * bins, spectrum % channels * 2, bins, 2) = map_plane(spectra, spectrum);
    }
    return transposed;
}

template <class S, class Factor>
Tensor<S> add_batched_dot(Tensor<S> sums, const Tensor<Factor>& x, const Tensor<Factor>& filters) {
    const Index bins = filters.shape[1];
    const Index channels = filters.shape[2];
    call_vectorised([&] {
        for (Index output = 0; output < filters.shape[0]; ++output) {
            add_terms<true>(get_vector(sums, output), channels, 2 * channels, [&](Index c) {
                return ComplexFactors{&x[2 * c], &filters[2 * (output * bins * channels + c)]};
            });
        }
    });
    return sums;
}

#define CLVET_INSTANTIATE_PRODUCTS(S, Factor)                                                           \
    template Tensor<S> add_conjugate_products(Tensor<S>, const Tensor<Factor>&, const Tensor<Factor>&); \
    template Tensor<S> add_products(Tensor<S>, const Tensor<Factor>&, const Tensor<Factor>&);           \
    template Tensor<S> add_batched_dot(Tensor<S>, const Tensor<Factor>&, const Tensor<Factor>&);
#define CLVET_INSTANTIATE(S)         \
    CLVET_INSTANTIATE_PRODUCTS(S, S) \
    template Tensor<S> to_channel_major(const Tensor<S>&);
CLVET_FOR_EACH_SCALAR(CLVET_INSTANTIATE)
CLVET_INSTANTIATE_PRODUCTS(Tracked<double>, double)
CLVET_INSTANTIATE_PRODUCTS(Tracked<long double>, double)
#undef CLVET_INSTANTIATE
#undef CLVET_INSTANTIATE_PRODUCTS

}  // namespace clvet::reference
