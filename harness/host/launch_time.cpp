#include "harness/host/launch_time.hpp"

#include <cmath>
#include <ranges>

#include "harness/support/files.hpp"
#include "harness/support/split_mix.hpp"

namespace clvet {

std::uint64_t draw_launch_time(std::uint32_t seed, std::string_view kernel_name, std::string_view build_options,
                               std::span<const std::size_t> local_size) {
    const auto draw_signed_fraction = [seed](std::uint64_t key) {
        constexpr std::int64_t resolution = 1 << 20;
        return static_cast<double>(SplitMix64{seed, key}.between(-resolution, resolution)) / resolution;
    };
    const std::uint64_t name_hash = hash_bytes(kernel_name);
    // Tuners add up the times of a candidate's launches. With a range of 2^10, a candidate with more launches can win.
    double time = std::ldexp(1.5 + draw_signed_fraction(name_hash) / 2,
                             static_cast<int>(SplitMix64{name_hash, seed}.between(19, 28)));
    for (const auto option : std::views::split(build_options, ' ')) {
        time *= option.empty() ? 1 : 1 + draw_signed_fraction(hash_bytes(std::string_view(option))) / 16;
    }
    std::uint64_t size_hash = name_hash;
    for (const std::size_t extent : local_size) {
        size_hash = SplitMix64{size_hash, extent}.next();
    }
    return static_cast<std::uint64_t>(time * (1 + draw_signed_fraction(size_hash) / 64));
}

}  // namespace clvet
