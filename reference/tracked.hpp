#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>

namespace clvet {

/// The largest power of two that divides `value`; infinite for zero.
inline double get_quantum(double value) {
    constexpr std::uint64_t fraction_bits = (1ULL << 52U) - 1;
    const double size = std::abs(value);
    const auto bits = std::bit_cast<std::uint64_t>(size);
    // Selections instead of branches, so that loops over this are vectorised.
    const double lowest_bit = size - std::bit_cast<double>(bits & (bits - 1));
    const double quantum = (bits & fraction_bits) == 0 ? size : lowest_bit;
    return bits == 0 ? std::numeric_limits<double>::infinity() : quantum;
}

/// A real number, with all that is needed to bound a kernel's error in computing it in any order.
/// The operators only count roundings. `Arithmetic::apply_rounding` turns the count into an error, for a given type.
template <std::floating_point Real>
struct Tracked {
    Real value = 0;
    Real magnitude = 0;  ///< The same expression over absolute values, with no cancellation.
    Real error = 0;      ///< A bound on the error from steps that are already rounded.
    Real quantum = std::numeric_limits<Real>::infinity();  ///< A power of two that divides every term.
    Real underflows = 0;  ///< Steps that may underflow, each weighted by the factors that follow it.
    int depth = 0;        ///< The maximum number of roundings within one term.
    int additions = 0;    ///< In some order of summation, one term passes through them all.

    Tracked() = default;
    explicit Tracked(double exact) : value(exact), magnitude(std::abs(exact)), quantum(get_quantum(exact)) {}

    /// A zero term rounds nothing, so masking terms tightens the bound.
    [[nodiscard]] bool is_exact_zero() const { return magnitude == 0 && error == 0; }
    [[nodiscard]] int count_roundings() const { return depth + additions; }

    Tracked& operator+=(const Tracked& term) {
        if (term.is_exact_zero()) {
            return *this;
        }
        if (is_exact_zero()) {
            return *this = term;
        }
        value += term.value;
        magnitude += term.magnitude;
        error += term.error;
        quantum = std::min(quantum, term.quantum);
        underflows += term.underflows + 1;
        depth = std::max(depth, term.depth);
        additions += term.additions + 1;
        return *this;
    }
    Tracked& operator-=(const Tracked& term) { return *this += -term; }

    friend Tracked operator*(const Tracked& a, const Tracked& b) {
        Tracked product;
        if (a.is_exact_zero() || b.is_exact_zero()) {
            return product;
        }
        product.value = a.value * b.value;
        product.magnitude = a.magnitude * b.magnitude;
        product.error = a.error * (b.magnitude + b.error) + b.error * a.magnitude;
        product.quantum = a.quantum * b.quantum;
        product.underflows = a.underflows * (b.magnitude + b.error) + b.underflows * (a.magnitude + a.error) + 1;
        product.depth = a.count_roundings() + b.count_roundings() + 1;
        return product;
    }
    friend Tracked operator+(Tracked a, const Tracked& b) { return a += b; }
    friend Tracked operator-(Tracked a, const Tracked& b) { return a -= b; }
    friend Tracked operator-(Tracked a) {
        a.value = -a.value;
        return a;
    }
};

inline double clamp_value(double value, double low, double high) { return std::clamp(value, low, high); }

/// Clamps a rounded value. The error passes through, unless the limit absorbs all of it. An error that just reaches the
/// limit stays: a subnormal that compares equal to zero may be the result.
template <class Real>
Tracked<Real> clamp_value(Tracked<Real> x, double low, double high) {
    if (std::isnan(x.value)) {
        x.error = std::numeric_limits<Real>::infinity();
        return x;
    }
    if (x.error == 0 ? x.value <= low : x.value + x.error < low) {
        return Tracked<Real>(low);
    }
    if (x.value - x.error >= high) {
        return Tracked<Real>(high);
    }
    x.value = std::clamp<Real>(x.value, low, high);
    x.magnitude = std::abs(x.value);
    return x;
}

/// Applies `macro` to each scalar that references run on: plain for exact data, tracked, and tracked for fp64 kernels.
#define CLVET_FOR_EACH_SCALAR(macro) macro(double) macro(Tracked<double>) macro(Tracked<long double>)

}  // namespace clvet
