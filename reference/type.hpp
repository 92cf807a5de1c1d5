#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

namespace clvet {

/// A scalar type of OpenCL C. The floating-point types come first.
enum class Type : std::uint8_t { f16, f32, f64, i8, i32, u8, i16, u16, u32, i64, u64 };

struct TypeTraits {
    std::string_view name;  ///< As OpenCL C spells it.
    int bytes;
    int digits;  ///< Bits of the significand, or of the magnitude.
    double lowest;
    double largest;
    double smallest_normal;
    double smallest;
};

template <class T>
constexpr TypeTraits make_type_traits(std::string_view name) {
    using Limits = std::numeric_limits<T>;
    return {name,
            sizeof(T),
            Limits::digits,
            static_cast<double>(Limits::lowest()),
            static_cast<double>(Limits::max()),
            Limits::is_integer ? 1 : static_cast<double>(Limits::min()),
            Limits::is_integer ? 1 : static_cast<double>(Limits::denorm_min())};
}

inline constexpr std::array type_traits{TypeTraits{"half", 2, 11, -65504, 65504, 0x1p-14, 0x1p-24},
                                        make_type_traits<float>("float"),
                                        make_type_traits<double>("double"),
                                        make_type_traits<std::int8_t>("char"),
                                        make_type_traits<std::int32_t>("int"),
                                        make_type_traits<std::uint8_t>("uchar"),
                                        make_type_traits<std::int16_t>("short"),
                                        make_type_traits<std::uint16_t>("ushort"),
                                        make_type_traits<std::uint32_t>("uint"),
                                        make_type_traits<std::int64_t>("long"),
                                        make_type_traits<std::uint64_t>("ulong")};

constexpr const TypeTraits& get_traits(Type type) { return type_traits[std::to_underlying(type)]; }
constexpr bool is_floating(Type type) { return type <= Type::f64; }
constexpr bool is_unsigned(Type type) { return get_traits(type).lowest == 0; }

/// 2^exponent, for an exponent in double's normal range.
constexpr double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52U);
}

/// The distance between neighbouring halves around `value`.
inline double get_half_spacing(double value) {
    constexpr std::uint64_t exponent_bits = 0x7FFULL << 52U;
    const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & exponent_bits);
    return binade > 0x1p-14 ? binade * 0x1p-10 : 0x1p-24;
}

/// The nearest value of a floating-point type, ties to even. Converts to half directly, to avoid double rounding.
inline double round_to(Type type, double value) {
    if (type != Type::f16) {
        return type == Type::f32 ? static_cast<float>(value) : value;
    }
    // A double of this size has half's spacing, so the addition does the rounding.
    const double shift = get_half_spacing(value) * 0x1.8p52;
    const double rounded = (value + shift) - shift;
    const double infinite = value * std::numeric_limits<double>::infinity();
    return std::abs(value) >= 65520 ? infinite : rounded;
}

/// Converts to an integer type: truncates toward zero, then reduces modulo the type's range.
inline double wrap_integer(Type type, double value) {
    const double modulus = power_of_two(8 * get_traits(type).bytes);
    const double whole = std::trunc(value);
    return whole - modulus * std::floor(whole / modulus + (is_unsigned(type) ? 0 : 0.5));
}

/// The next half toward zero.
inline double truncate_to_half(double value) {
    const double spacing = get_half_spacing(value);
    return std::trunc(value / spacing) * spacing;
}

}  // namespace clvet
