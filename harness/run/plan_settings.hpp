#pragma once

#include <optional>

#include "harness/contract/contract.hpp"

namespace clvet {

enum class Tier : std::uint8_t { smoke, ci, full };
inline constexpr std::array<std::string_view, 3> tier_names{"smoke", "ci", "full"};

struct PlanSettings {
    Tier tier = Tier::ci;
    std::optional<Index> cases{};  ///< For each kernel; replaces the tier's count.
    std::optional<Precision> precision{};
};

}  // namespace clvet
