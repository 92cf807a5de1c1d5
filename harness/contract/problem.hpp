#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "reference/activation.hpp"
#include "reference/tensor.hpp"
#include "reference/type.hpp"

namespace clvet {

/// The part that an input plays in `output = addend + sum of signal * weight`, which decides how it is filled.
/// A quantised weight is `code * scale + offset`.
enum class Role : std::uint8_t { copied, signal, weight, addend, code, scale, offset };

/// The values from `low` to `high`, both included.
struct ValueRange {
    double low = 0;
    double high = 0;
};

/// A logical input.
struct Input {
    std::string_view name;
    Shape shape;
    Type type = Type::f32;
    Role role = Role::copied;
    /// Its innermost elements run over the terms of each sum, so zeros here mask terms out of a sum that is too long.
    bool masks_terms = false;
    /// If set, its values are uniform in this range whatever its role, and no terms are masked.
    std::optional<ValueRange> range{};
    /// Values that the host also sends, such as -inf in a mask. They must outlive the problem.
    std::span<const double> special_values{};
    /// Of integers, the range in the fills `special` and `extreme`, if it is wider than `range`.
    std::optional<ValueRange> whole_range{};
    bool is_selected = false;     ///< Its elements are only copied or compared, so they may be NaN or infinite.
    bool is_scalar = false;       ///< A factor such as alpha, which is often 0 or 1.
    bool is_old_content = false;  ///< Of an output. It may be NaN in a case whose reference does not read it.
    bool is_distinct = false;     ///< Of integers with a range: no two along the last axis are equal.
};

/// Says that an output holds indices along one axis of an input, so that indices of equal elements may be exchanged.
struct Ranking {
    int input = 0;
    int axis = 0;  ///< Of the input. The output has the same elements in front of it and behind it.
};

/// A logical output.
struct Output {
    std::string_view name;
    Shape shape;
    Type type = Type::f32;
    PerAxis<std::string_view> axes;  ///< What a report calls each axis, such as "channel".
    std::optional<Ranking> ranking{};
};

/// What a case computes, independent of memory layout.
struct Problem {
    std::vector<Input> inputs;
    std::vector<Output> outputs;
    Index terms = 0;               ///< Real products in the longest sum; 0 for a copy.
    Type accumulator = Type::f32;  ///< The narrowest type in which a right kernel may sum.
    int code_bits = 0;             ///< Codes lie in [-2^(bits-1), 2^(bits-1)).
    reference::Clamp clamp{};      ///< An output at these limits is insensitive to its terms.
    /// The reference divides or calls an inexact function, so it rounds on every fill, exact ones included.
    bool is_nonlinear = false;
    /// The inputs' ranges are what the host sends, so a representable result is due even if a step would overflow.
    bool forbids_overflow = false;
    /// Whether a copied -0 must keep its sign; by default, if there are no terms.
    std::optional<bool> keeps_signed_zeros{};
    /// A kernel may sum products of codes before it scales them, so the fill `large` leaves room for that sum.
    bool has_packed_factors = false;
    bool is_finite_only = false;  ///< The build options rule out NaN and infinity.
    /// The elements that the reference holds at once with their bounds. By default, all inputs and outputs.
    std::optional<double> tracked_elements{};

    /// Whether input number `index` is drawn with NaN, infinities and signed zeros in the fill `special`.
    [[nodiscard]] bool carries_non_finite(std::size_t index) const {
        const Input& input = inputs[index];
        return is_floating(input.type) && !input.range && !is_finite_only && (input.is_selected || terms == 0);
    }

    /// Elements of the largest tensor.
    [[nodiscard]] Index get_max_tensor_size() const;
    /// Roughly, the operations that one launch does.
    [[nodiscard]] double estimate_work() const;
};

using Reals = Tensor<double>;
using Bytes = Tensor<std::int8_t>;

/// The content of an input: bytes for `Type::i8` without a range, else reals. These hold integers up to 2^53.
using Operand = std::variant<Reals, Bytes>;
using Operands = std::vector<Operand>;

/// In a reference's result, an element that the kernel must not write. Every other NaN is an ordinary value.
constexpr double untouched = std::bit_cast<double>(std::uint64_t{0x7FF8'0000'0000'0001});

constexpr bool is_untouched(double value) {
    return std::bit_cast<std::uint64_t>(value) == std::bit_cast<std::uint64_t>(untouched);
}

}  // namespace clvet
