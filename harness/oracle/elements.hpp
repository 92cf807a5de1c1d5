#pragma once

#include <cstddef>
#include <span>

#include "harness/contract/layout.hpp"
#include "reference/type.hpp"
#include "reference/vectorised.hpp"

namespace clvet {

/// The bits of a half. The compiler's own type converts by a slow library call on baseline x86-64.
struct Half {
    std::uint16_t bits = 0;

    Half() = default;
    /// Rounds to nearest.
    explicit Half(double value) {
        const double size = std::abs(round_to(Type::f16, value));
        // The sum has the spacing of subnormal halves. There are only selections, so that loops are vectorised.
        const std::uint64_t subnormal = std::bit_cast<std::uint64_t>(size + 0x1p28) & 0x3FFU;
        const std::uint64_t normal = (std::bit_cast<std::uint64_t>(size) >> 42U) - (1008U << 10U);
        const std::uint64_t finite = size < 0x1p-14 ? subnormal : normal;
        const std::uint64_t non_finite = std::isnan(value) ? 0x7FFFU : 0x7C00U;
        bits = static_cast<std::uint16_t>((size < HUGE_VAL ? finite : non_finite) |
                                          (std::bit_cast<std::uint64_t>(value) >> 48U & 0x8000U));
    }

    explicit operator double() const {
        const std::uint32_t magnitude = bits & 0x7FFFU;
        const float subnormal = static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F;
        const auto normal = std::bit_cast<float>((magnitude + (112U << 10U)) << 13U);
        const float finite = magnitude < 0x400U ? subnormal : normal;
        const float non_finite = magnitude == 0x7C00U ? HUGE_VALF : NAN;
        const float size = magnitude < 0x7C00U ? finite : non_finite;
        return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | (bits & 0x8000U) << 16U);
    }
};

/// Calls `visit` with a floating-point `type` as a constant, so that a loop tests it only once.
template <class Visit>
decltype(auto) visit_floating_type(Type type, const Visit& visit) {
    if (type == Type::f16) {
        return visit(std::integral_constant<Type, Type::f16>{});
    }
    return type == Type::f32 ? visit(std::integral_constant<Type, Type::f32>{})
                             : visit(std::integral_constant<Type, Type::f64>{});
}

/// Calls `visit` with a value of the C++ type that stores `type`.
template <class Visit>
decltype(auto) visit_element_type(Type type, const Visit& visit) {
    switch (type) {
        case Type::f16:
            return visit(Half{});
        case Type::f32:
            return visit(float{});
        case Type::f64:
            return visit(double{});
        case Type::i8:
            return visit(std::int8_t{});
        case Type::u8:
            return visit(std::uint8_t{});
        case Type::i16:
            return visit(std::int16_t{});
        case Type::u16:
            return visit(std::uint16_t{});
        case Type::u32:
            return visit(std::uint32_t{});
        case Type::i64:
            return visit(std::int64_t{});
        case Type::u64:
            return visit(std::uint64_t{});
        default:
            return visit(std::int32_t{});
    }
}

/// `Layout::for_each_run` over elements of type `T`, with the best vector instructions for the contiguous runs.
/// Each copy of the loop adds to the build time, so the types of which tensors are seldom large get only one.
template <class T, class Visit>
void for_each_vectorised_run(const Layout& layout, const Visit& visit) {
    layout.for_each_run([&]<class Stride>(Index offset, Index count, Stride stride) {
        if constexpr (std::is_same_v<Stride, Index> || (std::is_integral_v<T> && !std::is_same_v<T, std::uint8_t>)) {
            visit(offset, count, Index{stride});
        } else {
            call_vectorised([&] { visit(offset, count, stride); });
        }
    });
}

/// The host's view of one argument's memory, with the margins that are checked on both sides.
struct Region {
    std::span<std::byte> bytes;
    Index lead = 0;  ///< Bytes in front of the buffer.

    template <class T>
    [[nodiscard]] T* elements() const {
        return reinterpret_cast<T*>(bytes.data() + lead);
    }
};

}  // namespace clvet
