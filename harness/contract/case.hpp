#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

#include "reference/tensor.hpp"

namespace clvet {

/// What the upstream host code can send, or all that the kernel's source accepts.
enum class Domain : std::uint8_t { host, full };
inline constexpr std::array<std::string_view, 2> domain_names{"host", "full"};

/// The kinds of data, simplest first. On the first two, no step of a correct kernel rounds.
enum class Fill : std::uint8_t {
    exact,    ///< Small integers times powers of two.
    wide,     ///< The same, using every bit of the accumulator.
    bounded,  ///< Full precision, of mixed magnitude and sign.
    large,    ///< Near the storage type's largest value.
    small,    ///< Near and below its smallest normal value.
    special,  ///< Exact, with NaN and infinities where they are copied, and scalars of 0 and 1.
    extreme,  ///< Bounded, with the ends of each declared range, and constant tensors.
};
inline constexpr std::array<std::string_view, 7> fill_names{"exact", "wide",    "bounded", "large",
                                                            "small", "special", "extreme"};

/// Names the content of a case's tensors.
struct Data {
    Fill fill = Fill::exact;
    std::uint32_t seed = 0;
    int sub_group_size = 0;  ///< 0 for the device's default. It affects no fill.

    [[nodiscard]] bool exact() const { return fill <= Fill::wide; }
    [[nodiscard]] bool has_edge_values() const { return fill >= Fill::special; }
    auto operator<=>(const Data&) const = default;
};

/// A handle on one parameter or feature of a contract.
struct Field {
    int slot;
};

constexpr int max_fields = 40;

/// One shape with one fill. A variant is a case in which only the options are set.
struct Case {
    std::array<Index, max_fields> values{};
    Data data;

    Index& operator[](Field field) { return values[field.slot]; }
    Index operator[](Field field) const { return values[field.slot]; }
    auto operator<=>(const Case&) const = default;
};

}  // namespace clvet
